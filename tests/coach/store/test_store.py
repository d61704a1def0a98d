import csv
import io
import sqlite3
import threading
import zipfile
from collections import Counter
from contextlib import closing

import pytest

from deeppurple import DataError
from deeppurple.coach.export import write_archive
from deeppurple.coach.store import games, reviews
from deeppurple.coach.store.database import MissingError, Store
from deeppurple.coach.store.importing import Imported, import_games
from deeppurple.coach.store.players import name_counts, only_player, player_named
from tests.coach.games import ANN, ANNS_GAMES, MARKUP, SCHOLARS_MATE, game_of, imported, pgn


def count(store, table):
    return store.row(f"SELECT count(*) FROM {table}", [])[0]


def test_importing_twice_adds_nothing(store):
    first = imported(store, ANNS_GAMES)
    again = imported(store, ANNS_GAMES.replace("[Date", '[Annotator "X"]\n[Date') + "1. e5 *\n")
    assert (first.added, again.added, again.games, again.skips.count) == (4, 0, first.games, 1)
    assert imported(store, pgn(SCHOLARS_MATE, "Bob", ANN, Date="2025.01.01")).added == 1


def test_the_games_before_a_fault_are_kept(store):
    def breaking_off():
        yield game_of(SCHOLARS_MATE)
        raise DataError("damaged")

    with pytest.raises(DataError, match="damaged"):
        import_games(store, breaking_off(), Imported())
    assert count(store, "games") == 1


def test_imports_at_the_same_time_into_a_new_store_add_each_game_once(store):
    added = []
    workers = [
        threading.Thread(target=lambda: added.append(imported(store, ANNS_GAMES).added))
        for _ in range(4)
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert sorted(added) == [0, 0, 0, 4]


def test_games_are_listed_newest_first_and_searched_as_text(store, ann):
    def found(player=None, source="", search=""):
        return [game.id for game in games.list_games(store, player, source, search, slice(0, 9))[0]]

    assert found() == found(ann) == [4, 3, 2, 1]
    assert found(search="DROP table") == found(player_named(MARKUP, name_counts(store))) == [2]
    imported(store, pgn(SCHOLARS_MATE, "Zoë", Event="Şah"))
    assert found(search="ZOË") == found(search="sah zoe") == [5]
    assert found(search="2024 bob") == [1]
    assert found(search="white") == found(search="%") == found(source="spar") == []


def test_deleting_a_game_takes_its_review_with_it(store, ann):
    stored, review = games.load_game(store, 1), reviews.load_review(store, 1)
    games.delete_game(store, 1)
    reviews.save_review(store, stored, review)
    assert count(store, "mistakes WHERE game = 1") == count(store, "reviews WHERE game = 1") == 0
    with pytest.raises(MissingError):
        games.load_game(store, 1)


def test_a_stopped_review_resumes_where_it_was(store):
    numbers = imported(store, ANNS_GAMES).games[:2]
    player = player_named(ANN, name_counts(store))._replace(games=tuple(numbers))
    with closing(reviews.review_games(store, numbers, 1)) as saved:
        next(saved)
    assert reviews.unreviewed(store, player) == numbers[1:]


def test_other_nets_make_a_review_again_and_add_no_mistake_twice(store, ann, monkeypatch):
    before = reviews.load_review(store, 1)
    assert reviews.unreviewed(store, ann) == []
    monkeypatch.setattr(reviews, "review_method", lambda: "better")
    assert reviews.unreviewed(store, ann) == [4, 3, 2, 1]
    assert list(reviews.review_games(store, [1, 99], 1)) == [1]
    assert reviews.load_review(store, 1, current=True) == before


def test_processes_give_the_same_reviews(store, ann, monkeypatch):
    before = [reviews.load_review(store, number) for number in (1, 3)]
    monkeypatch.setattr(reviews, "_GAMES_A_WORKER", 1)
    assert list(reviews.review_games(store, [1, 3], 2)) == [1, 3]
    assert [reviews.load_review(store, number) for number in (1, 3)] == before


@pytest.mark.parametrize(
    ("script", "cause"),
    [("PRAGMA user_version = 3", "format 3 is newer"), ("PRAGMA application_id = 7", "did not")],
)
def test_a_newer_or_foreign_store_is_refused(store, ann, script, cause):
    with closing(sqlite3.connect(store.path)) as connection:
        connection.execute(script)
    with pytest.raises(DataError, match=cause):
        name_counts(store)


def test_a_damaged_store_is_named_and_left_alone(tmp_path):
    (tmp_path / "coach.sqlite").write_bytes(b"not a database" * 99)
    with pytest.raises(DataError, match=r"coach\.sqlite: file is not a database"):
        name_counts(Store(tmp_path))
    assert (tmp_path / "coach.sqlite").read_bytes() == b"not a database" * 99


def test_the_player_is_the_name_common_to_the_games():
    names = Counter({ANN: 3, "O'Hara, A.": 1, "Bob": 2, "Cy": 1, "?": 1})
    assert set(player_named(only_player(names), names).spellings) == {ANN, "O'Hara, A."}
    assert player_named("bob", names).name == "Bob"
    with pytest.raises(DataError, match=r"--player: 'Bob' \(2\), 'Cy' \(2\)"):
        only_player(Counter({"Bob": 2, "Cy": 2}))
    with pytest.raises(DataError, match="no player is named 'Rob'; candidates: 'Bob'"):
        player_named("Rob", names)


def test_everything_exports_and_imports_again(store, ann, tmp_path):
    write_archive(store, tmp_path / "all.zip")
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        archive.extractall(tmp_path / "out")
    for name in ("games.pgn", "annotated.pgn"):
        again = imported(store, (tmp_path / "out" / name).read_text())
        assert (again.games, again.added) == ([1, 2, 3, 4], 0)
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out/mistakes.csv").read_text())))
    assert len(rows) == count(store, "mistakes") == count(Store(tmp_path / "out"), "mistakes")
    assert "'=Cy" in {row["black"] for row in rows}
