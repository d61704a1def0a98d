"""Connect Four: seven columns of six cells, and four in a line wins."""

from collections.abc import Mapping
from types import MappingProxyType

import numpy as np

from deeppurple.games.connect4 import bitboards
from deeppurple.games.connect4.bitboards import COLUMNS, PLANES, ROWS, STRIDE
from deeppurple.games.interface import Leaves, Paths, empty_leaves
from deeppurple.games.rules import PolicyMap, Rules, Symmetry


class ConnectFour(Rules):
    """Connect Four."""

    name = "connect4"
    moves = tuple("1234567")
    move_hint = "a column (1 to 7)"
    symmetries = (Symmetry(np.fliplr, range(COLUMNS)[::-1]),)
    policy_maps = (PolicyMap("columns", window=(ROWS, 1)),)
    recipe = MappingProxyType(
        {
            "blocks": 3,
            "games": 192,
            "root": "gumbel",
            "simulations": 32,
            "full_share": 1,
            "reuse": 2,
        }
    )
    policy_temperature = 2.0  # Gumbel search trains a very peaked policy.

    def start(self) -> np.ndarray:
        return np.zeros(2, np.int64)

    def outcome(self, state: np.ndarray) -> int:
        return bitboards.result(*state)

    def legal_actions(self, state: np.ndarray) -> list[int]:
        free = bitboards.playable(state[0] | state[1])
        return [column for column in range(COLUMNS) if free & bitboards.column_cells(column)]

    def play(self, state: np.ndarray, action: int) -> np.ndarray:
        return np.array(bitboards.drop(state[0], state[1], action))

    def planes(self, state: np.ndarray) -> np.ndarray:
        return self.encode(state[None])[0]

    def follow(self, states: np.ndarray, paths: Paths) -> Leaves:
        leaves = empty_leaves(self, len(paths.starts))
        bitboards.follow(states, paths, leaves)
        return leaves

    def encode(self, states: np.ndarray) -> np.ndarray:
        planes = np.empty((len(states), ROWS, COLUMNS, len(PLANES)), np.uint8)
        bitboards.encode(np.ascontiguousarray(states), planes)
        return planes

    def opening(self, random: np.random.Generator) -> list[int]:
        return self.random_line(random, 4)[0]

    def selfplay_start(self, random: np.random.Generator) -> np.ndarray:
        """Start far enough in for the net to meet positions that good play would never reach."""
        return self.random_line(random, int(random.integers(16)))[1]

    def draw(self, state: np.ndarray, probabilities: Mapping[str, float]) -> str:
        ours, theirs = state.tolist()
        first, second = (theirs, ours) if (ours | theirs).bit_count() % 2 else (ours, theirs)
        lines = [[f"{probabilities[m]:.0%}" if m in probabilities else "" for m in self.moves]]
        for row in reversed(range(ROWS)):
            cells = (1 << STRIDE * column + row for column in range(COLUMNS))
            lines.append(["X" if first & cell else "O" if second & cell else "." for cell in cells])
        lines.append(list(self.moves))
        return "\n".join("".join(text.center(5) for text in line).rstrip() for line in lines)

    def objection(self, state: np.ndarray, action: int) -> str:
        return "the column is full"

    def ending(self, state: np.ndarray) -> str:
        return "four in a line" if bitboards.has_four(state[1]) else "a full board"
