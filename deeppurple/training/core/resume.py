"""What makes `--resume` go on with the run that was asked for, and no other."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from deeppurple.corpus.dataset.cache import Split
from deeppurple.corpus.dataset.records import moves_of
from deeppurple.errors import TrainingError
from deeppurple.inference.nets import find_net
from deeppurple.training.core.presets import PRESETS, Preset
from deeppurple.training.core.run import STARTED, flags_started_with, starting
from deeppurple.training.supervised.spec import FitOptions, FitSpec, flag_of, parent_of

_SAMPLED_CHUNKS = 64
_OWN_NET = "own"


@contextmanager
def starting_fit(out: Path, options: FitOptions) -> Iterator[FitOptions]:
    """`starting` for a fit. One that was stopped before its first checkpoint keeps its flags."""
    flags = {name: one for name, one in vars(options).items() if one is not None}
    if options.resume:
        earlier = flags_started_with(out)
        if earlier.get("preset") == _OWN_NET and not options.preset:
            raise TrainingError(f"{out}: was stopped before its first checkpoint; pass net= again")
        if options.minutes or options.epochs:
            earlier |= {"minutes": None, "epochs": None}
        flags = earlier | flags
        try:
            options = FitOptions(**flags)
        except TypeError as cause:
            raise TrainingError(f"{out / STARTED}: does not hold the flags of a fit") from cause
    if isinstance(options.preset, Preset):
        flags["preset"] = _OWN_NET
    with starting(out, flags):
        yield options


def refuse_changes(out: Path, spec: FitSpec, options: FitOptions, command: str) -> None:
    """Of the flags in `command`, those that shape a run must be as they were when it began."""
    trunk, kind = spec.preset.trunk, spec.kind
    began_with = {**vars(spec), **vars(spec.preset), **vars(trunk)}

    def is_unchanged(name: str, value: str) -> bool:
        if name == "preset":
            named, was_named = PRESETS[kind].get(value), f" --preset {value} " in f"{spec.command} "
            return was_named or (named is not None and named.trunk == trunk)
        if name == "teacher":
            teacher = find_net(value, kind if kind == "value" else "policy")
            return spec.teacher is not None and teacher.resolve() == Path(spec.teacher).resolve()
        if name == "start_from":
            folder, card = parent_of(kind, value)
            is_parent = card.get("training") == spec.earlier or folder.resolve() == out.resolve()
            return is_parent and " --from " in spec.command
        return value == began_with[name]

    shaping = "preset", "planes", "width", "depth", "batch_size", "rate", "seed"
    for name in (*shaping, "teacher", "start_from"):
        value = getattr(options, name)
        if f" {flag_of(name)} " in command and value is not None and not is_unchanged(name, value):
            raise TrainingError(
                f"{out}: --resume cannot change {flag_of(name)} to {value}; drop it, or start anew "
                f"with --overwrite or another --out. This run began as `{spec.command}`"
            )


def identity(splits: dict[str, Split]) -> list[int]:
    """Tells one set of games from another, however they are stored and wherever they lie."""
    facts = []
    for split in splits.values():
        checksum = 0
        for index in range(0, split.chunks, split.chunks // _SAMPLED_CHUNKS + 1):
            moves = moves_of(split.chunk(index)).astype("<u2")
            checksum = zlib.crc32(moves.tobytes(), checksum)
        facts += [*split.counts.values(), checksum]
    return facts
