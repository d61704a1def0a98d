"""Quoridor for the search and for self-play."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deeppurple.errors import RulesError
from deeppurple.games.interface import LOSS, UNDECIDED, WIN, Leaves, Paths, empty_leaves, step
from deeppurple.games.quoridor import baselines, notation, perft, planes
from deeppurple.games.quoridor.position import POSITION_SIZE, SIZE, is_lost, load, opening, store
from deeppurple.games.quoridor.squares import FULL_SIZE, MAX_ACTIONS, SIZES
from deeppurple.games.quoridor.state import KEY_COUNT, KEYS, REPETITIONS, STATE_SIZE, follow
from deeppurple.games.rules import Baselines, PolicyMap, Rules

MAX_WALLS = 10
_SCATTERED_SHARE = 0.6


@dataclass(frozen=True)
class Quoridor(Rules):
    """Quoridor."""

    size: int = field(default=FULL_SIZE, metadata={"help": "Squares across: 3, 5, 7 or 9."})
    walls: int = field(
        default=MAX_WALLS, metadata={"help": "For each player: 0 to 10. Small boards get fewer."}
    )

    name = "quoridor"
    moves = notation.NAMES
    move_hint = "a square (e2) or a wall (e3h, e3v)"
    move_help = (
        "e2     move your pawn to e2",
        "e3h    build a wall along the top of e3 and f3",
        "e3v    build a wall along the right of e3 and e4",
    )
    encoder_version = planes.ENCODER_VERSION
    plane_units = tuple(plane.unit for plane in planes.PLANES)
    policy_maps = (PolicyMap("steps"), PolicyMap("walls", window=(2, 2), kinds=2))
    state_size, position_size, max_actions, view_count = STATE_SIZE, POSITION_SIZE, MAX_ACTIONS, 2

    def __post_init__(self) -> None:
        if type(self.size) is not int or self.size not in SIZES:
            raise RulesError(f"a Quoridor board is 3, 5, 7 or 9 squares wide, not {self.size!r}")
        if type(self.walls) is not int or not 0 <= self.walls <= MAX_WALLS:
            raise RulesError(f"a player has 0 to {MAX_WALLS} walls, not {self.walls!r}")

    @classmethod
    def sized(cls, size: int, walls: int | None = None) -> "Quoridor":
        """By default, boards that are 9, 7, 5 and 3 squares wide get 10, 6, 3 and 1 walls."""
        return cls(size, size * size // 8 if walls is None else walls)

    def with_options(self, **options: Any) -> "Quoridor":
        size = options.get("size", self.size)
        return self.sized(size, options.get("walls", self.walls if size == self.size else None))

    def is_own_board(self, positions: np.ndarray) -> bool:
        return bool((positions[:, SIZE] == self.size).all())

    def __str__(self) -> str:
        return f"{self.size}x{self.size} with {self.walls} walls each"

    def start(self) -> np.ndarray:
        state = np.zeros(STATE_SIZE, np.int64)
        store(opening(self.size, self.walls), state)
        return state

    def outcome(self, state: np.ndarray) -> int:
        now = step(self, state[None])
        return UNDECIDED if now.counts[0] else int(now.outcomes[0])

    def legal_actions(self, state: np.ndarray) -> list[int]:
        return self.random_actions(state).tolist()

    def play(self, state: np.ndarray, action: int) -> np.ndarray:
        after = step(self, state[None], np.array([action])).states[0]
        after[KEYS + after[KEY_COUNT] :] = 0  # The kernel leaves the unused words unwritten.
        return after

    def planes(self, state: np.ndarray) -> np.ndarray:
        return self.encode(state[None])[0]

    def follow(self, states: np.ndarray, paths: Paths) -> Leaves:
        leaves = empty_leaves(self, len(paths.starts))
        follow(states, paths, leaves)
        return leaves

    def encode(self, states: np.ndarray) -> np.ndarray:
        return planes.encode(states)

    def policy_indices(self, states: np.ndarray) -> np.ndarray:
        return planes.policy_indices(states)

    def views(self, states: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Walls lie between squares, so a mirror image is encoded afresh and not flipped."""
        return planes.encode(states, which > 0), planes.policy_indices(states, which > 0)

    def perft(self, state: np.ndarray, depth: int) -> int:
        return perft.perft(state, depth)

    def greedy_scores(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return baselines.greedy_scores(state)

    def baselines(self) -> Baselines:
        return super().baselines() | {"alphabeta": baselines.alphabeta_actions}

    def opening(self, random: np.random.Generator) -> list[int]:
        state, actions = self.start(), []
        for _ in range(self.size // 2):
            actions.append(baselines.opening_action(state, random))
            state = self.play(state, actions[-1])
        return actions

    def selfplay_start(self, random: np.random.Generator) -> np.ndarray:
        """Start some games with the pawns anywhere, and with the walls used up unevenly.

        A net that meets only its own style never learns what a lead is worth against spare walls.
        """
        state, plies, step_shares = self.start(), random.integers(self.size - 1), np.full(2, 0.5)
        if random.random() < _SCATTERED_SHARE:
            _scatter_pawns(state, random)
            plies = random.integers(self.walls, 3 * self.walls + 1)
            step_shares = random.dirichlet([0.5, 0.5])
        for ply in range(plies):
            action = baselines.opening_action(state, random, step_shares[ply % 2])
            after = step(self, state[None], np.array([action]))
            if after.outcomes[0] in (WIN, LOSS) or not after.counts[0]:
                break
            state = after.states[0]
        return state

    @property
    def exploring_plies(self) -> float:
        return 1.5 * self.size

    def draw(self, state: np.ndarray, probabilities: Mapping[str, float]) -> str:
        return notation.draw(state, probabilities)

    def objection(self, state: np.ndarray, action: int) -> str:
        return notation.objection(state, action, self.random_actions(state))

    def ending(self, state: np.ndarray) -> str:
        if is_lost(load(state)):
            return "goal"
        return "repetition" if state[REPETITIONS] >= 2 else "ply limit"


def _scatter_pawns(state: np.ndarray, random: np.random.Generator) -> None:
    position, pawns = load(state), np.zeros(2, np.int64)
    while pawns[0] == pawns[1]:
        ranks = random.integers(position.size - 1, size=2) + np.arange(2)  # Not the goal's.
        pawns = FULL_SIZE * ranks + random.integers(position.size, size=2)
    mover, rival = position.mover._replace(pawn=pawns[0]), position.rival._replace(pawn=pawns[1])
    store(position._replace(mover=mover, rival=rival), state)
