"""Drawing, commenting, rearranging variations and setting up a position."""

import io
import re

import chess
import chess.pgn
from playwright.sync_api import expect

from deeppurple.engine.human.prediction import popularity
from tests.web_support import (
    PHONE,
    answer,
    centre,
    choose,
    downloaded,
    drag,
    expect_current,
    expect_moves,
    fits_its_window,
    load,
    movetext,
    square,
    type_move,
    without_engine,
)


def act_on(page, move, button):
    page.locator("#moves").get_by_text(move).click(button="right")
    page.locator("#annotate").get_by_role("button", name=button).click()


def test_arrows_and_circles_are_drawn_and_saved_in_the_pgn(visit):
    page = without_engine(visit())
    load(page, "pgn", "1. e4 {Strong [%csl Yd5]} *")
    shapes = page.locator(".shapes > *")
    expect(shapes).to_have_count(1)
    for stroke in ("g8f6", "b8c6", "b8c6"):
        drag(page, stroke, "right")
    square(page, "e4").click(button="right", modifiers=["Shift"])
    square(page, "d7").focus()
    for key in ("d", "ArrowDown", "d"):
        page.keyboard.press(key)
    expect(shapes).to_have_count(4)
    expect(page.locator("#moves q")).to_have_text("Strong")
    arrows = chess.pgn.read_game(io.StringIO(downloaded(page))).next().arrows()
    assert {arrow.pgn() for arrow in arrows} == {"Yd5", "Re4", "Gg8f6", "Gd7d6"}
    page.click("#back")
    expect(shapes).to_have_count(0)
    page.click("#forward")
    square(page, "a4").click()
    assert movetext(page) == "1. e4 { Strong } *"


def test_variations_are_promoted_deleted_and_commented_on(visit):
    page = without_engine(visit())
    load(page, "pgn", "1. e4 e5 (1... c5 2. Nf3) (1... e6 2. d4 d5) 1-0")
    act_on(page, "d4", "Promote variation")
    act_on(page, "d5", "Delete from here")
    expect_current(page, "2. d4")
    page.click("#open-annotate")
    page.select_option("#move-mark", label="!? Interesting")
    page.fill("#comment", "The <b>French</b>")
    page.press("#comment", "Enter")
    expect(page.locator("#moves q")).to_have_text("The <b>French</b>")
    french = "1... e6 2. d4 $5 { The <b>French</b> }"
    assert movetext(page) == f"1. e4 e5 ( {french} ) ( 1... c5 2. Nf3 ) 1-0"
    act_on(page, "Nf3", "Make main line")
    answer(page, "Change a copy")
    expect_current(page, "Nf3")
    page.reload()
    expect_current(page, "Nf3")
    assert movetext(page) == f"1. e4 c5 ( 1... e5 ) ( {french} ) 2. Nf3 *"
    load(page, "pgn", "1. d4 *")
    expect_moves(page, "d4")
    page.click("#open-annotate")
    page.fill("#comment", "Unsaved")
    page.keyboard.press("Escape")
    load(page, "pgn", "1. c4 *")
    expect(page.locator(".question")).to_contain_text("not saved")


def test_a_position_is_set_up_by_mouse_and_keyboard(visit):
    page = without_engine(visit())
    page.click("#open-editor")
    editor = page.locator("#editor")
    page.click("#editor-clear")
    page.click("#editor-analyse")
    expect(page.locator("#editor-message")).to_contain_text("king")
    editor.get_by_role("button", name="White king").click()
    square(editor, "e1").click()
    editor.get_by_role("button", name="White rook").drag_to(square(editor, "a3"))
    square(editor, "a3").drag_to(square(editor, "h1"))
    for name, keys in (("e8", ["k"]), ("d8", ["q", "Delete"])):
        for key in keys:
            square(editor, name).press(key)
    page.check("#castling [value=K]")
    expect(page.locator("#castling [value=Q]")).to_be_disabled()
    expect(page.locator("#editor-fen")).to_have_value("4k3/8/8/8/8/8/8/4K2R w K - 0 1")
    page.click("#editor-analyse")
    expect(page.locator(".piece")).to_have_count(3)
    type_move(page, "O-O")
    expect_moves(page, "O-O")


def test_a_position_is_set_up_by_touch_and_played(visit, opponent):
    page = visit(**PHONE)
    page.tap("#open-editor")
    for name in ("e2", "e4"):
        page.touchscreen.tap(*centre(page.locator("#editor"), name))
    page.select_option("#editor-turn", "b")
    assert fits_its_window(page)
    page.tap("#editor-play")
    page.tap("#start-game")
    expect(page.locator("#moves .seat-1")).to_have_count(1)
    expect(square(page, "e4")).to_have_attribute("aria-label", re.compile("white pawn"))


def test_analysis_shows_a_bar_and_leaves_the_moves_their_room(visit):
    page = visit(newcomer=True)
    sparring = page.locator("#moves-view").bounding_box()["height"]
    expect(page.locator("#evaluation")).to_be_hidden()
    choose(page, side="both")
    load(page, "fen", "6k1/8/8/8/8/8/q7/6K1 w - - 0 1")
    expect(page.locator("#evaluation")).to_have_attribute("aria-valuenow", re.compile(r"^1?\d$"))
    assert page.locator("#moves-view").bounding_box()["height"] > max(300, 0.85 * sparring)


def test_the_people_tab_shows_how_popular_each_move_is_at_each_rating(visit):
    page = without_engine(visit("/?moves=e2e4"))
    expect_moves(page, "e4")
    page.click("#show-people")
    page.select_option("#people-site", "chesscom")
    board = chess.Board()
    board.push_san("e4")
    _, curves = popularity(board, "chesscom")
    shares = curves[chess.Move.from_uci("c7c5")][::2]
    sicilian = page.locator("#people-table tr", has_text="c5")
    expect(sicilian.locator("td")).to_have_text([f"{share:.0%}" for share in shares])
    expect(page.locator("#people-chart polyline")).to_have_count(5)
    expect(page.locator(".arrows .rank-0")).to_be_attached()
    sicilian.get_by_role("button").click()
    expect(page.locator("#people-table")).to_contain_text("Nf3")
