import gzip
import json
import re

from playwright.sync_api import expect

from tests.web_support import (
    PHONE,
    SIDEWAYS,
    answer,
    downloaded,
    expect_current,
    expect_moves,
    fits_its_window,
    kept,
    kept_pgn,
    load,
    movetext,
    type_move,
    without_engine,
)

SCHOLARS_MATE = '[White "Ann"]\n[Black "Bob"]\n\n1. e4 e5 2. Qh5 Nc6 3. Bc4 Nf6 4. Qxf7# 1-0'


def test_variations_grow_beside_an_opened_game_and_undo_takes_only_them(visit):
    page = without_engine(visit())
    load(page, "pgn", '[White "Ann"]\n\n1. e4 {Best by test} c5 (1... e5 2. f4!?) 2. Nf3 1-0')
    expect(page.locator("#moves q")).to_have_text("Best by test")
    page.keyboard.press("u")
    type_move(page, "d6")
    expect_current(page, "d6")
    for move in ("e6", "c6"):
        page.locator("#moves button").first.click()
        type_move(page, move)
        expect_current(page, f"1… {move}")
    assert movetext(page) == (
        "1. e4 { Best by test } 1... c5 ( 1... e5 2. f4 $5 ) ( 1... e6 ) ( 1... c6 ) "
        "2. Nf3 ( 2. Nf3 d6 ) 1-0"
    )
    page.reload()
    expect_current(page, "1… c6")
    page.keyboard.press("ArrowUp")
    expect_current(page, "1… e6")
    page.click("#undo")
    expect_current(page, "e4")
    page.locator("#moves").get_by_text("d6").click()
    expect_current(page, "d6")
    page.click("#undo")
    expect(page.locator("#undo")).to_be_disabled()
    assert movetext(page).endswith("( 1... e5 2. f4 $5 ) ( 1... c6 ) 2. Nf3 1-0")
    expect(page.locator("#near .name")).to_have_text("Ann")


def test_a_download_is_of_the_game_as_it_stands_or_does_not_happen(visit):
    page, downloads = without_engine(visit()), []
    type_move(page, "e4")
    expect_moves(page, "e4")
    page.click("#open-exchange")
    page.fill("#pgn", "1. d4 *")
    assert movetext(page) == "1. e4 *"
    page.on("download", lambda download: downloads.append(download))
    page.route("**/api/**", lambda route: route.abort())
    page.click("#open-exchange")
    page.click("#save-pgn")
    expect(page.locator("#exchange-message")).to_contain_text("does not answer")
    assert not downloads


def test_every_game_of_a_file_opens_from_a_list_that_stays(visit, tmp_path):
    tags = '[White "P{0}"]\n[Black "Müller"]\n[Round "{0}"]\n[Date "2001.02.03"]\n\n'
    games = "".join(tags.format(n) + f"1. {'e4' if n < 120 else 'h4'} *\n" for n in range(1, 121))
    (tmp_path / "club.pgn.gz").write_bytes(gzip.compress(games.encode()))
    (tmp_path / "empty.pgn").touch()
    page = without_engine(visit())
    page.set_input_files("#pgn-file", tmp_path / "empty.pgn")
    expect(page.locator("#notice")).to_contain_text("mpty.pgn")
    page.set_input_files("#pgn-file", tmp_path / "club.pgn.gz")
    expect(page.locator("#notice")).to_be_hidden()
    page.click("#more-of-file")
    expect(page.locator("#pgn-games button")).to_have_count(120)
    page.fill("#game-search", "muller p120")
    expect(page.locator("#pgn-games button")).to_have_text(
        [re.compile(r"^120\. P120 . Müller\*round 120 · 2001.02.03$")]
    )
    page.click("#pgn-games button")
    expect_moves(page, "h4")
    page.click("#show-games")
    expect(page.locator("#pgn-games [aria-current]")).to_be_visible()
    page.reload()
    page.click("#show-games")
    expect(page.locator("#file-title")).to_have_text("club.pgn.gz: 120 games")
    page.locator("#pgn-games button").first.click()
    expect_moves(page, "e4")
    page.click("#show-games")
    page.click("#close-file")
    expect(page.locator("#pgn-games")).to_be_hidden()
    page.click("#new")
    page.click("#start-game")
    expect(page.locator("#far .name")).to_contain_text("DeepPurple")
    expect(page.locator("#status")).to_have_text("Your move")


