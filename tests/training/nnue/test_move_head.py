"""The move head in training and in the search, against a plain statement of it in python-chess."""

import random
import shutil

import chess
import numpy as np
import pytest
from scipy.special import logsumexp

from deeppurple import ModelError
from deeppurple.engine.alphabeta.move_picker import next_move, start_picking
from deeppurple.engine.alphabeta.nnue import evaluate
from deeppurple.engine.alphabeta.parameters import Parameters
from deeppurple.engine.alphabeta.root import AlphaBeta
from deeppurple.engine.alphabeta.thread_data import ALL, FRAME
from deeppurple.games.chess.boards import action_of, state_of
from deeppurple.games.chess.features.piece_square import MOST_PLANES, nnue_inputs
from deeppurple.games.chess.position import load
from deeppurple.inference.card import open_card, save_files
from deeppurple.inference.model import open_model
from deeppurple.inference.move_head import MoveHead, head_size, unpacked_head
from deeppurple.inference.nnue import BIASES, load_nnue, row_count, unpacked
from deeppurple.jit import kernel
from deeppurple.places import SHIPPED_MODELS
from deeppurple.training.nnue.move_head import head_gradient
from tests.support import random_game

SHIPPED = SHIPPED_MODELS / "fast/tactician"
WORTH = dict(zip(chess.PIECE_TYPES, (1, 3, 3, 5, 9, 100), strict=True))


def quiet_moves(board):
    return [move for move in board.legal_moves if not (board.is_capture(move) or move.promotion)]


@pytest.fixture(scope="module")
def boards():
    games = (random_game(seed, 7 + 3 * seed) for seed in range(30))
    return [board for board in games if quiet_moves(board)]


def case_of(board, move):
    us, kind = board.turn, board.piece_type_at(move.from_square)
    placed = board.copy(stack=False)  # The piece is on both squares, as the attack maps have it.
    placed.set_piece_at(move.to_square, chess.Piece(kind, us))
    victims = [
        (board.piece_type_at(square), board.is_attacked_by(not us, square))
        for square in placed.attacks(move.to_square) & board.occupied_co[not us]
    ]

    def attacked(square):
        worths = [WORTH[board.piece_type_at(at)] for at in board.attackers(not us, square)]
        return bool(worths), kind != chess.KING and min(worths, default=100) < WORTH[kind]

    facts = (
        any(
            victim != chess.KING
            and (victim != kind or kind == chess.PAWN)
            and (WORTH[victim] > WORTH[kind] or not is_guarded)
            for victim, is_guarded in victims
        ),
        kind != chess.KING and any(victim == chess.KING for victim, _ in victims),
        len(board.attackers(us, move.to_square)) > (kind != chess.PAWN),
        *attacked(move.to_square),
        board.is_attacked_by(us, move.from_square),
        *attacked(move.from_square),
    )
    return 256 * (kind - 1) + int("".join("01"[fact] for fact in facts), 2)


def logits_of(board, weights, head):
    (views,), _ = nnue_inputs(state_of(board)[None], MOST_PLANES)
    inputs = np.unpackbits(views.view(np.uint8), axis=1, bitorder="little")
    hidden = (weights[BIASES] + inputs @ weights[:BIASES]).clip(0, 1)[:: 1 if board.turn else -1]
    flip = 56 * (not board.turn) + 7 * (chess.square_file(board.king(board.turn)) > 3)
    ends, cases = MoveHead.within(head)
    logits = {}
    for move in quiet_moves(board):
        first = 64 * (board.piece_type_at(move.from_square) - 1)
        rows = ends[first + (move.to_square ^ flip)] + ends[384 + first + (move.from_square ^ flip)]
        logits[move] = (rows * hidden).sum() + cases[case_of(board, move)]
    return logits


