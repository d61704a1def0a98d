import random
import re

import pytest
from playwright.sync_api import expect

from deeppurple.engine.quoridor import LEVELS
from deeppurple.errors import RulesError
from deeppurple.games.quoridor.baselines import greedy_actions
from deeppurple.games.quoridor.board import Board
from deeppurple.games.quoridor.game import Quoridor
from deeppurple.games.quoridor.notation import NAMES
from tests.web_support import (
    PHONE,
    SIDEWAYS,
    answer,
    centre,
    choose,
    drag,
    expect_moves,
    fits_its_window,
    groove,
    square,
    type_move,
    without_engine,
)

SHORT_PHONE = PHONE | {"viewport": {"width": 375, "height": 553}}


def quoridor_without_engine(visit, moves="", **device):
    page = without_engine(visit("/quoridor", **device))
    for count, move in enumerate(moves.split(), 1):
        type_move(page, move)
        expect(page.locator("#moves button")).to_have_count(count)
    return page


def near(page, name, across, down):
    """A point so many squares' widths from the middle of a square. Grooves are 0.625 away."""
    (x, y), width = centre(page, name), square(page, name).bounding_box()["width"]
    return x + across * width, y + down * width


def finger(page):
    """Return a function that touches the screen at one point and lets go at another."""
    screen = page.context.new_cdp_session(page)

    def touch(down, up):
        for kind, places in (("touchStart", [down]), ("touchMove", [up]), ("touchEnd", [])):
            points = [{"x": x, "y": y} for x, y in places]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    return touch


def expect_preview(page, wall):
    expect(page.locator("#board .preview")).to_have_attribute("data-move", wall)


def test_a_whole_game_of_quoridor_against_the_engine(visit):
    page = visit("/quoridor")
    choose(page, size=5, seconds=0.1)
    expect(page.locator("#far .name")).to_have_text("Greedy · Amber")  # No net plays this size.
    expect(page.locator("[data-square]")).to_have_count(25)
    board = Board(Quoridor.sized(5))
    while not board.result:
        move = NAMES[greedy_actions(board.state)[0]]
        if len(move) == 3:
            page.mouse.click(*groove(page, move))
        else:
            square(page, move).click()
        board.push(move)
        if not board.result:
            board.push(page.locator("#moves button").nth(len(board.moves)).text_content())
    expect_moves(page, " ".join(board.moves))
    ending = {0: "You win", 1: "You lose", None: "Draw"}[board.result.winner]
    expect(page.locator("#status")).to_contain_text(ending)
    expect(page.locator("#near .name")).to_have_text("You · Purple")


