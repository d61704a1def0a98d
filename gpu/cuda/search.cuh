// A principal variation search with those steps of engine/alphabeta/search.py that matter at a few
// thousand nodes. It keeps its own stack, since a call would save every register of all 32 lanes.
#pragma once
#include "nnue.cuh"

constexpr int MAX_PLY = 32, MATE = 30000, MATE_BOUND = MATE - 500, TABLE_SIZE = 1 << 13;
constexpr int MAX_HISTORY = 8192;
// What a step returns in place of a score.
constexpr int DESCEND = 100000, GO_ON = 100001;
// A move's place in the order, which is stored above its 16 bits.
constexpr int TABLE_MOVE = 30000, GOOD_CAPTURE = 20000, KILLER = 15000, BAD_CAPTURE = -20000;
constexpr int FAILED = -31000, DONE = -32000;

enum Bound { UPPER = 1, LOWER = 2, EXACT = 3 };
enum Awaited { NULL_MOVE, REDUCED, NULL_WINDOW, FULL_WINDOW };

struct alignas(16) Entry { u32 check; short move, score, eval, depth, bound; };

struct Frame {
    Board board;
    u64 key;
    short alpha, first_alpha, beta, best, raw, eval, move, best_move, killer;
    short depth, left, size, tried, reversible;
    u8 awaited, in_check, cut_node, improving, skips_quiets;
};

struct Near { Frame frames[MAX_PLY + 1]; short history[2 * KING * 64]; };  // In shared memory.
struct Far { Entry table[TABLE_SIZE]; int moves[MAX_PLY + 1][MAX_MOVES]; u64 keys[512]; };

struct Search {
    Near& near;
    Far& far;
    Nnue nnue;
    u64 salt;  // Keeps the games, and the players of a match, apart in the table.
    int root, ply, nodes;  // `root` is the root's place among the keys.

    HELPER Entry& entry_of(const Frame& frame) { return far.table[(frame.key ^ salt) % TABLE_SIZE]; }
    HELPER u32 check_of(const Frame& frame) { return (frame.key ^ salt) >> 32; }

    HELPER short& history_of(const Board& board, int move) {
        return near.history[64 * (KING * board.turn + board.kind_at(origin_of(move)) - PAWN) + target_of(move)];
    }

    HELPER bool is_drawn(const Frame& frame) {
        const Board& board = frame.board;
        if (count(board.occupied()) <= 3 && board.occupied() == board.second) return true;
        bool repeats = false;
        EACH_LANE(index, frame.reversible / 2 - 1) repeats |= far.keys[root + ply - 4 - 2 * index] == frame.key;
        return warp_any(repeats) || board.clock >= FIFTY_MOVES;
    }

    HELPER int descend(Frame& frame, Awaited awaited, int alpha, int beta, int depth) {
        Frame& below = (&frame)[1];
        below.alpha = -beta, below.beta = -alpha, below.depth = max(depth, 0);
        below.cut_node = awaited == REDUCED || (beta - alpha == 1 && !frame.cut_node);
        frame.awaited = awaited;
        return DESCEND;
    }

