import pytest

from deeppurple.coach.store.games import SPAR, load_game, original_pgn
from deeppurple.coach.store.reviews import load_review, unreviewed
from deeppurple.coach.store.saving import keep_game, revision_of
from tests.coach.games import ANN, SCHOLARS_MATE, game_of, imported, pgn

LINK = "https://www.chess.com/game/live/9"
DAY = {"Date": "2025.05.06"}


def keep(store, moves, number=0, revision="", **tags):
    return keep_game(store, game_of(pgn(moves, **tags)), SPAR, number, revision)


@pytest.mark.parametrize(
    ("first", "second", "games"),
    [
        ({"Link": LINK, "UTCTime": "18:02:11"}, {"Link": LINK, "White": "Renamed"}, 1),
        ({"Link": LINK}, {"Link": LINK + "1"}, 2),
        ({"Site": "https://lichess.org/abcd1234"}, {"Site": "https://lichess.org/abcd1235"}, 2),
        ({"Round": "-", "UTCTime": "18:02:11"}, {}, 1),
        ({"UTCTime": "18:02:11"}, {"UTCTime": "18:04:00"}, 2),
        ({"Round": "3"}, {"Round": "3.1"}, 1),
        ({"Round": "1"}, {"Round": "11"}, 2),
        ({"EndTime": "01:03:07"}, {"Date": "2025.05.05", "EndTime": "17:03:07 PST"}, 1),
        ({"EndTime": "01:03:07"}, {"EndTime": "01:05:00"}, 2),
        ({}, {"Date": "2025.??.??", "Black": "O'Hara, A."}, 1),
        ({}, {"Date": "2025.05.07"}, 2),
        ({}, {"White": "Rob"}, 2),
    ],
)
def test_which_records_are_one_game(store, first, second, games):
    text = "".join(pgn(SCHOLARS_MATE, "Bob", ANN, **DAY | tags) for tags in (first, second))
    assert imported(store, text).added == games
    assert imported(store, text).added == 0


def test_a_second_record_adds_its_notes_clocks_and_tags(store, ann):
    moves = SCHOLARS_MATE.replace("Qh5", "Qh5?! {[%clk 0:01:00] Early} ({Or} 2. Nf3 Nc6)")
    text = pgn(moves, "Bob", ANN, Date="2024.01.01", WhiteElo=900)
    assert imported(store, text + text.replace("0:01:00", "0:02:00")).games == [1, 1]
    stored = " ".join(original_pgn(store, 1).split())
    assert "2. Qh5 $6 { [%clk 0:01:00] Early } ( { Or } 2. Nf3 Nc6 ) 2... Nc6" in stored
    game = load_game(store, 1)
    assert (game.rating(True), game.rating(False), game.clocks[2]) == (900, 1200, 60)
    assert unreviewed(store, ann) == [1]


def test_two_tabs_on_one_game_keep_each_others_variations(store):
    number, _, revision = keep(store, "1. e4 e5 *")
    assert keep(store, "1. e4 e5 (1... c5) *", number, revision).revision
    assert keep(store, "1. e4 e5 (1... e6) *", number, revision) == (number, False, None)
    assert "c5" in original_pgn(store, number)
    assert "e6" in original_pgn(store, number)
    # A tab that has seen the game as it stands may delete a variation.
    keep(store, "1. e4 e5 *", number, revision_of(original_pgn(store, number)))
    assert "(" not in original_pgn(store, number)


def test_a_stale_id_replaces_nothing(store, ann):
    number, _, revision = keep(store, "1. d4 *")
    for stale, seen in ((number, ""), (1, revision), (1, revision_of(original_pgn(store, 1)))):
        assert keep(store, "1. c4 c5 *", stale, seen).id not in (1, number)
    assert load_game(store, number).moves == ["d2d4"]
    assert load_review(store, 1)


def test_an_unfinished_game_is_continued_taken_back_and_finished_under_its_id(store):
    number, *_ = keep(store, "1. d4 (1. c4) *")
    assert keep(store, "1. d4 d5 *", number).id == number
    assert "c4" in original_pgn(store, number)
    revision = revision_of(original_pgn(store, number))
    assert keep(store, SCHOLARS_MATE, number, revision).id == number
    game = load_game(store, number)
    assert (game.tags["Result"], game.ending, len(game.moves)) == ("1-0", "checkmate", 7)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (
            {"Site": "Chess.com", "TimeControl": "1/259200", "Termination": "Bob won on time"},
            ("0000.00.00.00.00.00", "daily", "chesscom", "time"),
        ),
        (
            {"Site": "https://lichess.org/x", "UTCDate": "2025.5.6", "UTCTime": "08:15:00"},
            ("2025.05.06.08.15.00", "", "lichess", ""),
        ),
        (
            {"Date": "17/02/2022", "TimeControl": "300+3", "Termination": "Normal"},
            ("2022.02.17.00.00.00", "blitz", "otb", "resignation"),
        ),
    ],
)
def test_the_facts_of_a_game(store, tags, expected):
    game = load_game(store, *imported(store, pgn("1. e4 e5 1-0", **tags)).games)
    assert (game.played, game.speed, game.scale, game.ending) == expected
