import json
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError

import pytest

from deeppurple import DataError
from deeppurple.cli import deeppurple
from deeppurple.coach.accounts import feed
from deeppurple.coach.accounts.sync import AccountSync, feeds_for
from deeppurple.corpus.pgn.games import each_entry
from tests.coach.sites import local_sites

both_sites = pytest.mark.parametrize("site", ["lichess", "chesscom"])


@pytest.fixture(autouse=True)
def sites(monkeypatch):
    with local_sites(monkeypatch) as sites:
        yield sites


def feed_of(site, name="moss"):
    (account,) = feeds_for([name] * (site == "lichess"), [name] * (site == "chesscom"))
    return account


def sync(store, site, name="moss", older=True):
    job = AccountSync(store, [feed_of(site, name)], lambda *_: None)
    names = job.fetch_latest()
    if older:
        job.fetch_older()
    return names


def stored_rivals(store):
    return sorted(int(name[5:]) for (name,) in store.rows("SELECT black FROM games"))


@pytest.fixture
def download(tmp_path, capsys):
    def download(*flags, out="mine.pgn"):
        arguments = ["download", *flags, "--out", str(tmp_path / out), "--json"]
        deeppurple.main(arguments, standalone_mode=False)
        return json.loads(capsys.readouterr().out)

    return download


def rivals_in(path):
    return [entry.tags["Black"] for entry in each_entry(path)]


@both_sites
def test_the_latest_games_come_first_and_a_later_run_fetches_little_but_the_new(store, sites, site):
    sites.add(site, "Moss", range(0, 150, 3))
    assert sync(store, site, older=False) == ["Moss"]
    assert stored_rivals(store) == list(range(30, 50))
    sync(store, site)
    assert stored_rivals(store) == list(range(50))
    assert json.loads(store.row("SELECT clocks FROM games", [])[0])[0] == 180
    sites.add(site, "Moss", [148, 190])
    sites.served = 0
    sync(store, site)
    assert stored_rivals(store) == list(range(52))
    assert sites.served <= (4 if site == "lichess" else 12)  # Chess.com gives whole months.


@both_sites
def test_a_long_game_that_ended_since_the_last_run_is_found(store, sites, site, download):
    sites.add(site, "moss", [0, 100])
    sync(store, site)
    download(f"--{site}", "moss")
    sites.add(site, "moss", [20], days_long=90)
    sites.add(site, "moss", [99.9], days_long=0.3)
    sync(store, site)
    assert stored_rivals(store) == [0, 1, 2, 3]
    assert download(f"--{site}", "moss")["added"] == 2


@both_sites
def test_variants_are_left_out(store, sites, site):
    sites.add(site, "moss", [0])
    for variant in ("Chess960", "Crazyhouse", "Bughouse"):
        sites.add(site, "moss", range(1, 9), variant=variant)
    sync(store, site, older=False)
    assert stored_rivals(store) == [0]


@both_sites
@pytest.mark.parametrize("cut", [1, 700, 9000])
def test_an_interrupted_run_loses_and_doubles_nothing(store, sites, site, cut, download, tmp_path):
    sites.add(site, "moss", range(0, 90, 2))
    answered = [None] * 2 * (site == "chesscom")
    for fetch in (lambda: sync(store, site), lambda: download(f"--{site}", "moss")):
        sites.faults = [*answered, ("cut", cut), 403]
        with pytest.raises(DataError, match="status 403"):
            fetch()
        fetch()
    assert stored_rivals(store) == list(range(45))
    assert rivals_in(tmp_path / "mine.pgn") == [f"rival{number}" for number in range(45)]


@both_sites
def test_passing_failures_are_waited_out(store, sites, site):
    sites.add(site, "moss", range(5))
    sites.faults = [429, None, ("cut", 900)]
    sync(store, site)
    assert stored_rivals(store) == list(range(5))


def test_lichess_is_left_alone_for_a_minute_after_a_429_unless_the_user_stops(sites):
    sites.faults, sites.retry_after = [429], ""
    account, waits = feed_of("lichess"), []

    class Impatient(threading.Event):
        def wait(self, timeout=None):
            waits.append(timeout)
            self.set()

    account.stop = Impatient()
    with pytest.raises(CancelledError):
        list(account.newer())
    assert (waits, len(sites.requests)) == ([60], 1)