    // Before any move: draws, the table, standing pat, reverse futility and the null move.
    HELPER int open(Frame& frame) {
        nodes++;
        far.keys[root + ply] = frame.key;
        if (ply && is_drawn(frame)) return 0;
        const Board board = frame.board;
        const Entry entry = entry_of(frame);
        int alpha = frame.alpha, beta = frame.beta, depth = frame.depth;
        int bound = entry.check == check_of(frame) ? entry.bound : 0;
        int stored = entry.score - (entry.score > MATE_BOUND) * ply + (entry.score < -MATE_BOUND) * ply;
        bool pv_node = beta - alpha > 1;
        if (!pv_node && entry.depth >= depth && bound & (stored >= beta ? LOWER : UPPER)) return stored;

        int raw = bound ? entry.eval : frame.in_check ? 0 : nnue.evaluate(board);
        int eval = raw * (2 * FIFTY_MOVES - board.clock) / (2 * FIFTY_MOVES);
        if (ply == MAX_PLY) return eval;
        int estimate = !pv_node && bound & (stored > eval ? LOWER : UPPER) ? stored : eval;
        bool improving = !frame.in_check && (ply < 2 || eval > (&frame)[-2].eval);
        frame.raw = raw, frame.eval = frame.in_check ? -MATE : eval, frame.improving = improving;
        frame.first_alpha = alpha, frame.best = ply - MATE, frame.best_move = bound ? entry.move : NO_MOVE;
        frame.size = -1, frame.tried = 0, frame.skips_quiets = false;
        if (frame.in_check) return GO_ON;
        if (!depth) {
            frame.best = estimate, frame.alpha = max(alpha, estimate);
            return estimate >= beta ? close(frame) : GO_ON;
        }
        if (depth >= 4 && ply && !frame.best_move) frame.depth = depth - 1;
        if (pv_node || abs(beta) > MATE_BOUND || estimate > MATE_BOUND) return GO_ON;
        if (depth <= 7 && estimate - 70 * (depth - improving) >= beta) return (estimate + beta) / 2;
        bool has_pieces = board.ours & ~(board.pawns() | board.kings());
        if (depth < 3 || estimate < beta || !has_pieces || (&frame)[-1].awaited == NULL_MOVE) return GO_ON;
        Frame& below = (&frame)[1];
        below.board = passed(board), below.key = key_of(passed(board));
        below.in_check = false, below.reversible = 0;
        return descend(frame, NULL_MOVE, beta - 1, beta, depth - 4 - depth / 3 - min((estimate - beta) / 150, 3));
    }

    HELPER void list_moves(Frame& frame, const Board& board, int* moves) {
        int size = generate(board, frame.in_check, !frame.depth && !frame.in_check, moves);
        u64 theirs = board.theirs(), feared = pawn_attacks(theirs & board.pawns(), board.turn ^ 1);
        EACH_LANE(index, size) {
            int move = moves[index], kind = board.kind_at(origin_of(move)), order;
            if (is_quiet(board, move)) {
                int relief = kind == PAWN ? 0 : has(feared, origin_of(move)) - has(feared, target_of(move));
                order = move == frame.killer ? KILLER : history_of(board, move) + 4096 * relief;
            } else {
                order = sees_at_least(board, move, 0) ? GOOD_CAPTURE : BAD_CAPTURE;
                order += 8 * (board.kind_at(target_of(move)) + promotion_of(move) + 1) - kind;
            }
            moves[index] = (move == frame.best_move ? TABLE_MOVE : order) * 65536 | move;
        }
        frame.size = size;
    }

    // The best move left, with its order. From here on a lane touches only its own entries.
    HELPER int pick(const Frame& frame, int* moves) {
        int best = DONE * 65536, place = 0;
        EACH_LANE(index, frame.size) {
            int entry = moves[index], order = entry >> 16;
            bool is_skipped = frame.skips_quiets && order <= KILLER && order > -KILLER;
            if (entry > best && !is_skipped) best = entry, place = index;
        }
        int picked = warp_max(best);
        if (picked == best && picked >> 16 > FAILED) moves[place] = FAILED * 65536 | (picked & 0xFFFF);
        return picked;
    }

    HELPER int try_next_move(Frame& frame) {
        const Board board = frame.board;
        int* moves = far.moves[ply];
        if (frame.size < 0) list_moves(frame, board, moves);
        int alpha = frame.alpha, depth = frame.depth;
        bool pv_node = frame.beta - frame.first_alpha > 1, may_prune = ply && frame.best > -MATE_BOUND;
        while (true) {
            int picked = pick(frame, moves), move = picked & 0xFFFF, order = picked >> 16;
            if (order <= FAILED || (!depth && may_prune && order < GOOD_CAPTURE)) return close(frame);
            int tried = frame.tried + 1;
            bool quiet = is_quiet(board, move);
            if (may_prune && quiet && tried > (4 + depth * depth) >> !frame.improving) {
                frame.skips_quiets = true;
                continue;
            }
            const Board after = play(board, move);
            int checked = checks(after);
            if (checked & ILLEGAL) continue;
            frame.tried = tried;
            float reduction = 0.8f + logf(max(depth, 1)) * logf(tried) / 2.4f;
            if (may_prune) {
                bool calm = !frame.in_check && !checked && !promotion_of(move);
                int deficit = alpha - frame.eval, least = -(quiet ? depth / 2 : depth) - 3 * checked;
                if (depth && calm && quiet && deficit >= 100 + 85 * max(depth - int(reduction), 0)) continue;
                bool is_doubtful = depth ? order < GOOD_CAPTURE : calm && deficit >= 100;
                if (is_doubtful && !sees_at_least(board, move, depth ? least : 1)) continue;
            }
            Frame& below = (&frame)[1];
            below.board = after, below.key = key_of(after), below.in_check = checked;
            below.reversible = min(frame.reversible + 1, after.clock);
            int left = depth - 1 + (depth && checked && ply < 2 * near.frames[0].depth && order > -KILLER);
            frame.move = move, frame.left = left;
            if (tried == 1 || !depth) return descend(frame, FULL_WINDOW, alpha, frame.beta, left);
            reduction += 0.3f + frame.cut_node - 0.8f * (frame.improving + pv_node + checked);
            reduction -= order >= KILLER ? order / 10000 : quiet ? float(order) / MAX_HISTORY : 0;
            int cut = max(min(int(reduction), depth - 2), 0);
            return descend(frame, cut ? REDUCED : NULL_WINDOW, alpha, alpha + 1, left - cut);
        }
    }