def test_the_loss_and_its_gradient(boards):
    numbers, chooser = np.random.default_rng(0), random.Random(0)
    weights = numbers.normal(0.01, 0.05, (row_count(MOST_PLANES), 128)).astype(np.float32)
    head = numbers.normal(0, 0.1, head_size(128)).astype(np.float32)
    played = [chooser.choice(list(board.legal_moves)) for board in boards]

    def loss_of(head):
        every = (logits_of(board, weights, head) for board in boards)
        return np.mean(
            [
                logsumexp(list(logits.values())) - logits[move]
                for logits, move in zip(every, played, strict=True)
                if move in logits
            ]
        )

    states, moves = np.array(list(map(state_of, boards))), np.array(list(map(action_of, played)))
    views = nnue_inputs(states, MOST_PLANES)[0]
    loss, gradient = head_gradient(weights, head, states, views, moves)
    assert loss == pytest.approx(loss_of(head), rel=1e-4)
    for part in np.split(np.arange(len(head)), [384 * 256, 768 * 256]):  # Targets, origins, cases.
        step = np.zeros(len(head))
        step[part] = 1e-4 * np.sign(gradient[part])
        slope = (loss_of(head + step) - loss_of(head - step)) / 2
        assert slope == pytest.approx(gradient @ step, rel=0.01)


@kernel
def pick_all(state, stack, threads, picked):
    evaluate(load(state), 0, threads[0])
    start_picking(stack[0], 0, 9)
    for row in picked:
        row[0], row[1] = next_move(load(state), ALL, 0, stack, threads[0])


def scores_in_search(nnue, board):
    search, parameters, picked = AlphaBeta(nnue), Parameters(), np.zeros((220, 2), np.int64)
    parameters.update(head_weight=1000, head_offset=0, check_bonus=0)
    search.configure(parameters)
    pick_all(state_of(board), np.zeros(3, FRAME), search._threads, picked)
    scores = dict(picked.tolist())
    return {move: scores[action_of(move)] / 1000 for move in quiet_moves(board)}


@pytest.mark.parametrize("width", [128, 384])
def test_the_search_scores_a_quiet_move_by_its_lag_behind_the_favourite(boards, width):
    numbers = np.random.default_rng(1)
    rows = numbers.integers(-20, 24, (row_count(MOST_PLANES), width), np.int16)
    head = MoveHead.within(numbers.integers(-9, 10, head_size(width), np.int8))
    nnue = load_nnue(SHIPPED)._replace(rows=rows, head=head)
    for board in boards[::2]:
        logits = logits_of(board, unpacked(rows), unpacked_head(head))
        lags = {move: logit - max(logits.values()) for move, logit in logits.items()}
        assert scores_in_search(nnue, board) == pytest.approx(lags, abs=0.04)


def saved(folder, files):
    folder.mkdir(exist_ok=True)
    weights = {"model.bin": (SHIPPED / "model.bin").read_bytes()}
    save_files(folder, weights | files, open_card(SHIPPED))
    return folder


def test_a_net_without_a_head_still_saves_a_piece_first_and_hangs_one_last(tmp_path):
    board = chess.Board("4k3/8/2p5/8/3p4/2N5/8/4KB2 w - - 0 1")
    scores = scores_in_search(load_nnue(saved(tmp_path, {})), board)
    safe, hangs, idle = (scores[board.parse_san(san)] for san in ("Ne4", "Bb5", "Kf2"))
    assert safe > idle > hangs


def test_another_head_makes_another_player(tmp_path):
    heads = [{}, {"model.moves": bytes(head_size(256))}]
    folders = [saved(tmp_path / str(index), files) for index, files in enumerate(heads)]
    assert len({open_model(folder).identity for folder in (*folders, SHIPPED)}) == 3


def test_a_damaged_head_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"model\.moves: is not the size"):
        load_nnue(saved(tmp_path, {"model.moves": bytes(1000)}))
    copy = shutil.copytree(SHIPPED, tmp_path / "copy")
    (copy / "model.moves").write_bytes(bytes(head_size(256)))
    with pytest.raises(ModelError, match=r"model\.moves: corrupt"):
        load_nnue(copy)
