"""The nets on offer, and how each is trained. Imports nothing heavy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Optimiser:
    rate: float = 4e-3
    weight_decay: float = 0.03
    muon: bool = True
    boost: float = 1.0


@dataclass(frozen=True)
class Trunk:
    width: int
    depth: int  # Residual blocks; for a plain net, layers.
    plain: bool = False
    kind: str = "full"
    wide: int = 0
    pool: int = 0
    head: int = 32


@dataclass(frozen=True)
class Preset:
    trunk: Trunk
    planes: str = "rich"
    optimiser: Optimiser = Optimiser()
    batch_size: int = 256


DEFAULT_MINUTES = {"policy": 10.0, "value": 5.0}
DEFAULT_EPOCHS = 4.0
PRESETS = {"policy": {"residual": Preset(Trunk(48, 3, kind="light"))}, "value": {"residual": Preset(Trunk(32, 1, kind="light"))}}
