"""Drills, of a player's mistakes or of a repertoire."""

from typing import Annotated

import msgspec
from starlette.responses import Response
from starlette.routing import Route

from deeppurple.coach.drill import cards
from deeppurple.coach.drill.schedule import Deck, mistakes_deck, repertoire_deck, standing
from deeppurple.coach.drill.study import study_pgn
from deeppurple.coach.prepare.repertoire import load_repertoire
from deeppurple.coach.review.reviewer import shipped_reviewer
from deeppurple.coach.store.database import Store
from deeppurple.frontends.web.coach.requests import Count, Query, download, get, player_in, post
from deeppurple.frontends.web.messages import Json, from_query


class _AnswerRequest(msgspec.Struct):
    id: str = ""
    move: str = ""
    retry: bool = False


class _DeckRequest(msgspec.Struct):
    repertoire: Count = 0
    part: Annotated[int, msgspec.Meta(ge=1, lt=2**32)] = 1


def routes() -> list[Route]:
    return [
        get("drill", _drill),
        post("drill/answer", _answer, _AnswerRequest),
        get("study.pgn", _study),
    ]


def _drill(query: Query) -> Json:
    store, deck = Store(), _deck_in(query)
    now = standing(store, deck)
    card = cards.question(store, cards.card_name(deck, now.card)) if now.card else None
    return now._asdict() | {"card": card}


def _answer(request: _AnswerRequest) -> Json:
    return cards.answer(Store(), request.id, request.move, shipped_reviewer, not request.retry)


def _study(query: Query) -> Response:
    part = from_query(query, _DeckRequest).part
    return download(study_pgn(Store(), _deck_in(query), part), f"drills {part}", "pgn")


def _deck_in(query: Query) -> Deck:
    if number := from_query(query, _DeckRequest).repertoire:
        return repertoire_deck(load_repertoire(Store(), number)["id"])
    return mistakes_deck(player_in(query))
