import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from deeppurple.corpus.dataset.cache import CACHE_NAME, Split, open_cache
from deeppurple.corpus.dataset.records import TEACHES_MOVE, TEACHES_RESULT, records_of
from deeppurple.corpus.games import joined
from deeppurple.corpus.pgn.facts import facts_of
from deeppurple.corpus.pgn.reader import read_games
from deeppurple.corpus.preprocess import preprocess
from deeppurple.corpus.shards.reader import list_shards, read_shard
from deeppurple.games.chess.facts import SPEEDS, TERMINATIONS, VENUES, Facts
from tests.pgn_support import pgn, seeded, shrink

FIXTURES = Path(__file__).parents[2] / "fixtures"
LICHESS = {
    "Event": "Rated Blitz game",
    "Site": "https://lichess.org/abcd1234",
    "Date": "????.??.??",
    "UTCDate": "2022.05.01",
    "WhiteElo": "1510",
    "BlackElo": "1488",
    "TimeControl": "180+2",
    "Termination": "Normal",
}
TIMED = "1. e4 {[%clk 0:03:00]} e5 {[%eval 0.2] [%clk 0:02:59.9]} (1... c5 {[%clk 0:00:01]}) 2. Nf3"
TIMED += " Nc6 {[%clk 0:00:00]} 1-0"


def games_of(tmp_path, text):
    (tmp_path / "games.pgn").write_text(text)
    return joined(list(read_games([tmp_path / "games.pgn"])))


def test_the_facts_of_an_online_game_and_of_a_bare_one():
    assert facts_of(LICHESS) == Facts(1510, 1488, 2022, 180, 2, venue=2, speed=3, termination=1)
    assert facts_of({}) == facts_of(dict.fromkeys(LICHESS, "?")) == Facts()


@pytest.mark.parametrize(
    ("tags", "venue", "speed"),
    [
        ({"Event": "Live Chess", "Site": "Chess.com", "TimeControl": "600"}, "Chess.com", "rapid"),
        ({"Event": "Rated Bullet game", "Site": "?"}, "online", "bullet"),
        ({"Event": "Titled Tue 3rd Jan", "Site": "chess.com INT"}, "over the board", "blitz"),
        ({"Event": "World Rapid", "Site": "Riyadh KSA"}, "over the board", "rapid"),
        ({"Event": "Rapid and Blitz", "TimeControl": "1500+10"}, "unknown", "classical"),
        ({"Site": "https://lichess.org/broadcast/x"}, "over the board", "unknown"),
    ],
)
def test_venue_and_speed(tags, venue, speed):
    facts = facts_of(tags)
    assert (VENUES[facts.venue], SPEEDS[facts.speed]) == (venue, speed)


@pytest.mark.parametrize(
    ("tag", "termination"),
    [
        ("", "unknown"),
        ("Normal", "normal"),
        ("TimeoutKing won by resignation", "normal"),
        ("Time forfeit", "time forfeit"),
        ("ann won on time", "time forfeit"),
        ("Abandoned", "abandoned"),
        ("ann won - game abandoned", "abandoned"),
        ("Rules infraction", "other"),
    ],
)
def test_only_a_game_that_ended_on_the_board_teaches_its_result(tmp_path, tag, termination):
    records = records_of(games_of(tmp_path, pgn(Termination=tag)))
    assert {TERMINATIONS[code] for code in records["termination"]} == {termination}
    assert (records["flags"] & TEACHES_MOVE).all()
    teaches = termination in ("unknown", "normal")
    assert ((records["flags"] & TEACHES_RESULT) > 0).tolist() == [teaches] * 4


def test_the_cache_has_each_movers_rating_and_clock(tmp_path):
    games_of(tmp_path, pgn(TIMED, **LICHESS))
    with open_cache(preprocess([tmp_path], tmp_path / "out", valid_share=1).folder) as splits:
        records = splits["valid"].chunk(0)
        assert splits["valid"].rated == 4
    assert records[["rating", "opponent_rating", "ply", "clock"]].tolist() == [
        (1510, 1488, 1, 1800),
        (1488, 1510, 2, 1799),
        (1510, 1488, 3, 0),
        (1488, 1510, 4, 1),
    ]
    assert set(records[["year", "venue", "speed", "increment"]].tolist()) == {(2022, 2, 3, 2)}


def test_clocks_in_every_form_and_none_from_a_damaged_one(tmp_path):
    clocks = {"1:02:03": 37230, "2:03.45": 1234, "59": 590, "1:": 0, "-0:01": 0, "9" * 30: 0, "": 0}
    games = games_of(tmp_path, "".join(pgn(f"1. e4 {{[%clk {clock}]}} *") for clock in clocks))
    assert games.clocks.tolist() == list(clocks.values())


def test_shards_give_back_facts_and_clocks(tmp_path, monkeypatch):
    shrink(monkeypatch.setattr)
    timed = [pgn(TIMED.replace("0:03:00", f"0:{n}:00"), WhiteElo=1000 + n) for n in range(1, 31)]
    games = games_of(tmp_path, "".join(pgn(seeded(n)[0]) + timed[n] for n in range(30)))
    shards = list_shards(preprocess([tmp_path], tmp_path / "out", valid_share=0).folder, "train")
    stored = joined([part for shard in shards for part in read_shard(shard)])
    assert len(shards) > 1
    assert stored.facts["white_rating"][1::2].tolist() == list(range(1001, 1031))
    assert stored.clocks[stored.offsets[1:-1:2]].tolist() == list(range(600, 18_001, 600))
    assert all(map(np.array_equal, stored, games))


def test_shards_and_caches_of_the_first_format_open_with_the_facts_unknown(tmp_path):
    (games,) = read_shard(FIXTURES / "shards-v1/train-00000.txt")
    assert (games.facts.tolist(), games.clocks.any()) == ([Facts()] * 2, False)
    with h5py.File(path := shutil.copy(FIXTURES / "cache-v1" / CACHE_NAME, tmp_path)) as cache:
        old, records = cache["train"][:], Split(cache["train"], path).chunk(0)
    assert len(old) > 0
    for field in records.dtype.names:
        assert (records[field] == (old[field] if field in old.dtype.names else 0)).all()


def test_the_last_comment_may_tell_how_the_game_ended(tmp_path):
    endings = (
        "e5 {White forfeits on time}",
        "e5 {Black forfeits by disconnection}",
        "{on time} e5",
    )
    games = games_of(tmp_path, "".join(pgn(f"1. e4 {ending} 0-1") for ending in endings))
    assert games.facts["termination"].tolist() == [2, 3, 0]
