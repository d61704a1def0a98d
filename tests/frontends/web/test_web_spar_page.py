import io
import re

import chess
import chess.pgn
import pytest
from playwright.sync_api import expect

from deeppurple.games.chess.ratings import to_lichess
from tests.web_support import (
    answer,
    choose,
    downloaded,
    drag,
    expect_moves,
    expect_plies,
    kept,
    kept_pgn,
    load,
    new_game,
    square,
    type_move,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("opponent")


def test_a_game_from_a_named_opening_is_resigned_kept_and_played_again(visit, client):
    page = visit()
    expect(page.locator("#far .name")).to_have_text("DeepPurple (1200)")  # For a newcomer.
    opening = client.get("/api/coach/openings").json()["openings"][0]
    given = len(opening["moves"])
    colour, other = ("White", "Black") if given % 2 else ("Black", "White")
    new_game(page, colour, level=1500, minutes=5, increment=3, start=0)
    expect_plies(page, given + 1)
    expect(page.locator(".clock.running")).to_have_count(0)  # Not before the player's first move.
    expect(page.locator("#undo")).to_be_disabled()
    page.click("#action")
    expect(page.locator(".arrows path").first).to_be_visible()
    square(page, page.locator(".movable").first.get_attribute("data-square")).click()
    page.locator(".target").first.click()
    expect_plies(page, given + 3)
    expect(page.locator("#near .clock.running")).to_be_visible()
    page.click("#offer-draw")
    expect(page.locator("#notice")).to_contain_text("declines")
    notice, board = (page.locator(name).bounding_box() for name in ("#notice", "#board"))
    assert notice["y"] + notice["height"] <= board["y"]
    page.click("#resign")
    answer(page, "Resign")
    expect(page.locator("#status")).to_have_text("You lose by resignation")

    wait_until(lambda: kept(client))
    text = kept_pgn(client, kept(client)[0]["id"])
    game = chess.pgn.read_game(io.StringIO(text))
    tags, result = game.headers, "0-1" if colour == "White" else "1-0"
    assert (tags[colour], tags["Result"], tags["TimeControl"]) == ("You", result, "300+3")
    assert tags["Opening"] and "DeepPurple (1500)" in tags.values()
    assert [name for name in tags if name.endswith("Elo")] == [f"{other}Elo"]
    assert 300 < game.end().clock() <= 303  # The increment, less a moment's thought.
    page.click("#rematch")
    expect_plies(page, given + 1)
    expect(page.locator("#far .name")).to_have_text("DeepPurple (1500)")


def test_a_new_game_asks_first_and_a_rematch_swaps_colours(visit, client, opponent):
    page = visit()
    type_move(page, "e4")
    expect_plies(page, 2)
    new_game(page)
    answer(page, "Cancel")
    expect_plies(page, 2)
    page.click("#start-game")
    answer(page, "Keep")
    expect_plies(page, 0)
    assert [(row["result"], row["plies"]) for row in kept(client)] == [("*", 2)]
    type_move(page, "d4")
    expect_plies(page, 2)
    opponent(accepts_draw=True)
    page.click("#offer-draw")
    expect(page.locator("#status")).to_have_text("Draw by agreement")
    wait_until(lambda: len(kept(client)) == 2)
    page.click("#rematch")
    expect_plies(page, 1)
    opponent(resigns=True)
    type_move(page, "a6")
    expect(page.locator("#status")).to_have_text("You win by resignation")
    expect(page.locator("#ending p")).to_have_text("0\N{EN DASH}1 Black wins by resignation")


def test_a_premove_is_played_if_it_is_still_legal(visit, opponent):
    opponent(think_seconds=600)
    page = visit()
    new_game(page, fen="7k/8/8/8/8/8/P6P/K7 w - - 0 1", minutes=5)
    page.check("#settings [name=opponentThinking]")
    for move, premove, plies in (("a2a3", "a3b4", 2), ("a3a4", "h2h4", 5)):
        expect(square(page, move[:2])).to_have_class(re.compile("movable"))
        drag(page, move)
        expect(page.locator("#thought-title")).to_have_text(re.compile(r"People rated \d+$"))
        drag(page, premove)
        expect(page.locator(".premove")).to_have_count(2)
        page.click("#action")
        expect(page.locator(".premove")).to_have_count(0)
        expect_plies(page, plies)
    drag(page, "a4a5")
    expect(page.locator(".premove")).to_have_count(2)
    page.keyboard.press("Escape")
    expect(page.locator(".premove")).to_have_count(0)


@pytest.mark.parametrize(
    ("fen", "verdict"),
    [(chess.STARTING_FEN, "You lose on time"), ("7k/8/8/8/8/8/P7/K7 w - - 0 1", "Draw on time")],
)
def test_the_clock_outlasts_a_reload_and_runs_out(visit, client, fen, verdict):
    page = visit()
    new_game(page, fen=fen, minutes=10)
    expect(page.locator("#near .clock")).to_have_text("10:00")
    type_move(page, "a3")
    expect_plies(page, 2)
    page.reload()
    expect(page.locator("#near .clock.running")).to_be_visible()
    page.evaluate("() => { const now = Date.now; Date.now = () => now() + 600_000; }")
    expect(page.locator("#status")).to_have_text(verdict)
    expect(page.locator("#near .clock")).to_have_text("0:00.0")
    wait_until(lambda: kept(client))
    reopened = visit(f"/?game={kept(client)[0]['id']}&ply=2")
    expect(reopened.locator("#near .clock")).to_have_text("0:00.0")


def test_a_timed_game_at_full_strength_waits_while_the_server_is_down(visit):
    page = visit()
    new_game(page, level="full", minutes=1, fen="7k/8/8/8/8/8/P7/K7 w - - 0 1")
    type_move(page, "a3")
    expect(page.locator("#near .clock.running")).to_be_visible()
    page.route("**/api/**", lambda route: route.abort())
    type_move(page, "a4")
    expect(page.locator("#notice")).to_contain_text("does not answer")
    expect(page.locator(".clock.running")).to_have_count(0)
    page.unroute("**/api/**")
    page.click("#notice-action")
    expect_plies(page, 4)
    expect(page.locator("#near .clock.running")).to_be_visible()


def test_the_pgn_names_whoever_made_the_moves(visit):
    page = visit()
    load(page, "fen", "7k/8/6K1/8/8/8/8/R7 w - - 0 1")
    type_move(page, "Rb1")
    expect_moves(page, "Rb1 Kg8")
    choose(page, level=1900)
    assert '[Black "DeepPurple (1200)"]' in downloaded(page)
    type_move(page, "Rb8")
    expect(page.locator("#status")).to_have_text("You win by checkmate")
    choose(page, side=1, level="full")
    text = downloaded(page)
    assert '[White "You"]\n[Black "DeepPurple (1200)"]\n[Result "1-0"]' in text


def test_a_link_plays_a_position_out_at_a_rating(visit):
    page = visit("/?moves=e2e4,c7c5&rating=1537&side=black")
    expect_plies(page, 3)
    expect(page.locator("#far .name")).to_have_text("DeepPurple (1537)")
    page.reload()
    expect_plies(page, 3)
    page.goto(page.url + "?likeness=nobody")
    expect(page.locator("#notice")).to_contain_text("no likeness called nobody")
    expect_plies(page, 3)


def test_a_link_plays_a_likeness(visit, likeness):
    page = visit(f"/?likeness={likeness}&side=black")
    expect_plies(page, 1)
    expect(page.locator("#far .name")).to_have_text("Likeness of <i>Ann</i>")


def test_a_kept_unfinished_game_is_continued_or_resigned(visit, client, ask):
    page = visit()
    new_game(page, level=1900, minutes=5, fen="7k/8/6K1/8/8/8/8/R7 w - - 0 1")
    type_move(page, "Rb1")
    expect_plies(page, 2)
    new_game(page, level=1000)
    answer(page, "Keep")
    expect_plies(page, 0)
    page.click("#show-games")
    page.click("#kept-games .game")
    page.click("#continue")
    expect(page.locator("#settings [name=level]")).to_have_value(re.compile("1900|expert"))
    type_move(page, "Rb8")
    expect(page.locator("#banner")).to_have_text("You win by checkmate")
    wait_until(lambda: kept(client)[0]["result"] == "1-0")
    (row,) = kept(client)
    assert (row["black"], row["plies"], row["time_control"]) == ("DeepPurple (1900)", 3, "300+0")

    number = ask("coach/keep", pgn='[White "DeepPurple"]\n[Black "You"]\n\n1. e4 *')["id"]
    page.goto(f"{page.url}?game={number}")
    expect(page.locator("#continue")).to_be_visible()
    page.click("#resign")
    answer(page, "Resign")
    wait_until(lambda: [row["result"] for row in kept(client)] == ["1-0", "1-0"])


def test_a_game_that_could_not_be_kept_is_kept_after_a_reload(visit, client):
    page = visit("/?fen=7k/8/6K1/8/8/8/8/R7 w - - 0 1&rating=1200")
    page.route("**/api/coach/keep", lambda route: route.abort())
    expect(page.locator(".piece")).to_have_count(3)
    type_move(page, "Ra8")
    expect(page.locator("#notice")).to_contain_text("not kept yet")
    page.unroute("**/api/coach/keep")
    page.reload()
    wait_until(lambda: [row["result"] for row in kept(client)] == ["1-0"])


def test_the_coach_explains_a_blunder_and_offers_to_take_it_back(visit):
    page = visit("/?moves=e2e4,e7e5,d1h5,b8c6&side=white&rating=1200")
    expect_plies(page, 4)
    choose(page, clock="300+3")
    page.check("#settings [name=coach]")
    for button, plies in (("#take-back", 4), ("#play-on", 6)):
        type_move(page, "Qxe5")
        expect(page.locator("#coach-title")).to_have_text("3. Qxe5+ is a blunder")
        expect(page.locator("#coach-why")).to_contain_text("queen")
        expect(page.locator(".clock.running")).to_have_count(0)
        expect_plies(page, 5)
        page.click(button)
        expect_plies(page, plies)
    page.click("#undo")
    expect_plies(page, 4)
    type_move(page, "Bc4")
    expect_plies(page, 6)
    expect(page.locator("#coach")).to_be_hidden()


def test_a_newcomer_chooses_a_clock_and_hears_the_game(visit):
    page = visit(newcomer=True)
    for jargon in ("Planes", "Engine's model", "Think time"):
        expect(page.get_by_text(jargon).first).to_be_hidden()
    page.evaluate("""() => {
        const { start } = OscillatorNode.prototype;
        window.tones = 0;
        OscillatorNode.prototype.start = function (when) { tones++; start.call(this, when); };
    }""")

    def is_heard(action):
        before = page.evaluate("tones")
        action()
        page.wait_for_function("(before) => tones > before", arg=before)

    page.click("#new")
    page.click("#presets >> text=5+3")
    page.click("#start-game")
    expect(page.locator("#near .clock")).to_have_text("5:00")
    is_heard(lambda: drag(page, "e2e4"))
    expect_plies(page, 2)
    expect(page.locator("#opening")).to_have_text(re.compile(r"^[BC]\d\d \w"))
    is_heard(lambda: page.evaluate("{ const { now } = Date; Date.now = () => now() + 280_000; }"))
    expect(page.locator("#near .clock.low")).to_be_visible()
    page.click("#resign")
    is_heard(lambda: answer(page, "Resign"))
    expect(page.locator("#effort")).to_contain_text("depth")
    expect(page.locator("#effort")).not_to_contain_text("simulations")

    page.uncheck("[name=sound]")
    heard = page.evaluate("tones")
    page.click("#back")
    page.click("#forward")
    assert page.evaluate("tones") == heard
    page.check("[name=advanced]")
    other = visit(newcomer=True)
    expect(other.locator("#show-planes")).to_be_visible()
    expect(other.locator("[name=sound]")).not_to_be_checked()


def test_an_opponent_can_be_rated_on_the_scale_of_chess_com(visit):
    page = visit("/?rating=480&site=chesscom&side=black")
    expect_plies(page, 1)
    expect(page.locator("#far .name")).to_have_text("DeepPurple (500 on Chess.com)")
    assert f'[WhiteElo "{to_lichess(500, "chesscom")}"]' in downloaded(page)
