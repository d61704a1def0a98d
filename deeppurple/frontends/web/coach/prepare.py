"""Named openings, repertoires, and an opponent's tree, weak spots and likeness."""

import threading
from typing import Annotated

import chess
import msgspec
from starlette.responses import Response
from starlette.routing import Route

from deeppurple.coach.drill.schedule import NOBODY, repertoire_deck, standing
from deeppurple.coach.prepare import repertoire
from deeppurple.coach.prepare.likeness import LikenessTraining, likeness_folder
from deeppurple.coach.prepare.openings import main_openings
from deeppurple.coach.prepare.opponent import opening_tree, weak_spots
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.importing import Skips
from deeppurple.frontends.web.api.boards import ChessRequest
from deeppurple.frontends.web.catalog import Catalog
from deeppurple.frontends.web.coach import requests
from deeppurple.frontends.web.coach.requests import (
    Count,
    IdRequest,
    PlayerRequest,
    Query,
    Side,
    get,
    player_in,
    post,
)
from deeppurple.frontends.web.messages import Json, Refusal, from_query
from deeppurple.frontends.web.searches import Searches
from deeppurple.inference.card import CARD


class _RepertoireUpload(msgspec.Struct):
    side: Side


class _DeparturesRequest(PlayerRequest):
    id: Count


class _TreeRequest(PlayerRequest):
    side: Side
    moves: str = ""  # In UCI, with commas between them.


class _LikenessRequest(PlayerRequest):
    minutes: Annotated[float, msgspec.Meta(ge=0, le=600)] = 0


def routes(catalog: Catalog, searches: Searches) -> list[Route]:
    likenesses = _Likenesses(catalog)
    searches.at_close(likenesses.stop)
    return [
        get("openings", _openings),
        get("repertoires", _repertoires),
        requests.upload("repertoires", _add_repertoire),
        post("repertoires/delete", _delete_repertoire, IdRequest),
        get("repertoire.pgn", _repertoire_pgn, IdRequest),
        get("departures", _departures, _DeparturesRequest),
        get("tree", _tree, _TreeRequest),
        get("weak-spots", lambda query: {"spots": weak_spots(Store(), player_in(query))}),
        get("likeness", lambda query: likenesses.status(query.get("player"))),
        post("likeness", likenesses.start, _LikenessRequest),
        post("likeness/stop", lambda _: likenesses.stop()),
    ]


def _openings(_: Query) -> Json:
    return {"openings": [opening._asdict() for opening in main_openings()]}


def _repertoires(query: Query) -> Json:
    person = player_in(query).id if query.get("player") else NOBODY
    rows = Store().rows("SELECT id FROM repertoires ORDER BY name")
    return {"repertoires": [_repertoire(number, person) for (number,) in rows]}


def _repertoire(number: int, person: int = NOBODY) -> Json:
    row = repertoire.load_repertoire(Store(), number)
    now = standing(Store(), repertoire_deck(number, person))
    side = chess.COLOR_NAMES[row["side"]]
    return {"id": number, "name": row["name"], "side": side, "positions": now.total, "due": now.due}


def _add_repertoire(query: Query, body: bytes) -> Json:
    name, skips = requests.name_in(query, "Repertoire"), Skips()
    side = from_query(query, _RepertoireUpload).side == "white"
    number = repertoire.save_repertoire(Store(), body, name, side, skips)
    return _repertoire(number) | {"skipped": skips.count, "causes": skips.causes}


def _delete_repertoire(request: IdRequest) -> Json:
    repertoire.delete_repertoire(Store(), request.id)
    return {}


def _repertoire_pgn(request: IdRequest) -> Response:
    row = repertoire.load_repertoire(Store(), request.id)
    return requests.download(row["pgn"], row["name"], "pgn")


def _departures(request: _DeparturesRequest) -> Json:
    return repertoire.departures(Store(), request.id, request.person())


def _tree(request: _TreeRequest) -> Json:
    board = ChessRequest(moves=tuple(request.moves.replace(",", " ").split())).final_board()
    return opening_tree(Store(), request.person(), request.side == "white", board)


class _Likenesses:
    """Trains one likeness at a time, in a folder under runs/, where the other pages find it."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._lock = catalog, threading.Lock()
        self._training: LikenessTraining | None = None

    def start(self, request: _LikenessRequest) -> Json:
        player, minutes = request.person(), request.minutes
        with self._lock:
            if self._training and self._training.state == "running":
                raise Refusal(f"the likeness of {self._training.name!r} is training", 409)
            self._training = LikenessTraining(Store(), player, self._catalog.runs, minutes)
        return self.status()

    def stop(self) -> Json:
        if self._training:
            self._training.stop()
        return self.status()

    def status(self, name: str | None = None) -> Json:
        training = self._training
        if not (name := name or (training.name if training else None)):
            return {"state": "idle", "player": None, "run": None, "model": None, "message": ""}
        folder = likeness_folder(self._catalog.runs, name)
        model, is_ready = f"runs/{folder.name}", (folder / "policy" / CARD).exists()
        state, message = "done" if is_ready else "idle", ""
        if training and training.folder == folder and folder.exists():
            state, message = training.state, training.message
        return {
            "state": state,
            "player": name,
            "run": None if state == "idle" else f"{model}/policy",
            "model": model if is_ready and state != "running" else None,
            "message": message,
        }
