"""Listing the games of a PGN file, opening one of them, and writing one."""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Annotated

import chess
import chess.pgn
from msgspec import Meta, field
from starlette.routing import Route

from deeppurple.corpus.limits import MAX_TAG_BYTES, MAX_TAGS
from deeppurple.corpus.pgn.games import Entry, Skipped, each_entry
from deeppurple.corpus.pgn.writer import TAG_NAME, pgn_text
from deeppurple.frontends.web import limits
from deeppurple.frontends.web.api.boards import ChessRequest
from deeppurple.frontends.web.api.trees import Nodes, game_of, nodes_of
from deeppurple.frontends.web.messages import Json, Refusal
from deeppurple.frontends.web.routing import post, upload
from deeppurple.games.chess.outcome import outcome_of

_CONTROLS = re.compile(r"[\x00-\x1f\x7f]")
_RESULTS = ("1-0", "0-1", "1/2-1/2")
_LISTED_TAGS = {
    **{tag.lower(): tag for tag in ("White", "Black", "Result", "Event", "Round", "Date")},
    **{"utc_date": "UTCDate", "time": "UTCTime", "time_control": "TimeControl"},
    "termination": "Termination",
}
_LONGEST_LISTED = 100
_CAUSES_SHOWN = 3

_TagValue = Annotated[str, Meta(max_length=MAX_TAG_BYTES)]


class WriteRequest(ChessRequest):
    """The game is `moves`, or with its variations, `nodes`."""

    nodes: Nodes | None = None
    tags: Annotated[dict[str, _TagValue], Meta(max_length=MAX_TAGS)] = field(default_factory=dict)


def routes() -> list[Route]:
    return [
        post("/api/chess/write-pgn", write, WriteRequest, max_bytes=limits.MAX_TREE_BYTES),
        upload("/api/chess/list-pgn", list_games),
        upload("/api/chess/open-pgn", open_game),
    ]


def list_games(query: Mapping[str, str], body: bytes) -> Json:
    """Read only the tags, so that a long file is listed at the speed of the scanner."""
    name = query.get("name", "PGN")[:_LONGEST_LISTED]
    found, games, causes = _entries(body, name), [], []
    for number, entry in itertools.islice(found, limits.MAX_LISTED_GAMES):
        if isinstance(entry, str):
            causes.append(entry)
        else:
            tags = {
                key: entry.tags.get(tag, "?")[:_LONGEST_LISTED] for key, tag in _LISTED_TAGS.items()
            }
            games.append({"number": number, **tags})
    if not games:
        raise Refusal(causes[0] if causes else f"{name}: holds no game")
    more = next(found, None) is not None
    return {"games": games, "skipped": len(causes), "causes": causes[:_CAUSES_SHOWN], "more": more}


def open_game(query: Mapping[str, str], body: bytes) -> Json:
    """Return one game, with its variations and comments."""
    listed = itertools.islice(_entries(body), limits.MAX_LISTED_GAMES)
    wanted = query.get("number", "1")
    entry = next((found for number, found in listed if str(number) == wanted), None)
    if entry is None or isinstance(entry, str):
        raise Refusal(entry or f"PGN: holds no game number {wanted[:20]}")
    game = entry.game(annotated=True, max_plies=limits.MAX_NODES)
    start = {"fen": game.board().fen()} if "FEN" in game.headers else {}
    return {**start, "tags": dict(game.headers), "nodes": nodes_of(game), "warning": _warning(game)}


def write(request: WriteRequest) -> Json:
    board = request.final_board()
    if request.nodes:
        game = game_of(board.root(), request.nodes)
        board = game.end().board()
    else:
        game = chess.pgn.Game.from_board(board)
    game.headers.update({"Result": "*"} | _checked(request.tags))
    has_result = game.headers["Result"] in _RESULTS
    may_have_gone_on = has_result and request.play_on and any(board.legal_moves)
    if (outcome := outcome_of(board)) and not may_have_gone_on:
        game.headers["Result"] = outcome.result()
    return {"pgn": pgn_text(game) + "\n"}


def _warning(game: chess.pgn.Game) -> str | None:
    """Say what could not be read as moves, and what was left out."""
    causes = [str(error) for error in game.errors[:_CAUSES_SHOWN]]
    if unshown := len(game.errors) - len(causes):
        causes.append(f"and {unshown:,} more")
    return ". ".join(causes) or None


def _entries(body: bytes, name: str = "PGN") -> Iterator[tuple[int, Entry | str]]:
    """Yield each game's number in the file, with the game or the reason why it cannot be opened."""
    found = each_entry(body, name, partial=True, max_bytes=limits.MAX_UNPACKED_BYTES)
    for number, entry in enumerate(found, 1):
        if isinstance(entry, Skipped):
            yield number, str(entry)
        elif entry.plies > limits.MAX_PLIES:
            yield number, f"{name}, game {number}: longer than {limits.MAX_PLIES} plies"
        else:
            yield number, entry


def _checked(tags: dict[str, str]) -> dict[str, str]:
    """Leave out the tags that would change the first position or the rules."""
    for name in tags:
        if not TAG_NAME.fullmatch(name):
            raise Refusal(f"{name[:20]!r} cannot be the name of a tag")
    if tags.get("Variant") not in chess.Board.aliases:  # python-chess would play by its rules.
        tags.pop("Variant", None)
    kept = (name for name in tags if name.lower() not in ("fen", "setup"))
    return {name: _CONTROLS.sub(" ", tags[name]) for name in kept}
