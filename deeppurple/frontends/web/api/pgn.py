"""PGN in and out."""

import itertools
import re
from collections.abc import Iterator, Mapping

import chess
import chess.pgn
from starlette.routing import Route

from deeppurple.corpus.limits import MAX_TAG_BYTES, MAX_TAGS
from deeppurple.corpus.pgn.games import Entry, Skipped, each_entry
from deeppurple.corpus.pgn.writer import TAG_NAME, pgn_text
from deeppurple.frontends.web import limits
from deeppurple.frontends.web.api.chess import final_board
from deeppurple.frontends.web.api.trees import game_of, nodes_of
from deeppurple.frontends.web.messages import Fields, Json, Refusal
from deeppurple.frontends.web.routing import post, upload
from deeppurple.games.chess.outcome import outcome_of

_CONTROLS = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_RESULTS = ("1-0", "0-1", "1/2-1/2")
_LISTED_TAGS = ("White", "Black", "Result", "Event", "Round", "Date")
_LONGEST_LISTED = 100
_CAUSES_SHOWN = 3


def routes() -> list[Route]:
    return [
        upload("/api/chess/read-pgn", lambda _, body: read(body)),
        post("/api/chess/write-pgn", write, max_bytes=limits.MAX_TREE_BYTES),
        upload("/api/chess/list-pgn", list_games),
        upload("/api/chess/open-pgn", open_game),
    ]


def read(body: bytes) -> Json:
    """The main lines of a file's first games, and why any among them could not be read."""
    found, games, skipped = _entries(body), [], []
    for entry in itertools.islice((one for _, one in found), limits.MAX_PGN_GAMES):
        if isinstance(entry, str):
            skipped.append(entry)
        else:
            game = entry.game()
            moves = [move.uci() for move in game.mainline_moves()]
            games.append({"fen": game.board().fen(), "moves": moves, "tags": dict(game.headers)})
    if not games:
        raise Refusal(skipped[0] if skipped else "PGN: holds no game")
    return {"games": games, "skipped": skipped, "more": next(found, None) is not None}


def list_games(query: Mapping[str, str], body: bytes) -> Json:
    """Tags alone, so that a long file is listed at the speed of the scanner."""
    name = query.get("name", "PGN")[:_LONGEST_LISTED]
    found, games, causes = _entries(body, name), [], []
    for number, entry in itertools.islice(found, limits.MAX_LISTED_GAMES):
        if isinstance(entry, str):
            causes.append(entry)
        else:
            tags = {tag.lower(): entry.tags.get(tag, "?")[:_LONGEST_LISTED] for tag in _LISTED_TAGS}
            games.append({"number": number, **tags})
    if not games:
        raise Refusal(causes[0] if causes else f"{name}: holds no game")
    more = next(found, None) is not None
    return {"games": games, "skipped": len(causes), "causes": causes[:_CAUSES_SHOWN], "more": more}


def open_game(query: Mapping[str, str], body: bytes) -> Json:
    """One game, with its variations and comments."""
    listed = itertools.islice(_entries(body), limits.MAX_LISTED_GAMES)
    wanted = query.get("number", "1")
    entry = next((one for number, one in listed if str(number) == wanted), None)
    if entry is None or isinstance(entry, str):
        raise Refusal(entry or f"PGN: holds no game number {wanted[:20]}")
    game = entry.game(annotated=True, max_plies=limits.MAX_NODES)
    warning = f"a variation was cut short: {game.errors[0]}" if game.errors else None
    start = {"fen": game.board().fen()} if "FEN" in game.headers else {}
    return {**start, "tags": dict(game.headers), "nodes": nodes_of(game), "warning": warning}


def write(fields: Fields) -> Json:
    """The game is `moves`, or with its variations, `nodes`."""
    board = final_board(fields)
    if "nodes" in fields:
        game = game_of(board.root(), fields.get("nodes", []))
        board = game.end().board()
    else:
        game = chess.pgn.Game.from_board(board)
    game.headers.update({"Result": "*"} | _tags(fields))
    has_result = game.headers["Result"] in _RESULTS
    may_have_gone_on = has_result and fields.get("play_on", False) and any(board.legal_moves)
    if (outcome := outcome_of(board)) and not may_have_gone_on:
        game.headers["Result"] = outcome.result()
    return {"pgn": pgn_text(game) + "\n"}


def _entries(body: bytes, name: str = "PGN") -> Iterator[tuple[int, Entry | str]]:
    """Each game's number in the file, and the game or why it cannot be opened."""
    found = each_entry(body, name, partial=True, max_bytes=limits.MAX_UNPACKED_BYTES)
    for number, entry in enumerate(found, 1):
        if isinstance(entry, Skipped):
            yield number, str(entry)
        elif entry.plies > limits.MAX_PLIES:
            yield number, f"{name}, game {number}: longer than {limits.MAX_PLIES} plies"
        else:
            yield number, entry


def _tags(fields: Fields) -> dict[str, str]:
    tags = fields.get("tags", {})
    if len(tags) > MAX_TAGS:
        raise Refusal(f"a game may have at most {MAX_TAGS} tags")
    for name, value in tags.items():
        if not TAG_NAME.fullmatch(name):
            raise Refusal(f"{name[:20]!r} cannot be the name of a tag")
        if not isinstance(value, str) or len(value) > MAX_TAG_BYTES:
            raise Refusal(f"tag {name} must be a string of at most {MAX_TAG_BYTES} characters")
    if tags.get("Variant") not in chess.Board.aliases:  # python-chess would play by its rules.
        tags.pop("Variant", None)
    kept = (name for name in tags if name.lower() not in ("fen", "setup"))
    return {name: _CONTROLS.sub(" ", tags[name]) for name in kept}
