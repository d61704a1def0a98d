"""The options that a GUI can set: one table declares them and checks their values."""

import dataclasses
import re
from typing import Any, NamedTuple

from deeppurple.engine.alphabeta.parameters import PARAMETERS, SEARCHES
from deeppurple.engine.levels import RATINGS, ratings_on
from deeppurple.errors import DataError
from deeppurple.games.chess.ratings import SITE_NAMES

_NUMBER = re.compile(r"([+-]?[0-9]{1,18})(\.[0-9]*)?")


@dataclasses.dataclass(frozen=True)
class UciSettings:
    threads: int = 1
    megabytes: int = 128
    lines: int = 1
    ponder: bool = False  # Tells a GUI that it may send `go ponder`; nothing more.
    overhead: int = 20
    show_wdl: bool = True
    limit_strength: bool = False
    elo: int = 1500
    rating: int = 0  # Off.
    site: str = "lichess"
    human_time: bool = False
    syzygy: str = ""
    own_book: bool = False
    book_file: str = ""
    model: str = "fast"
    variety: int = 0
    search: str = SEARCHES[0]
    parameters: dict[str, int] = dataclasses.field(default_factory=dict)  # Those that were set.


class UciOption(NamedTuple):
    name: str
    setting: str
    least: int = 0
    most: int = 0
    choices: tuple[str, ...] = ()


OPTIONS = (
    UciOption("Threads", "threads", 1, 256),
    UciOption("Hash", "megabytes", 1, 65536),
    UciOption("MultiPV", "lines", 1, 256),
    UciOption("Ponder", "ponder"),
    UciOption("Move Overhead", "overhead", 0, 10000),
    UciOption("UCI_ShowWDL", "show_wdl"),
    UciOption("UCI_LimitStrength", "limit_strength"),
    UciOption("UCI_Elo", "elo", ratings_on("chesscom")[0], RATINGS[-1]),
    UciOption("Rating", "rating", 0, RATINGS[-1]),
    UciOption("Rating Site", "site", choices=tuple(SITE_NAMES)),
    UciOption("Human Time", "human_time"),
    UciOption("SyzygyPath", "syzygy"),
    UciOption("OwnBook", "own_book"),
    UciOption("BookFile", "book_file"),
    UciOption("Model", "model"),
    UciOption("Opening Variety", "variety", 0, 50),
    UciOption("Search", "search", choices=SEARCHES),
)
# These can always be set, but would swamp a GUI's dialog if they were always declared.
TUNABLE = tuple(
    UciOption(name, "parameters", parameter.least, parameter.most)
    for name, parameter in PARAMETERS.items()
)


def declaration(option: UciOption, defaults: UciSettings) -> str:
    match default := _current(option, defaults):
        case bool():
            kind = f"check default {str(default).lower()}"
        case int():
            kind = f"spin default {default} min {option.least} max {option.most}"
        case _ if option.choices:
            kind = f"combo default {default}" + "".join(
                f" var {choice}" for choice in option.choices
            )
        case _:
            kind = f"string default {default or '<empty>'}"
    return f"option name {option.name} type {kind}"


def with_option(settings: UciSettings, arguments: str) -> UciSettings:
    """Return `settings` as they are after `setoption <arguments>`."""
    name, *value = re.split(r"\svalue(?:\s|$)", arguments, maxsplit=1, flags=re.IGNORECASE)
    words = name.lower().split()
    if words[:1] != ["name"]:
        raise DataError("expected name NAME value VALUE")
    for option in (*OPTIONS, *TUNABLE):
        if option.name.lower().split() == words[1:]:
            new = _value(option, _current(option, settings), "".join(value).strip())
            if option in TUNABLE:
                new = {**settings.parameters, option.name: new}
            return dataclasses.replace(settings, **{option.setting: new})
    raise DataError(f"no option {' '.join(name.split()[1:])!r}")


def whole_number(text: str) -> int | None:
    match = _NUMBER.fullmatch(text)
    return int(match[1]) if match else None


def _current(option: UciOption, settings: UciSettings) -> object:
    if option in TUNABLE:
        return settings.parameters.get(option.name, PARAMETERS[option.name].default)
    return getattr(settings, option.setting)


def _value(option: UciOption, old: object, text: str) -> Any:
    if isinstance(old, bool):
        if text.lower() not in ("true", "false"):
            raise DataError(f"{option.name} is true or false, not {text!r}")
        return text.lower() == "true"
    if isinstance(old, int):
        number = whole_number(text)
        if number is None or not option.least <= number <= option.most:
            raise DataError(f"{option.name} is from {option.least} to {option.most}, not {text!r}")
        return number
    if option.choices:
        if text.lower() not in option.choices:
            raise DataError(f"{option.name} is one of {', '.join(option.choices)}, not {text!r}")
        return text.lower()
    # Windows's "Copy as path" adds the quotes.
    return "" if text == "<empty>" else text.removeprefix('"').removesuffix('"')
