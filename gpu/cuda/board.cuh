// The rules of chess. Boards and moves are packed as in corpus/dataset/records.py.
#pragma once
#include "warp.cuh"

enum Kind { NO_PIECE, PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING };
constexpr int NO_MOVE = 0, MAX_MOVES = 256, FIFTY_MOVES = 100;
constexpr u64 FILE_A = 0x0101010101010101, FILE_H = FILE_A << 7, BACK_RANKS = 0xFF000000000000FF;

HELPER u64 bit(int square) { return 1ull << square; }
HELPER int has(u64 bits, int square) { return bits >> square & 1; }
HELPER int origin_of(int move) { return move >> 6 & 63; }
HELPER int target_of(int move) { return move & 63; }
HELPER int promotion_of(int move) { return move >> 12 & 7; }
HELPER int pawns_worth(int kind) { return 0x64090503030100ull >> 8 * kind & 0xFF; }

struct Board {
    u64 first, second, third;  // The three bits of each square's kind.
    u64 ours;
    u8 castling, en_passant, clock, turn;

    HELPER u64 occupied() const { return first | second | third; }
    HELPER u64 theirs() const { return occupied() ^ ours; }
    HELPER u64 white() const { return turn ? theirs() : ours; }
    HELPER u64 pawns() const { return first & ~second & ~third; }
    HELPER u64 knights() const { return second & ~first & ~third; }
    HELPER u64 bishops() const { return first & second; }
    HELPER u64 rooks() const { return third & ~first & ~second; }
    HELPER u64 queens() const { return first & third; }
    HELPER u64 kings() const { return second & third; }
    HELPER int kind_at(int at) const { return has(first, at) | has(second, at) << 1 | has(third, at) << 2; }
};

HELPER u64 east(u64 squares) { return (squares & ~FILE_H) << 1; }
HELPER u64 west(u64 squares) { return (squares & ~FILE_A) >> 1; }
HELPER u64 forward(u64 squares, int colour) { return colour ? squares >> 8 : squares << 8; }
HELPER u64 pawn_attacks(u64 pawns, int colour) { return forward(east(pawns) | west(pawns), colour); }

HELPER u64 king_attacks(u64 king) {
    u64 beside = east(king) | west(king), row = beside | king;
    return beside | row << 8 | row >> 8;
}

HELPER u64 knight_attacks(u64 knights) {
    u64 near = east(knights) | west(knights), far = east(east(knights)) | west(west(knights));
    return near << 16 | near >> 16 | far << 8 | far >> 8;
}

// Hyperbola quintessence, which needs no tables.
HELPER u64 line_attacks(int square, u64 line, u64 occupied) {
    u64 blockers = occupied & line & ~bit(square);
    return ((blockers - bit(square)) ^ reversed(reversed(blockers) - bit(63 - square))) & line;
}

HELPER u64 rook_attacks(int square, u64 occupied) {
    return line_attacks(square, FILE_A << (square & 7), occupied) |
           line_attacks(square, 0xFFull << (square & 56), occupied);
}

HELPER u64 raised(u64 squares, int ranks) { return ranks > 0 ? squares << 8 * ranks : squares >> -8 * ranks; }

HELPER u64 bishop_attacks(int square, u64 occupied) {
    int rank = square >> 3, file = square & 7;
    return line_attacks(square, raised(0x8040201008040201, rank - file), occupied) |
           line_attacks(square, raised(0x0102040810204080, rank + file - 7), occupied);
}

// The pieces of both colours that attack `square` when only `occupied` squares block.
HELPER u64 attackers(const Board& board, int square, u64 occupied) {
    u64 at = bit(square), white = board.white();
    u64 pawns = board.pawns() & ((pawn_attacks(at, 1) & white) | (pawn_attacks(at, 0) & ~white));
    return occupied & (pawns | (knight_attacks(at) & board.knights()) | (king_attacks(at) & board.kings()) |
                       (bishop_attacks(square, occupied) & (board.bishops() | board.queens())) |
                       (rook_attacks(square, occupied) & (board.rooks() | board.queens())));
}

constexpr int IN_CHECK = 1, ILLEGAL = 2;

// Whether the mover's king, and the other's, is attacked. A lane looks at each.
HELPER int checks(const Board& board) {
    int found = 0;
    EACH_LANE(other, 2) {
        u64 side = other ? board.theirs() : board.ours;
        if (attackers(board, lowest(board.kings() & side), board.occupied()) & ~side) found |= 1 << other;
    }
    return warp_sum(found);
}

HELPER bool is_capture(const Board& board, int move) {
    bool en_passant = board.en_passant && target_of(move) == board.en_passant;
    return has(board.occupied(), target_of(move)) || (en_passant && has(board.pawns(), origin_of(move)));
}

HELPER bool is_quiet(const Board& board, int move) { return !is_capture(board, move) && !promotion_of(move); }

HELPER Board passed(Board board) {
    board.ours = board.theirs(), board.en_passant = 0, board.turn ^= 1;
    return board;
}

HELPER int rights_lost_at(int square) {
    return square == 0 ? 1 : square == 7 ? 2 : square == 4 ? 3 : square == 56 ? 4 : square == 63 ? 8 : square == 60 ? 12 : 0;
}

