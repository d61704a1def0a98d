import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from deeppurple.coach.store import migrations
from deeppurple.coach.store.games import load_game, original_pgn
from deeppurple.coach.store.profiles import person_named
from deeppurple.coach.store.reviews import discard_damaged, load_review
from tests.coach.games import SCHOLARS_MATE, imported

RELEASED = Path(__file__).parents[2] / "fixtures/release-1.1/coach"


@pytest.fixture
def old(store):
    """A connection to the store of release 1.1, which `store` upgrades when it is first opened."""
    shutil.copytree(RELEASED, store.path.parent)
    with closing(sqlite3.connect(store.path, isolation_level=None)) as connection:
        yield connection


def copy_first_game(old, number, change, **tags):
    """Store game 1 again with its review, as release 1.1 did with a second export of it."""
    row = list(old.execute("SELECT * FROM games WHERE id = 1").fetchone())
    known = json.loads(row[8])
    for name, value in tags.items():
        row[12] = row[12].replace(f'[{name} "{known[name]}"]', f'[{name} "{value}"]')
    row[0], row[1], row[8] = number, str(number), json.dumps(known | tags)
    row[12] = row[12].replace(*change, 1)
    old.execute(f"INSERT INTO games VALUES ({', '.join('?' * len(row))})", row)
    old.execute(
        "INSERT INTO reviews SELECT ?, method, accuracy, body FROM reviews WHERE game = 1", [number]
    )
    columns = "side, position, priority, is_drill, kinds, body"
    old.execute(
        f"INSERT INTO mistakes SELECT NULL, ?, {columns} FROM mistakes WHERE game = 1", [number]
    )


def test_every_game_review_repertoire_and_schedule_is_kept(store, old):
    queries = [
        "SELECT id, source, white, black, result, tags, fen, moves, clocks, pgn FROM games",
        "SELECT game, accuracy FROM reviews",
        "SELECT game, side, position, json_extract(body, '$.why') FROM mistakes",
        "SELECT * FROM opening_moves",
        "SELECT * FROM repertoires",
        "SELECT repertoire, position, is_drill, fen, line, moves FROM repertoire_positions",
        "SELECT deck, position, due, card FROM schedules",
    ]
    before = [sorted(old.execute(query)) for query in queries]
    assert all(before)
    assert [sorted(map(tuple, store.rows(query))) for query in queries] == before
    assert list(store.rows("PRAGMA foreign_key_check")) == []
    assert discard_damaged(store) == 0


def test_a_game_stored_twice_becomes_one_with_the_notes_of_both(store, old):
    copy_first_game(old, 50, ("2. ", "{ Mine } 2. "), Round="-")
    old.execute("DELETE FROM mistakes WHERE game = 1")
    old.execute("DELETE FROM reviews WHERE game = 1")
    (games,) = old.execute("SELECT count(*) FROM games").fetchone()
    assert store.row("SELECT count(*) FROM games", [])[0] == games - 1
    assert "{ Mine }" in original_pgn(store, 1)
    assert {mistake["game"] for mistake in load_review(store, 1)["mistakes"]} == {1}
    assert imported(store, SCHOLARS_MATE).games == [51]


def test_everyone_who_made_a_drilled_mistake_gets_its_schedule(store, old):
    copy_first_game(old, 50, ("", ""), White="Pupil One", Black="Pupil Two")
    query = "SELECT position, side FROM mistakes WHERE game = 1"
    position, side = old.execute(query).fetchone()
    old.execute("UPDATE schedules SET position = ? WHERE deck = 0", [position])
    colour = "White" if side else "Black"
    people = [person_named(store, load_game(store, game).tags[colour]).id for game in (1, 50)]
    scheduled = store.rows("SELECT person FROM schedules WHERE deck = 0")
    assert sorted(person for (person,) in scheduled) == sorted(people)


@pytest.mark.parametrize("damage", ["substr(body, 2)", "replace(body, 'label', 'lab_l')"])
def test_a_damaged_review_is_left_to_be_made_again(store, old, damage):
    old.execute(f"UPDATE mistakes SET body = {damage} WHERE game = 1")
    assert load_review(store, 1) is None
    assert load_review(store, 2)


def test_an_interrupted_upgrade_changes_nothing(store, old, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    before = list(old.iterdump())
    monkeypatch.setattr(migrations, "_copy_schedules", interrupt)
    with pytest.raises(KeyboardInterrupt):
        load_game(store, 1)
    assert list(old.iterdump()) == before
    assert old.execute("PRAGMA user_version").fetchone() == (1,)
