"""From what a user asks of a fit to a spec, which its checkpoints then carry."""

import dataclasses
import math
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deeppurple.errors import ModelError, TrainingError
from deeppurple.games.chess.features.board2array import RATED
from deeppurple.games.chess.features.piece_square import THREAT_PLANES
from deeppurple.games.chess.features.planes import ENCODER_VERSION
from deeppurple.inference.card import CARD, Card, read_card
from deeppurple.inference.nets import PREDICTOR, find_net
from deeppurple.inference.nnue import TACTICIAN, WIDTHS
from deeppurple.places import SHARDS
from deeppurple.training.core.presets import (
    DEFAULT_EPOCHS,
    DEFAULT_MINUTES,
    HEAD_WIDTH,
    PRESETS,
    SIZES,
    Optimiser,
    Preset,
    Trunk,
)

_LARGE_CORPUS = 4_000_000  # A trained net moves more gently on anything smaller.


@dataclass(frozen=True)
class FitOptions:
    """The flags of `deeppurple fit`. Whatever is None takes its default."""

    data: str | Path | None = None
    out: str | Path | None = None
    minutes: float | None = None
    epochs: float | None = None
    preset: str | Preset | None = None
    planes: str | None = None
    rate: float | None = None
    start_from: str | Path | None = None
    teacher: str | Path | None = None
    resume: bool = False
    overwrite: bool = False
    threads: int | None = None
    seed: int | None = None
    width: int | None = None
    depth: int | None = None
    batch_size: int | None = None

    def __post_init__(self) -> None:
        for name in ("minutes", "epochs", "rate"):
            if (number := getattr(self, name)) is not None and not 0 < number < math.inf:
                raise TrainingError(f"{name} must be a positive number, not {number}")
        for name, (least, most) in SIZES.items():
            size = getattr(self, name)
            if size is not None and not (isinstance(size, int) and least <= size <= most):
                raise TrainingError(f"{name} must be from {least} to {most}, not {size!r}")


@dataclass(frozen=True)
class FitSpec:
    kind: str
    data: str
    preset: Preset
    minutes: float | None
    epochs: float | None
    teacher: str | None
    rate: float
    seed: int
    command: str
    earlier: list[dict[str, Any]]  # The stages that trained the net that this one starts from.

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "FitSpec":
        return FitSpec(**{**stored, "preset": preset_from_json(stored["preset"])})


def preset_from_json(stored: dict[str, Any]) -> Preset:
    parts = {"trunk": Trunk(**stored["trunk"]), "optimiser": Optimiser(**stored["optimiser"])}
    return Preset(**{**stored, **parts})


def parent_of(kind: str, start_from: str | Path) -> tuple[Path, Card]:
    """The net to start from. A policy net's own folder lends its trunk to a value net."""
    is_a_net = (Path(start_from) / CARD).is_file()
    folder = Path(start_from) if is_a_net else find_net(start_from, kind)
    card = read_card(folder, "chess", ENCODER_VERSION)
    if (card.get("kind") == TACTICIAN) != (kind == TACTICIAN):
        raise ModelError(f"{folder}: a {kind} net cannot start from a {card.get('kind')} net")
    return folder, card


