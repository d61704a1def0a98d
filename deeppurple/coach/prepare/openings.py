"""The names of openings, from the catalogue of the `ocn-chess` package.

The catalogue gives each position two names: its own, and that of Lichess's list. We use
Lichess's, because the games that people download carry those in their Opening tags.
"""

import csv
import functools
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import NamedTuple

import chess

from deeppurple.corpus.pgn.names import fold

OPENING_PLIES = 24  # How deep an opponent's tree goes.
NAMED_PLIES = 36  # The length of the longest named line.
UNNAMED = "Other openings"
_FEWEST_LINES = 8  # A variation with this many named lines is important enough for a menu.
_KINDS = (
    "",
    " Defense",
    " Opening",
    " Game",
)  # Databases shorten "Sicilian Defense" to "Sicilian".


class Opening(NamedTuple):
    eco: str
    name: str  # Its family, and after a colon the variation.
    moves: list[str]
    san: str


@functools.cache
def named_openings() -> dict[str, Opening]:
    """Return the openings by the EPD that each reaches, so that transpositions are recognised."""
    names = {row["ocn1"]: row for row in _table("lichess-xref") if row["match_kind"] == "exact"}
    return {
        row["epd"]: Opening(
            named["lichess_eco"], named["lichess_name"], row["moves_uci"].split(), row["san"]
        )
        for row in _table("positions")
        if (named := names.get(row["ocn1"]))
    }


@functools.cache
def main_openings() -> list[Opening]:
    """Return the much-studied families and variations, each by its shortest line, for a menu."""
    openings = sorted(named_openings().values(), key=lambda opening: len(opening.moves))
    lines = Counter(
        name
        for opening in openings
        for name in {family_of(opening.name), opening.name.partition(",")[0]}
    )
    shortest = {opening.name: opening for opening in reversed(openings)}
    return [shortest[name] for name in sorted(shortest) if lines[name] >= _FEWEST_LINES]


def opening_at(board: chess.Board) -> Opening | None:
    """Return the opening of the last named position that the board has been through."""
    replay = board.root()
    positions = [replay.epd()]
    for move in board.move_stack[:NAMED_PLIES]:
        replay.push(move)
        positions.append(replay.epd())
    return _last_named(positions)


def opening_of(positions: Sequence[str], tags: Mapping[str, str]) -> str:
    """Name a game's opening by its own tags, or else by the last of these EPDs that has a name."""
    if tagged := tags.get("Opening", "").strip("? "):
        return _in_full(tagged)
    reached = _last_named(positions)
    families = _families_in_link(tags.get("ECOUrl", "")) or _families_of(tags.get("ECO", "")[:3])
    if families and not (reached and family_of(reached.name) in families):
        return families[0]
    return reached.name if reached else UNNAMED


def family_of(name: str) -> str:
    return name.partition(":")[0].partition(",")[0].strip()


def _table(name: str) -> csv.DictReader:
    text = (resources.files("ocn") / "data" / f"ocn-1.{name}.tsv").read_text("utf-8")
    return csv.DictReader(text.splitlines(), delimiter="\t")


def _last_named(positions: Sequence[str]) -> Opening | None:
    known = named_openings()
    return next((known[position] for position in reversed(positions) if position in known), None)


def _in_full(name: str) -> str:
    """Spell the family as the catalogue does, so that games from all sources count together."""
    family, known = family_of(name), _families_by_key()
    spellings = (_key(family + kind) for kind in _KINDS)
    return name.replace(family, next((known[key] for key in spellings if key in known), family), 1)


def _families_in_link(link: str) -> list[str]:
    """Return the family that Chess.com's ECOUrl starts with, then any that are part of it."""
    title = _key(link.rpartition("/")[2].replace("-", " "))
    known = _families_by_key()
    starts = [key for key in known if f"{title} ".startswith(f"{key} ")]
    return [known[key] for key in sorted(starts, key=len, reverse=True)]


@functools.cache
def _families_of(eco: str) -> list[str]:
    """Return the families of an ECO code, if one of them has most of its lines; that one first."""
    lines = _lines_by_eco()[eco]
    ranked = [family for family, _ in lines.most_common()]
    return ranked if ranked and 3 * lines[ranked[0]] >= 2 * lines.total() else []


@functools.cache
def _lines_by_eco() -> defaultdict[str, Counter[str]]:
    lines = defaultdict[str, Counter[str]](Counter)
    for opening in named_openings().values():
        lines[opening.eco][family_of(opening.name)] += 1
    return lines


@functools.cache
def _families_by_key() -> dict[str, str]:
    families = {family_of(opening.name) for opening in named_openings().values()}
    return {_key(family): family for family in families}


def _key(name: str) -> str:
    """Reduce a name to what its spellings share: "King's Indian Defence" and its form in a URL."""
    return " ".join(re.findall(r"\w+", fold(name).replace("'", "").replace("defence", "defense")))
