import re

import chess
from playwright.sync_api import expect

from tests.web_support import (
    PHONE,
    centre,
    choose,
    downloaded,
    drag,
    expect_moves,
    fits_its_window,
    load,
    square,
    type_move,
    wait_until,
    without_engine,
)

PROMOTION = "8/P6k/8/8/8/8/7p/K7 w - - 0 1"


def click(page, move):
    square(page, move[:2]).click()
    square(page, move[2:4]).click()


def test_a_whole_game_by_click_drag_keyboard_and_typing(visit):
    page = without_engine(visit())
    square(page, "g1").click()
    expect(page.locator(".target")).to_have_count(2)
    drag(page, "e2e5")
    expect(page.locator(".target")).to_have_count(0)
    click(page, "f2f3")
    expect_moves(page, "f3")
    drag(page, "e7e5")
    expect_moves(page, "f3 e5")
    square(page, "e2").focus()
    for key in ("ArrowRight", "ArrowRight", "Enter", "ArrowUp", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect_moves(page, "f3 e5 g4")
    type_move(page, "Qh5")
    expect(page.locator("#notice")).to_contain_text("Qh5")
    type_move(page, "Qh4#")
    expect(page.locator("#status")).to_have_text("Black wins by checkmate")
    expect(page.locator(".check")).to_have_attribute("aria-label", "e1, white king")
    assert [last.get_attribute("data-square") for last in page.locator(".last").all()] == [
        "d8",
        "h4",
    ]
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")


def test_the_engine_replies_and_undo_takes_back_both_moves(visit):
    page = visit()
    choose(page, level="beginner", seconds=0.1)
    page.check("[name=opponentThinking]")
    drag(page, "e2e4")
    expect(page.locator("#moves button")).to_have_count(2)
    page.click("#back")
    expect(page.locator(".arrows path").first).to_be_visible()
    expect(page.locator("#wdl")).to_have_attribute("aria-label", re.compile(r"White \d+%, Draw"))
    page.click("#undo")
    expect_moves(page, "")
    expect(square(page, "e2")).to_have_attribute("aria-label", "e2, white pawn")
    choose(page, side=1)
    expect(page.locator("#moves button")).to_have_count(1)
    expect(page.locator("[data-square]").first).to_have_attribute("data-square", "h1")


def test_engine_against_engine_plays_to_the_end(visit):
    page = visit()
    load(page, "fen", "4k3/8/8/8/8/8/8/R3K3 w - - 90 60")
    choose(page, level="club", seconds=0.1, side="none")
    expect(page.locator("#status")).to_have_text(re.compile("wins|Draw"))
    board = chess.Board("4k3/8/8/8/8/8/8/R3K3 w - - 90 60")
    for name in page.locator("#moves button").all_text_contents():
        board.push_san(name)
    assert board.is_game_over(claim_draw=True)


def test_a_search_ends_with_move_now_with_undo_and_with_its_tab(visit, server):
    page = visit()
    choose(page, level="full", seconds=30)
    page.check("[name=opponentThinking]")
    for move, ending in (("e4", "#action"), ("Nf3", "#undo"), ("Nf3", None)):
        type_move(page, move)
        expect(page.locator(".arrows path").first).to_be_attached()
        assert len(server.searches) == 1
        if ending:
            page.click(ending)
            expect(page.locator("#moves button")).to_have_count(2)
        else:
            page.close()
        wait_until(lambda: not len(server.searches))


def test_promotion_asks_for_the_piece_and_can_be_cancelled(visit):
    page = without_engine(visit())
    load(page, "fen", PROMOTION)
    drag(page, "a7a8")
    page.keyboard.press("Escape")
    expect(page.locator(".promotion")).to_have_count(0)
    click(page, "a7a8")
    page.get_by_role("button", name="Knight", exact=True).click()
    expect(square(page, "a8")).to_have_attribute("aria-label", "a8, white knight")
    click(page, "h2h1")
    page.keyboard.press("Enter")
    expect_moves(page, "a8=N h1=Q+")


def test_castling_and_en_passant(visit):
    page = without_engine(visit())
    load(page, "fen", "r3k3/3p4/8/4P3/8/8/8/4K2R w Kq - 0 1")
    drag(page, "e1h1")
    names = ["O-O"]
    for name in ("d5", "exd6", "O-O-O"):
        expect_moves(page, " ".join(names))
        type_move(page, name)
        names.append(name)
    expect_moves(page, " ".join(names))
    expect(page.locator(".piece")).to_have_count(5)


def test_bad_input_is_explained_and_the_game_is_kept(visit):
    page = without_engine(visit())
    load(page, "pgn", "1. d4 d5")
    expect_moves(page, "d4 d5")
    load(page, "fen", "rnbqkbnr/pppppppp w")
    expect(page.locator("#exchange-message")).to_contain_text("Bad FEN")
    load(page, "pgn", "1. e4 Ke7")
    expect(page.locator("#exchange-message")).to_contain_text("Ke7")
    page.keyboard.press("Escape")
    click(page, "c2c4")
    expect_moves(page, "d4 d5 c4")


def test_a_reload_keeps_the_game_and_another_tab_has_its_own(visit):
    page = without_engine(visit())
    load(page, "pgn", "1. e4 c5 2. Nf3")
    page.click("#flip")
    page.keyboard.press("ArrowLeft")
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator("#status")).to_have_text("Your move")
    expect_moves(other, "")
    page.reload()
    expect_moves(page, "e4 c5 Nf3")
    expect(page.locator("#moves [aria-current]")).to_have_text("c5")
    expect(page.locator("[data-square]").first).to_have_attribute("data-square", "h1")


def test_hostile_tags_stay_text_from_file_to_page_to_download(visit, tmp_path):
    hostile = "<img src=x onerror=document.title=1><script>document.title=2</script>"
    game = f'[Event "{hostile}"]\n[White "{hostile}"]\n\n1. e4 {{{hostile}}} 1-0\n\n'
    (tmp_path / "two.pgn").write_text(game + "1. d4 *\n")
    page = without_engine(visit())
    page.click("#open-exchange")
    expect(page.locator("#exchange")).to_be_visible()
    page.set_input_files("#pgn-file", tmp_path / "two.pgn")
    page.locator("#pgn-games button", has_text=hostile).click()
    expect(page.locator("#near .name")).to_have_text(hostile)
    expect(page.locator("#event")).to_have_text(hostile)
    assert page.title() == "Chess · DeepPurple"
    expect(page.locator("img[src=x], body script")).to_have_count(0)
    expect(page.locator("#moves q")).to_have_text(hostile)
    assert f'[White "{hostile}"]' in downloaded(page)


def test_a_plane_is_drawn_over_the_right_squares_for_black(visit):
    page = without_engine(visit())
    load(page, "pgn", "1. e4")
    page.click("#show-planes")
    page.get_by_role("button", name="our_kings").click()
    plane, king = page.locator(".plane"), square(page, "e8")
    for _ in range(2):
        expect(plane).to_be_visible()
        x, y = centre(page, "e8")
        box = plane.bounding_box()
        assert 0 < x - box["x"] < box["width"] < 1.2 * king.bounding_box()["width"]
        assert 0 < y - box["y"] < box["height"]
        page.click("#flip")


def test_a_phone_plays_by_touch(visit):
    page = without_engine(visit(**PHONE))
    load(page, "fen", PROMOTION)
    square(page, "a7").tap()
    square(page, "a8").tap()
    page.get_by_role("button", name="Rook", exact=True).tap()
    expect_moves(page, "a8=R")
    assert fits_its_window(page)
