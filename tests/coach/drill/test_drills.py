import io
import json
from datetime import UTC, datetime, timedelta

import chess
import chess.pgn
import pytest

from deeppurple import DataError, RulesError
from deeppurple.coach.drill import cards, practice, study
from deeppurple.coach.drill.cards import CardName
from deeppurple.coach.drill.puzzles import import_puzzles, lichess_themes
from deeppurple.coach.drill.schedule import mistakes_deck, repertoire_deck, standing
from deeppurple.coach.prepare.repertoire import save_repertoire
from deeppurple.coach.report.selection import load_summaries
from deeppurple.coach.report.themes import THEMES
from deeppurple.coach.review.people import move_shares, shipped_people
from deeppurple.coach.store.database import MissingError
from deeppurple.coach.store.games import load_game
from deeppurple.coach.store.importing import Skips
from deeppurple.coach.store.profiles import person_named
from deeppurple.coach.store.reviews import load_review, review_games, save_review
from tests.coach.games import ANN, LEGALS_MATE, SCHOLARS_MATE, imported, pgn

NOW = datetime(2025, 1, 1, 12, tzinfo=UTC)
REPERTOIRE = "1. e4 e5 {Take the centre.} 2. Qh5 (2. Nf3 Nc6) 2... Nc6 3. Bc4 g6 *"
# White wins the queen, and then gives up her own and loses.
SPOILED_WIN = "1. e4 e5 2. Nf3 Qg5 3. Nxg5 Nf6 4. Qh5 Nxh5 5. Nc3 h6 0-1"
PUZZLES = """PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes
one,6k1/5ppp/2r5/8/8/8/5PPP/3R2K1 b - - 0 1,c6b6 d1d8,700,80,90,100,mate mateIn1
two,r3k3/8/8/3N4/8/8/7P/4K3 b - - 0 1,a8a7 d5f6 e8e7 f6d5,900,80,90,100,fork
"""


@pytest.fixture
def deck(ann):
    """Her two games with 3... Nf6??, which make one card."""
    return mistakes_deck(ann._replace(games=(1, 2)))


@pytest.fixture
def card(store, deck):
    return CardName(cards.OWN_MISTAKE, standing(store, deck).card, deck.person)


@pytest.fixture
def repertoire(store):
    return save_repertoire(store, REPERTOIRE.encode(), "Open games", chess.BLACK, Skips())


def copy_of_game(store, number, text):
    """Store another game with the moves of a reviewed one, and give it that review."""
    (copy,) = imported(store, text).games
    save_review(store, load_game(store, copy), load_review(store, number))


def practise(store, player, now=NOW):
    """Answer today's practice rightly, and return each step of it."""
    steps = []
    while (step := practice.todays_practice(store, player, now))["card"]:
        steps.append(step)
        name = CardName.parse(step["card"]["id"])
        if step["part"] == practice.PLAY:
            practice.mark_played(store, name, now)
        else:
            assert cards.answer(store, name, cards.load_drill(store, name).good[0], now=now)
    return [*steps, step]


def test_a_mistake_becomes_a_question_with_a_hint(store, deck, card):
    question = cards.question(store, card)
    assert standing(store, deck)[:2] == (1, 1)
    assert (question["side"], question["last_move"]) == ("black", "f1c4")
    assert "3... Nf6??" in question["prompt"]
    assert CardName.parse(question["id"]) == card
    with pytest.raises(MissingError):
        CardName.parse(str(card._replace(part="other")))
    best = cards.load_drill(store, card).solution[0]
    assert question["hint"].endswith(f" on {best[:2]}.")


def test_any_equally_good_move_is_accepted(store, card):
    verdicts = {move: cards.answer(store, card, move) for move in ("g7g6", "d8e7", "g8f6", "")}
    assert [verdict["correct"] for verdict in verdicts.values()] == [True, True, False, False]
    with pytest.raises(RulesError, match="not a legal move"):
        cards.answer(store, card, "e2e4")


def test_a_wrong_answer_is_refuted_without_giving_the_solution_away(store, card):
    for move in ("a7a6", "g8f6"):
        verdict = cards.answer(store, card, move)
        solution = chess.Board(verdict["fen"]).san(
            chess.Move.from_uci(verdict["solution"]["moves"][0])
        )
        assert verdict["refutation"]["san"] == "4. Qxf7#"
        assert "Qxf7#" in verdict["text"] and solution not in verdict["text"]


