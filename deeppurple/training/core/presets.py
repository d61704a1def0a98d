"""The nets on offer, how each is trained, and which suits a budget. This imports nothing heavy."""

import math
from dataclasses import dataclass

HEAD_WIDTH = 16  # Channels in one head of attention.


@dataclass(frozen=True)
class Optimiser:
    rate: float = 5e-3
    weight_decay: float = 0.03
    muon: bool = True  # Otherwise Adam throughout.


@dataclass(frozen=True)
class Trunk:
    width: int
    depth: int  # Residual blocks; for a plain net, layers.
    board_wide: bool = False  # Whether every second block first mixes the whole board.
    plain: bool = False
    attention: bool = False  # Whether every second block from the third starts with attention.

    def holds(self, other: "Trunk") -> bool:
        """Return whether this has all the layers of `other`, so that `other` can grow into it."""
        return (
            not (self.plain or other.plain)
            and self.width == other.width
            and self.depth >= other.depth
            and self.board_wide >= other.board_wide
            and self.attention >= other.attention
        )


@dataclass(frozen=True)
class Preset:
    trunk: Trunk
    planes: str = "rich"
    optimiser: Optimiser = Optimiser()
    batch_size: int = 256
    architecture: str | None = None  # A user's own Keras model as JSON, in place of the trunk.
    lists_moves: bool = False  # Whether a policy's head also reads facts of each legal move.
    pooled: bool = False  # Whether a value net's head sees only means over the board.


DEFAULT_MINUTES = {"policy": 10.0, "value": 5.0, "tactician": 5.0, "predictor": 5.0}
DEFAULT_EPOCHS = 4.0
SIZES = {"width": (2, 1024), "depth": (0, 64), "batch_size": (1, 16_384)}  # The least and the most.


def _policy(trunk: Trunk, rate: float, batch_size: int) -> Preset:
    return Preset(trunk, optimiser=Optimiser(rate), batch_size=batch_size, lists_moves=True)


_PAPER = {
    f"paper{layers}": Preset(Trunk(64, layers, plain=True), "paper", Optimiser(1e-3, 0, muon=False))
    for layers in (3, 5, 13)
}
PRESETS = {  # Unless `default_preset` knows better, the first of each kind is its default.
    "policy": {
        "residual": _policy(Trunk(48, 4, board_wide=True), 9e-3, 384),
        "brief": _policy(Trunk(32, 2, board_wide=True), 1.4e-2, 384),
        "small": Preset(Trunk(32, 3)),
        "large": _policy(Trunk(64, 6, board_wide=True), 5e-3, 384),
        "attention": _policy(Trunk(64, 7, board_wide=True, attention=True), 5e-3, 384),
        "huge": _policy(Trunk(128, 8, board_wide=True, attention=True), 2.5e-3, 512),
        **_PAPER,
    },
    "value": {
        "residual": Preset(Trunk(32, 1), optimiser=Optimiser(3e-3), batch_size=1024),
        "brief": Preset(Trunk(32, 1), optimiser=Optimiser(5e-3, 0.01), batch_size=512, pooled=True),
        "small": Preset(Trunk(32, 0), optimiser=Optimiser(3e-3), batch_size=1024),
        "large": Preset(Trunk(32, 3, board_wide=True), optimiser=Optimiser(3e-3), batch_size=1024),
        **_PAPER,
    },
    "tactician": {
        name: Preset(Trunk(width, 0), "placements", Optimiser(2e-3, 0.03, muon=False), 2048)
        for name, width in (("sparse", 256), ("small", 128), ("large", 512))
    },
    "predictor": {"residual": Preset(Trunk(64, 2), "moves", Optimiser(3e-3, 0.3, muon=False))},
}

# Roughly how many positions the `residual` policy learns from in a minute.
_A_MINUTE_OF_A_CORE, _A_MINUTE_OF_A_GPU = 200_000, 3_000_000
_USUAL_CORES = 2  # Not this machine's, so that one command gives one net on every CPU.
# The least positions that repay each preset. With fewer, smaller nets and batches learn more.
_DEFAULTS = {
    "policy": {"brief": 0, "residual": 1_000_000, "large": 20_000_000},
    "value": {"brief": 0, "residual": 1_000_000},
}
_LARGEST_GPU_BATCH, _LEAST_GPU_STEPS = 8192, 8000


def expected_positions(minutes: float, most: float, threads: int | None, has_gpu: bool) -> float:
    """Estimate what a budget of `minutes`, and of at `most` so many positions, is worth."""
    speed = _A_MINUTE_OF_A_GPU if has_gpu else _A_MINUTE_OF_A_CORE * (threads or _USUAL_CORES)
    return min(minutes * speed, most)


def default_preset(kind: str, positions: float) -> str:
    """Name the net that suits a fit of about so many positions."""
    if kind not in _DEFAULTS:
        return next(iter(PRESETS[kind]))
    return [name for name, least in _DEFAULTS[kind].items() if positions >= least][-1]


def gpu_multiples(batch_size: int, positions: float) -> tuple[int, float]:
    """Return what to multiply a preset's batch size by on a GPU, and its rate.

    A small batch leaves a GPU idle, so it doubles for as long as enough steps remain. A larger
    batch has a steadier gradient and takes a higher rate. The usual rule is the square root of
    its growth, but this takes the fourth root, since the presets' rates are high already.
    """
    largest = min(_LARGEST_GPU_BATCH, positions / _LEAST_GPU_STEPS)
    growth = 2 ** int(math.log2(max(1, largest / batch_size)))
    return growth, growth**0.25
