"""What a game gives self-play: rules, planes, symmetries and notation. See docs/new-game.md."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from deeppurple.errors import RulesError
from deeppurple.games.interface import DRAW, LOSS, UNDECIDED, WIN, Leaves, Paths, empty_leaves, step

__all__ = ["DRAW", "LOSS", "UNDECIDED", "WIN", "PolicyMap", "Rules", "Symmetry"]

Baselines = dict[str, Callable[[np.ndarray], np.ndarray]]
_PERFT_BATCH = 1024


class Symmetry(NamedTuple):
    """A reflection or rotation of the board that the rules cannot tell from the original."""

    planes: Callable[[np.ndarray], np.ndarray]  # Transforms one (rows, columns, planes) array.
    actions: Sequence[int]  # What each action becomes.


class PolicyMap(NamedTuple):
    """Actions that belong to places on the board, so that a convolution can score them.

    There are `kinds` actions for each place where the `window` fits. They are numbered by kind,
    then by row, then by column.
    """

    name: str
    window: tuple[int, int] = (1, 1)
    kinds: int = 1


@dataclasses.dataclass(frozen=True)
class Rules(ABC):
    """A game of two players who take strict turns, with no chance and nothing hidden.

    A state is a row of 64-bit integers, and an action is an index into `moves`. The fields of a
    subclass that is a frozen dataclass are its options, and become flags.
    """

    name: ClassVar[str]  # The game's name on the command line.
    moves: ClassVar[Sequence[str]]  # The name of each action.
    symmetries: ClassVar[Sequence[Symmetry]] = ()
    encoder_version: ClassVar[int] = 1  # Raise it whenever a plane changes its meaning.
    plane_units: ClassVar[Sequence[int]] = (1,)  # The net divides each plane by its unit.
    policy_maps: ClassVar[Sequence[PolicyMap]] = ()  # With none, the policy is a dense layer.
    recipe: ClassVar[Mapping[str, Any]] = {}  # Its own defaults for the flags of `train`.
    policy_temperature: ClassVar[float] = 1.0  # Above 1, the `mcts` player searches more widely.
    move_hint: ClassVar[str] = "a move"
    move_help: ClassVar[Sequence[str]] = ()  # Lines for the terminal's `help`.

    # What every game must give.

    @abstractmethod
    def start(self) -> np.ndarray: ...

    @abstractmethod
    def outcome(self, state: np.ndarray) -> int:
        """Return UNDECIDED until the game ends, then WIN, DRAW or LOSS for the player to move."""

    @abstractmethod
    def legal_actions(self, state: np.ndarray) -> Sequence[int]:
        """Return at least one action. This is asked only while the game goes on."""

    @abstractmethod
    def play(self, state: np.ndarray, action: int) -> np.ndarray:
        """Return the next state, and leave `state` as it is."""

    @abstractmethod
    def planes(self, state: np.ndarray) -> np.ndarray:
        """Return (rows, columns, planes) integers from 0 to 255, from the mover's side."""

    # The same for a batch. A game is made fast by replacing `follow` and `encode` with kernels.

    def follow(self, states: np.ndarray, paths: Paths) -> Leaves:
        leaves = empty_leaves(self, len(paths.starts))
        for row, (start, actions, length) in enumerate(zip(*paths, strict=True)):
            state = leaves.states[row]
            state[:] = states[start]
            for action in actions[:length].tolist():
                state[:] = self.play(state, action)
            leaves.outcomes[row] = outcome = self.outcome(state)
            legal = self.legal_actions(state) if outcome == UNDECIDED else ()
            leaves.counts[row], leaves.actions[row, : len(legal)] = len(legal), legal
        return leaves

    def encode(self, states: np.ndarray) -> np.ndarray:
        """Return the planes of a batch, as (B, rows, columns, planes) uint8."""
        return np.array([self.planes(state) for state in states], np.uint8)

    def policy_indices(self, states: np.ndarray) -> np.ndarray:
        """Return the index of each action among the net's outputs, as (B, actions)."""
        return np.arange(len(self.moves))[None].repeat(len(states), 0)

    def views(self, states: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each state's planes and policy indices under symmetry `which`; 0 is none."""
        planes, indices = self.encode(states), self.policy_indices(states)
        for row in np.flatnonzero(which):
            symmetry = self.symmetries[which[row] - 1]
            planes[row] = symmetry.planes(planes[row].copy())
            indices[row] = np.take(symmetry.actions, indices[row])
        return planes, indices

    def perft(self, state: np.ndarray, depth: int) -> int:
        """Count the lines of play that are `depth` plies long."""
        return self._lines(step(self, state[None]), depth)

    def _lines(self, leaves: Leaves, depth: int) -> int:
        if depth <= 1:
            return int(leaves.counts.sum()) if depth else len(leaves.states)
        rows, slots = np.nonzero(np.arange(self.max_actions) < leaves.counts[:, None])
        parts = np.array_split(np.arange(len(rows)), 1 + len(rows) // _PERFT_BATCH)
        actions = leaves.actions[rows, slots]
        after = (step(self, leaves.states[rows[part]], actions[part]) for part in parts)
        return sum(self._lines(children, depth - 1) for children in after)

    # Sizes.

    @cached_property
    def state_size(self) -> int:
        return len(self.start())

    @property
    def position_size(self) -> int:
        """How many of a state's first words the planes need. A replay buffer keeps only these."""
        return self.state_size

    @property
    def max_actions(self) -> int:
        return len(self.moves)

    @property
    def view_count(self) -> int:
        return 1 + len(self.symmetries)

    @cached_property
    def plane_shape(self) -> tuple[int, ...]:
        return self.encode(np.asarray(self.start())[None]).shape[1:]

    def with_options(self, **options: Any) -> Self:
        return dataclasses.replace(self, **options)

    def is_own_board(self, positions: np.ndarray) -> bool:
        """Return False if the positions were evidently made with other options of this game."""
        return True

    # Opponents with no net, and where games begin.

    def greedy_scores(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the legal actions, and a score of about -1 to 1 for each, one ply ahead."""
        actions = self.random_actions(state)
        outcomes = step(self, state[None].repeat(len(actions), 0), actions).outcomes
        return actions, (outcomes == LOSS).astype(float) - (outcomes == WIN)

    def greedy_actions(self, state: np.ndarray) -> np.ndarray:
        actions, scores = self.greedy_scores(state)
        return actions[scores == scores.max()]

    def random_actions(self, state: np.ndarray) -> np.ndarray:
        now = step(self, state[None])
        return now.actions[0, : now.counts[0]]

    def baselines(self) -> Baselines:
        """Return the players that need no net. Each gives all the actions that tie for its best."""
        return {"random": self.random_actions, "greedy": self.greedy_actions}

    def opening(self, random: np.random.Generator) -> list[int]:
        """Draw the first actions of a game in a match."""
        return self.random_line(random, 2)[0]

    def selfplay_start(self, random: np.random.Generator) -> np.ndarray:
        return self.random_line(random, int(random.integers(5)))[1]

    @property
    def exploring_plies(self) -> float:
        """For this many plies, a self-play game draws its moves in proportion to their visits."""
        return 10

    def random_line(
        self, random: np.random.Generator, plies: int, start: np.ndarray | None = None
    ) -> tuple[list[int], np.ndarray]:
        """Play up to `plies` random actions that leave the game undecided.

        Return them, and the state that they lead to.
        """
        actions, state = [], np.asarray(self.start() if start is None else start, np.int64)
        for _ in range(plies):
            action = random.choice(self.random_actions(state))
            after = step(self, state[None], np.array([action]))
            if after.outcomes[0] != UNDECIDED:
                break
            actions.append(int(action))
            state = after.states[0]
        return actions, state

    # For people.

    def __str__(self) -> str:
        options = ", ".join(f"{name} {value}" for name, value in dataclasses.asdict(self).items())
        return f"{self.name} with {options}" if options else self.name

    def action_named(self, name: str) -> int:
        """Letter case and surrounding spaces do not matter."""
        if (action := self._actions_by_name.get(name.strip().lower())) is None:
            shown = name if len(name) <= 20 else name[:20] + "..."
            raise RulesError(f"{shown!a} is not a move: write {self.move_hint}")
        return action

    @cached_property
    def _actions_by_name(self) -> dict[str, int]:
        return {name.lower(): action for action, name in enumerate(self.moves)}

    def draw(self, state: np.ndarray, probabilities: Mapping[str, float]) -> str:
        """Draw the board as text, perhaps with a player's `probabilities` for the moves on it.

        By default, `x` marks the first plane and `o` the second.
        """
        planes = self.encode(state[None])[0]
        marks = np.where(planes[..., 0], "x", np.where(planes[..., 1:2].any(-1), "o", "."))
        return "\n".join(map(" ".join, marks))

    def objection(self, state: np.ndarray, action: int) -> str:
        """Say why an action is illegal."""
        return f"the legal moves are {' '.join(self.moves[a] for a in self.random_actions(state))}"

    def ending(self, state: np.ndarray) -> str:
        """Say why a finished game is over."""
        return "the rules"


def legal_mask(game: Rules, states: np.ndarray) -> np.ndarray:
    """Return which actions are legal in each state, as (B, actions) bool."""
    leaves = step(game, states)
    rows, slots = np.nonzero(np.arange(game.max_actions) < leaves.counts[:, None])
    mask = np.zeros((len(states), len(game.moves)), bool)
    mask[rows, leaves.actions[rows, slots]] = True
    return mask
