"""From the flags of `deeppurple fit` to the spec that the run stores."""

import dataclasses
import math
from dataclasses import dataclass, field
from pathlib import Path

from deeppurple.engine.human.predictor import FEATURE_COUNTS
from deeppurple.errors import ModelError, TrainingError
from deeppurple.files import as_record
from deeppurple.games.chess.features.board2array import RATED
from deeppurple.games.chess.features.piece_square import THREAT_PLANES
from deeppurple.games.chess.features.planes import ENCODER_VERSION
from deeppurple.inference.card import CARD, Card, StageCard, read_card
from deeppurple.inference.model import PREDICTOR, open_model
from deeppurple.inference.nnue import TACTICIAN, WIDTHS
from deeppurple.places import SHARDS
from deeppurple.training.core.presets import (
    DEFAULT_EPOCHS,
    DEFAULT_MINUTES,
    HEAD_WIDTH,
    PRESETS,
    SIZES,
    Preset,
    default_preset,
    expected_positions,
    gpu_multiples,
)
from deeppurple.training.core.run import (
    Flags,
    RunSpec,
    check_positive,
    command_line,
    only_given,
    resume,
)

_LARGE_CORPUS = 4_000_000  # On fewer positions than this, a trained net gets a lower rate.
_SETTLED = 1_000_000  # A policy's rate falls with the square root of how many of these it has seen.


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
        check_positive(vars(self))
        for name, (least, most) in SIZES.items():
            size = getattr(self, name)
            if size is not None and not (isinstance(size, int) and least <= size <= most):
                raise TrainingError(f"{name} must be from {least} to {most}, not {size!r}")


@dataclass(frozen=True, kw_only=True)
class FitSpec(RunSpec):
    kind: str
    data: str
    epochs: float | None
    preset: Preset  # With every flag that changes the net's shape applied.
    rate: float
    command: str
    batch_multiple: int = 1  # Of the preset's batch size. A GPU takes larger batches.
    preset_name: str | None = None
    teacher: str | None = None  # The folder of its net.
    start_from: str | None = None
    earlier: list[StageCard] = field(default_factory=list)  # The stages of that model.
    fingerprint: list[int] | None = None  # Of the games.

    def flags(self) -> Flags:
        return (
            vars(self) | vars(self.preset) | vars(self.preset.trunk) | {"preset": self.preset_name}
        )


def make_spec(
    kind: str, options: FitOptions, positions: int, rated: bool = False, on_gpu: bool = False
) -> FitSpec:
    """`positions` is how many there are to learn from, and `rated` whether they have ratings."""
    _check_flags_suit(kind, options)
    unbounded = options.minutes is None and options.epochs is None
    minutes = DEFAULT_MINUTES[kind] if unbounded else options.minutes
    epochs = DEFAULT_EPOCHS if unbounded else options.epochs
    most = positions * epochs if epochs else math.inf
    expected = expected_positions(minutes or math.inf, most, options.threads, on_gpu)
    is_resized = options.width is not None or options.depth is not None
    default = next(iter(PRESETS[kind])) if is_resized else default_preset(kind, expected)
    preset = _named_preset(kind, options.preset or default)
    rate, earlier = preset.optimiser.rate, list[StageCard]()
    if options.start_from:
        preset, earlier = _inherited(kind, options, preset)
        rate = preset.optimiser.rate * _share_of_rate(kind, positions, earlier)
    if options.planes:
        preset = dataclasses.replace(preset, planes=options.planes)
    elif preset.planes == "rich" and rated and not preset.trunk.plain:
        preset = dataclasses.replace(preset, planes=RATED)
    batch_multiple, rate_multiple = 1, 1.0
    if on_gpu and not (options.batch_size or preset.architecture):
        batch_multiple, rate_multiple = gpu_multiples(preset.batch_size, expected)
    name = options.preset if isinstance(options.preset, str) else None
    shown = vars(options) | {"preset": name, "resume": None, "overwrite": None}
    return FitSpec(
        kind=kind,
        data=str(options.data or SHARDS),
        minutes=minutes,
        epochs=epochs,
        preset=_resized(kind, preset, options),
        preset_name=name,
        rate=options.rate or rate * rate_multiple,
        batch_multiple=batch_multiple,
        seed=options.seed or 0,
        teacher=str(_teacher_of(kind, options.teacher)) if options.teacher else None,
        start_from=str(options.start_from) if options.start_from else None,
        earlier=earlier,
        command=command_line(f"fit {kind}", shown),
    )


