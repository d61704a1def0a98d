"""Says what a game's code gets wrong, by playing random games and comparing its answers."""

import contextlib
import dataclasses
import pickle
import traceback
from collections.abc import Iterator

import numpy as np

from deeppurple.games.interface import DRAW, LOSS, UNDECIDED, WIN, Paths, step
from deeppurple.games.rules import Rules

MOST_PLIES = 5000
MOST_ACTIONS = 65_535  # A node holds its action in 16 bits.
_RESERVED = {"help", "?", "moves", "undo", "quit", "exit"}  # At the terminal.
_MOVES_SHOWN = 30


@dataclasses.dataclass
class CheckReport:
    faults: list[str] = dataclasses.field(default_factory=list)
    warnings: list[str] = dataclasses.field(default_factory=list)  # Legal, but seldom intended.
    positions: int = 0


class _GameFault(Exception):
    pass


def check_game(game: Rules, games: int = 100, seed: int = 0) -> CheckReport:
    """Report the first fault of each part of the game, with the moves that lead to it."""
    checker = _Checker(game, np.random.default_rng(seed))
    with checker.part("notation"):
        checker.notation()
    for _ in range(0 if checker.failed else games):
        checker.one_game()
        if "rules" in checker.failed:
            break
    if set(checker.endings) - {DRAW} == {WIN}:
        checker.warn("whoever moved last always lost; `outcome` is for the player who is to move")
    return checker.report


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise _GameFault(fault)


def _is_integers(array: np.ndarray, dimensions: int) -> bool:
    return array.ndim == dimensions and array.size > 0 and array.dtype.kind in "iub"


