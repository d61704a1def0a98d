import numpy as np
import pytest

from deeppurple.corpus.games import LEARN_BLACK, LEARN_WHITE, SeenGames
from deeppurple.corpus.pgn.names import matches, resembles
from deeppurple.corpus.preprocess import Filters, preprocess
from deeppurple.errors import DataError
from tests.pgn_support import games_in, pgn

FIRST_MOVES = [f"{file}2{file}{rank}" for rank in "34" for file in "abcdefgh"]


@pytest.fixture
def sift(tmp_path):
    """Filter games that have the given tags; return {number kept: colours to learn}, and more."""

    def sift(tags, **filters):
        text = "".join(pgn(f"{move} *", **t) for move, t in zip(FIRST_MOVES, tags, strict=False))
        (tmp_path / "games.pgn").write_bytes(text.encode("cp1252"))
        options = {"filters": Filters(**filters), "valid_share": 0, "overwrite": True}
        summary = preprocess([tmp_path], tmp_path, **options)
        kept = {FIRST_MOVES.index(moves): learn for _, moves, _, learn in games_in(tmp_path)}
        assert summary.filtered == len(tags) - len(kept) == sum(summary.filtered_by.values())
        return kept, summary

    return sift


def whites(*names):
    return [{"White": name, "Black": "NN"} for name in names]


@pytest.mark.parametrize(
    ("wanted", "same", "others"),
    [
        (
            "Polgar, Judit",
            "Polgar,Ju|POLGAR, JUDIT|Polgár Judit|Judit Polgar|J. Polgar|Polgar,J|GM Judit Polgar",
            "Polgar, Sofia|Polgar,Z|Polgar|Polgar-Shutzman,J|Juhasz,Judit|Polgar,Ja",
        ),
        ("judit polgar", "Polgar,Ju|Polgar, Judit", "Polgar, Zsuzsa"),
        ("Polgar,Ju", "Polgar, Judit", "Polgar, Janos"),
        ("Hübner, Robert", "Huebner,R|Hubner, Robert", "Hubener, Robert"),
        ("Maxime Vachier-Lagrave", "Vachier Lagrave,M", "Lagrave,M"),
        ("Petrosian, Tigran V", "Petrosian, TV.|Petrosian,T", "Petrosian, Tigran L|Petrosian,TL"),
        ("Kasparov, Garry", "Kasparov, Gary", "Kasparov, Sergey"),
        ("Wang Yue", "Wang, Yue|Yue Wang", "Wang Yu|Wang Hao"),
        ("Shirov", "Shirov,A|Alexei Shirov|shirov", "Bashirov,Kemal"),
        (
            "Rook_Lift",
            "rook_lift|Rook_Lift (1840)|rook_lift[900]|GM Rook_Lift",
            "rooklift|rooklift (1840)|rook-lift|Rook_Lift2|rook",
        ),
    ],
)
def test_names_match_their_own_spellings_only(wanted, same, others):
    names = [*same.split("|"), *others.split("|")]
    assert [name for name in names if matches(wanted, name)] == same.split("|")
    assert all(resembles(wanted, name) for name in same.split("|"))


def test_a_player_is_learnt_in_either_colour_and_any_spelling(sift):
    tags = [*whites("Polgár, Judit", "Polgar, Sofia"), {"White": "NN", "Black": "Polgar,Ju"}]
    kept, summary = sift(tags, player="judit polgar")
    assert kept == {0: LEARN_WHITE, 2: LEARN_BLACK}
    assert summary.spellings == {"Polgar,Ju": 1, "Polgár, Judit": 1}


def test_a_rating_after_the_name_does_not_make_another_player(sift):
    tags = whites("pawnowl", "pawnowl (1840)", "PawnOwl (1852?)", "pawnowl2 (1840)")
    assert list(sift(tags, player="pawnowl")[0]) == [0, 1, 2]
    assert list(sift(tags, exclude_players=("pawnowl",))[0]) == [3]


def test_an_initial_that_fits_a_namesake_is_left_out(sift, caplog):
    kept, summary = sift(
        whites("Polgar, Judit", "Polgar,J", "Polgar, Janos"), player="Judit Polgar"
    )
    assert (list(kept), list(summary.spellings)) == ([0], ["Polgar, Judit"])
    assert "Leaving out 'Polgar,J'" in caplog.text


def test_such_an_initial_can_be_asked_for_as_it_stands(sift):
    kept, _ = sift(whites("Polgar, Judit", "Polgar,J", "Polgar, Janos"), player="Polgar,J")
    assert list(kept) == [1]


@pytest.mark.parametrize(
    ("player", "message"),
    [
        ("Polgar", r"several players: 'Polgar, Judit' \(1\), 'Polgar, Sofia' \(1\)"),
        ("Judit Polgarr", "no player is named .* candidates: 'Polgar, Judit'"),
        ("someone", "no player is named .* candidates: 'NN'"),
    ],
)
def test_an_ambiguous_or_unknown_player_lists_candidates(sift, tmp_path, player, message):
    with pytest.raises(DataError, match=message):
        sift(whites("Polgar, Judit", "Polgar, Sofia"), player=player)
    assert {path.name for path in tmp_path.iterdir()} <= {".lock", "games.pgn"}


