import pytest

from deeppurple.coach.store import profiles
from deeppurple.coach.store.database import MissingError
from deeppurple.coach.store.profiles import join_names, list_people, person_named
from deeppurple.coach.store.reviews import unreviewed
from tests.coach.games import ANN, SCHOLARS_MATE, imported, pgn

ONLINE = pgn(SCHOLARS_MATE, "mossrook", "tern", Site="Chess.com", WhiteElo=900, Date="2025.01.01")


def schedule(store, person, position, answered):
    with store.open() as connection:
        row = person.id, position, answered, f'{{"last_review": "{answered}"}}'
        connection.execute("INSERT INTO schedules VALUES (?, 0, ?, ?, ?)", row)


def test_every_spelling_finds_the_same_profile(store, ann):
    assert person_named(store, "O'Hara, A.") == person_named(store, "ann o'hara") == ann
    assert person_named(store, "Bob").id != ann.id
    with pytest.raises(MissingError, match="no player is named 'Zed'"):
        person_named(store, "Zed")


def test_joined_names_are_one_person_with_a_rating_on_each_scale_until_separated(store, ann):
    imported(store, ONLINE)
    other = person_named(store, "mossrook")
    for person, position, day in (
        (ann, "a", "2"),
        (other, "a", "1"),
        (ann, "b", "1"),
        (other, "b", "3"),
    ):
        schedule(store, person, position, day)
    both = join_names(store, [ANN, "MossRook"])
    assert (both.id, both.spellings) == (ann.id, (*ann.spellings, "mossrook"))
    assert person_named(store, "mossrook") == both
    assert profiles.ratings_of(store, both) == {"chesscom": 900, "otb": 1240}
    kept = store.rows("SELECT person, position, due FROM schedules")
    assert list(map(tuple, kept)) == [(ann.id, "a", "2"), (ann.id, "b", "3")]
    for name in ("mossrook", "O'Hara, A."):
        profiles.separate_name(store, name)
    assert person_named(store, "ann o'hara").spellings == (ANN,)


def test_a_stated_rating_has_only_the_unrated_games_reviewed_again(store, ann):
    profiles.state_rating(store, ann, "lichess", 1700)
    assert person_named(store, ANN).ratings == (("lichess", 1700),)
    assert unreviewed(store, ann) == [4]


def test_the_menu_lists_people_and_not_their_opponents(store):
    rivals = [f"rival{number % 30}" for number in range(90)]
    imported(
        store, "".join(pgn(SCHOLARS_MATE, "me", name, Round=n) for n, name in enumerate(rivals))
    )
    assert [person.name for person in list_people(store)] == ["me"]
    person_named(store, "rival7")
    assert [person.name for person in list_people(store)] == ["me", "rival7"]
