"""Reading PGN straight into arrays of games, with no shards in between."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from deeppurple.corpus.games import Games, chosen, joined
from deeppurple.corpus.io.archives import find_archives, texts
from deeppurple.corpus.limits import MAX_SKIPPED_IN_A_ROW
from deeppurple.corpus.pgn.filters import NO_FILTERS, Filters, colours_to_learn, names_of_interest
from deeppurple.corpus.pgn.pages import Skipped, pages
from deeppurple.corpus.pgn.pieces import Piece, pieces
from deeppurple.errors import DataError

log = logging.getLogger(__name__)


class PieceReport(NamedTuple):
    """What a piece of PGN held, apart from the games that were kept."""

    skipped: list[Skipped]
    filtered: Counter[str]  # By cause.
    names: Counter[str]
    bytes_read: int
    duplicates: int = 0


class ParsedPiece(NamedTuple):
    games: Games
    report: PieceReport


def read_games(inputs: Sequence[str | Path]) -> Iterator[Games]:
    """Yield the good games of PGN files, archives and folders, a few thousand at a time."""
    paths = find_archives(inputs)
    usable, skipped, first_skipped = 0, 0, None
    for games, report in unless_all_bad(map(parse, pieces(texts(paths)))):
        first_skipped = first_skipped or next(iter(report.skipped), None)
        usable, skipped = usable + len(games.results), skipped + len(report.skipped)
        if len(games.results):
            yield games
    if not usable:
        raise no_usable_game(paths, skipped, first_skipped, {})
    if skipped:
        log.warning(f"Skipped {skipped:,} of {usable + skipped:,} games. First: {first_skipped}")


def parse(
    piece: Piece, filters: Filters = NO_FILTERS, namesakes: frozenset[str] = frozenset()
) -> ParsedPiece:
    parts, skipped, names, filtered = [], list[Skipped](), Counter[str](), Counter[str]()
    for page in pages(piece):
        learn, left_out = colours_to_learn(page, filters, namesakes)
        parts.append(chosen(page.games._replace(learn=learn), learn > 0))
        skipped += page.skipped.values()
        names.update(names_of_interest(page, filters.names))
        filtered += left_out
    return ParsedPiece(joined(parts), PieceReport(skipped, filtered, names, piece.bytes_read))


def unless_all_bad(stream: Iterable[ParsedPiece]) -> Iterator[ParsedPiece]:
    """Give up on an input that holds only bad games."""
    in_a_row = 0
    for games, report in stream:
        in_a_row = 0 if len(games.results) or report.filtered else in_a_row + len(report.skipped)
        if in_a_row > MAX_SKIPPED_IN_A_ROW:
            last = report.skipped[-1]
            raise DataError(f"{last}, after {MAX_SKIPPED_IN_A_ROW:,} bad games in a row")
        yield ParsedPiece(games, report)


def no_usable_game(
    paths: Sequence[Path], skipped: int, first_skipped: object, filtered: Mapping[str, int]
) -> DataError:
    where = f"{paths[0]}" + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
    causes = (
        [f"the filters left out {sum(filtered.values()):,} ({by_cause(filtered)})"]
        if filtered
        else []
    )
    causes += [f"{skipped:,} skipped, the first at {first_skipped}"] if skipped else []
    return DataError(f"{where}: no usable game: {'; '.join(causes) or 'found no PGN'}")


def by_cause(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{cause}: {games:,}" for cause, games in Counter(counts).most_common())
