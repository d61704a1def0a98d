import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from deeppurple.errors import ModelError
from deeppurple.games.interface import step
from deeppurple.games.quoridor.game import Quoridor
from deeppurple.inference.card import softmax
from deeppurple.inference.selfplay import find_net, load_net
from tests.quoridor_support import boards_along

GAME, USERS_NET = Quoridor(), Path("runs/quoridor")
FIXTURE = Path(__file__).parents[1] / "fixtures" / "quoridor-run-v1"


def test_the_evaluator_answers_for_the_rows_and_actions_asked():
    net = load_net(find_net(GAME, "quoridor"), GAME)
    leaves = step(net.game, np.array([board.state for board in boards_along(0)])[:12])
    logits, wdl = net.predict(leaves.states)
    found = net.evaluate(leaves, np.array([2, 9]), np.array([3, 9, 10]))
    assert np.allclose(found.wdl, wdl[[2, 9]], atol=1e-5)
    for slot, row in enumerate([3, 9, 10]):
        legal = leaves.actions[row, : leaves.counts[row]]
        assert np.allclose(found.logits[slot, : len(legal)], logits[row, legal], atol=1e-4)


@pytest.mark.parametrize("room", [0, 1 << 20])
def test_a_position_is_run_once_while_the_cache_has_room(monkeypatch, room):
    monkeypatch.setattr("deeppurple.inference.selfplay._CACHE_BYTES", room)
    net = load_net(find_net(GAME, "quoridor"), GAME)
    states = np.array([board.state for seed in range(3) for board in boards_along(seed)])
    distinct = len(np.unique(states[:, : GAME.position_size], axis=0))
    outputs = net._graph(GAME.encode(states))
    logits = np.take_along_axis(outputs["policy"], GAME.policy_indices(states), 1)
    net._graph = graph = Mock(side_effect=net._graph)
    for rows in (np.arange(len(states)).repeat(2), np.arange(len(states))[::-1]):
        found = net.predict(states[rows])
        assert np.allclose(found[0], logits[rows], atol=1e-4)
        assert np.allclose(found[1], softmax(outputs["value"])[rows], atol=1e-5)
    assert graph.call_count > 1
    assert sum(len(call.args[0]) for call in graph.call_args_list) == distinct * (1 if room else 2)


def test_the_users_net_comes_first_if_it_suits_the_board(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shipped = find_net(GAME)
    shutil.copytree(FIXTURE, USERS_NET)
    assert find_net(GAME) == find_net(GAME, size=3) == USERS_NET
    assert find_net(GAME, size=9) == find_net(GAME, "quoridor") == shipped != USERS_NET


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "newer"),
        ({"game": "chess"}, "not quoridor"),
        ({"encoder": {"version": 2}}, "encoder version 2"),
        ({"board": None}, "board"),
        ({"board": {"size": 99, "walls": 1}}, "board"),
        ({"board": {"size": 5, "walls": 1}}, "not the net that its card describes"),
        ({"sha256": {}}, "checksum"),
    ],
)
def test_a_card_that_does_not_fit_is_refused(tmp_path, change, cause):
    card = shutil.copytree(FIXTURE, tmp_path / "net") / "card.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | change))
    with pytest.raises(ModelError, match=cause):
        load_net(card.parent, GAME)