def test_exclusion_errs_on_the_side_of_leaving_out(sift, caplog):
    tags = whites("Polgar,J", "Polgar, Janos", "Shirov/Kramnik", "Shirov,A", "Bashirov,A")
    kept, summary = sift(tags, exclude_players=("Polgar, Judit", "Alexei Shirov", "Tal"))
    assert list(kept) == [1, 4]
    assert set(summary.excluded) == {"Polgar,J", "Shirov/Kramnik", "Shirov,A"}
    assert "No player is named 'Tal'" in caplog.text


def test_both_players_must_be_within_the_elo_range(sift):
    elos = [(2000, 2400), (1999, 2400), (2000, 2401), ("", 2200), ("?", 2200), (0, 2200)]
    tags = [{"WhiteElo": white, "blackelo": black} for white, black in elos] + [{}]
    assert list(sift(tags, min_elo=2000)[0]) == [0, 2]
    assert list(sift(tags, max_elo=2400)[0]) == [0, 1]


def test_time_controls(sift):
    clocks = ["15+0", "120+1", "180", "300+5", "40/7200:3600", "-", "1/86400", "?"]
    tags = [{"TimeControl": clock} for clock in clocks]
    speeds = ("ultrabullet", "bullet", "blitz", "rapid", "classical")
    for number, speed in enumerate(speeds):
        assert list(sift(tags, time_controls=(speed,))[0]) == [number]
    assert list(sift(tags, time_controls=("correspondence", "blitz"))[0]) == [2, 5, 6]


def test_dates(sift):
    dates = ["2014.12.31", "2015.??.??", "2015.06.30", "2015-07-01", "????.??.??"]
    tags = [{"Date": date} for date in dates] + [{"Date": "????.??.??", "UTCDate": "2016.01.01"}]
    assert list(sift(tags, since="2015")[0]) == [1, 2, 3, 5]
    assert list(sift(tags, until="2015-06")[0]) == [0, 2]
    assert list(sift(tags, since="2015-07-01", until="2015")[0]) == [3]


def test_bots(sift):
    tags = [{"WhiteTitle": "BOT"}, {"WhiteTitle": "GM"}, {"BlackTitle": "BOT"}, {}]
    tags += [{"Black": "lichess AI level 3"}, {"WhiteType": "program"}, {"BlackIsComp": "Yes"}]
    assert list(sift([*tags, *whites("Ai Level")], no_bots=True)[0]) == [1, 3, 7]


@pytest.mark.parametrize(
    ("filters", "tag", "values", "causes"),
    [
        (
            {"min_elo": 1700},
            "WhiteElo",
            "1750P|1820 (FIDE)|1,820|1500?|?|good",
            ["no rating", "rating out of range", "unreadable rating"],
        ),
        (
            {"time_controls": ("ultrabullet", "rapid", "correspondence")},
            "TimeControl",
            "10.5+0.1|900d5|3 days per move|180+2||5:00",
            ["no time control", "other speed", "unreadable time control"],
        ),
        (
            {"since": "2015-06"},
            "Date",
            "2015.06.30 14:22:05|2015-07-01T09:00Z|30.06.2015|2015.05.31 23:59|2015|?|soon",
            ["date out of range", "date too vague", "no date", "unreadable date"],
        ),
    ],
)
def test_what_can_be_read_is_kept_and_the_rest_is_counted(sift, filters, tag, values, causes):
    kept, summary = sift([{tag: text, "BlackElo": 1800} for text in values.split("|")], **filters)
    assert (list(kept), summary.filtered_by) == ([0, 1, 2], dict.fromkeys(causes, 1))


def test_filters_that_leave_nothing_say_why(sift):
    with pytest.raises(DataError, match=r"the filters left out 2 \(no rating: 2\)"):
        sift([{}, {}], min_elo=1000)


@pytest.mark.parametrize(
    "settings",
    [
        {"since": "June"},
        {"until": "2015-13"},
        {"since": "2016", "until": "2015"},
        {"min_elo": 2000, "max_elo": 1000},
        {"time_controls": ("slow",)},
        {"player": " "},
        {"exclude_players": ("M\udcf6ller",)},
        {"max_games": 0},
    ],
)
def test_senseless_filters_are_refused(settings):
    with pytest.raises(DataError):
        Filters(**settings)


def test_seen_agrees_with_a_set():
    generator, seen, plain = np.random.default_rng(0), SeenGames(), set()
    for size in generator.integers(0, 50, 100):
        hashes = generator.integers(-1000, 1000, size)
        expected = []
        for number in hashes.tolist():
            expected.append(number not in plain)
            plain.add(number)
        assert seen.add(hashes).tolist() == expected