@pytest.mark.parametrize(
    ("site", "name", "faults", "cause"),
    [
        ("lichess", "nobody", [], "Lichess has no account named 'nobody', or it has been closed$"),
        ("chesscom", "nobody", [], "Chess.com has no account named 'nobody'"),
        ("chesscom", "Gone", [], "account 'Gone' has been closed"),
        ("chesscom", "moss", [410, 410], "no account named 'moss'"),
        ("lichess", "moss", [429] * 3, "too many requests"),
        ("chesscom", "moss", [500] * 3, r"not working \(status 500\)"),
        ("lichess", "moss", ["hang"], "did not answer"),
        ("lichess", "moss", ["login"], "not PGN"),
        ("chesscom", "moss", ["login"], "cannot be read"),
        ("lichess", "moss?max=1", [], "not a Lichess user name"),
        ("lichess", "atom", [], "no finished games of standard chess by atom on Lichess"),
    ],
)
def test_a_failure_is_named_and_stores_nothing(
    store, sites, monkeypatch, site, name, faults, cause
):
    if "hang" in faults:
        monkeypatch.setattr(feed, "TIMEOUT_SECONDS", 0.1)
    sites.add(site, "moss", [0])
    sites.add(site, "atom", [0], variant="Atomic")
    sites.closed, sites.faults = {"gone"}, faults.copy()
    with pytest.raises(DataError, match=cause):
        sync(store, site, name)
    assert not list(store.rows("SELECT 1 FROM games UNION SELECT 1 FROM accounts"))


def test_a_renamed_account_is_followed(store, sites):
    sites.add("chesscom", "NewMoss", [0, 1])
    sites.renamed["moss"] = "newmoss"
    assert sync(store, "chesscom", "https://www.chess.com/member/Moss/") == ["NewMoss"]
    assert sync(store, "chesscom") == ["NewMoss"]


@pytest.mark.parametrize("out", [f"mine.pgn{end}" for end in ("", ".gz", ".bz2", ".xz", ".zst")])
def test_download_adds_only_new_games(sites, download, tmp_path, out):
    flags = "--lichess", "moss", "--chesscom", "rook"
    sites.add("lichess", "moss", range(0, 100, 10))
    sites.add("chesscom", "rook", range(0, 100, 10))
    assert download(*flags, out=out)["added"] == 20
    before, sites.served = (tmp_path / out).read_bytes(), 0
    assert download(*flags, out=out)["added"] == 0
    assert sites.served == 2
    sites.add("lichess", "moss", [200])
    assert download(*flags, out=out)["games"] == len(rivals_in(tmp_path / out)) == 21
    assert (tmp_path / out).read_bytes().startswith(before)
    assert [path.name for path in tmp_path.iterdir()] == [out]


def test_a_killed_download_leaves_whole_games_and_the_next_finishes_it(sites, download, tmp_path):
    sites.add("lichess", "moss", range(60))
    sites.seconds_a_game, path = 0.05, tmp_path / "mine.pgn"
    saves_often = "from deeppurple import cli; from deeppurple.coach.accounts import download; "
    saves_often += "download._SAVE_SECONDS = 0; cli.main()"
    command = [sys.executable, "-c", saves_often, "download", "--lichess=moss", f"--out={path}"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not path.exists():
            time.sleep(0.01)
        process.kill()
    sites.seconds_a_game, saved = 0, len(rivals_in(path))
    assert download("--lichess", "moss")["added"] == 60 - saved
    assert rivals_in(path) == [f"rival{number}" for number in range(60)]


def test_games_that_came_with_another_account_leave_no_gap(sites, download):
    sites.add("lichess", "moss", [0, 50], opponent="rook")
    sites.add("lichess", "rook", [25])
    assert download("--lichess", "moss")["added"] == 2
    assert download("--lichess", "rook")["added"] == 1


@pytest.mark.parametrize(
    "content", [b"Dear diary", '[White "Zoë"]\n\n1. e4 1-0\n'.encode("utf-16")]
)
def test_download_leaves_alone_a_file_that_it_cannot_add_to(sites, download, tmp_path, content):
    sites.add("lichess", "moss", [0])
    (tmp_path / "mine.pgn").write_bytes(content)
    with pytest.raises(DataError, match="--overwrite"):
        download("--lichess", "moss")
    assert ((tmp_path / "mine.pgn").read_bytes(), sites.requests) == (content, [])
    assert download("--lichess", "moss", "--overwrite")["games"] == 1
