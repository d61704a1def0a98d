"""The nets on offer, and how each is trained. Imports nothing heavy."""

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
        """Whether this has all the layers of `other`. New ones start by changing nothing."""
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


DEFAULT_MINUTES = {"policy": 10.0, "value": 5.0, "tactician": 5.0, "predictor": 5.0}
DEFAULT_EPOCHS = 4.0
SIZES = {"width": (2, 1024), "depth": (0, 64), "batch_size": (1, 16_384)}  # The least, the most.

_PAPER = {
    f"paper{layers}": Preset(Trunk(64, layers, plain=True), "paper", Optimiser(1e-3, 0, muon=False))
    for layers in (3, 5, 13)
}
PRESETS = {  # The first of each kind is its default.
    "policy": {
        "residual": Preset(Trunk(48, 4, board_wide=True)),
        "small": Preset(Trunk(32, 3)),
        "large": Preset(Trunk(64, 6, board_wide=True), batch_size=384),
        "attention": Preset(Trunk(64, 7, board_wide=True, attention=True), batch_size=384),
        **_PAPER,
    },
    "value": {
        "residual": Preset(Trunk(32, 1), optimiser=Optimiser(3e-3), batch_size=1024),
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
