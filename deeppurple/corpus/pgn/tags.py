"""What the values of tags mean: ratings, dates and time controls, as people write them."""

import re
from typing import Any, NamedTuple

from deeppurple.games.chess.facts import CORRESPONDENCE, SPEEDS
from deeppurple.games.chess.notation.characters import (
    DASH,
    DOT,
    NO_NUMBER,
    SPACE,
    ZERO,
    peek,
    read_number,
)
from deeppurple.jit import helper
from deeppurple.text import printable

Day = tuple[int, int, int]

_ESCAPE = re.compile(r'\\(["\\])')
_DAY = 86_400
# The seconds that 40 moves must take less than, as Lichess divides them.
_SPEED_LIMITS = {"ultrabullet": 30, "bullet": 180, "blitz": 480, "rapid": 1500, "classical": _DAY}
_UNTIMED = ("-", "unlimited", "correspondence", "daily")
_UNITS = {"d": _DAY, "h": 3600, "m": 60, "'": 60}
_AMOUNT = r"""(\d{1,9}(?:\.\d+)?) ?(days?|h(?:ours?|rs?)?|min(?:ute)?s?|m|sec(?:ond)?s?|s|''?|")?"""
_TIME_CONTROL = re.compile(
    r"(?!\d\d?:\d\d(?!\d))"  # 5:00 may be minutes or hours.
    r"(?:\d+/|\d+ in |\*|g/?)?"  # The first period's moves, a sandglass, or US Chess's "game in".
    rf"{_AMOUNT}(?: ?(?:[+|]|[;,]? ?(?:d|delay|inc)) ?{_AMOUNT})?"
    r"(?: ?(?:/|per |a )move)?(?::.*| ?\(.*\))?"
)
_YEAR_FIRST = re.compile(r"(\d{4})([./-]?)(\d\d?|\?\?)(?:\2(\d\d?|\?\?))?(?![\d?])")
_YEAR_LAST = re.compile(r"(\d\d?)[./-](\d\d?)[./-](\d{4})(?!\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAMED = re.compile(rf"(?:(\d\d?)\W*)?({'|'.join(_MONTHS)})[a-z]*\W*(?:(\d\d?)\W+)?\d{{4}}")
_THOUSANDS_MARKS = (DOT, SPACE, *b",'")


class TimeControl(NamedTuple):
    seconds: float  # These are the seconds of the first period.
    increment: float  # A delay counts as one.


def tag_text(value: bytes) -> str:
    """Return a value as it stands in PGN, without its escapes and line ends."""
    text = value.decode(errors="replace")
    return " ".join((_ESCAPE.sub(r"\1", text) if "\\" in text else text).splitlines()).strip()


def tag_pair(name: str, value: str) -> str:
    escaped = printable(value, " ").replace("\\", "\\\\").replace('"', '\\"')
    return f'[{name} "{escaped}"]'


def rating(tag: str) -> int | None:
    """Read a rating, which may be written as `1750P`, `1500?` or `1820 (FIDE)`."""
    return read_rating(tag.encode(errors="replace")) or None


def time_control(tag: str) -> TimeControl | None:
    """Read a time control such as `300+2`, `900d5`, `G/90;d5`, `5|3` or `3 days per move`."""
    tag = " ".join(tag.lower().split())
    if not (found := _TIME_CONTROL.fullmatch(tag)):
        return None
    base, unit, increment, increment_unit = found.groups("")
    unit = unit or ("m" if tag[0] == "g" or "|" in tag else "s")
    return TimeControl(_seconds(base, unit), _seconds(increment or "0", increment_unit))


def _seconds(amount: str, unit: str) -> float:
    return float(amount) * (1 if unit == "''" else _UNITS.get(unit[:1], 1))


def speed(tag: str) -> str | None:
    """Return the one of SPEEDS that a time control belongs to."""
    if tag.strip().lower() in _UNTIMED:
        return SPEEDS[CORRESPONDENCE]
    if tag.lower() in _SPEED_LIMITS:
        return tag.lower()
    if not (control := time_control(tag)) or not any(control):
        return None
    seconds = control.seconds + 40 * control.increment
    return next((name for name, most in _SPEED_LIMITS.items() if seconds < most), SPEEDS[-1])


def date_range(tag: str) -> tuple[Day, Day] | None:
    """Return the first and last day that a date may mean. 01/02/2024 may be in either month."""
    if not (year := read_year(tag.encode(errors="replace"))):
        return None
    readings = [(0, 0)]
    if found := _YEAR_FIRST.match(tag):
        month, day = (int(part.strip("?") or 0) for part in found.groups("")[2:])
        readings = [(month, day)]
    elif found := _YEAR_LAST.match(tag):
        readings = [(int(found[1]), int(found[2])), (int(found[2]), int(found[1]))]
    elif found := _MONTH_NAMED.match(tag.lower()):
        readings = [(_MONTHS.index(found[2]) + 1, int(found[1] or found[3] or 0))]
    if not (readings := [(month, day) for month, day in readings if month <= 12 and day <= 31]):
        return None
    first = min((year, month or 1, day or 1) for month, day in readings)
    return first, max((year, month or 12, day or 31) for month, day in readings)


# Kernels call the next two functions with an array, and Python calls them with bytes.


@helper
def read_rating(value: Any) -> int:
    """Return the first number if it can be a rating, or else 0."""
    start = _next_digit(value, 0)
    number, stop = read_number(value, start)
    if stop == start + 1 and peek(value, stop) + 0 in _THOUSANDS_MARKS:
        hundreds, after = read_number(value, stop + 1)
        number = 1000 * number + hundreds if after == stop + 4 else NO_NUMBER
    return number if 100 <= number < 5000 and peek(value, start - 1) != DASH else 0


@helper
def read_year(value: Any) -> int:
    """Return the first number of four digits, or the start of one like 20150630, or else 0."""
    start = _next_digit(value, 0)
    while start < len(value):
        number, stop = read_number(value, start)
        year = number // 10_000 if stop - start == 8 else number
        if 1000 <= year < 3000:
            return year
        start = _next_digit(value, stop)
    return 0


@helper
def _next_digit(value: Any, at: int) -> int:
    while at < len(value) and not 0 <= value[at] - ZERO <= 9:
        at += 1
    return at
