"""Every number of the search that can be tuned, in one record. Imports nothing heavy.

Margins are in the NNUE's units: 256 to a logit, or about 200 to a pawn. Depths are in plies.
"""

from collections.abc import Iterator, MutableMapping
from typing import Any, NamedTuple

from deeppurple.errors import DeepPurpleError

SEARCHES = "auto", "mcts", "alphabeta"
_OPENING_MOVES = 8


class Parameter(NamedTuple):
    """A whole number, as UCI needs. The search reads it divided by `scale`."""

    default: int
    least: int
    most: int
    scale: int = 1

    @property
    def step(self) -> float:
        """How far SPSA moves it to feel a difference."""
        return max((self.most - self.least) / 20, 0.5)


PARAMETERS = {
    "aspiration_window": Parameter(21, 5, 100),
    "pruning_depth": Parameter(9, 3, 12),  # Of reverse futility and SEE pruning.
    "reverse_futility_margin": Parameter(62, 20, 200),
    "null_move_reduction": Parameter(4, 2, 6),
    "null_move_margin": Parameter(150, 50, 400),  # Each such lead reduces by one more ply.
    "iir_depth": Parameter(4, 2, 10),
    "singular_depth": Parameter(6, 4, 10),
    "double_extension_margin": Parameter(20, 0, 80),
    "late_move_count": Parameter(6, 1, 32),
    "futility_margin": Parameter(85, 0, 300),
    "futility_slope": Parameter(78, 20, 200),
    "history_pruning_slope": Parameter(3300, 500, 6000),
    "delta_margin": Parameter(80, 0, 300),
    "lmr_base": Parameter(80, 0, 200, 100),
    "lmr_divisor": Parameter(215, 150, 400, 100),
    "lmr_offset": Parameter(60, -50, 200, 100),
    "lmr_cut_node": Parameter(120, 0, 250, 100),
    "lmr_relief": Parameter(72, 0, 200, 100),
    "lmr_was_pv": Parameter(70, 0, 200, 100),
    "lmr_correction": Parameter(150, 50, 600),  # A correction of the eval this large spares a ply.
    "lmr_history": Parameter(9800, 3000, 20000),  # So does this ordering score.
    "hindsight_margin": Parameter(120, 0, 600),
    "lmr_deeper_margin": Parameter(52, 0, 150),
    "history_slope": Parameter(400, 50, 800),
    "history_bonus": Parameter(2800, 500, 4000),
    "history_malus": Parameter(135, 50, 250, 100),  # As a multiple of the bonus.
    "fail_low_slope": Parameter(160, 0, 400),
    "eval_gain_weight": Parameter(370, 0, 1200, 100),
    "check_bonus": Parameter(2000, 0, 16384),
    "killer_bonus": Parameter(6000, 0, 16384),
    "head_depth": Parameter(2, 0, 12),  # From here on, the move head reads the hidden layer.
    "head_weight": Parameter(3300, 0, 8000),  # The ordering score of one logit.
    "head_offset": Parameter(2700, -4000, 12000),  # The score of the head's favourite.
    "correction_step": Parameter(2048, 256, 4096),
    # MCTS.
    "exploration": Parameter(125, 40, 300, 100),
    "exploration_growth": Parameter(25, 0, 100, 100),
    "first_play_reduction": Parameter(25, 0, 80, 100),
    "focus": Parameter(85, 0, 100, 100),
    "policy_temperature": Parameter(125, 80, 250, 100),
    "root_temperature": Parameter(125, 80, 250, 100),
    "material_weight": Parameter(20, 0, 60, 100),  # Added to the value's logit for each pawn.
    # Time management. The last three are multiples of a move's usual time.
    "moves_to_come": Parameter(20, 10, 50),
    "time_extension": Parameter(300, 150, 600, 100),  # While the best move is in doubt.
    "time_cutoff": Parameter(190, 120, 300, 100),  # For an iteration that has not failed low.
    "time_close_call": Parameter(170, 110, 250, 100),  # The best move's share of nodes comes off.
}


class Parameters(MutableMapping[str, int]):
    """The search's parameters. Set one as a whole number by key, and read it, scaled, as an
    attribute. Deleting one resets it."""

    def __init__(self) -> None:
        self._values = {name: parameter.default for name, parameter in PARAMETERS.items()}
        # These two are the user's choices, and are not tuned.
        self.move_overhead = 0.02  # The seconds that a move takes to reach the clock.
        self.variety = 0.0  # The expected score, 0 to 1, that may be given up to vary the opening.

    def variety_in(self, move_number: int) -> float:
        return self.variety if move_number <= _OPENING_MOVES else 0.0

    def __getattr__(self, name: str) -> Any:
        if name not in PARAMETERS:
            raise AttributeError(name)
        scale = PARAMETERS[name].scale
        return self[name] if scale == 1 else self[name] / scale

    def __getitem__(self, name: str) -> int:
        return self._values[name]

    def __setitem__(self, name: str, value: int) -> None:
        if name not in PARAMETERS:
            raise DeepPurpleError(f"no search parameter {name!r}")
        _, least, most, _ = PARAMETERS[name]
        if value not in range(least, most + 1):
            raise DeepPurpleError(f"{name} is from {least} to {most}, not {value!r}")
        self._values[name] = int(value)

    def __delitem__(self, name: str) -> None:
        self[name] = PARAMETERS[name].default

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def clear(self) -> None:
        for name in self:
            del self[name]