def test_walls_are_previewed_built_counted_and_undone(visit):
    page = quoridor_without_engine(visit)
    page.mouse.move(*groove(page, "e2h"))
    expect(page.locator(".preview.seat-0")).to_have_attribute("data-move", "e2h")
    page.mouse.click(*groove(page, "e2h"))
    expect(page.locator("#near")).to_contain_text("9 walls · 9 steps to go")
    page.mouse.click(*groove(page, "e2h"))
    page.mouse.move(*groove(page, "e2h"))
    expect(page.locator(".preview.illegal")).to_be_visible()
    square(page, "a5").focus()
    for key in ("v", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect_moves(page, "e2h b5v")
    page.reload()
    expect(page.locator(".wall")).to_have_count(2)
    expect(page.locator(".paths polyline")).to_have_count(2)
    page.click("#undo")
    expect(page.locator(".wall")).to_have_count(1)


def test_a_flipped_board_builds_the_wall_that_is_pointed_at(visit):
    page = quoridor_without_engine(visit)
    page.click("#flip")
    page.mouse.click(*groove(page, "c4v"))  # The upper right corner of c4 is now that of b3.
    expect_moves(page, "b3v")


def test_a_hint_draws_the_heat_map(visit):
    page = visit("/quoridor")
    choose(page, seconds=0.1)
    page.click("#action")
    expect(page.locator(".heat rect").first).to_be_visible()
    expect(page.locator("#lines li").first).to_contain_text(re.compile(r"\d+%"))


def test_a_newcomer_meets_the_lowest_level_and_can_choose_another(visit):
    page = visit("/quoridor")
    expect(page.locator("#far .name")).to_have_text("Level 1 · Amber")
    expect(page.locator("#levels option")).to_have_count(len(LEVELS))
    choose(page, player=f"level-{len(LEVELS)}", seconds=0.1)
    square(page, "e2").click()
    expect(page.locator("#effort")).to_have_text(f"{LEVELS[-1].simulations:,} simulations")
    expect(page.locator("#moves button")).to_have_count(2)


def test_a_tap_in_a_groove_beside_a_dot_previews_a_wall_and_never_steps(visit):
    page = quoridor_without_engine(visit, "e2 e8 e3 e7", **PHONE)
    grooves = {
        (0.2, -0.625): (0, 0, "h"),
        (-0.2, 0.625): (-1, -1, "h"),
        (0.625, -0.2): (0, 0, "v"),
        (-0.625, 0.2): (-1, -1, "v"),
    }
    for dot in ("e4", "d3", "e2", "f3"):
        for offset, (files, ranks, direction) in grooves.items():
            page.touchscreen.tap(*near(page, dot, *offset))
            expect_preview(page, f"{chr(ord(dot[0]) + files)}{int(dot[1]) + ranks}{direction}")
    expect_moves(page, "e2 e8 e3 e7")
    page.tap("#drop-wall")
    page.touchscreen.tap(*near(page, "e4", 0.2, 0.2))
    expect_moves(page, "e2 e8 e3 e7 e4")


@pytest.mark.parametrize("device", [PHONE, SIDEWAYS])
def test_a_phone_adjusts_a_wall_and_builds_the_one_that_it_shows(visit, device):
    page = quoridor_without_engine(visit, **device)
    page.touchscreen.tap(*near(page, "c5", 0.2, -0.625))
    expect(page.locator("#advice")).to_contain_text("Tap the wall to build c5h")
    page.touchscreen.tap(*near(page, "e5", -0.2, -0.625))  # Just beyond the end of c5h.
    expect_preview(page, "d5h")
    page.touchscreen.tap(*near(page, "e5", 0.4, -0.5))  # On its far end, and nearer to e5h.
    expect_moves(page, "d5h")
    page.touchscreen.tap(*groove(page, "g2h"))
    page.tap("#aim-v")
    expect(page.locator("#build")).to_be_in_viewport(ratio=1)
    page.tap("#build")
    expect_moves(page, "d5h g2v")
    assert fits_its_window(page)


def test_an_illegal_wall_says_why_and_builds_no_neighbour(visit):
    page = quoridor_without_engine(visit, "d1v e8 f1v e7")
    reasons = {"e2h": "no way to its goal", "d2v": "overlap d1v", "f1h": "cross f1v"}
    for wall, reason in reasons.items():
        page.mouse.click(*groove(page, wall))
        expect(page.locator("#advice")).to_have_text(re.compile(f"{wall} would .*{reason}"))
    square(page, "a5").click()
    expect(page.locator("#advice")).to_contain_text("It can go to f1 or e2")
    type_move(page, "i3h")
    expect(page.locator("#notice")).to_contain_text("i3h would stick out of the board")
    expect_moves(page, "d1v e8 f1v e7")


@pytest.mark.parametrize(("size", "moves"), [(9, "d1v e8 f1v e4h h8v"), (3, "a1v c3")])
def test_the_page_and_the_rules_object_to_a_wall_for_the_same_reason(visit, size, moves):
    board = Board(Quoridor.sized(size), moves)
    game = {"moves": board.moves, "cursor": len(board.moves)}
    game["position"] = {"legal": [], "turn": board.turn, "walls_left": board.walls_left}
    walls = [name for name in NAMES if len(name) == 3 and name not in board.legal_moves]
    script = """async ([game, walls, size]) => {
        const { objection } = await import("/static/quoridor/objections.js");
        return walls.map((wall) => objection(game, wall, size));
    }"""
    said = visit("/quoridor").evaluate(script, [game, walls, size])
    causes = {
        "off the board": "stick out",
        "no walls": "no walls",
        "overlaps or crosses": "overlap|cross|built already",
        "cut a pawn off": "no way",
    }
    assert len(walls) > 10
    for wall, words in zip(walls, said, strict=True):
        with pytest.raises(RulesError) as refusal:
            board.push(wall)
        (pattern,) = (ours for theirs, ours in causes.items() if theirs in str(refusal.value))
        assert re.search(pattern, words), wall


def test_dragging_moves_the_pawn_and_never_builds_a_wall(visit):
    page = quoridor_without_engine(visit)
    for start, end in (("e1", "b4h"), ("a8", "b4h")):
        page.mouse.move(*centre(page, start))
        page.mouse.down()
        page.mouse.move(*groove(page, end), steps=2)
        page.mouse.up()
    drag(page, "e1e2")
    expect_moves(page, "e2")


def test_a_finger_drags_the_pawn(visit):
    page = quoridor_without_engine(visit, **PHONE)
    finger(page)(centre(page, "e1"), centre(page, "e2"))
    expect_moves(page, "e2")


def test_scattered_and_rolling_taps_beside_the_pawn_never_move_it(visit):
    page = quoridor_without_engine(visit, "e2 e8 e3 e7", **SHORT_PHONE)
    page.locator("#typed").blur()
    touch, rng = finger(page), random.Random(0)
    grooves = [
        near(page, "e3", *offset) for offset in ((0, -0.625), (0.625, 0), (0, 0.625), (-0.625, 0))
    ]
    for x, y in 10 * grooves:
        down = x + rng.uniform(-9, 9), y + rng.uniform(-9, 9)
        touch(down, [place + rng.choice((-6, 6)) for place in down])
        expect(page.locator("#board .preview")).to_have_count(1)
        page.keyboard.press("Escape")
    for start, end in (("e4", "e4"), ("e3", "e4")):  # Nor does anything while a wall is on preview.
        touch(*[groove(page, "b6h")] * 2)
        touch(centre(page, start), centre(page, end))
    expect_moves(page, "e2 e8 e3 e7")


def test_a_short_phone_shows_build_and_why_a_wall_is_illegal(visit):
    page = quoridor_without_engine(visit, "d1v e8 f1v e7", **SHORT_PHONE)
    page.evaluate("scrollTo(0, 0)")
    page.touchscreen.tap(*groove(page, "e2h"))
    expect(page.locator("#advice")).to_contain_text("no way to its goal")
    for part in ("#board", "#advice", "#build"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


def test_new_game_asks_first_and_the_model_menu_follows_the_board(visit):
    page = quoridor_without_engine(visit, "e2")
    model = page.locator("[name=model] option")
    choose(page, size=5)
    for label, moves in (("Cancel", "e2"), ("New game", "")):
        page.click("#new")
        answer(page, label)
        expect_moves(page, moves)
    expect(model).to_have_text(["No net for 5 \N{MULTIPLICATION SIGN} 5"])
    choose(page, size=3)
    expect(model).to_have_text(["No net for 3 \N{MULTIPLICATION SIGN} 3"])
    page.reload()
    expect(model).to_have_text(["No net for 3 \N{MULTIPLICATION SIGN} 3"])
    choose(page, size=9)
    expect(page.locator("[name=model]")).to_have_value("quoridor")


def test_the_game_goes_on_after_a_failed_request(visit):
    page = visit("/quoridor")
    page.route("**/search", lambda route: route.abort(), times=1)
    type_move(page, "e2")
    expect(page.locator("#action")).to_have_text("Try again")
    type_move(page, "e3")  # Its refusal takes the place of the notice that offered to try again.
    expect(page.locator("#moves button")).to_have_count(2)


def test_the_keys_for_walls_are_on_show_and_work_from_anywhere(visit):
    page = quoridor_without_engine(visit)
    expect(page.locator(".walls kbd:visible")).to_have_text(["H", "V"])
    page.evaluate("document.activeElement.blur()")
    for key in ("h", "ArrowUp", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator("#advice")).to_contain_text("Enter builds d2h")
    for key in ("v", "Enter"):
        page.keyboard.press(key)
    expect_moves(page, "d2v")


def test_the_rules_are_taught_with_true_positions(visit):
    page = visit("/quoridor", **PHONE)
    page.tap("#show-rules")
    pictures = page.locator("#rules svg")
    expect(page.locator("#rules svg:has(.pawn)")).to_have_count(6)
    boards = [Board(Quoridor.sized(5), svg.get_attribute("data-moves")) for svg in pictures.all()]
    *_, sealed, jump, around = boards
    with pytest.raises(RulesError, match="cut a pawn off"):
        sealed.push(pictures.nth(3).get_attribute("data-forbidden"))
    assert jump.pawns == around.pawns == ("c2", "c3")
    assert "c4" in jump.legal_moves and {"b3", "d3"} <= set(around.legal_moves)
    expect(pictures.last.locator(".dot")).to_have_count(5)
    page.tap("#close-rules")
    expect(page.locator("#rules")).to_be_hidden()


def test_firefox_steps_drags_and_builds(firefox):
    firefox.goto("/quoridor")
    firefox.expect("#status", "Your move")
    firefox.click("#settings [name=advanced]")
    firefox.choose("#settings [name=seconds]", "0.1")
    firefox.click("[data-square=e2]")
    firefox.expect("#status", "Your move, after")
    firefox.click("#undo")
    firefox.until(lambda: not firefox.texts("#moves button"))
    firefox.click("#settings [name=thinking]")
    firefox.choose("#settings [name=side]", "both")
    firefox.drag("[data-square=e1]", "[data-square=d1]")
    firefox.expect("#status", "Amber to move")
    firefox.click("#aim-v")
    firefox.click("#build")
    firefox.until(
        lambda: [move[2:] or move for move in firefox.texts("#moves button")] == ["d1", "v"]
    )