HELPER Board play(Board board, int move) {
    int origin = origin_of(move), target = target_of(move), kind = board.kind_at(origin);
    int lands_as = promotion_of(move) ? promotion_of(move) : kind;
    u64 reached = bit(target), emptied = bit(origin) | reached, theirs = board.theirs();
    board.clock = kind == PAWN || theirs & reached ? 0 : board.clock + 1;
    if (kind == PAWN && board.en_passant && target == board.en_passant) emptied |= bit(target ^ 8);
    board.first = (board.first & ~emptied) | (lands_as & 1 ? reached : 0);
    board.second = (board.second & ~emptied) | (lands_as & 2 ? reached : 0);
    board.third = (board.third & ~emptied) | (lands_as & 4 ? reached : 0);
    board.ours = theirs & ~emptied, board.en_passant = 0;
    if (board.castling) {
        if (kind == KING && abs(target - origin) == 2)
            board.third ^= bit((origin + target) / 2) | bit(target > origin ? origin + 3 : origin - 4);
        board.castling &= ~(rights_lost_at(origin) | rights_lost_at(target));
    }
    if (kind == PAWN && abs(target - origin) == 16 && (east(reached) | west(reached)) & board.ours & board.pawns())
        board.en_passant = target ^ 8;
    board.turn ^= 1;
    return board;
}

// For a king that is not in check. Whether it lands in check is found after the move.
HELPER u64 castling_targets(const Board& board, int king) {
    u64 targets = 0, occupied = board.occupied();
    for (int rights = board.castling >> 2 * board.turn & 3; rights; rights &= rights - 1) {
        int step = rights & 1 ? -1 : 1;
        u64 between = (step < 0 ? 0x0Eull : 0x60ull) << (king & 56);
        if (!(between & occupied) && !(attackers(board, king + step, occupied) & ~board.ours))
            targets |= bit(king + 2 * step);
    }
    return targets;
}

HELPER u64 reach_of(const Board& board, int origin, bool may_castle, bool noisy_only) {
    int kind = board.kind_at(origin);
    u64 at = bit(origin), occupied = board.occupied(), theirs = occupied ^ board.ours, reach = 0;
    if (kind == PAWN) {
        u64 single = forward(at, board.turn) & ~occupied;
        u64 twice = forward(single & (board.turn ? 0xFFull << 40 : 0xFFull << 16), board.turn) & ~occupied;
        u64 takes = pawn_attacks(at, board.turn) & (theirs | (bit(board.en_passant) & ~1ull));
        return takes | (noisy_only ? single & BACK_RANKS : single | twice);
    }
    if (kind == KNIGHT) reach = knight_attacks(at);
    if (kind == BISHOP || kind == QUEEN) reach = bishop_attacks(origin, occupied);
    if (kind == ROOK || kind == QUEEN) reach |= rook_attacks(origin, occupied);
    if (kind == KING) reach = king_attacks(at) | (may_castle && !noisy_only ? castling_targets(board, origin) : 0);
    return reach & (noisy_only ? theirs : ~board.ours);
}

// The square of the set bit that has `before` set bits below it.
HELPER int nth_square(u64 bits, int before) {
    int square = 0;
    UNROLLED for (int step = 32; step; step /= 2)
        if (count(bits & (bit(square + step) - 1)) <= before) square += step;
    return square;
}

// Write the pseudo-legal moves, a lane for each piece, and return how many. Pawns become only queens.
HELPER int generate(const Board& board, bool in_check, bool noisy_only, int* moves) {
    int size = 0, pieces = count(board.ours);
    for (int piece = lane(); piece - lane() < pieces; piece += LANES) {
        int origin = nth_square(board.ours, min(piece, pieces - 1));
        u64 reach = piece < pieces ? reach_of(board, origin, !in_check, noisy_only) : 0;
        int place = size + warp_offset(count(reach));
        int stem = origin << 6 | (has(board.pawns(), origin) && reach & BACK_RANKS ? QUEEN << 12 : 0);
        size += warp_sum(count(reach));
        for (; reach; reach &= reach - 1) moves[place++] = stem | lowest(reach);
    }
    warp_sync();
    return size;
}

// Static exchange evaluation, as in games/chess/see.py: whether a move nets `pawns` or more.
HELPER bool sees_at_least(const Board& board, int move, int pawns) {
    int target = target_of(move), margin = pawns_worth(board.kind_at(target)) - pawns;
    u64 side = board.ours, occupied = board.occupied(), taker = bit(origin_of(move));
    bool succeeds = false;
    while (margin >= 0) {
        succeeds = !succeeds, occupied ^= taker, side = ~side;
        margin = pawns_worth(board.kind_at(lowest(taker))) - margin - 1;
        u64 takers = margin >= 0 ? attackers(board, target, occupied) & side : 0;
        if (!takers) break;
        if (takers & ~board.third) takers &= ~board.third;  // Bit by bit, towards the cheapest kind.
        if (takers & ~board.second) takers &= ~board.second;
        if (takers & ~board.first) takers &= ~board.first;
        taker = takers & -takers;
    }
    return succeeds;
}

HELPER int material_of(const Board& board, u64 side) {
    return count(board.pawns() & side) + 3 * count(board.second & ~board.third & side) +
           5 * count(board.rooks() & side) + 9 * count(board.queens() & side);
}

HELPER u64 mix(u64 digest, u64 word) {
    digest = (digest ^ word) * 0x9E3779B97F4A7C15;
    return digest ^ digest >> 32;
}

HELPER u64 key_of(const Board& board) {
    u64 digest = mix(mix(mix(mix(1, board.ours), board.first), board.second), board.third);
    return mix(digest, board.castling | board.en_passant << 8 | board.turn << 16);
}
