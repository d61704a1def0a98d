"""Today's practice, drills of one deck or theme, and the puzzles that add to them."""

import os
import tempfile
from pathlib import Path
from typing import Annotated

import msgspec
from starlette.responses import Response
from starlette.routing import Route

from deeppurple.coach.drill import cards, practice
from deeppurple.coach.drill.cards import CardName
from deeppurple.coach.drill.puzzles import import_puzzles
from deeppurple.coach.drill.schedule import NOBODY, Deck, mistakes_deck, repertoire_deck, standing
from deeppurple.coach.drill.study import study_pgn
from deeppurple.coach.prepare.repertoire import load_repertoire
from deeppurple.coach.report.peers import compare_themes
from deeppurple.coach.report.pictures import line_from
from deeppurple.coach.report.selection import load_summaries, refresh_summaries
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.players import Person
from deeppurple.coach.store.profiles import person_named
from deeppurple.errors import DataError
from deeppurple.frontends.web.coach import requests
from deeppurple.frontends.web.coach.requests import Count, PlayerRequest, Query, get, post
from deeppurple.frontends.web.messages import Json, Refusal


class _DeckRequest(msgspec.Struct):
    player: str = ""
    repertoire: Count = 0
    theme: Annotated[str, msgspec.Meta(max_length=200)] = ""
    part: Annotated[int, msgspec.Meta(ge=1, lt=2**32)] = 1  # Of a study.

    def person(self) -> Person:
        if not self.player:
            raise Refusal("give a player or a repertoire")
        return person_named(Store(), self.player)

    def deck(self) -> Deck:
        if self.repertoire:
            number = load_repertoire(Store(), self.repertoire)["id"]
            return repertoire_deck(number, self.person().id if self.player else NOBODY)
        player = self.person()
        if self.theme:
            refresh_summaries(Store(), player)  # That is what gives the mistakes their themes.
        return mistakes_deck(player, self.theme)


class _AnswerRequest(msgspec.Struct):
    id: str = ""
    move: str = ""
    retry: bool = False
    hinted: bool = False


def routes() -> list[Route]:
    return [
        get("practice", _practice, PlayerRequest),
        post("practice/played", _played, _AnswerRequest),
        get("themes", _themes, PlayerRequest),
        get("drill", _drill, _DeckRequest),
        post("drill/answer", _answer, _AnswerRequest),
        get("study.pgn", _study, _DeckRequest),
        requests.upload("puzzles", _add_puzzles),
    ]


def _practice(request: PlayerRequest) -> Json:
    return dict(practice.todays_practice(Store(), request.person()))


def _played(request: _AnswerRequest) -> Json:
    practice.mark_played(Store(), CardName.parse(request.id))
    return {}


def _themes(request: PlayerRequest) -> Json:
    return {"themes": compare_themes(load_summaries(Store(), request.person()).compared())}


def _drill(request: _DeckRequest) -> Json:
    """Once the player's own mistakes on a theme are done, new positions on it follow."""
    store, deck = Store(), request.deck()
    now, name = standing(store, deck), None
    if now.card:
        source = cards.REPERTOIRE if request.repertoire else cards.OWN_MISTAKE
        name = CardName(source, now.card, deck.person, theme=request.theme)
    elif request.theme and not request.repertoire:
        player = request.person()
        games = load_summaries(store, player)
        name = practice.new_positions(store, player, games, request.theme).first
    return now._asdict() | {"card": cards.question(store, name) if name else None}


def _answer(request: _AnswerRequest) -> Json:
    """Give the verdict, and under `lines` each position of the solution and of any refutation."""
    name = CardName.parse(request.id)
    verdict = cards.answer(Store(), name, request.move, not request.retry, request.hinted)
    fen, refutation = verdict["fen"], verdict["refutation"]
    lines = [line_from(fen, verdict["solution"]["moves"], "The answer", "good")]
    if request.move and not verdict["correct"]:
        moves = [request.move, *(refutation["moves"] if refutation else [])]
        lines.append(line_from(fen, moves, "Your move", "bad"))
    return {**verdict, "lines": lines}


def _study(request: _DeckRequest) -> Response:
    pgn = study_pgn(Store(), request.deck(), request.part)
    return requests.download(pgn, f"drills {request.part}", "pgn")


def _add_puzzles(query: Query, body: bytes) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "puzzles")).write_bytes(body)
        try:
            imported = import_puzzles(Store(), path)
        except DataError as error:
            name = requests.name_in(query, path.name)
            raise Refusal(str(error).replace(os.fspath(path), name)) from None
    return imported._asdict() | {"text": str(imported)}