def test_a_bare_position_and_a_game_without_a_result_open(visit):
    page = without_engine(visit())
    load(page, "fen", "7k/8/8/8/8/8/P7/K7 b - - 0 1")
    expect(page.locator(".piece")).to_have_count(3)
    bare = downloaded(page)
    load(page, "pgn", '[White "Ann"]\n\n1. e4 e5')
    expect_moves(page, "e4 e5")
    load(page, "pgn", bare)
    expect(page.locator(".piece")).to_have_count(3)
    expect(page.locator("#status")).to_have_text("Black to move")


def test_the_status_is_of_the_position_on_show(visit):
    page = without_engine(visit())
    status = page.locator("#status")
    load(page, "pgn", '[Termination "Normal"]\n\n1. e4 e5 2. Nf3 1-0')
    expect(status).to_have_text("White wins by resignation")
    load(page, "pgn", SCHOLARS_MATE)
    expect(status).to_have_text("White wins by checkmate")
    page.click("#first")
    expect(status).to_have_text("White to move")
    load(page, "pgn", "1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8 5. e4 0-1")
    expect(status).to_have_text("Black wins")
    page.click("#back")
    page.click("#action")
    expect(status).to_have_text("White to move")
    expect(page.locator("#wdl")).to_have_attribute("aria-label", re.compile(r"Draw \d\d?%"))


def test_a_tab_saved_by_version_1_comes_back(visit):
    shelved = {"setup": {}, "moves": ["e2e4", "c7c5"], "tags": {"White": "Ann"}, "cursor": 1}
    saved = {"format": 1, "setup": {}, "moves": ["e2e4", "e7e6"], "tags": {}, "shelved": shelved}
    saved |= {"cursor": 2, "settings": {"side": "both", "thinking": False, "level": "club"}}
    page = visit()
    page.add_init_script(f"sessionStorage.chess = {json.dumps(json.dumps(saved))}")
    page.reload()
    expect_current(page, "1… e6")
    assert movetext(page) == "1. e4 c5 ( 1... e6 ) *"
    expect(page.locator("#near .name")).to_have_text("Ann")


def test_a_review_on_a_phone_shows_the_mistake_and_its_lines(visit):
    page = without_engine(visit(**PHONE))
    load(page, "pgn", SCHOLARS_MATE)
    page.tap("#show-review")
    page.tap("#start-review")
    card = page.locator("#mistakes li", has_text="3... Nf6??")
    expect(card.locator(".found")).to_have_text(re.compile(r"\d+% at 1500\d+% at 1900"))
    expect(page.locator("#accuracy button")).to_have_text(
        [re.compile(r"Ann\d+%.*No blunders"), re.compile("Bob.*1 blunder$")]
    )
    page.select_option("#review-rating", "900")
    expect(card.locator(".found")).to_have_text(re.compile(r"\d+% at 900\d+% at 1300"))
    page.tap("#accuracy .seat-0")
    expect(card).to_be_hidden()
    page.tap("#accuracy .seat-1")
    page.tap("#graph", position={"x": 2, "y": 20})
    expect(page.locator("#graph-reading")).to_contain_text("At the start")
    expect(page.locator("#evaluation")).to_have_attribute("aria-valuenow", re.compile(r"^5\d$"))
    page.press("#graph", "ArrowRight")
    expect(page.locator("#graph")).to_have_attribute("aria-valuetext", re.compile("After e4"))
    card.locator(".head").tap()
    expect(page.locator(".arrow.good, .arrow.bad")).to_have_count(2)
    page.tap("#forward")
    expect(page.locator(".arrow")).to_have_count(1)  # The refutation.
    expect(card.locator(".line").last).to_contain_text("4. Qxf7#")
    card.locator(".line").first.tap()
    expect(page.locator("#moves .variation [aria-current]")).to_contain_text("3… ")
    assert fits_its_window(page)
    for part in (page.locator("#board"), page.locator("#forward"), card.locator(".line").first):
        expect(part).to_be_in_viewport(ratio=0.99)
    with page.expect_download() as download:
        page.tap("#save-review")
    annotated = " ".join(download.value.path().read_text().split())
    assert "Nf6 $4" in annotated and "900" in annotated and "1500" not in annotated
    assert download.value.suggested_filename.startswith("Ann - Bob ")


