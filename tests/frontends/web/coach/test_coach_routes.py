import gzip
import io
import shutil
import zipfile

import pytest

from deeppurple.coach.prepare import likeness
from deeppurple.coach.store.database import DATA_VARIABLE, Store
from deeppurple.frontends.web.coach import games
from tests.coach.games import ANN, ANNS_GAMES, HUNG_QUEEN, MARKUP, pgn
from tests.likeness_support import use_a_trainer_that_waits
from tests.pgn_support import read_pgn
from tests.web_support import wait_until


@pytest.fixture(autouse=True)
def empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv(DATA_VARIABLE, str(tmp_path))


@pytest.fixture
def fetch(client):
    def fetch(route, content=None, **query):
        method = "GET" if content is None else "POST"
        response = client.request(method, f"/api/coach/{route}", params=query, content=content)
        assert response.status_code == 200, response.text
        return response if "." in route else response.json()

    return fetch


def test_a_sparring_game_is_kept_reviewed_and_exported(ask, fetch):
    text = pgn(HUNG_QUEEN.replace("2. Qh5", "2. Qh5 (2. Nf3)"), "You", MARKUP, WhiteElo=1200)
    kept = ask("coach/keep", pgn=text)
    assert ask("coach/keep", pgn=text) == kept | {"added": False}
    assert "2. Nf3" in fetch("game", id=kept["id"])["pgn"]
    review = ask("coach/review", id=kept["id"])["review"]
    assert (review["sans"][4], review["marks"][4], len(review["chances"])) == (
        "Qxe5+",
        "blunder",
        7,
    )
    stronger = ask("coach/review", id=kept["id"], rating=1600)["review"]
    (ours,), (theirs,) = (
        [m for m in one["mistakes"] if m["ply"] == 4] for one in (review, stronger)
    )
    assert (ours["rating"], theirs["rating"]) == (1200, 1600)
    assert theirs["found"] == pytest.approx(ours["found_above"], abs=0.02)
    (listed,) = fetch("games", source="spar")["games"]
    assert (listed["black"], listed["accuracy"]) == (MARKUP, review["accuracy"])
    download = fetch("game.pgn", id=kept["id"])
    assert "It hangs a piece" in " ".join(download.text.split())
    assert "at 1600" in " ".join(fetch("game.pgn", id=kept["id"], rating=1600).text.split())
    assert "<" not in download.headers["content-disposition"]
    ask("coach/delete", id=kept["id"])
    assert fetch("games")["total"] == 0


def test_import_review_report_and_drill(ask, fetch):
    done = fetch("import", ANNS_GAMES + "1. e5 *", name="ann.pgn")
    assert (done["added"], done["player"], done["skipped"]) == (4, ANN, 1)
    assert done["causes"][0].startswith("ann.pgn, line ")
    assert ask("coach/job", player=ANN)["total"] == 4
    stopped = ask("coach/job/cancel")
    assert stopped["state"] == ("done" if stopped["done"] == 4 else "cancelled")
    assert ask("coach/job", player=ANN)["total"] == 4 - stopped["done"]
    wait_until(lambda: fetch("job")["state"] == "done")
    assert fetch("players")["players"][0] == {"name": ANN, "games": 4, "reviewed": 4}
    assert fetch("report", player=ANN)["games"] == 4
    assert fetch("mistakes", player=ANN, kind="allowed mate", limit=1)["total"] == 2
    assert "attachment" in fetch("report.html", player=ANN).headers["content-disposition"]
    drill = fetch("drill", player=ANN)
    solution = ask("coach/drill/answer", id=drill["card"]["id"], move="")["solution"]["moves"][0]
    assert ask("coach/drill/answer", id=drill["card"]["id"], move=solution, retry=True)["correct"]
    assert fetch("drill", player=ANN)["due"] == drill["due"] - 1
    assert len(read_pgn(fetch("study.pgn", player=ANN).content).games) == drill["total"]
    assert "drills.csv" in zipfile.ZipFile(io.BytesIO(fetch("export.zip").content)).namelist()


def test_a_refused_upload_keeps_none_of_its_games(client, fetch, monkeypatch):
    monkeypatch.setattr(games, "MAX_UNPACKED_BYTES", 9 << 20)
    padded = (
        pgn(HUNG_QUEEN.replace("Qh5", f"Qh5 {{{'.' * 20_000}}}"), Round=n) for n in range(570)
    )
    response = client.post("/api/coach/import", content=gzip.compress("".join(padded).encode(), 1))
    assert (response.status_code, fetch("games")["total"]) == (400, 0)
    assert response.json()["error"].endswith("nothing was added")