class _Checker:
    def __init__(self, game: Rules, random: np.random.Generator) -> None:
        self.game, self.random, self.report = game, random, CheckReport()
        self.failed: set[str] = set()
        self.line: list[int] = []  # The actions that lead to the position under test.
        self.endings: list[int] = []
        self.legal_by_planes: dict[bytes, list[int]] = {}

    @contextlib.contextmanager
    def part(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The game's code can raise anything.
            if name not in self.failed:
                self.failed.add(name)
                place = traceback.extract_tb(error.__traceback__)[-1]
                raised = f"{error!r} in `{place.name}`, {place.filename}, line {place.lineno}"
                fault = error if isinstance(error, _GameFault) else raised
                self.report.faults.append(f"{name}{self._where()}: {fault}")

    def warn(self, warning: str) -> None:
        if warning not in self.report.warnings:
            self.report.warnings.append(warning)

    def _where(self) -> str:
        shown = " ".join(self.game.moves[action] for action in self.line[:_MOVES_SHOWN])
        more = " ..." if len(self.line) > _MOVES_SHOWN else ""
        return f', after "{shown}{more}"' if shown else ""

    def notation(self) -> None:
        moves = getattr(self.game, "moves", ())
        _require(0 < len(moves) <= MOST_ACTIONS, f"`moves` must name 1 to {MOST_ACTIONS:,} actions")
        for name in moves:
            is_word = isinstance(name, str) and name.split() == [name]
            _require(is_word, f"the move {name!r} must be named by one word")
            _require(name.lower() not in _RESERVED, f"{name!r} is a command of the terminal")
        _require(len({name.lower() for name in moves}) == len(moves), "two moves share a name")

    def one_game(self) -> None:
        self.line, states = [], []
        with self.part("rules"):
            states = self._play()
        if "rules" in self.failed:
            return
        self.report.positions += len(states)
        actions, self.line = self.line, []
        parts = {"follow": self._follow, "planes": self._planes, "drawing": self._drawing}
        for name, check in parts.items():
            with self.part(name):
                for ply, state in enumerate(states * (name not in self.failed)):
                    self.line = actions[:ply]
                    check(state)
        self.line = []
        if not self.failed & {"follow", "planes"}:
            with self.part("self-play"):
                self._for_self_play()
            with self.part("symmetries"):
                for view in range(1, self.game.view_count):
                    self._symmetry(view, states, actions)

    def _play(self) -> list[np.ndarray]:
        game = self.game
        states = [self._state(game.start(), "start")]
        _require(np.array_equal(game.start(), states[0]), "`start` must always give the same state")
        while (outcome := game.outcome(state := states[-1].copy())) == UNDECIDED:
            _require(
                len(states) <= MOST_PLIES, f"no end in {MOST_PLIES:,} plies; add a drawing rule"
            )
            legal = np.asarray(game.legal_actions(state))
            _require(
                legal.size, "no legal action, yet `outcome` is UNDECIDED; end it, or add a pass"
            )
            is_known = _is_integers(legal, 1) and 0 <= legal.min() <= legal.max() < len(game.moves)
            _require(is_known, f"`legal_actions` must give indices into `moves`, not {legal}")
            _require(len(set(legal)) == len(legal), "`legal_actions` gives an action twice")
            _require(len(legal) <= game.max_actions, "more actions are legal than `max_actions`")
            self.line.append(action := int(self.random.choice(legal)))
            states.append(self._state(game.play(state, action), "play"))
            _require(
                np.array_equal(state, states[-2]), "the state was changed; `play` must copy it"
            )
            is_same = np.array_equal(game.play(state, action), states[-1])
            _require(is_same, "`play` must always give the same state for the same action")
        is_result = not isinstance(outcome, bool) and outcome in (WIN, DRAW, LOSS)
        _require(is_result, f"`outcome` must give WIN, DRAW, LOSS or UNDECIDED, not {outcome!r}")
        _require(len(states) > 1, "the game is over at its start")
        self.endings.append(outcome)
        return states

    def _state(self, given: np.ndarray, method: str) -> np.ndarray:
        is_row = isinstance(given, np.ndarray) and given.ndim == 1 and given.dtype == np.int64
        _require(is_row, f"`{method}` must give a flat NumPy array of int64")
        size = self.game.state_size
        _require(len(given) == size, f"`{method}` gives {len(given)} words, and not {size}")
        return given.copy()

    def _follow(self, state: np.ndarray) -> None:
        game, start = self.game, self.game.start()[None]
        actions, lengths = np.array([[*self.line, 0]]), np.array([len(self.line)], np.int32)
        leaves = game.follow(start, Paths(np.zeros(1, np.int32), actions, lengths))
        _require(np.array_equal(start[0], game.start()), "it changes the states that it is given")
        is_same = (leaves.states[0] == state)[: game.position_size].all()
        _require(is_same, "it reaches another state than `play` does")
        outcome, legal = game.outcome(state), leaves.actions[0, : leaves.counts[0]]
        expected = sorted(game.legal_actions(state)) if outcome == UNDECIDED else []
        _require(sorted(legal) == expected, f"its actions are {legal}, and not {expected}")
        _require(outcome in (UNDECIDED, leaves.outcomes[0]), "its outcome is not that of `outcome`")
        if len(legal) and (known := leaves.outcomes[0]) in (WIN, LOSS):
            after = step(game, state[None].repeat(len(legal), 0), legal).outcomes
            is_refuted = (after == LOSS).any() if known == LOSS else (after == WIN).all()
            _require(not is_refuted, "it knows a result early that the next move disproves")

    def _planes(self, state: np.ndarray) -> None:
        game = self.game
        planes = np.asarray(game.planes(state))
        _require(_is_integers(planes, 3), "they must be integers shaped (rows, columns, planes)")
        _require(0 <= planes.min() <= planes.max() <= 255, "they must lie from 0 to 255")
        _require(planes.shape == game.plane_shape, f"{game.plane_shape} became {planes.shape}")
        encoded = game.encode(state[None, : game.position_size])
        is_same = encoded.dtype == np.uint8 and np.array_equal(encoded[0], planes)
        _require(is_same, "`encode` must give what `planes` does, as uint8, from `position_size`")
        if game.outcome(state) == UNDECIDED:
            outputs = sorted(game.policy_indices(state[None])[0].take(game.legal_actions(state)))
            if self.legal_by_planes.setdefault(encoded.tobytes(), outputs) != outputs:
                self.warn("positions with different legal moves have the same planes")

    def _drawing(self, state: np.ndarray) -> None:
        _require(isinstance(self.game.draw(state, {}), str), "`draw` must give text")

    def _for_self_play(self) -> None:
        game, (rows, columns, planes) = self.game, self.game.plane_shape
        _require(len(game.plane_units) in (1, planes), f"`plane_units` needs {planes} numbers")
        outputs = sum(
            kinds * max(rows - height + 1, 0) * max(columns - width + 1, 0)
            for _, (height, width), kinds in game.policy_maps
        )
        needed = game.policy_indices(game.start()[None]).max() + 1
        _require(outputs in (0, needed), f"`policy_maps` give {outputs} outputs, and not {needed}")
        is_open = game.outcome(game.selfplay_start(self.random)) == UNDECIDED
        _require(is_open, "`selfplay_start` gives a finished game")
        try:
            pickle.dumps(game)
        except (pickle.PicklingError, AttributeError, TypeError) as cause:
            raise _GameFault(f"the game cannot be sent to a worker: {cause}") from cause

    def _symmetry(self, view: int, states: list[np.ndarray], actions: list[int]) -> None:
        """Play the mirror image of a game, and check that it stays the image to the end."""
        game, twin = self.game, states[0]
        for ply, state in enumerate(states):
            self.line = actions[:ply]
            (planes,), (indices,) = game.views(state[None], np.array([view]))
            if not np.array_equal(planes, game.planes(twin)):
                _require(not ply, f"number {view} moves the planes and the actions differently")
                self.warn(f"symmetry {view} changes the start, so it could not be checked")
                return
            outcome = game.outcome(state)
            _require(outcome == game.outcome(twin), f"number {view} changes the outcome")
            if outcome == UNDECIDED:
                legal, outputs = game.legal_actions(twin), game.policy_indices(twin[None])[0]
                images = dict(zip(outputs.take(legal), legal, strict=True))
                is_same = sorted(images) == sorted(indices.take(game.legal_actions(state)))
                _require(is_same, f"number {view} changes the legal actions")
                twin = game.play(twin, images[indices[actions[ply]]])
