"""Deciding whether two spellings name the same player."""

import functools
import re
import unicodedata
from typing import NamedTuple

from anyascii import anyascii

# anyascii drops an umlaut, where many archives spell it out.
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_WORD = re.compile(r"(\w+)(\.?)")
_NOT_A_LETTER = re.compile(r"\W")
# A title before the name, and titles and ratings in brackets after it.
_TITLES = re.compile(r"^W?[GIFC]M |( ?[(\[](W?[GIFCNL]M|BOT|([A-Za-z]+ )?\d{3,4}[?P]?)[)\]])+$")
_LONGEST_NAME = 100


class _Given(NamedTuple):
    letters: str
    is_short: bool  # It is an initial or an abbreviation.


class _Reading(NamedTuple):
    surname: str
    given: tuple[_Given, ...]


def fold(text: str) -> str:
    """Return the text in lower case, without accents."""
    return anyascii(text).lower()


def matches(wanted: str, name: str) -> bool:
    """Return whether `name` may be the player `wanted`. A bare surname fits all who have it."""
    wanted, name = _bare(wanted), _bare(name)
    if _is_username(wanted) and _is_username(name):
        return not _foldings(wanted).isdisjoint(_foldings(name))
    return any(
        ours.surname == theirs.surname and _given_names_agree(ours.given, theirs.given)
        for ours in _readings(wanted)
        for theirs in _readings(name)
    )


def resembles(wanted: str, name: str) -> bool:
    """Make a quick test that passes every match, every namesake and most misspellings."""
    return bool(_clues(wanted).search(" ".join(_foldings(name))))


@functools.lru_cache
def _clues(wanted: str) -> re.Pattern[str]:
    """Return a pattern for the first or last three letters of a surname, however punctuated."""
    surnames = {reading.surname for reading in _readings(wanted)} or {""}
    clues = {clue for surname in surnames for clue in (surname[:3], surname[-3:])}
    return re.compile("|".join(map(r"\W*".join, sorted(clues))))


def _bare(name: str) -> str:
    return _TITLES.sub("", name[:_LONGEST_NAME]) or name[:_LONGEST_NAME]


def _is_username(name: str) -> bool:
    return not re.search(r"[\s,.]", name)


def _foldings(text: str) -> set[str]:
    """Return the plain spellings of a name. Hübner is also written Hubner and Huebner."""
    if text.isascii():
        return {text.lower()}
    return {fold(text), fold(unicodedata.normalize("NFC", text).lower().translate(_SPELT_OUT))}


def _given_names_agree(ours: tuple[_Given, ...], theirs: tuple[_Given, ...]) -> bool:
    if ours and not theirs:
        return False
    return all(
        _transliterated(our.letters) == _transliterated(their.letters)
        or (our.is_short and their.letters.startswith(our.letters))
        or (their.is_short and our.letters.startswith(their.letters))
        for our, their in zip(ours, theirs, strict=False)
    )


def _transliterated(given: str) -> str:
    """Even out transliterations, so that Gary is Garry and Alexey is Alexei."""
    return re.sub(r"(?<=\w\w)y$", "i", re.sub(r"(\w)\1", r"\1", given))


@functools.lru_cache(4096)
def _readings(name: str) -> list[_Reading]:
    """Return every way to split a name. With no comma, the surname may come first or last."""
    name = _bare(name)
    surname, comma, given = name.partition(",")
    if comma:
        splits = [(surname, given, 2 if given.startswith(" ") else 4)]  # "Polgar,Ju", "Bueno,Alfe"
    else:
        words = name.replace(".", ". ").split()
        halves = [(" ".join(words[:n]), " ".join(words[n:])) for n in range(1, len(words) + 1)]
        splits = [(a, b, 1) for half in halves for a, b in (half, half[::-1])]
    return [
        _Reading(letters, _given_names(folded, short))
        for surname, given, short in splits
        for letters in {_NOT_A_LETTER.sub("", folded) for folded in _foldings(surname)}
        for folded in _foldings(given if name.isupper() else _spaced_initials(given))
        if len(letters) > 1
    ]


def _spaced_initials(given: str) -> str:
    return re.sub(r"\b([A-Z])([A-Z])\b", r"\1 \2", given)


def _given_names(given: str, longest_abbreviation: int) -> tuple[_Given, ...]:
    return tuple(
        _Given(letters, bool(dot) or len(letters) <= longest_abbreviation)
        for letters, dot in _WORD.findall(given)
    )