def resumed_spec(spec: FitSpec, kind: str, options: FitOptions, out: Path) -> FitSpec:
    """Apply `resume`, but compare presets and models by what they are, not by their names."""
    if spec.kind != kind:
        raise TrainingError(f"{out}: its checkpoint belongs to a {spec.kind} net, not a {kind} net")
    flags = only_given(vars(options))
    named = PRESETS[kind].get(options.preset) if isinstance(options.preset, str) else None
    if isinstance(options.preset, Preset) or (named and named.trunk == spec.preset.trunk):
        del flags["preset"]
    if options.teacher and spec.teacher:
        teacher = _teacher_of(kind, options.teacher).resolve()
        flags["teacher"] = spec.teacher if teacher == Path(spec.teacher).resolve() else teacher
    if options.start_from and spec.start_from:
        folder, card = parent_of(kind, options.start_from)
        is_parent = card.get("training") == spec.earlier or folder.resolve() == out.resolve()
        flags["start_from"] = spec.start_from if is_parent else Path(options.start_from)
    return resume(spec, out, flags)


def parent_of(kind: str, start_from: str | Path) -> tuple[Path, Card]:
    """The net to start from. A value net may start from a policy net's folder, for its trunk."""
    is_a_net = (Path(start_from) / CARD).is_file()
    folder = Path(start_from) if is_a_net else open_model(start_from).folder(kind)
    card = read_card(folder, "chess", *(FEATURE_COUNTS if kind == PREDICTOR else [ENCODER_VERSION]))
    if kind != card["kind"] and {kind, card["kind"]} != {"policy", "value"}:
        raise ModelError(f"{folder}: a {kind} net cannot start from a {card['kind']} net")
    return folder, card


def _teacher_of(kind: str, model: str | Path) -> Path:
    return open_model(model).folder("policy" if kind == PREDICTOR else kind)


def _check_flags_suit(kind: str, options: FitOptions) -> None:
    if kind == TACTICIAN and (options.planes not in (None, THREAT_PLANES) or options.teacher):
        raise TrainingError(f"a {TACTICIAN} takes no --teacher, and no --planes but threats")
    if kind != TACTICIAN and options.planes == THREAT_PLANES:
        raise TrainingError(f"only a {TACTICIAN} takes --planes threats")
    if kind == PREDICTOR and (options.planes or not options.teacher):
        raise TrainingError(f"a {PREDICTOR} takes its policy as --teacher, and no --planes")


def _inherited(kind: str, options: FitOptions, asked: Preset) -> tuple[Preset, list[StageCard]]:
    """The parent's preset and its stages. With --preset, the net grows into the `asked` one."""
    if options.planes == "paper":
        raise TrainingError("--from takes the net's planes from its model: drop --planes")
    folder, card = parent_of(kind, str(options.start_from))
    preset = as_record(folder / CARD, card.get("net"), Preset, ModelError)
    earlier = card.get("training", [])
    if options.planes and preset.planes == "paper":
        raise TrainingError(f"{folder}: a net on the paper's planes cannot change them")
    if preset.architecture and options.planes not in (None, preset.planes):
        raise TrainingError(f"{folder}: a net of your own cannot change its planes")
    if not options.preset:
        return preset, earlier
    is_ours = isinstance(options.preset, str) and not preset.architecture
    if not (is_ours and asked.trunk.holds(preset.trunk)):
        raise TrainingError(
            f"{folder}: a net can only grow into a preset that is as wide, and has all its "
            "layers: drop --preset"
        )
    lists_moves = preset.lists_moves or asked.lists_moves
    return dataclasses.replace(preset, trunk=asked.trunk, lists_moves=lists_moves), earlier


def _share_of_rate(kind: str, positions: int, earlier: list[StageCard]) -> float:
    """At its first rate, a net that has learnt for long would forget more than it gains."""
    seen = sum(stage["positions"] for stage in earlier) if kind == "policy" else 0
    return min(0.6, math.sqrt(positions / _LARGE_CORPUS), math.sqrt(_SETTLED / max(seen, 1)))


def _resized(kind: str, preset: Preset, options: FitOptions) -> Preset:
    shape = only_given({"width": options.width, "depth": options.depth})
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


def _named_preset(kind: str, name: str | Preset) -> Preset:
    if isinstance(name, Preset):
        return name
    if name not in PRESETS[kind]:
        raise TrainingError(f"no {kind} preset {name!r}; choose from {', '.join(PRESETS[kind])}")
    return PRESETS[kind][name]