def test_right_answers_return_ever_later_and_a_wrong_one_soon(store, deck, card):
    now, gaps = NOW, []
    for move in ["g7g6"] * 3 + ["g8f6"]:
        assert standing(store, deck, now).card
        due = datetime.fromisoformat(cards.answer(store, card, move, now=now)["due"])
        assert standing(store, deck, now) == (1, 0, due.isoformat(), None)
        gaps.append(due - now)
        now = due
    assert gaps[3] < timedelta(hours=1) < timedelta(days=1) <= gaps[0] < gaps[1] < gaps[2]


def test_a_hint_brings_it_back_sooner_and_a_second_try_changes_nothing(store, card):
    due = cards.answer(store, card, "g7g6", hinted=True, now=NOW)["due"]
    assert datetime.fromisoformat(due) - NOW < timedelta(days=1)
    assert cards.answer(store, card, "g7g6", counts=False, now=NOW)["due"] == due
    ((themes,),) = store.rows("SELECT themes FROM answers")
    assert json.loads(themes) == ["allowed mate"]


def test_pupils_who_made_the_same_mistake_have_a_schedule_each(store, deck, card, repertoire):
    copy_of_game(store, 1, pgn(SCHOLARS_MATE, "Bob", "Eve"))
    eve = person_named(store, "Eve")
    cards.answer(store, card, "g7g6")
    line = standing(store, repertoire_deck(repertoire)).card
    cards.answer(store, CardName(cards.REPERTOIRE, line, deck.person), "e7e5")
    assert [standing(store, own).due for own in (deck, mistakes_deck(eve))] == [0, 1]
    lines = [repertoire_deck(repertoire, person) for person in (deck.person, eve.id)]
    assert [standing(store, own).due for own in lines] == [3, 4]


def test_a_repertoire_drill_gives_the_authors_comment_with_the_solution(store, repertoire):
    name = CardName(cards.REPERTOIRE, standing(store, repertoire_deck(repertoire)).card, 0)
    wrong, right = (cards.answer(store, name, move) for move in ("c7c5", "e7e5"))
    assert not wrong["correct"] and "e5" not in wrong["text"]
    assert wrong["explanation"] == "Your repertoire plays e5. The author writes: Take the centre."
    assert (right["correct"], right["explanation"]) == (True, "The author writes: Take the centre.")


def test_one_theme_is_drilled_alone(store, ann):
    load_summaries(store, ann)
    name = CardName(cards.OWN_MISTAKE, standing(store, mistakes_deck(ann, "allowed mate")).card, 0)
    assert "Nf6??" in cards.question(store, name)["prompt"]
    assert standing(store, mistakes_deck(ann, "allowed mate")).total == 1
    assert standing(store, mistakes_deck(ann, "ending")).total == 0


def test_todays_practice_mixes_its_parts_ends_and_starts_again_tomorrow(store, ann, repertoire):
    list(review_games(store, imported(store, pgn(SPOILED_WIN, ANN, "Fay")).games, workers=1))
    *steps, end = practise(store, ann)
    parts = [step["part"] for step in steps]
    assert {*parts[:3]} >= {"due", "repertoire"} and parts[-1] == "play"
    spoiled = chess.Board(steps[-1]["card"]["fen"])
    assert (spoiled.fullmove_number, spoiled.turn) == (4, chess.WHITE)
    assert len({step["card"]["id"] for step in steps[:-1]}) == len(steps) - 1
    assert (end["done"], end["total"], end["right"]) == (len(steps), len(steps), len(steps) - 1)
    later = practice.todays_practice(store, ann, NOW + timedelta(days=9))
    assert later["done"] == 0 and later["card"]
    assert "play" not in [part["name"] for part in later["parts"]]