    // The frame below has been searched.
    HELPER int take(Frame& frame, int score) {
        int alpha = frame.alpha, beta = frame.beta;
        if (frame.awaited == NULL_MOVE) return score >= beta ? beta : GO_ON;
        if (score > alpha && frame.awaited == REDUCED) return descend(frame, NULL_WINDOW, alpha, alpha + 1, frame.left);
        if (score > alpha && score < beta && frame.awaited == NULL_WINDOW)
            return descend(frame, FULL_WINDOW, alpha, beta, frame.left);
        frame.best = max(frame.best, score);
        if (score > alpha) frame.alpha = score, frame.best_move = frame.move;
        if (score < beta) return GO_ON;
        if (frame.depth && is_quiet(frame.board, frame.move)) update_history(frame);
        return close(frame);
    }

    HELPER void update_history(Frame& frame) {
        int bonus = min(250 * frame.depth - 50, 1500);
        frame.killer = frame.move;
        EACH_LANE(index, frame.size) {
            int entry = far.moves[ply][index], move = entry & 0xFFFF;
            if (entry >> 16 != FAILED || !is_quiet(frame.board, move)) continue;
            short& history = history_of(frame.board, move);
            history += (move == frame.move ? bonus : -bonus) - history * bonus / MAX_HISTORY;
        }
    }

    HELPER int close(Frame& frame) {
        int best = frame.best;
        if (frame.depth && !frame.tried && !frame.in_check) return 0;
        short bound = best >= frame.beta ? LOWER : best > frame.first_alpha ? EXACT : UPPER;
        short stored = best + (best > MATE_BOUND) * ply - (best < -MATE_BOUND) * ply;
        entry_of(frame) = Entry{check_of(frame), frame.best_move, stored, frame.raw, frame.depth, bound};
        return best;
    }

    // Iterative deepening from frames[0]. No iteration starts after `enough` nodes.
    // `move` is NO_MOVE after mate or stalemate.
    HELPER int think(int enough, int& move) {
        Frame* frame = near.frames;
        int score = 0, depth = 1, window = 2 * MATE;
        nodes = ply = move = 0;
        while (true) {
            if (!ply) {
                frame->alpha = max(score - window, -MATE - 1), frame->beta = min(score + window, MATE + 1);
                frame->depth = depth, frame->cut_node = false;
            }
            warp_sync();
            int result = open(*frame);
            while (true) {
                warp_sync();
                if (result == GO_ON) result = try_next_move(*frame);
                if (result == DESCEND || !ply) break;
                warp_sync();
                frame--, ply--;
                result = take(*frame, -result);
            }
            if (result == DESCEND) {
                frame++, ply++;
                if (depth > 1 && nodes > 6 * enough) return score;
            } else if (!frame->tried) {
                return result;
            } else if (result <= frame->first_alpha || result >= frame->beta) {
                window *= 3;
            } else {
                score = result, move = frame->best_move, window = ++depth > 3 ? 40 : 2 * MATE;
                if (nodes >= enough || depth == MAX_PLY / 2) return score;
            }
        }
    }
};
