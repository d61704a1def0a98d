import csv
import gzip
import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import click
import pytest

from deeppurple import DeepPurpleError
from deeppurple.cli import deeppurple
from deeppurple.coach.accounts import sync
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.games import original_pgn
from deeppurple.coach.store.reviews import load_review
from tests.coach.games import ANN, ANNS_GAMES, SCHOLARS_MATE, imported, pgn
from tests.coach.sites import local_sites
from tests.pgn_support import read_pgn
from tests.support import run

REFUSED = (DeepPurpleError, click.UsageError)


@pytest.fixture
def review(store, tmp_path, monkeypatch, capsys):
    """Runs the command, and returns its JSON or its text. `review.err` is what went to stderr."""
    monkeypatch.chdir(tmp_path)
    Path("ann.pgn").write_text(ANNS_GAMES)
    Path("one.pgn").write_text(pgn(SCHOLARS_MATE, "Bob", ANN, Date="2025.01.01", TimeControl=180))

    def review(*arguments):
        deeppurple.main(["review", *map(str, arguments)], standalone_mode=False)
        out, review.err = capsys.readouterr()
        return json.loads(out) if "--json" in arguments else out

    return review


def count(store, table):
    return store.row(f"SELECT count(*) FROM {table}", [])[0]


def test_it_reports_on_the_files_or_on_all_that_is_kept(ann, review):
    flags = "--out", "new/report.html", "--study", "study.pgn", "--json"
    report = review("ann.pgn", "ann.pgn", *flags)
    assert (report["player"], report["games"], report["unreviewed"]) == (ANN, 4, 0)
    assert "Nf6??" in Path("new/report.html").read_text("utf-8")
    assert len(read_pgn(Path("study.pgn")).games) >= 2
    assert review("one.pgn", "--player", "ann o'hara", "--json")["games"] == 1
    assert review("--json")["games"] == 5
    assert review("--since", "2024-01-02", "--until", "2024-01-03", "--json")["games"] == 2
    assert review("--time-control", "blitz", "--json")["games"] == 1
    assert review("--latest", 3, "--json")["games"] == 3
    assert review("--export", "all.zip") == "Wrote all.zip\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no games are kept"),
        (["--export", "new.zip"], "nothing to export"),
        (["none.pgn"], "no such file"),
        (["one.pgn"], "choose with --player: 'Bob'"),
        (["ann.pgn", "--player", "Zed"], "no player is named 'Zed'"),
        (["ann.pgn", "--out", "./ann.pgn", "--overwrite"], "also an input"),
        ([".", "--study", "one.pgn", "--overwrite"], "also an input"),
        (["ann.pgn", "--study", "one.pgn"], "add --overwrite"),
        (["ann.pgn", "--out", "same", "--export", "same"], "two outputs"),
        (["ann.pgn", "--every-player"], "needs --out FOLDER"),
        (["ann.pgn", "--engine", "no-such-engine"], "no-such-engine"),
        (["--restore", "ann.pgn"], "cannot be unpacked"),
    ],
)
def test_refusals_change_nothing(review, store, arguments, cause):
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    with pytest.raises(REFUSED, match=cause):
        review(*arguments)
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before
    assert count(store, "games") == 0


def test_an_empty_store_never_replaces_a_backup(ann, store, review):
    review("--export", "coach.zip")
    backup = Path("coach.zip").read_bytes()
    shutil.rmtree(store.path.parent)
    with pytest.raises(DeepPurpleError, match="nothing to export"):
        review("--export", "coach.zip", "--overwrite")
    assert Path("coach.zip").read_bytes() == backup


@pytest.mark.parametrize("is_damaged", [False, True])
def test_restore_gives_the_backup_whatever_a_kill_left_behind(ann, store, review, is_damaged):
    review("--export", "coach.zip")
    with store.open():  # While it is open, new games stay in the write-ahead log.
        imported(store, Path("one.pgn").read_text())
        shutil.copytree(store.path.parent, "killed")
    shutil.copytree("killed", store.path.parent, dirs_exist_ok=True)
    assert Path(f"{store.path}-wal").stat().st_size
    if is_damaged:
        for path in store.path.parent.glob("coach.sqlite*"):
            path.write_bytes(b"damaged" * 999)
    assert "Restored 4 games" in review("--restore", "coach.zip")
    assert count(store, "games") == count(store, "reviews") == 4
    (old,) = store.path.parent.glob("before-restore-*")
    if is_damaged:
        assert (old / "coach.sqlite").read_bytes() == b"damaged" * 999
    else:
        assert count(Store(old), "games") == 5


def test_restore_upgrades_an_old_export_and_refuses_a_damaged_one(ann, store, review):
    released = (Path(__file__).parents[1] / "fixtures/release-1.1/coach/coach.sqlite").read_bytes()
    for name, content in {"old.zip": released, "bad.zip": released[:20_000]}.items():
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr("coach.sqlite", content)
    with pytest.raises(DeepPurpleError, match=r"bad\.zip: its coach\.sqlite cannot be used"):
        review("--restore", "bad.zip")
    assert count(store, "games") == 4
    review("--restore", "old.zip")
    assert count(store, "mistakes") == 37


def test_a_players_export_holds_nobody_elses_games(ann, store, review):
    imported(store, pgn("1. c4 1-0", "Stranger", "Other"))
    review("--player", "Stranger", "--json")
    review("--player", ANN, "--export", "ann.zip")
    with zipfile.ZipFile("ann.zip") as archive:
        assert not any(b"tranger" in archive.read(name) for name in archive.namelist())
        assert len(read_pgn(archive.read("games.pgn")).games) == 4


