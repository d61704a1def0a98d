"""Lichess's NDJSON and Chess.com's JSON as PGN, so that one parser reads every file of games.

Each game becomes one line of PGN. A message's line number is therefore that of the NDJSON file,
or the number of the game in a JSON document.
"""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain, islice, zip_longest
from typing import Annotated

import msgspec

from deeppurple.corpus.pgn.tags import tag_pair
from deeppurple.errors import DataError
from deeppurple.files import MAX_JSON_BYTES

FAULT_TAG = "JsonFault"  # A record that is no game gets this tag, whose value is the cause.

_STARTS_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"\w+"\s*:')
_NOT_BLANK = re.compile(r"\S")
_GAMES_A_BLOCK = 500
_UNFINISHED = ("created", "started", "aborted", "noStart", "unknownFinish")
_TERMINATIONS = {
    **dict.fromkeys(("created", "started"), "Unterminated"),
    **dict.fromkeys(("aborted", "noStart"), "Abandoned"),
    **dict.fromkeys(("timeout", "outoftime"), "Time forfeit"),
    "cheat": "Rules infraction",
}
_VARIANTS = {"standard": "Standard", "fromPosition": "From Position"}


class _LichessPlayer(msgspec.Struct, rename="camel"):
    user: dict[str, object] = {}
    name: str = "Anonymous"  # The players of an imported game have names but no accounts.
    rating: int | None = None
    ai_level: int | None = None


class _JsonGame(msgspec.Struct, rename="camel"):
    """The fields that we use. Chess.com gives the first two, and Lichess all but `rules`."""

    pgn: str = ""
    rules: str = "chess"
    moves: str | None = None
    id: str = ""
    rated: bool = False
    variant: str = "standard"
    speed: str = ""
    created_at: Annotated[int, msgspec.Meta(ge=10**12, le=10**13)] | None = None  # In milliseconds.
    status: str = "unknownFinish"
    players: dict[str, _LichessPlayer] = {}
    winner: str = ""
    initial_fen: str | None = None
    opening: dict[str, object] = {}
    clock: dict[str, int] = {}
    clocks: list[int] = []  # The time left after each move, in hundredths of a second.


def as_pgn(blocks: Iterator[bytes], place: str) -> Iterator[bytes]:
    """Convert the UTF-8 blocks of a file if they hold JSON, and pass them on if they do not."""
    first = next(blocks, b"")
    blocks = chain([first], blocks)
    if not _STARTS_JSON.match(first):
        yield from blocks
        return
    games = (" ".join(game.split()) + "\n" for game in _games(blocks, place))
    while block := "".join(islice(games, _GAMES_A_BLOCK)):
        yield block.encode(errors="replace")


def _games(blocks: Iterator[bytes], place: str) -> Iterator[str]:
    """The file is NDJSON if its first line is whole JSON. Then a bad line costs only one game."""
    lines, is_ndjson = _lines(blocks, place), False
    for number, line in enumerate(lines):
        try:
            yield from _games_in(json.loads(line)) if line.strip() else [""]
            is_ndjson |= bool(line.strip())
        except (ValueError, RecursionError):
            if is_ndjson:
                yield _fault("not valid JSON; was the download cut short?")
            else:
                yield from _games_in_documents(chain([b"\n" * number, line], lines), place)


def _lines(blocks: Iterator[bytes], place: str) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        *lines, rest = (rest + block).splitlines(keepends=True) or [b""]
        _check_size(len(rest), place)
        yield from lines
    yield rest


def _check_size(size: int, place: str) -> None:
    if size > MAX_JSON_BYTES:
        raise DataError(f"{place}: a JSON document may have at most {MAX_JSON_BYTES >> 20} MB")


def _games_in_documents(lines: Iterator[bytes], place: str) -> Iterator[str]:
    """There may be several documents, since people join months of games end to end."""
    content = bytearray()
    for line in lines:
        content += line
        _check_size(len(content), place)
    text, decoder, at = content.decode(), json.JSONDecoder(), 0
    while start := _NOT_BLANK.search(text, at):
        try:
            document, at = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as cause:
            raise DataError(f"{place}: not valid JSON: {cause}") from None
        yield from _games_in(document)


def _games_in(document: object) -> Iterator[str]:
    records = document.get("games", document) if isinstance(document, dict) else document
    for record in records if isinstance(records, list) else [records]:
        try:
            game = msgspec.convert(record, _JsonGame, strict=False)
        except (msgspec.ValidationError, UnicodeError) as cause:
            yield _fault(f"not a game from Lichess or Chess.com: {cause}")
            continue
        if game.rules != "chess":
            yield f"{tag_pair('Variant', game.rules)} {game.pgn or '*'}"
        elif game.pgn or game.moves is not None:
            yield game.pgn or _lichess_pgn(game)
        else:
            yield _fault("not a game from Lichess or Chess.com: it has no `pgn` or `moves`")


def _fault(cause: str) -> str:
    return f"{tag_pair(FAULT_TAG, cause)} *"


def _lichess_pgn(game: _JsonGame) -> str:
    """Give the game the tags that it has in Lichess's own PGN, so that both count as one game."""
    no_winner = "*" if game.status in _UNFINISHED else "1/2-1/2"
    result = {"white": "1-0", "black": "0-1"}.get(game.winner, no_winner)
    start = datetime.fromtimestamp(game.created_at // 1000, UTC) if game.created_at else None
    date, clock = start and f"{start:%Y.%m.%d}", game.clock
    tags = {
        "Event": f"{'Rated' if game.rated else 'Casual'} {game.speed} game",
        "Site": f"https://lichess.org/{game.id}" if game.id else None,
        "Date": date,
        "Round": "-",
        "Result": result,
        "GameId": game.id,
        "UTCDate": date,
        "UTCTime": start and f"{start:%H:%M:%S}",
        "Variant": _VARIANTS.get(game.variant, game.variant),
        "TimeControl": f"{clock.get('initial')}+{clock.get('increment', 0)}" if clock else "-",
        "ECO": game.opening.get("eco"),
        "Opening": game.opening.get("name"),
        "Termination": _TERMINATIONS.get(game.status, "Normal"),
        "FEN": game.initial_fen,
    }
    for side in ("White", "Black"):
        player = game.players.get(side.lower(), _LichessPlayer())
        name = f"lichess AI level {player.ai_level}" if player.ai_level else player.name
        tags[side] = player.user.get("name", name)
        tags |= {f"{side}Elo": player.rating, f"{side}Title": player.user.get("title")}
    moves = (game.moves or "").split()
    words = [tag_pair(name, str(value)) for name, value in tags.items() if value]
    for move, hundredths in zip_longest(moves, game.clocks[: len(moves)]):
        words.append(move if hundredths is None else f"{move} {_clock_comment(hundredths)}")
    return " ".join([*words, result])


def _clock_comment(hundredths: int) -> str:
    seconds = (hundredths + 50) // 100
    return f"{{ [%clk {seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}] }}"
