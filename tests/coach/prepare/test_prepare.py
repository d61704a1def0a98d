import chess
import pytest

from deeppurple import DataError
from deeppurple.coach.drill import cards
from deeppurple.coach.drill.schedule import repertoire_deck, standing
from deeppurple.coach.prepare import openings
from deeppurple.coach.prepare.likeness import likeness_folder
from deeppurple.coach.prepare.opponent import opening_tree, weak_spots
from deeppurple.coach.prepare.repertoire import departures, save_repertoire
from deeppurple.coach.store.games import load_game
from deeppurple.coach.store.importing import Skips
from deeppurple.coach.store.players import Person
from tests.coach.games import game_of, imported, pgn

EVE = Person("Eve", ("Eve",))
REPERTOIRE = b"1. d4 d5 (1... Nf6 2. c4 e6 3. Nc3 (3. Nf3) 3... d5 4. Bg5) 2. c4 {main} e6 *"


def as_white(store, *games):
    imported(store, "".join(pgn(moves, "Eve", Round=n) for n, moves in enumerate(games)))


def test_the_menu_of_openings_is_short_and_each_line_reaches_its_name():
    menu = openings.main_openings()
    assert 100 < len(menu) < 200
    assert {"Ruy Lopez", "Sicilian Defense: Najdorf Variation"} < {entry.name for entry in menu}
    assert all(openings.opening_at(game_of(entry.san).end().board()) == entry for entry in menu)
    assert openings.opening_at(chess.Board()) is None


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("1. Nf3 Nc6 2. e4 e5 3. Bb5 h6 *", "Ruy Lopez"),
        (pgn("1. e4 *", Opening="My own"), "My own"),
        (pgn("1. e4 c6 *", Opening="?"), "Caro-Kann Defense"),
        (pgn("1. d4 *", Opening="King's Indian"), "King's Indian Defense"),
        (pgn("1. e4 *", Opening="French Defence: Advance"), "French Defense: Advance"),
        (
            pgn("1. d4 *", ECOUrl="https://x/openings/Kings-Indian-Attack-2.g3"),
            "King's Indian Attack",
        ),
        (pgn("1. d4 *", ECO="D17"), "Slav Defense"),
        (pgn("1. e4 c6 *", ECO="A00"), "Caro-Kann Defense"),
        (pgn("1. Ka2 *", FEN="k7/p7/8/8/8/8/8/K7 w - - 0 1"), openings.UNNAMED),
    ],
)
def test_a_game_is_named_by_its_tag_or_its_positions(store, text, name):
    assert load_game(store, *imported(store, text).games).opening == name


def test_a_repertoire_is_drilled_in_order_and_keeps_its_schedule_when_replaced(store):
    deck = repertoire_deck(save_repertoire(store, REPERTOIRE, "d4", chess.WHITE, Skips()))
    asked = []
    for move in ("d2d4", "g1f3", "c2c4", "g1f3", "c1g5"):
        name = cards.CardName(cards.REPERTOIRE, standing(store, deck).card, deck.person)
        asked.append(
            (cards.question(store, name)["line"], cards.answer(store, name, move)["correct"])
        )
    assert asked == [
        ("", True),
        ("1. d4 d5", False),
        ("1. d4 Nf6", True),
        ("1. d4 Nf6 2. c4 e6", True),
        ("1. d4 Nf6 2. c4 e6 3. Nc3 d5", True),
    ]
    longer = REPERTOIRE.replace(b"e6 *", b"e6 3. Nc3 *")
    assert save_repertoire(store, longer, "d4", chess.WHITE, Skips()) == deck.number
    assert standing(store, deck)[:2] == (6, 1)


def test_moves_marked_as_bad_are_warnings_and_the_authors_comments_are_kept(store):
    text = b"""1. e4 {[%clk 0:01:00] Best by test} (1. f3? e5 2. g4) (1. a3?!) e5 (1... f6?? 2. d4)
        2. f4?! *"""
    save_repertoire(store, text, "e4", chess.WHITE, Skips())
    query = "SELECT line, moves, comment FROM repertoire_positions WHERE is_drill ORDER BY id"
    assert list(map(tuple, store.rows(query))) == [
        ("", '["e2e4"]', '{"e2e4": "Best by test"}'),
        ("1. e4 e5", '["f2f4"]', "{}"),
        ("1. e4 f6", '["d2d4"]', "{}"),
    ]


def test_where_each_game_left_the_repertoire(store):
    number = save_repertoire(store, REPERTOIRE, "d4", chess.WHITE, Skips())
    transposed = "1. c4 e6 2. Nc3 d5 3. d4 Nf6 4. cxd5 *"
    as_white(store, "1. d4 d5 2. Bf4 *", "1. d4 f5 *", "1. d4 d5 2. c4 e6 3. e3 *", transposed)
    imported(store, pgn("1. e4 e5 *", black="Eve"))
    found = departures(store, number, EVE)
    assert found["counts"] == {"you": 2, "opponent": 1, "end": 1}
    assert (found["departures"][0]["move"], found["departures"][0]["moves"]) == ("c4d5", ["c1g5"])
    assert [(one["by"], one["label"], one["expected"]) for one in found["departures"]] == [
        ("you", "4. cxd5", ["Bg5"]),
        ("end", "3. e3", []),
        ("opponent", "1... f5", ["d5", "Nf6"]),
        ("you", "2. Bf4", ["c4"]),
    ]


def test_a_bad_variation_is_reported_and_an_empty_repertoire_refused(store):
    save_repertoire(store, b"1. e4 e5 (1... c5 2. Ke3) *", "e4", chess.WHITE, skips := Skips())
    assert "Ke3" in skips.causes[0]
    with pytest.raises(DataError, match="e4: holds no moves"):
        save_repertoire(store, b'[Event "Empty"]\n\n*', "e4", chess.WHITE, Skips())


def test_the_tree_counts_transpositions_and_scores_for_the_player(store):
    as_white(store, "1. d4 d5 2. Nf3 c5 1-0", "1. Nf3 d5 2. d4 c5 1/2-1/2", "1. d4 d5 2. Nf3 e6 *")
    imported(store, pgn("1. d4 d5 1-0", black="Eve"))
    tree = opening_tree(store, EVE, chess.WHITE, game_of("1. d4 d5 2. Nf3").end().board())
    assert [(one["san"], one["games"], one["score"]) for one in tree["branches"]] == [
        ("c5", 2, 0.75),
        ("e6", 1, None),
    ]
    assert opening_tree(store, EVE, chess.BLACK, chess.Board())["score"] == 0


def test_a_weak_spot_is_the_shortest_line_that_holds_the_losses(store):
    as_white(store, *["1. e4 c6 2. d4 0-1"] * 4, *["1. e4 e5 1-0"] * 5, "1. e4 a6 0-1", "1. d4 1-0")
    (spot,) = weak_spots(store, EVE)
    assert (spot["san"], spot["opening"]) == ("1. e4 c6", "Caro-Kann Defense")
    assert (spot["side"], spot["games"], spot["score"]) == ("white", 4, 0)


def test_each_player_has_a_likeness_folder_of_their_own(tmp_path):
    names = ["Ann", "Ann-B", "Ann B.", "李, 伟", "李, 威", "../.."]
    folders = [likeness_folder(tmp_path, name) for name in names]
    assert folders[0] == tmp_path / "likeness-ann"
    assert len(set(folders)) == len(names)
    assert {folder.parent for folder in folders} == {tmp_path}
