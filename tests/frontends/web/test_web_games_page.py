"""Connect Four and plug-in games."""

import numpy as np
import pytest
from playwright.sync_api import expect

from deeppurple.games import registry
from deeppurple.games.rules import DRAW, LOSS, UNDECIDED, Rules
from tests.web_support import (
    PHONE,
    answer,
    choose,
    expect_moves,
    expect_plies,
    fits_its_window,
    without_engine,
)

CELLS = np.arange(9).reshape(3, 3)
LINES = np.array([*CELLS, *CELLS.T, [0, 4, 8], [2, 4, 6]])


class Noughts(Rules):
    name = "noughts"
    moves = tuple(file + rank for rank in "321" for file in "abc")

    def start(self):
        return np.zeros(9, np.int64)

    def outcome(self, state):
        return (
            LOSS if (state[LINES].sum(axis=1) == -3).any() else DRAW if state.all() else UNDECIDED
        )

    def legal_actions(self, state):
        return np.flatnonzero(state == 0)

    def play(self, state, action):
        return np.where(np.arange(9) == action, -1, -state)

    def planes(self, state):
        return np.stack([state == 1, state == -1], axis=-1).reshape(3, 3, 2)


class Sticks(Rules):
    """Whoever takes the last of four sticks wins. No move puts a stone anywhere."""

    name = "sticks"
    moves = ("one", "two")

    def start(self):
        return np.array([4])

    def outcome(self, state):
        return UNDECIDED if state[0] else LOSS

    def legal_actions(self, state):
        return range(min(state[0], 2))

    def play(self, state, action):
        return state - action - 1

    def planes(self, state):
        return (np.arange(4) < state[0]).reshape(1, 4, 1)


@pytest.fixture
def plug_ins(monkeypatch):
    for name in ("Noughts", "Sticks", "Missing"):
        monkeypatch.setitem(registry.BUILT_IN, name.lower(), f"{__name__}:{name}")


def cell(page, index):
    return page.locator(f"[data-cell='{index}']")


def test_connect_four_is_played_by_touch_and_by_key_against_the_net(visit):
    page = visit("/games", **PHONE)
    choose(page, player="mcts", seconds=0.1)
    cell(page, 0).tap()
    expect_plies(page, 2)
    expect(cell(page, 35)).to_have_attribute("aria-label", "row 1, column 1, Purple, plays 1")
    cell(page, 0).focus()
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#moves .seat-0")).to_have_text(["1", "2"])
    expect(page.locator(".stone")).to_have_count(4)
    assert fits_its_window(page)


def test_plug_in_games_are_played_on_a_grid_or_by_their_own_picture(visit, plug_ins):
    page = without_engine(visit("/games"))
    choose(page, game="missing")
    expect(page.locator("#notice")).to_contain_text("cannot be loaded")
    choose(page, game="noughts")
    expect(page.locator("[data-cell]")).to_have_count(9)
    for plies, index in enumerate((0, 4, 1), 1):
        cell(page, index).click()
        expect_plies(page, plies)
    expect_moves(page, "a3 b2 b3")
    choose(page, game="sticks")
    answer(page, "New game")
    expect(page.locator("#picture")).to_have_text("x x x x")
    choose(page, side=0)
    page.click("#other-moves >> text=two")
    expect(page.locator("#status")).to_have_text("You lose")
    expect_moves(page, "two two")