def test_new_positions_suit_the_player_and_fill_fifteen_minutes(store, ann, shared):
    import_puzzles(store, shared / "data/suites/lichess-puzzles.csv")
    *steps, _ = practise(store, ann)
    assert (len(steps), steps[0]["minutes"]) == (15, 15)
    games, solved = load_summaries(store, ann), []
    rating, tags = int(games.peer_ratings[-1]), load_game(store, int(games.ids[-1])).tags
    for name in (CardName.parse(step["card"]["id"]) for step in steps if step["part"] == "new"):
        drill = cards.load_drill(store, name)
        shares, _ = move_shares(shipped_people(), chess.Board(drill.fen), rating, tags)
        solved.append(sum(shares[chess.Move.from_uci(move)] for move in drill.good))
        if name.source == cards.PUZZLE and name.theme:
            (themes,) = store.row("SELECT themes FROM puzzles WHERE id = ?", [name.number])
            assert set(lichess_themes(name.theme)) & set(themes.split())
    assert len(solved) >= 10 and sum(solved) / len(solved) == pytest.approx(2 / 3, abs=0.08)
    assert any(step["theme"] for step in steps)
    again = practice.todays_practice(store, ann, NOW + timedelta(days=9))
    assert (again["part"], again["card"]["source"]) == ("due", "puzzle")


def test_other_peoples_mistakes_are_new_positions_and_the_players_own_are_not(
    store, ann, monkeypatch
):
    monkeypatch.setattr(practice, "SOLVED_TOLERANCE", 1)
    copy_of_game(store, 1, pgn(SCHOLARS_MATE, "Bob", "Eve"))
    games, prompts = load_summaries(store, ann), []
    while name := practice.new_positions(store, ann, games).first:
        prompts.append(cards.question(store, name)["prompt"])
        cards.answer(store, name, "")
    assert any("Another player chose 5... Bxd1??" in prompt for prompt in prompts)
    assert not any("Nf6" in prompt for prompt in prompts)


def test_puzzles_are_kept_once_and_a_bad_file_adds_none(store, tmp_path):
    (path := tmp_path / "puzzles.csv").write_text(PUZZLES.replace("f6d5", "f6f5"))
    with pytest.raises(DataError, match="line 3"):
        import_puzzles(store, path)
    path.write_text(PUZZLES)
    assert [import_puzzles(store, path) for _ in range(2)] == [(2, 0, 0), (0, 2, 0)]
    name = CardName(cards.PUZZLE, 1, 0)
    assert cards.question(store, name)["last_move"] == "c6b6"
    assert [cards.answer(store, name, move)["correct"] for move in ("d1d8", "d1d7")] == [
        True,
        False,
    ]


def test_the_themes_that_puzzles_practise_are_lichesss_own(shared):
    text = (shared / "data/suites/lichess-puzzles.csv").read_text("utf-8").replace(",", " ")
    assert {name for theme in THEMES for name in lichess_themes(theme)} <= set(text.split())
    assert (lichess_themes("missed pin"), lichess_themes("defending")[0]) == (
        ["pin"],
        "defensiveMove",
    )


def chapters(store, deck, part=1):
    text = io.StringIO(study.study_pgn(store, deck, part))
    return list(iter(lambda: chess.pgn.read_game(text), None))


def test_a_study_has_a_chapter_for_each_drill_in_parts(store, ann, monkeypatch):
    deck = mistakes_deck(ann._replace(games=(1, 2, 3)))
    monkeypatch.setattr(study, "STUDY_CHAPTERS", 1)
    total, blunders = standing(store, deck).total, set()
    for part in range(1, total + 1):
        (chapter,) = chapters(store, deck, part)
        assert not chapter.errors and not chapter.variations[0].nags
        assert "Find a better move" in str(chapter)
        blunders |= {
            line.san() for line in chapter.variations if chess.pgn.NAG_BLUNDER in line.nags
        }
    assert blunders == {"Nf6", "Qxe5+"}
    with pytest.raises(MissingError, match="no drills"):
        study.study_pgn(store, deck, total + 1)


def test_lichess_would_turn_every_chapter_to_the_solver(store, ann, repertoire):
    """It turns the board to whoever moves after the main line."""
    mating = save_repertoire(store, LEGALS_MATE.encode(), "A trap", chess.WHITE, Skips())
    decks = mistakes_deck(ann), repertoire_deck(repertoire), repertoire_deck(mating)
    every = [chapter for deck in decks for chapter in chapters(store, deck)]
    assert all(chapter.end().turn() == chapter.turn() for chapter in every)
    *playable, mate = every
    assert all(chapter.variations for chapter in playable) and "Nd5#" in str(mate)