def test_an_import_keeps_what_follows_a_bad_move_and_says_so(fetch):
    done = fetch("import", pgn("1. e4 e5 (1... c5 2. Ke3 {Why?} d6 (2... d5)) 1-0", "Bob", ANN))
    assert [note.startswith(f"Bob - {ANN}: illegal move 'Ke3'") for note in done["notes"]] == [True]
    assert all(text in fetch("game", id=1)["pgn"] for text in ("Why?", "d6", "d5"))
    (row,) = fetch("games", search="hara BOB", player=ANN)["games"]
    assert (row["side"], row["time_control"], row["ending"]) == ("black", None, "")


def test_a_damaged_review_fails_no_request(ask, fetch):
    fetch("import", pgn(HUNG_QUEEN, ANN))
    review = ask("coach/review", id=1)["review"]
    with Store().open() as connection:
        connection.execute("UPDATE mistakes SET body = substr(body, 2)")
    assert fetch("mistakes", player=ANN)["total"] == 0
    assert ask("coach/review", id=1)["review"] == review


def test_repertoires_and_an_opponents_tree(ask, fetch):
    fetch("import", ANNS_GAMES)
    added = fetch("repertoires", "1. e4 e5 2. Nf3 (2. Qh5 d6) Nc6", name=MARKUP, side="black")
    assert (added["name"], added["positions"], added["due"]) == (MARKUP, 3, 3)
    card = fetch("drill", repertoire=added["id"], player=ANN)["card"]
    assert card["line"] == "1. e4"
    ask("coach/drill/answer", id=card["id"], move="e7e5", player=ANN)
    listed = [fetch("repertoires", player=name)["repertoires"][0] for name in (ANN, "Bob")]
    assert [repertoire["due"] for repertoire in listed] == [2, 3]
    assert fetch("departures", id=added["id"], player=ANN)["counts"]["you"] == 2
    assert "Qh5" in fetch("repertoire.pgn", id=added["id"]).text
    assert len(read_pgn(fetch("study.pgn", repertoire=added["id"]).content).games) == 3
    ask("coach/repertoires/delete", id=added["id"])
    assert fetch("repertoires") == {"repertoires": []}
    tree = fetch("tree", player=ANN, side="white", moves="e2e4,e7e5")
    assert {one["san"]: one["score"] for one in tree["branches"]} == {"Nf3": 1, "Qh5": 0}
    assert fetch("weak-spots", player=ANN) == {"spots": []}
    assert "Ruy Lopez" in [one["name"] for one in fetch("openings")["openings"]]


def test_a_likeness_trains_one_at_a_time_and_stops(ask, fetch, client, runs, monkeypatch):
    use_a_trainer_that_waits(monkeypatch)
    fetch("import", ANNS_GAMES)
    folder = likeness.likeness_folder(runs, ANN)
    assert ask("coach/likeness", player=ANN)["run"] == f"runs/{folder.name}/policy"
    assert client.post("/api/coach/likeness", json={"player": "Bob"}).status_code == 409
    wait_until(lambda: ANN in fetch("likeness")["message"])
    games = read_pgn(folder / "games.pgn").games
    assert [{game.headers["White"], game.headers["Black"]} for game in games] == [{ANN, "?"}] * 4
    stopped = ask("coach/likeness/stop")
    assert (stopped["state"], stopped["model"]) == ("stopped", None)
    assert fetch("likeness", player="Bob")["state"] == "idle"
    shutil.rmtree(runs)
    assert fetch("likeness", player=ANN)["state"] == ask("coach/likeness/stop")["state"] == "idle"


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("game?id=9", None, 404, "no game 9"),
        ("game?id=1e99", None, 400, "id"),
        ("report", None, 400, "player"),
        ("report?player=Zed", None, 404, "no player is named"),
        ("drill?repertoire=4", None, 404, "no repertoire"),
        ("tree?moves=e2e5&player=Ann&side=white", None, 400, "not a legal move"),
        ("import", "hello", 400, "no usable game"),
        ("repertoires?side=red", "1. e4 *", 400, "side"),
        ("keep", '{"pgn": ""}', 400, "1 to 1,000 plies"),
        ("keep", '{"pgn": "1. e5"}', 400, "illegal move"),
        ("review", '{"id": 99999999999999999999}', 400, "id"),
        ("job", '{"player": "\\ud800"}', 400, "not valid JSON"),
        ("drill/answer", '{"id": "mistake-1", "retry": 1}', 400, "retry"),
    ],
)
def test_refusals(client, route, body, status, cause):
    response = client.request("POST" if body else "GET", f"/api/coach/{route}", content=body)
    assert (response.status_code, cause in response.json()["error"]) == (status, True), (
        response.text
    )
