"""Who plays and at what time control, as the user writes it: `WHO[,option=value...]`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from deeppurple.engine.alphabeta.parameters import PARAMETERS
from deeppurple.engine.engine import Engine
from deeppurple.engine.levels import RATINGS, level_at, level_named
from deeppurple.engine.player import Player
from deeppurple.engine.uci_player import UciPlayer, command_words
from deeppurple.errors import DeepPurpleError
from deeppurple.inference.card import CARD
from deeppurple.inference.model import SHIPPED
from deeppurple.inference.pack import is_pack
from deeppurple.limit import Limit
from deeppurple.measure.match.players import RandomPlayer
from deeppurple.text import printable

_OPTION_START = re.compile(r",\s*(?=\w[\w .-]*=)")
_NUMBER = r"(\d{1,6}(?:\.\d*)?|\.\d+)"
TIME_CONTROLS = {
    "clock": (rf"{_NUMBER}(?:\+{_NUMBER})?", "seconds and an increment, such as 10+0.1"),
    "seconds": (_NUMBER, "a positive number"),
    "nodes": (r"(\d{1,9})", "a positive whole number"),
    "simulations": (r"(\d{1,9})", "a positive whole number"),
}
# A model takes these options, and the search parameters.
_WORD_OPTIONS = ("level", "search")
_NUMBER_OPTIONS = {
    "elo": (1, 4000),
    "rating": (RATINGS[0], RATINGS[-1]),
    "threads": (1, 64),
    "hash": (1, 65536),
}


@dataclass(frozen=True)
class EngineConfig:
    name: str
    who: str  # "random", a model, or a command.
    options: tuple[tuple[str, str], ...]
    limit: Limit

    @staticmethod
    def parse(text: str, limit: Limit) -> "EngineConfig":
        """Read a player. `limit` applies unless the text has its own time control."""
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
        """The player as the user writes it, but without its name and its time control."""
        return ",".join([self.who, *map("=".join, self.options)])

    def start(self) -> Player:
        """Return a player that is loaded and ready. The caller closes it."""
        options = dict(self.options)
        if self.who == "random":
            if options:
                raise DeepPurpleError(f"random has no option {min(options)!r}")
            return RandomPlayer()
        # A folder with no model in it, such as a match's own, does not hide a program.
        if self.who not in SHIPPED and not _is_path(self.who, holding=[CARD, f"*/{CARD}"]):
            if command_words(self.who):
                return UciPlayer(self.who, options)
            if not _is_path(self.who):
                raise DeepPurpleError(
                    f"{self.who}: not a model folder, a shipped name, random or a program"
                )
        return self._engine(options)

    def _engine(self, options: dict[str, str]) -> Engine:
        numbers = {name: self._number(name) for name in options if name not in _WORD_OPTIONS}
        if len(options.keys() & {"level", "elo", "rating"}) > 1:
            raise DeepPurpleError(f"{self.who}: give only one of level, elo and rating")
        level = level_named(options.get("level", "full"))
        engine = Engine(
            self.who,
            level=level_at(numbers["elo"]) if "elo" in numbers else level,
            rating=numbers.get("rating"),
            search=options.get("search", "auto").lower(),
            threads=numbers.get("threads", 1),
            megabytes=numbers.get("hash", 128),
        )
        engine.configure({name: numbers[name] for name in numbers if name in PARAMETERS})
        engine.warm_up(self.limit)
        return engine

    def _number(self, name: str) -> int:
        if name in PARAMETERS:
            least, most = PARAMETERS[name].least, PARAMETERS[name].most
        elif name in _NUMBER_OPTIONS:
            least, most = _NUMBER_OPTIONS[name]
        else:
            (similar,) = get_close_matches(name, PARAMETERS, 1, 0)
            known = ", ".join([*_WORD_OPTIONS, *_NUMBER_OPTIONS])
            raise DeepPurpleError(
                f"{self.who}: no option {name!r}; a model takes {known} and the search "
                f"parameters, such as {similar}"
            )
        text = dict(self.options)[name]
        if not (re.fullmatch(r"-?\d{1,8}", text) and least <= int(text) <= most):
            raise DeepPurpleError(
                f"{self.who}: {name} must be from {least} to {most}, not {text!r}"
            )
        return int(text)


def parse_time_control(**given: str | None) -> Limit | None:
    """Read the one of TIME_CONTROLS that is given. Return None if none is."""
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
    """Describe a time control. Match records store this text, so it must not change."""
    if limit.clock:
        return f"{limit.clock:g}+{limit.increment:g}"
    if limit.simulations:
        return f"{limit.simulations} simulations a move"
    return f"{limit.seconds:g} s a move" if limit.seconds else f"{limit.nodes} nodes a move"


def _is_path(text: str, holding: Sequence[str] = ()) -> bool:
    """Return whether the path exists or, given patterns, is a pack or holds a matching file."""
    try:
        path = Path(text).expanduser()
        if not holding:
            return path.exists()
        return is_pack(path) or any(any(path.glob(pattern)) for pattern in holding)
    except (OSError, RuntimeError):  # A command line need not be a possible path.
        return False
