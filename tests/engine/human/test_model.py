import doctest
import json
import shutil

import chess
import numpy as np
import pytest

from deeppurple import ModelError
from deeppurple.engine.human import model
from deeppurple.engine.human.model import HumanModel
from deeppurple.games.chess.boards import state_of
from deeppurple.games.chess.facts import OVER_THE_BOARD
from deeppurple.games.chess.features.conditions import Conditions, between
from deeppurple.places import SHIPPED_MODELS
from tests.support import board_after, boards_along, random_game

BOARDS = list(boards_along(random_game(5, 90)))[::10]
MATED = chess.Board("R5k1/5ppp/8/8/8/8/8/K7 b - - 0 1")


def test_the_docstring_runs():
    assert doctest.testmod(model) == (0, 3)


@pytest.mark.parametrize("search", [False, True])
@pytest.mark.parametrize("conditions", [between(1200), Conditions(), Conditions(rating=2000)])
def test_every_legal_move_gets_a_share_whatever_is_unknown(human, conditions, search):
    *found, none = human.probabilities([*BOARDS, MATED], conditions, search)
    assert none == {}
    for board, chances in zip(BOARDS, found, strict=True):
        assert set(chances) == set(board.legal_moves)
        assert sum(chances.values()) == pytest.approx(1, abs=1e-4)


def test_only_masters_over_the_board_get_the_deeper_search(human):
    states = np.array([state_of(board) for board in BOARDS])
    moves = model.legal_moves_of(states)
    priors = human.priors(states, moves, np.array([between(2300)] * len(states)))
    online, club, master = (
        human.lookahead.scores(states, moves, priors, np.array([conditions] * len(states)))
        for conditions in (
            between(2300),
            Conditions(2199, venue=OVER_THE_BOARD),
            Conditions(2200, venue=OVER_THE_BOARD),
        )
    )
    assert (online == club).all()
    assert (master != club).any(axis=(0, 1)).tolist() == [False] * 4 + [True] * 2


def test_a_prediction_does_not_depend_on_its_batch(human):
    together = human.probabilities(BOARDS, between(1500))
    for board, chances in zip(BOARDS[::-1], together[::-1], strict=True):
        assert human.probabilities([board], between(1500)) == [pytest.approx(chances, abs=1e-4)]


def test_likelihoods_are_the_policys_shares_of_the_moves_played(human):
    moves, grid = [next(iter(one.legal_moves)) for one in BOARDS], [between(900), between(2100)]
    found = human.likelihoods(BOARDS, moves, grid)
    for column, conditions in zip(found.T, grid, strict=True):
        shares = human.probabilities(BOARDS, conditions, search=False)
        assert column == pytest.approx([one[move] for one, move in zip(shares, moves, strict=True)])


def test_stronger_people_play_the_sicilian_more_and_the_wayward_queen_less(human):
    def share(moves, reply, rating):
        board = board_after(moves)
        return human.probabilities([board], between(rating))[0][board.parse_san(reply)]

    assert share("e4", "c5", 2200) > 2 * share("e4", "c5", 900)
    assert share("e4 e5", "Qh5", 900) > 2 * share("e4 e5", "Qh5", 2200)


def test_the_search_finds_a_tactic_that_the_policy_underrates(human):
    board = chess.Board("r1b2k1r/ppp1bppp/8/1B1Q4/5q2/2P5/PPP2PPP/R3R1K1 w - - 1 1")
    sacrifice = board.parse_san("Qd8+")  # And Re8 is mate.
    alone, searched = (human.probabilities([board], between(2200), one)[0] for one in (0, 1))
    assert searched[sacrifice] > 2 * alone[sacrifice]


def test_the_higher_rated_player_is_the_favourite(human):
    pairs = [between(1800, 1400), between(1400, 1800)]
    strong, weak = human.wdl([chess.Board()] * 2, pairs)
    assert strong[0] > 0.6 > 0.4 > weak[0]
    assert np.allclose([strong.sum(), weak.sum()], 1)


@pytest.mark.parametrize("damage", ["version", "card", "graph"])
def test_a_damaged_predictor_is_refused_and_not_replaced(tmp_path, damage):
    folder = shutil.copytree(SHIPPED_MODELS / "human", tmp_path / "mine") / "predictor"
    card = json.loads((folder / "card.json").read_text())
    if damage == "version":
        (folder / "card.json").write_text(json.dumps(card | {"encoder": {"version": 99}}))
    else:
        (folder / {"card": "card.json", "graph": "model.onnx"}[damage]).unlink()
    with pytest.raises(ModelError, match="predictor"):
        HumanModel(folder.parent).probabilities(BOARDS[:1], between(1500))