def test_a_kept_game_is_reviewed_by_one_click_or_by_a_link(visit, ask):
    number = ask("coach/keep", pgn=SCHOLARS_MATE.replace("Ann", "<img src=x>"))["id"]
    page = visit(f"/?game={number}&ply=5&review")
    expect(page.locator("#mistakes .current")).to_contain_text("Nf6??")
    expect(page.locator("#accuracy .name").first).to_have_text("<img src=x>")
    page.goto(page.url + "?moves=d2d4")
    expect_moves(page, "d4")
    page.click("#show-games")
    page.get_by_role("button", name="Review <img src=x>").click()
    expect(page.locator("#graph-reading")).to_contain_text("After Qxf7#")
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_keeping_a_known_game_adds_its_variations_to_those_kept_before(visit, ask, client):
    number = ask("coach/keep", pgn="1. e4 {Mine} (1. d4) e5 1-0", source="import")["id"]
    page = without_engine(visit())
    load(page, "pgn", "1. e4 e5 1-0")
    page.click("#first")
    type_move(page, "c4")
    expect_current(page, "1. c4")
    load(page, "pgn", "1. h4 *")
    answer(page, "Keep")
    expect_moves(page, "h4")
    assert "1. e4 { Mine } ( 1. d4 ) ( 1. c4 ) 1... e5 1-0" in kept_pgn(client, number)


def test_two_tabs_on_one_game_keep_each_others_variations(visit, ask, client):
    number = ask("coach/keep", pgn="1. e4 e5 1-0", source="import")["id"]
    tabs = {move: without_engine(visit(f"/?game={number}")) for move in ("d4", "c4")}
    for move, page in tabs.items():
        type_move(page, move)
        expect_current(page, f"1. {move}")
        load(page, "pgn", "1. h4 *")
        answer(page, "Keep")
        expect_moves(page, "h4")
    assert "1. e4 ( 1. d4 ) ( 1. c4 ) 1... e5 1-0" in kept_pgn(client, number)


def test_a_stale_id_neither_replaces_nor_reviews_another_game(visit, ask, client):
    number = ask("coach/keep", pgn="1. e4 e5 1-0")["id"]
    page = without_engine(visit(f"/?game={number}"))
    expect_moves(page, "e4 e5")
    other = ask("coach/keep", pgn="1. d4 d5 2. c4 0-1")["id"]
    stale = """(id) => {
        const tab = JSON.parse(sessionStorage.chess);
        tab.details.id = id;
        sessionStorage.chess = JSON.stringify(tab);
    }"""
    page.evaluate(stale, other)
    page.reload()
    page.click("#review-now")
    expect(page.locator("#graph")).to_have_attribute("aria-valuemax", "2")
    assert "1. d4 d5 2. c4 0-1" in kept_pgn(client, other) and len(kept(client)) == 2


def test_kept_games_are_found_by_several_words_and_say_when_and_how_they_ended(visit, ask):
    tags = {"White": "Müller", "Black": "Bob", "UTCDate": "2024.05.06", "UTCTime": "12:07:00"}
    tags |= {"TimeControl": "300+3", "Termination": "Time forfeit"}
    ask(
        "coach/keep",
        pgn="".join(f'[{name} "{value}"]\n' for name, value in tags.items()) + "\n1. e4 1-0",
    )
    ask("coach/keep", pgn=SCHOLARS_MATE)
    page = visit()
    page.click("#show-games")
    expect(page.locator("#kept-games small")).to_contain_text(["on time", "by checkmate"])
    page.fill("#game-search", "bob muller")
    facts = re.compile(r"^2024\.05\.0\d \d\d:\d7 · 5\+3 · on time")
    expect(page.locator("#kept-games small")).to_have_text([facts])


def test_a_double_click_reviews_and_a_replay_leads_back_to_the_review(visit, ask, opponent):
    page = visit("/?moves=e2e4,e7e5,d1h5,b8c6,f1c4,g8f6&side=white&rating=1200")
    type_move(page, "Qxf7")
    page.dblclick("#review-now")
    page.click("#accuracy .seat-1")
    page.locator("#mistakes li", has_text="Nf6??").get_by_text("Play it again from here").click()
    expect(page.locator("#status")).to_have_text("Your move")
    page.click("#back-to-review")
    expect(page.locator("#graph-reading")).to_contain_text("After Bc4")
    expect(page.locator("#moves button")).to_have_count(7)
    # The link hid the opponent's thinking, which must leave the analysis on.
    page.click("#show-moves")
    expect(page.locator("#lines .share").first).to_be_visible()


def test_both_boards_fit_a_phone_held_sideways(visit):
    page = visit(**SIDEWAYS)
    for path in ("", "quoridor"):
        page.goto(page.url + path)
        page.locator("[data-square]").first.wait_for()
        assert page.locator("#board").bounding_box()["height"] > 300 and fits_its_window(page)
        for part in ("#board", "#near", "#far", "#status", "#back"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
