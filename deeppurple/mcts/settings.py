"""How a search behaves."""

from dataclasses import dataclass
from typing import NamedTuple

MAX_DEPTH = 96


class Puct(NamedTuple):
    """The constants of the selection rule, whose formulas are in selection.py."""

    exploration: float = 1.4  # cpuct
    growth: float = 0.3  # Added to cpuct each time visits grow e-fold, from a thousand on.
    first_play_reduction: float = 0.3  # First-play urgency is the parent's Q less up to this.
    virtual_loss: float = 0.2  # What each evaluation in flight counts as, in lost games.
    focus: float = 0.0  # The share of exploration given up as a game nears its decision.


@dataclass(frozen=True)
class SearchSettings:
    puct: Puct = Puct()  # noqa: RUF009
    temperature: float = 1.0  # Above 1, priors are flattened.
    root_temperature: float = 1.0  # The root's priors are flattened again by this.
    noise_share: float = 0.25  # The weight of Dirichlet noise at the root, if a run asks for it.
    batch_size: int = 32  # The most leaves that one tree sends to the evaluator at a time.
    lazy_policy: bool = False  # Ask for priors on a node's second visit; suits separate nets.
    threads: int = 1
    megabytes: int = 64  # When the nodes fill this, the least visited branches are dropped.
