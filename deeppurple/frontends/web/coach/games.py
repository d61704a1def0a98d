"""Keeping, importing and listing games, and the review of one."""

import io
import itertools
import threading
from concurrent.futures import CancelledError
from functools import partial
from typing import Annotated, Literal

import chess
import msgspec
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from deeppurple.coach.export import annotated_pgn, write_archive
from deeppurple.coach.review import people
from deeppurple.coach.review.records import Review, marks_by_ply, moves_of
from deeppurple.coach.review.reviewer import review_game
from deeppurple.coach.store import games, importing
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.players import Person, common_name, commonest
from deeppurple.coach.store.profiles import person_named, with_known_ratings
from deeppurple.coach.store.reviews import load_review, save_review
from deeppurple.coach.store.saving import keep_game, revision_of
from deeppurple.corpus.pgn.games import Skipped, each_entry
from deeppurple.errors import DataError
from deeppurple.frontends.web.coach import requests
from deeppurple.frontends.web.coach.requests import Count, IdRequest, Query, download, get, post
from deeppurple.frontends.web.limits import MAX_UNPACKED_BYTES
from deeppurple.frontends.web.messages import Json, Refusal
from deeppurple.frontends.web.searches import Report, Searches

_NAMES_LISTED = 20


class _KeepRequest(msgspec.Struct):
    pgn: str = ""
    source: Literal["import", "spar"] = "spar"
    id: Count = 0
    revision: str | None = None


class _ReviewRequest(IdRequest):
    rating: Annotated[float, msgspec.Meta(ge=0, le=4000)] = 0  # Of the peers to compare with.


def routes(searches: Searches) -> list[Route]:
    return [
        post("keep", _keep, _KeepRequest),
        requests.long_upload("import", _import),
        get("games", _games),
        get("game", _game, IdRequest),
        post("delete", _delete, IdRequest),
        post("review", partial(_review, searches), _ReviewRequest),
        get("game.pgn", _game_pgn, _ReviewRequest),
        get("export.zip", _export),
    ]


def _keep(request: _KeepRequest) -> Json:
    entry = next(each_entry(request.pgn.encode(), partial=True, max_bytes=MAX_UNPACKED_BYTES), None)
    if isinstance(entry, Skipped):
        raise Refusal(str(entry))
    if entry is None or not 0 < entry.plies <= importing.MAX_PLIES:
        raise Refusal(f"pgn must be a game of 1 to {importing.MAX_PLIES:,} plies")
    game = entry.game(annotated=True)
    return keep_game(Store(), game, request.source, request.id, request.revision or "")._asdict()


def _import(query: Query, body: bytes, stop: threading.Event) -> Json:
    """The whole file is checked first, so that one which is refused leaves nothing behind."""
    store, name, done = Store(), requests.name_in(query, "PGN"), importing.Imported()
    try:
        for _ in importing.good_entries(body, name, done.skips, MAX_UNPACKED_BYTES):
            pass
    except DataError as error:
        raise Refusal(f"{error}; nothing was added") from None
    found = importing.good_games(body, name, importing.Skips())
    importing.import_games(store, itertools.takewhile(lambda _: not stop.is_set(), found), done)
    names = itertools.islice(commonest(done.names).items(), _NAMES_LISTED)
    owner = common_name(done.names)
    return {
        "added": done.added,
        "known": len(done.games) - done.added,
        "skipped": done.skips.count,
        "causes": done.skips.causes,
        "notes": done.notes,
        "players": [{"name": name, "games": count} for name, count in names],
        "player": owner and person_named(store, owner).name,
    }


def _games(query: Query) -> Json:
    player = requests.player_in(query) if query.get("player") else None
    chosen = query.get("source", ""), query.get("search", ""), requests.page_in(query)
    found, total = games.list_games(Store(), player, *chosen)
    rows = [game.summary() | {"side": _side_of(player, game)} for game in found]
    return {"games": rows, "total": total}


def _side_of(player: Person | None, game: games.StoredGame) -> str | None:
    names = player.spellings if player else ()
    return next((side.lower() for side in ("White", "Black") if game.tags[side] in names), None)


def _game(request: IdRequest) -> Json:
    game, pgn = games.load_game(Store(), request.id), games.original_pgn(Store(), request.id)
    record = {"fen": game.fen, "moves": game.moves, "tags": game.tags, "clocks": game.clocks}
    return game.summary() | record | {"pgn": pgn + "\n", "revision": revision_of(pgn)}


def _delete(request: IdRequest) -> Json:
    games.delete_game(Store(), request.id)
    return {}


def _review(searches: Searches, request: _ReviewRequest) -> ASGIApp:
    store = Store()
    game = games.load_game(store, request.id)

    def job(report: Report, stop: threading.Event) -> Json:
        steps, total = itertools.count(1), 2 * len(game.moves)

        def progress() -> None:
            if stop.is_set():
                raise CancelledError
            report({"done": min(next(steps), total - 1), "total": total})

        if not load_review(store, game.id, current=True):
            try:
                review = review_game(
                    with_known_ratings(store, game).game(),
                    progress=progress,
                    preview=lambda graph: report({"preview": graph}),
                )
            except CancelledError:
                return {}
            save_review(store, game, review)
        return {"review": _review_json(games.load_game(store, game.id), request)}

    return searches.response(job)


def _review_json(game: games.StoredGame, request: _ReviewRequest) -> Json:
    if not (review := _stored_review(game, request)):
        raise Refusal("the game has changed meanwhile")
    board = chess.Board(game.fen)
    return {
        "game": game.summary(),
        "fen": game.fen,
        "moves": game.moves,
        "sans": [board.san_and_push(move) for move in moves_of(game.moves)],
        "marks": marks_by_ply(review),
        "accuracy": game.accuracy,
        "chances": review["chances"],
        "scores": review["scores"],
        "mistakes": review["mistakes"],
        "repeats": review["repeats"],
        "good_moves": review["good_moves"],
    }


def _stored_review(game: games.StoredGame, request: _ReviewRequest) -> Review | None:
    review, rating = load_review(Store(), game.id), round(request.rating)
    return people.at_rating(review, game.game(), rating) if review and rating else review


def _game_pgn(request: _ReviewRequest) -> Response:
    game = games.load_game(Store(), request.id)
    pgn = annotated_pgn(Store(), game.id, _stored_review(game, request))
    return download(pgn, "{White} {Black} {Date}".format_map(game.tags), "pgn")


def _export(query: Query) -> Response:
    player = requests.player_in(query) if query.get("player") else None
    write_archive(Store(), archive := io.BytesIO(), player)
    return download(archive.getvalue(), "deeppurple coach", "zip")