@pytest.mark.parametrize(
    "damage",
    [
        "reviews SET body = CAST(x'ff' || body AS TEXT)",
        "reviews SET accuracy = '{'",
        "mistakes SET body = replace(body, 'Nf6', 'Nf7')",
    ],
)
def test_a_damaged_review_is_made_again_and_blocks_no_export(ann, store, review, damage):
    before = load_review(store, 1)
    with closing(sqlite3.connect(store.path)) as connection, connection:
        connection.execute(f"UPDATE {damage} WHERE game = 1")
    review("--export", "all.zip")
    assert review("--json")["games"] == 4
    assert load_review(store, 1) == before


def test_every_name_given_is_one_person_until_it_is_separated(ann, review):
    Path("online.pgn").write_text(pgn("1. e4 e5 1-0", "annie", "Zed"))
    assert (
        review("ann.pgn", "online.pgn", "--player", ANN, "--player", "annie", "--json")["games"]
        == 5
    )
    assert review("--player", "annie", "--json")["player"] == ANN
    assert review("--separate", "annie") == f"annie no longer counts as {ANN}.\n"
    assert review("--separate", ANN) == f"{ANN} no longer counts as O'Hara, A..\n"
    assert [review("--player", name, "--json")["games"] for name in ("annie", ANN)] == [1, 3]


def test_a_stated_rating_stands_in_where_the_games_have_none(ann, store, review):
    review("--rating", 1900, "--json")
    assert [load_review(store, game)["ratings"] for game in (3, 4)] == [
        {"white": 1240, "black": 1240},
        {"white": 1900, "black": 1900},
    ]


@pytest.mark.skipif(not shutil.which("stockfish"), reason="needs Stockfish on the PATH")
def test_an_outside_engines_review_replaces_ours_and_then_stays(ann, store, review):
    for flags in (["--engine", "stockfish"], []):
        review("--since", "2024-01-03", "--until", "2024-01-03", "--json", *flags)
        query = "SELECT game FROM reviews WHERE method LIKE '%stockfish%'"
        assert [game for (game,) in store.rows(query)] == [3]


def test_bad_games_and_files_are_named_and_stop_no_others(ann, store, review):
    Path("notes.pgn").write_text("Dear diary")
    Path("cut.pgn.gz").write_bytes(gzip.compress(ANNS_GAMES.encode())[:40])
    noted = SCHOLARS_MATE.replace("Qh5", "Qh5 (2. Nf3 {Solid} Ke3 3. d4 {Lost?})")
    Path("bad.pgn").write_text(pgn("1. e4 e5 2. Nf3 Bb5 1-0", "Bob", ANN) + pgn(noted, "Eve", ANN))
    report = review("notes.pgn", "missing.pgn", "cut.pgn.gz", "bad.pgn", "ann.pgn", "--json")
    assert report["games"] == 5
    for words in ("notes.pgn", "missing.pgn", "cut.pgn.gz", "'Bb5' at move 2", "'Ke3' at move 2"):
        assert words in review.err
    assert all(words in original_pgn(store, 5) for words in ("Solid", "Lost?"))


def test_it_reads_a_pipe(ann):
    finished = run("review", "-", "--json", stdin=ANNS_GAMES)
    assert json.loads(finished.stdout)["games"] == 4, finished.stderr


def test_accounts_give_a_first_report_and_then_one_of_everything(store, review, monkeypatch):
    monkeypatch.setattr(sync, "FIRST_GAMES", 2)
    with local_sites(monkeypatch) as sites:
        sites.add("lichess", "Moss", range(3))
        sites.add("chesscom", "Rook", range(1))
        assert review("--lichess", "moss", "--latest", 1, "--json")["games"] == 1
        assert count(store, "games") == 1
        shutil.rmtree(store.path.parent)
        assert "First, the latest 2 games" in review("--lichess", "moss", "--chesscom", "rook")
        assert "Moss on Lichess" in review.err.replace("moss", "Moss")
        sites.requests.clear()
        report = review("--json")
        assert (report["player"], report["games"], sites.requests) == ("Moss", 4, [])


def test_every_player_gets_a_report_and_a_worksheet(review):
    pairs = [("Ann", "Bob"), ("Bob", "Cy"), ("Cy", "Ann")]
    Path("class.pgn").write_text("".join(pgn("1. e4 e5 1-0", *pair) for pair in pairs))
    table = review("class.pgn", "--every-player", "--out", "class", "--json")
    assert {row["player"]: row["games"] for row in table["pupils"]} == {"Ann": 2, "Bob": 2, "Cy": 2}
    assert len(list(Path("class").glob("*-worksheet.html"))) == 3
    with pytest.raises(DeepPurpleError, match="add --overwrite"):
        review("--every-player", "--out", "class")


def test_puzzles_are_added_without_a_report(store, review):
    fen = "6k1/5ppp/8/8/8/8/8/R3K3 b - - 0 1"
    rows = [
        [
            "PuzzleId",
            "FEN",
            "Moves",
            "Rating",
            "RatingDeviation",
            "Popularity",
            "NbPlays",
            "Themes",
        ],
        ["a0001", fen, "g8h8 a1a8", 800, 75, 95, 1000, "mate mateIn1"],
    ]
    csv.writer(text := io.StringIO()).writerows(rows)
    Path("puzzles.csv").write_text(text.getvalue())
    assert review("--puzzles", "puzzles.csv").startswith("Added 1 puzzle")
