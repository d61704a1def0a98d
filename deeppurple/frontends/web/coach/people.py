"""The people in the coach's menus, and their profiles."""

from typing import Annotated, Literal

import msgspec
from starlette.routing import Route

from deeppurple.coach.accounts.sync import accounts_of
from deeppurple.coach.store import profiles
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.players import Person, name_counts
from deeppurple.coach.store.reviews import review_counts
from deeppurple.frontends.web.coach.requests import Name, PlayerRequest, Query, get, post
from deeppurple.frontends.web.messages import Json

_Scale = Literal["lichess", "chesscom", "otb"]
_Rating = Annotated[int, msgspec.Meta(ge=100, le=3500)]


class _ProfileChange(PlayerRequest):
    add: Name | None = None  # Another of their names.
    remove: Name | None = None
    ratings: dict[_Scale, _Rating | None] = {}  # noqa: RUF012


def routes() -> list[Route]:
    return [
        get("players", _players),
        get("profile", lambda request: _profile(request.person()), PlayerRequest),
        post("profile", _change_profile, _ProfileChange),
    ]


def _players(_: Query) -> Json:
    return {"players": [_entry(person) for person in profiles.list_people(Store())]}


def _entry(person: Person) -> Json:
    """A review by older rules does not count, so the page offers to make it again."""
    games, reviewed = review_counts(Store(), person)
    return {"name": person.name, "games": games, "reviewed": reviewed}


def _profile(person: Person) -> Json:
    counts = name_counts(Store())
    return _entry(person) | {
        "names": [{"name": name, "games": counts[name]} for name in person.spellings],
        "accounts": accounts_of(Store(), person),
        "ratings": profiles.ratings_of(Store(), person._replace(ratings=())),
        "stated": dict(person.ratings),
    }


def _change_profile(change: _ProfileChange) -> Json:
    store, person = Store(), change.person()
    if change.add:
        person = profiles.join_names(store, [person.name, change.add])
    if change.remove:
        person = profiles.separate_name(store, change.remove)
    for scale, rating in change.ratings.items():
        profiles.state_rating(store, person, scale, rating)
    return _profile(profiles.person_named(store, person.name))
