"""A piece of PGN text as games, their tags, and the games that had to be skipped."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from deeppurple.corpus.games import LEARN_BOTH, Games, offsets_of
from deeppurple.corpus.pgn.facts import read_facts
from deeppurple.corpus.pgn.from_json import FAULT_TAG
from deeppurple.corpus.pgn.pieces import Piece, count_lines
from deeppurple.corpus.pgn.scanner.faults import AT_A_MOVE, CAUSES
from deeppurple.corpus.pgn.scanner.scan import Scan, distinct_values, scan, tag_values
from deeppurple.corpus.pgn.scanner.tag_pairs import tag_key
from deeppurple.corpus.pgn.tags import tag_text
from deeppurple.games.chess.notation.characters import as_array
from deeppurple.text import printable

_STANDARD_VARIANTS = re.compile(
    "(standard|normal|regular|classic|classical|orthodox|traditional|std|default|none"
    "|fromposition|position|setup|thematic|blitz|rapid|lightning|untimed)?(chess)?"
)
_USUAL_TAGS = (
    *("Event", "Site", "Date", "Round", "White", "Black", "Result", "FEN", "SetUp", "Variant"),
    *("WhiteElo", "BlackElo", "TimeControl", "Termination", "UTCDate", "ECO", "Opening"),
)
_USUAL_NAMES = {tag_key(name): name for name in _USUAL_TAGS}
_SIDES = ("White", "Black")
_LONGEST_QUOTE = 100


class Skipped(NamedTuple):
    """A game that could not be read."""

    file: str
    line: int
    cause: str
    move: int | None = None  # The number of the move at which the fault lies.
    players: str | None = None  # They are written as "White - Black".

    def __str__(self) -> str:
        move = f" at move {self.move}" if self.move else ""
        players = f" ({self.players})" if self.players else ""
        return f"{self.file}, line {self.line}: {self.cause}{move}{players}"


@dataclass(frozen=True)
class Page:
    """As many consecutive games as one scan holds, good and bad alike."""

    text: bytes
    scan: Scan
    skipped: dict[int, Skipped]  # By the game's index.

    @property
    def good(self) -> np.ndarray:
        good = np.ones(len(self.scan.records), bool)
        good[list(self.skipped)] = False
        return good

    @property
    def games(self) -> Games:
        """All the games. Only those that are `good` may be used."""
        records = self.scan.records
        offsets = offsets_of(records["plies"])
        results = records["result"].astype(np.uint8)
        learn = np.full(len(records), LEARN_BOTH, np.uint8)
        facts = read_facts(self.text, self.scan.tags, records)
        starts, moves, clocks = self.scan.starts, self.scan.moves, self.scan.clocks
        return Games(starts, offsets, moves, results, learn, facts, clocks)

    def values(self, *names: str) -> tuple[list[bytes], np.ndarray]:
        return distinct_values(self.text, self.scan.tags, len(self.scan.records), *names)

    def tags(self, game: int) -> dict[str, str]:
        """Return a game's tags. If one is written twice, the last counts."""
        first, stop = self._first_tags[game : game + 2]
        tags = {}
        for _, key, name, name_stop, value, value_stop in self.scan.tags[first:stop].tolist():
            written = _USUAL_NAMES.get(key) or "".join(self.text[name:name_stop].decode().split())
            if written[0].isalnum():  # python-chess refuses other names.
                tags[written] = tag_text(self.text[value:value_stop])
        return tags

    @cached_property
    def _first_tags(self) -> np.ndarray:
        return self.scan.tags["game"].searchsorted(np.arange(len(self.scan.records) + 1))


def pages(piece: Piece, partial: bool = False) -> Iterator[Page]:
    text, line = as_array(piece.text), piece.line
    at = counted = 0
    while at < piece.stop:
        found, at = scan(text, at, piece.stop, partial and not piece.is_cut_short)
        page = Page(piece.text, found, {})
        for game, (place, cause, move) in sorted(_causes(piece.text, found).items()):
            line, counted = line + count_lines(text, counted, place), place
            tags = page.tags(game)
            names = [printable(tags.get(side) or "?")[:_LONGEST_QUOTE] for side in _SIDES]
            players = " - ".join(names) if names != ["?", "?"] else None
            page.skipped[game] = Skipped(piece.file, line, cause, move, players)
        yield page


def cause_of(fault: int, at_fault: bytes) -> str:
    return CAUSES[fault].format(_quoted(at_fault))


def _causes(text: bytes, found: Scan) -> dict[int, tuple[int, str, int | None]]:
    """Return, for each bad game, the place of its fault in the text, the cause and the move."""
    bad, starts = np.flatnonzero(found.records["fault"]), found.records["start"]
    faults = found.records[bad][["fault", "fault_start", "fault_stop", "move_number"]].tolist()
    causes = {
        game: (start, cause_of(fault, text[start:stop]), move if fault in AT_A_MOVE else None)
        for game, (fault, start, stop, move) in zip(bad.tolist(), faults, strict=True)
    }
    for game, variant in tag_values(text, found.tags, "Variant"):
        if not _is_standard(variant):
            causes[game] = starts[game], f"variant {_quoted(variant)} is not standard chess", None
    for game, cause in tag_values(text, found.tags, FAULT_TAG):
        causes[game] = starts[game], printable(tag_text(cause)), None
    return causes


@lru_cache(64)
def _is_standard(variant: bytes) -> bool:
    return bool(_STANDARD_VARIANTS.fullmatch(re.sub(r"[\W_]", "", tag_text(variant).lower())))


def _quoted(text: bytes) -> str:
    return repr(tag_text(text[:_LONGEST_QUOTE]) + ("..." if len(text) > _LONGEST_QUOTE else ""))
