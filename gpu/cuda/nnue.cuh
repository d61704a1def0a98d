// The static eval of engine/alphabeta/nnue.py. Each lane keeps its share of the hidden layer in
// registers. WIDTH is given to the compiler.
#pragma once
#include "board.cuh"

constexpr int BIASES = 768, OUTPUTS = 769, ROWS = 777, HIDDEN_ONE = 255, PAWN_WORTH = 115;
constexpr int HIGHEST = 3000;

struct alignas(16) Units { u32 pairs[4]; };  // Eight of them, which is one load.
constexpr int ROW = WIDTH / 8, SHARE = ROW / LANES;

struct Nnue {
    const Units* weights;
    Units hidden[2][SHARE];
    u64 first, second, third, white;  // The board that `hidden` stands for,
    int mirroring;                    // and which views it mirrors; -1 for no board.

    HELPER void use(const Units* net) { weights = net + lane(), mirroring = -1; }

    template <bool adding> HELPER void change(int square, int kind, int owner) {
        UNROLLED for (int colour = 0; colour < 2; colour++) {
            int seen = square ^ 56 * colour ^ 7 * (mirroring >> colour & 1);
            const Units* row = weights + ROW * (64 * (kind - PAWN + KING * (owner ^ colour)) + seen);
            UNROLLED for (int part = 0; part < SHARE; part++) {
                Units by = row[LANES * part];
                UNROLLED for (int pair = 0; pair < 4; pair++) {
                    u32& sum = hidden[colour][part].pairs[pair];
                    sum = adding ? add_pairs(sum, by.pairs[pair]) : subtract_pairs(sum, by.pairs[pair]);
                }
            }
        }
    }

    HELPER void update(const Board& board) {
        u64 whites = board.white(), far_kings = board.kings() & 0xF0F0F0F0F0F0F0F0;
        int wanted = (far_kings & whites ? 1 : 0) | (far_kings & ~whites ? 2 : 0);
        if (wanted != mirroring) {
            mirroring = wanted, first = second = third = white = 0;
            UNROLLED for (int part = 0; part < SHARE; part++)
                hidden[0][part] = hidden[1][part] = weights[ROW * BIASES + LANES * part];
        }
        u64 changed = (first ^ board.first) | (second ^ board.second) | (third ^ board.third) | (white ^ whites);
        for (u64 gone = changed & (first | second | third); gone; gone &= gone - 1) {
            int at = lowest(gone);
            change<false>(at, has(first, at) | has(second, at) << 1 | has(third, at) << 2, !has(white, at));
        }
        for (u64 come = changed & board.occupied(); come; come &= come - 1)
            change<true>(lowest(come), board.kind_at(lowest(come)), !has(whites, lowest(come)));
        first = board.first, second = board.second, third = board.third, white = whites;
    }

    // What the net adds to the material.
    HELPER int net_score(const Board& board) {
        update(board);
        int total = 0, phase = (count(board.occupied()) - 1) / 8;
        UNROLLED for (int colour = 0; colour < 2; colour++)
            UNROLLED for (int part = 0; part < SHARE; part++) {
                Units outputs = weights[ROW * (OUTPUTS + 2 * phase + (colour ^ board.turn)) + LANES * part];
                UNROLLED for (int unit = 0; unit < 8; unit++) {
                    int sum = short(hidden[colour][part].pairs[unit / 2] >> unit % 2 * 16);
                    int active = min(max(sum, 0), HIDDEN_ONE);
                    total += active * active * short(outputs.pairs[unit / 2] >> unit % 2 * 16);
                }
            }
        return warp_sum(total) / (HIDDEN_ONE * HIDDEN_ONE);
    }

    HELPER int evaluate(const Board& board) {
        int lead = material_of(board, board.ours) - material_of(board, board.theirs());
        int score = min(max(net_score(board) + PAWN_WORTH * lead, -HIGHEST), HIGHEST);
        u64 leader = score > 0 ? board.ours : board.theirs();
        // A search this short may never find the mate, so a bare king is simply lost.
        bool can_mate = leader & board.third & ~board.second || (abs(lead) >= 6 && leader & board.bishops());
        if (count(board.occupied() ^ leader) == 1 && can_mate) return score > 0 ? HIGHEST : -HIGHEST;
        return leader & board.pawns() || abs(lead) >= 4 ? score : score / 4;
    }
};
