"""What the GPU recipes work out in JAX is what the engine works out for the same positions."""

import numpy as np
import pytest

pytest.importorskip("optax", reason="only the GPU recipes need JAX and Optax")

from deeppurple.corpus.dataset.examples import policy_examples
from deeppurple.corpus.dataset.records import records_of_states
from deeppurple.games.chess.boards import action_of, state_of
from deeppurple.games.chess.features.board2array import Board2Array
from deeppurple.games.chess.features.piece_square import piece_squares
from deeppurple.inference.nnue import BIASES, LOGIT, OUTPUTS, PAWN_WORTH, load_nnue, unpacked
from deeppurple.places import SHIPPED_MODELS
from gpu import games, nnue, planes
from tests.support import boards_along, random_game

BOARDS = [board for seed in range(3) for board in boards_along(random_game(seed))]
BOARDS = [board for board in BOARDS if any(board.legal_moves)]
STATES = np.array(list(map(state_of, BOARDS)))
RECORDS = records_of_states(STATES, np.zeros((len(STATES), 3)))


def test_planes_and_actions():
    records = RECORDS.copy()
    records["moves"] = STATES[:, 13] << 16 | [action_of(next(iter(b.legal_moves))) for b in BOARDS]
    expected, actions = policy_examples(Board2Array(), records), planes.actions_of(records)
    found = planes.unpacked_planes({"planes": planes.packed_planes(records, False)})
    assert np.array_equal(found, expected["planes"])
    for row, theirs in enumerate(expected["actions"]):
        assert sorted(actions[row][actions[row] > 0]) == sorted(theirs[expected["legal"][row]])
        assert actions[row, -1] == theirs[expected["policy"][row].argmax()]


def test_the_nnue():
    weights = unpacked(load_nnue(SHIPPED_MODELS / "human" / "tactician").rows)
    plies = np.zeros(len(RECORDS), games.PLY)
    plies["boards"], plies["flags"] = RECORDS["boards"], RECORDS["flags"] | games.QUIET
    found = nnue.logits_of(nnue.widened(weights, 384, np.random.default_rng(0)), examples(plies))
    views, buckets = piece_squares(STATES)
    features = np.unpackbits(views.view(np.uint8), axis=2, bitorder="little")
    hidden = (features @ weights[:BIASES] + weights[BIASES]).clip(0, 1) ** 2
    men = features.reshape(len(BOARDS), 2, 12, 64).sum(3)[np.arange(len(BOARDS)), STATES[:, 10]]
    material = men.astype(int) @ [1, 3, 3, 5, 9, 0, -1, -3, -3, -5, -9, 0] * PAWN_WORTH / LOGIT
    expected = (hidden * weights[OUTPUTS + buckets]).sum((1, 2)) + material
    assert abs(found - expected).max() < 0.05  # In bfloat16.


def examples(plies):
    return nnue.examples_of(plies, np.full(len(plies), 0.5))