def make_spec(kind: str, options: FitOptions, positions: int, rated: bool = False) -> FitSpec:
    """`positions` is how many there are to learn from; `rated`, whether to learn from ratings."""
    preset = _named_preset(kind, options.preset)
    earlier: list[dict[str, Any]] = []
    if kind == TACTICIAN and (options.planes not in (None, THREAT_PLANES) or options.teacher):
        raise TrainingError(f"a {TACTICIAN} takes no --teacher, and no --planes but threats")
    if kind != TACTICIAN and options.planes == THREAT_PLANES:
        raise TrainingError(f"only a {TACTICIAN} takes --planes threats")
    if kind == PREDICTOR and (options.planes or options.start_from or not options.teacher):
        raise TrainingError(
            f"a {PREDICTOR} takes its policy as --teacher, and neither --planes nor --from"
        )
    rate = preset.optimiser.rate
    if options.start_from:
        preset, earlier = _inherited(kind, options, preset.trunk)
        rate = preset.optimiser.rate * min(0.6, math.sqrt(positions / _LARGE_CORPUS))
    if options.planes:
        preset = dataclasses.replace(preset, planes=options.planes)
    elif preset.planes == "rich" and rated and not preset.trunk.plain:
        preset = dataclasses.replace(preset, planes=RATED)
    taught = "policy" if kind == PREDICTOR else kind
    unbounded = options.minutes is None and options.epochs is None
    return FitSpec(
        kind=kind,
        data=str(options.data or SHARDS),
        preset=_resized(kind, preset, options),
        minutes=DEFAULT_MINUTES[kind] if unbounded else options.minutes,
        epochs=DEFAULT_EPOCHS if unbounded else options.epochs,
        teacher=str(find_net(options.teacher, taught)) if options.teacher else None,
        rate=options.rate or rate,
        seed=options.seed or 0,
        command=command_line(["fit", kind], vars(options)),
        earlier=earlier,
    )


def _inherited(kind: str, options: FitOptions, asked: Trunk) -> tuple[Preset, list[dict[str, Any]]]:
    """The parent's preset, grown into the `asked` trunk if --preset is given, and its stages."""
    if options.planes == "paper":
        raise TrainingError("--from takes the net's planes from its model: drop --planes")
    folder, card = parent_of(kind, str(options.start_from))
    try:
        preset, earlier = preset_from_json(card["net"]), list(card["training"])
    except (KeyError, TypeError) as cause:
        raise ModelError(f"{folder / CARD}: does not describe its net: {cause}") from cause
    if options.planes and preset.planes == "paper":
        raise TrainingError(f"{folder}: a net on the paper's planes cannot change them")
    if preset.architecture and options.planes not in (None, preset.planes):
        raise TrainingError(f"{folder}: a net of your own cannot change its planes")
    if not options.preset:
        return preset, earlier
    is_ours = isinstance(options.preset, str) and not preset.architecture
    if not (is_ours and asked.holds(preset.trunk)):
        raise TrainingError(
            f"{folder}: a net can only grow into a preset that is as wide, and has all its "
            "layers: drop --preset"
        )
    return dataclasses.replace(preset, trunk=asked), earlier


def _resized(kind: str, preset: Preset, options: FitOptions) -> Preset:
    given = {"width": options.width, "depth": options.depth}
    shape: dict[str, Any] = {name: one for name, one in given.items() if one is not None}
    if shape and (options.start_from or preset.architecture):
        raise TrainingError("the net has its shape already: drop --width and --depth")
    trunk = dataclasses.replace(preset.trunk, **shape)
    if trunk.attention and trunk.width % HEAD_WIDTH:
        raise TrainingError(f"with attention, --width must be a multiple of {HEAD_WIDTH}")
    if kind == TACTICIAN and (trunk.depth or trunk.width not in WIDTHS):
        widths = ", ".join(map(str, WIDTHS))
        raise TrainingError(f"a {TACTICIAN} takes no --depth, and its --width is one of {widths}")
    batch_size = options.batch_size or preset.batch_size
    return dataclasses.replace(preset, trunk=trunk, batch_size=batch_size)


def _named_preset(kind: str, name: str | Preset | None) -> Preset:
    if isinstance(name, Preset):
        return name
    name = name or next(iter(PRESETS[kind]))
    if name not in PRESETS[kind]:
        raise TrainingError(f"no {kind} preset {name!r}; choose from {', '.join(PRESETS[kind])}")
    return PRESETS[kind][name]


def command_line(command: list[str], flags: dict[str, Any]) -> str:
    """For a card: the flags that shape the result, without the folders above an absolute path."""
    words = ["deeppurple", *command]
    for name, value in flags.items():
        if value is not None and not isinstance(value, bool | Preset):
            shown = f"{value:g}" if isinstance(value, float) else str(value)
            shown = Path(shown).name if Path(shown).is_absolute() else shown
            words += [flag_of(name), shown]
    return shlex.join(words)


def flag_of(name: str) -> str:
    return "--from" if name == "start_from" else f"--{name.replace('_', '-')}"
