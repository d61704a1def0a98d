// Each warp takes the next start, plays a game from it, and appends the game's plies to one list.
#include "search.cuh"

constexpr int WARPS = 4;  // In a block.
constexpr int MOST_PLIES = 200, CAPTURED = 1 << 15, QUIET = 4;
constexpr int DECIDED = 1536, DECIDED_PLIES = 6, LEVEL = 20, LEVEL_PLIES = 16;  // Adjudication.
enum Ending { GOES_ON, LOST, DRAWN, WON, CUT_SHORT };  // For the mover, at a game's last ply.

struct Ply {  // PLY in games.py.
    u64 boards[4], moves;
    u8 castling, en_passant, clock, flags;
    short score;
    u8 ending, player;
};

struct Tally { u64 starts, plies, nodes; };

struct Job {
    const Units* nets[2];  // The first moves first in even games.
    const Ply* starts;
    Ply* plies;
    Ply* games;  // MOST_PLIES for each warp.
    Far* far;
    Tally* tally;
    u64 start_count, nodes;
};

static_assert(sizeof(Far) <= FAR_BYTES);

HELPER int play_game(const Job& job, u64 number, Search& search, Ply* game) {
    const Ply start = job.starts[number];
    Board board = {start.boards[0], start.boards[1], start.boards[2], start.boards[3],
                   start.castling, start.en_passant, start.clock, start.flags};
    Frame& root = search.near.frames[0];
    u64 history = start.moves >> 16, nodes = 0;
    int length = 0, decided = 0, level = 0, ending = GOES_ON;
    while (!ending) {
        int player = job.nets[0] != job.nets[1] && (number + length) % 2, move;
        search.nnue.use(player ? job.nets[1] : job.nets[0]);
        search.salt = mix(number + 1, player), search.root = length;
        root.board = board, root.key = key_of(board), root.in_check = checks(board);
        root.reversible = min(length, board.clock);
        int seen = 0;
        EACH_LANE(earlier, length) seen += search.far.keys[earlier] == root.key;
        bool is_drawn = warp_sum(seen) >= 2 || board.clock >= FIFTY_MOVES;
        int score = search.think(job.nodes, move);
        nodes += search.nodes;
        if (!move || is_drawn) {
            ending = !move && score ? WON : DRAWN;
            break;
        }
        u8 flags = board.turn | QUIET * (!root.in_check && is_quiet(board, move));
        game[length++] = {{board.first, board.second, board.third, board.ours}, history << 16 | move,
                          board.castling, board.en_passant, board.clock, flags, short(score), GOES_ON, u8(player)};
        history = (history << 16 | move | CAPTURED * is_capture(board, move)) & 0xFFFFFFFFFFFF;
        board = play(board, move);
        decided = abs(score) > DECIDED ? decided + 1 : 0;
        level = abs(score) <= LEVEL && (board.clock || !score) ? level + 1 : 0;
        if (decided == DECIDED_PLIES) ending = score > 0 ? WON : LOST;
        else if (level == LEVEL_PLIES) ending = DRAWN;
        else if (length == MOST_PLIES) ending = CUT_SHORT;
    }
    warp_sync();
    if (length) game[length - 1].ending = ending;
    warp_sync();
    claim(&job.tally->nodes, nodes);
    return length;
}

HELPER void play_games(const Job& job, int warp, Near& near) {
    EACH_LANE(index, sizeof(Near) / sizeof(short)) reinterpret_cast<short*>(&near)[index] = 0;
    warp_sync();
    Search search = {near, job.far[warp]};
    Ply* game = job.games + MOST_PLIES * warp;
    for (u64 number; (number = claim(&job.tally->starts, 1)) < job.start_count;) {
        int length = play_game(job, number, search, game);
        u64 place = claim(&job.tally->plies, length);
        EACH_LANE(index, length) job.plies[place + index] = game[index];
        warp_sync();
    }
}

#ifdef __CUDACC__
extern "C" __global__ void __launch_bounds__(WARPS * LANES, BLOCKS) games(const Job* job) {
    __shared__ Near near[WARPS];
    play_games(*job, blockIdx.x * WARPS + threadIdx.x / LANES, near[threadIdx.x / LANES]);
}
#else
extern "C" void games(const Job* job) {
    Near near;
    play_games(*job, 0, near);
}
#endif
