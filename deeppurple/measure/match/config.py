"""Who plays and at what time control, as the user writes it: `WHO[,option=value...]`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from deeppurple.errors import DeepPurpleError
from deeppurple.inference.card import CARD
from deeppurple.inference.model import SHIPPED
from deeppurple.inference.pack import is_pack
from deeppurple.limit import Limit
from deeppurple.measure.match.model_player import ModelPlayer, RandomPlayer
from deeppurple.measure.match.players import Player
from deeppurple.measure.match.uci_player import UciPlayer, command_words
from deeppurple.text import printable

_OPTION_START = re.compile(r",\s*(?=\w[\w .-]*=)")
_NUMBER = r"(\d{1,6}(?:\.\d*)?|\.\d+)"
TIME_CONTROLS = {
    "clock": (rf"{_NUMBER}(?:\+{_NUMBER})?", "seconds and an increment, such as 10+0.1"),
    "seconds": (_NUMBER, "a positive number"),
    "nodes": (r"(\d{1,9})", "a positive whole number"),
    "simulations": (r"(\d{1,9})", "a positive whole number"),
}


@dataclass(frozen=True)
class EngineConfig:
    name: str
    who: str  # "random", a model, or a command.
    options: tuple[tuple[str, str], ...]
    limit: Limit

    @staticmethod
    def parse(text: str, limit: Limit) -> "EngineConfig":
        """`limit` holds unless the text has its own time control."""
        who, *settings = map(str.strip, _OPTION_START.split(text))
        if not who:
            raise DeepPurpleError(f"{text!r} names no model or engine")
        pairs = (setting.partition("=") for setting in settings)
        options = {name.strip().lower(): value.strip() for name, _, value in pairs}
        name = printable(" ".join((options.pop("name", None) or text).split()))
        own_limit = parse_time_control(**{key: options.pop(key, None) for key in TIME_CONTROLS})
        return EngineConfig(name, who, tuple(sorted(options.items())), own_limit or limit)

    @property
    def text(self) -> str:
        """Without the name and the time control."""
        return ",".join([self.who, *map("=".join, self.options)])

    def start(self) -> Player:
        """A player that is loaded and ready; the caller closes it."""
        options = dict(self.options)
        if self.who == "random":
            return RandomPlayer(options)
        # A folder with no model in it, such as a match's own, does not hide a program.
        if self.who not in SHIPPED and not _is_path(self.who, holding=[CARD, f"*/{CARD}"]):
            if words := command_words(self.who):
                return UciPlayer(self.who, words, options)
            if not _is_path(self.who):
                raise DeepPurpleError(
                    f"{self.who}: not a model folder, a shipped name, random or a program"
                )
        return ModelPlayer(self.who, options)


def parse_time_control(**given: str | None) -> Limit | None:
    """From the text of one of TIME_CONTROLS; None if there is none."""
    texts = {name: text for name, text in given.items() if text is not None}
    if not texts:
        return None
    if len(texts) > 1:
        raise DeepPurpleError(f"give only one of {' and '.join(texts)}")
    ((name, text),) = texts.items()
    pattern, meaning = TIME_CONTROLS[name]
    if not (found := re.fullmatch(pattern, text.strip())) or not float(found[1]):
        raise DeepPurpleError(f"{name} must be {meaning}, not {text!r}")
    if name == "clock":
        return Limit(clock=float(found[1]), increment=float(found[2] or 0))
    if name == "seconds":
        return Limit(seconds=float(found[1]))
    return Limit(nodes=int(found[1])) if name == "nodes" else Limit(simulations=int(found[1]))


def time_control_text(limit: Limit) -> str:
    """Match records store this text."""
    if limit.clock:
        return f"{limit.clock:g}+{limit.increment:g}"
    if limit.simulations:
        return f"{limit.simulations} simulations a move"
    return f"{limit.seconds:g} s a move" if limit.seconds else f"{limit.nodes} nodes a move"


def _is_path(text: str, holding: Sequence[str] = ()) -> bool:
    """Whether it exists and, if any patterns are given, is a pack or holds a matching file."""
    try:
        path = Path(text).expanduser()
        if not holding:
            return path.exists()
        return is_pack(path) or any(any(path.glob(one)) for one in holding)
    except (OSError, RuntimeError):  # A command line need not be a possible path.
        return False
