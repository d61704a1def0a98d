"""The one kind of limit: for any search, any game, and a match's time control."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Limit:
    """When a search ends: at the first of these. With none, it goes on until it is stopped."""

    seconds: float | None = None
    simulations: int | None = None  # With these, MCTS searches even if there is an NNUE.
    depth: int | None = None
    mate: int | None = None  # Look for a mate in this many moves.
    clock: float | None = None  # The mover's seconds left, of which the engine takes its share.
    increment: float = 0.0
    moves_to_go: int | None = None
    nodes: int | None = None  # Alpha-beta counts its nodes, and MCTS its simulations.
    opponent_clock: float | None = None  # Only outside engines look at this.
    first_clock: float | None = None  # The mover's at move 1. A rated player keeps to its pace.

    def after(self, spent: float) -> "Limit":
        """Return what is left of the limit once so many seconds have gone."""
        seconds = None if self.seconds is None else max(self.seconds - spent, 0.0)
        return replace(
            self, seconds=seconds, clock=None if self.clock is None else self.clock - spent
        )
