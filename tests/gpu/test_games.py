"""The self-play kernel, built for the CPU, against python-chess and the engine's own NNUE."""

import ctypes
import shutil
import subprocess

import chess
import numpy as np
import pytest

from deeppurple.corpus.dataset.records import moves_of, records_of_states
from deeppurple.games.chess.boards import move_from_action, state_of
from deeppurple.games.chess.features.piece_square import piece_squares
from deeppurple.inference.nnue import BIASES, LOGIT, OUTPUTS, load_nnue, unpacked
from deeppurple.places import SHIPPED_MODELS
from gpu import games, labels
from tests.support import boards_along, random_game

pytestmark = pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")

ROWS = load_nnue(SHIPPED_MODELS / "human" / "tactician").rows
HARNESS = """
#include "search.cuh"
static u64 leaves(const Board& board, int depth) {
    int moves[MAX_MOVES], size = generate(board, checks(board), false, moves);
    u64 found = 0;
    for (int index = 0; index < size; index++) {
        Board after = play(board, moves[index]);
        if (!(checks(after) & ILLEGAL)) found += depth == 1 ? 1 : leaves(after, depth - 1);
    }
    return found;
}
static Board board_of(const u64* record) {
    const u8* rest = (const u8*)(record + 5);
    return {record[0], record[1], record[2], record[3], rest[0], rest[1], rest[2], u8(rest[3] & 1)};
}
extern "C" int perft(const u64* record, int depth) { return leaves(board_of(record), depth); }
extern "C" void net_scores(const Units* net, const u64* records, int count, int* scores) {
    Nnue nnue;
    nnue.use(net);
    for (int row = 0; row < count; row++) scores[row] = nnue.net_score(board_of(records + 8 * row));
}
"""


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    library = tmp_path_factory.mktemp("harness") / "harness.so"
    build = ["c++", "-O1", "-shared", "-fPIC", *games.compiler_flags(ROWS.shape[1]), "-xc++", "-"]
    subprocess.run([*build, "-o", library], input=HARNESS, text=True, check=True)
    return ctypes.CDLL(library)


def records_of(boards):
    return records_of_states(np.array(list(map(state_of, boards))), np.zeros((len(boards), 3)))


def perft(board, depth):
    moves = [move for move in board.legal_moves if move.promotion in (None, chess.QUEEN)]
    if depth == 1:
        return len(moves)
    found = 0
    for move in moves:
        board.push(move)
        found += perft(board, depth - 1)
        board.pop()
    return found


@pytest.mark.parametrize(
    "fen",
    [
        "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
        "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1",
        "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1",
        "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8",
    ],
)
def test_its_moves_are_those_of_python_chess_without_under_promotions(harness, fen):
    board = chess.Board(fen)
    assert harness.perft(records_of([board]).ctypes, 3) == perft(board, 3)


def test_its_accumulator_gives_the_net_s_score_all_along_a_game(harness):
    boards = [board for seed in range(3) for board in boards_along(random_game(seed))]
    scores = np.zeros(len(boards), np.int32)
    harness.net_scores(ROWS.copy().ctypes, records_of(boards).ctypes, len(boards), scores.ctypes)
    views, buckets = piece_squares(np.array(list(map(state_of, boards))))
    weights = unpacked(ROWS)
    features = np.unpackbits(views.view(np.uint8), axis=2, bitorder="little")
    hidden = (features @ weights[:BIASES] + weights[BIASES]).clip(0, 1) ** 2
    expected = LOGIT * (hidden * weights[OUTPUTS + buckets]).sum((1, 2))
    assert abs(scores - expected).max() < 1


def test_its_games_are_legal_and_its_quiet_plies_are_marked():
    starts = [random_game(seed, 6) for seed in range(4)]
    plies = games.play([ROWS], records_of(starts), 100, on_gpu=False).plies
    played = np.split(plies, np.flatnonzero(plies["end"])[:-1] + 1)
    for board, game in zip(starts, played, strict=True):
        for move, flags in zip(map(move_from_action, moves_of(game)), game["flags"], strict=True):
            assert board.is_legal(move)
            is_noisy = board.is_check() or board.is_capture(move) or move.promotion
            assert bool(flags & games.QUIET) != bool(is_noisy)
            board.push(move)


def test_a_mate_in_two_is_played_and_labelled_from_each_mover_s_side():
    board = chess.Board("r2qkb1r/pp2nppp/3p4/2pNN1B1/2BnP3/3P4/PPP2PPP/R2bK2R w KQkq - 1 1")
    plies = games.play([ROWS], records_of([board]), 20_000, on_gpu=False).plies
    assert [move_from_action(one).uci() for one in moves_of(plies)] == ["d5f6", "g7f6", "c4f7"]
    assert plies["end"].tolist() == [games.GOES_ON, games.GOES_ON, games.WON]
    assert labels.targets_of(plies) == pytest.approx([1, 0, 1], abs=1e-3)


def test_a_match_credits_the_stronger_net_in_either_seat():
    starts = records_of([random_game(seed, 2) for seed in range(5)]).repeat(2)
    only_material = np.zeros_like(ROWS)
    for nets, least, most in (([ROWS, only_material], 0.8, 1), ([only_material, ROWS], 0, 0.2)):
        plies = games.play(nets, starts, 200, on_gpu=False).plies
        assert least <= games.match_scores(plies).mean() <= most
