import asyncio
import gzip
import io
import re
import shutil
import threading
import zipfile

import pytest
from playwright.sync_api import expect

from deeppurple.coach.prepare import likeness as training
from deeppurple.coach.report.classroom import write_class
from deeppurple.coach.store import importing, reviews
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.games import load_game
from deeppurple.coach.store.profiles import person_named
from deeppurple.corpus.pgn.games import Entry
from deeppurple.frontends.web import routing
from tests.coach.games import (
    ANN,
    ANNS_GAMES,
    HUNG_QUEEN,
    LEGALS_MATE,
    MARKUP,
    SCHOLARS_MATE,
    imported,
    pgn,
)
from tests.likeness_support import use_a_trainer_that_waits
from tests.web_support import PHONE, SIDEWAYS, answer, drag, fits_its_window, square

REPERTOIRE = '[Event "Open games"]\n\n1. e4 e5 2. Qh5 (2. Nf3 Nc6) 2... Nc6 3. Bc4 g6 *\n'
SPOILED_WIN = pgn("1. e4 e5 2. Nf3 Qg5 3. Nxg5 Nf6 4. Qh5 Nxh5 5. Nc3 h6 0-1", ANN, "Fay")
PUZZLE = b"one,6k1/5ppp/2r5/8/8/8/5PPP/3R2K1 b - - 0 1,c6b6 d1d8,700,80,90,100,mate\n"
BOBS_GAMES = "".join(
    pgn(moves, "Bob", f"Rival {number}")
    for number, moves in enumerate(4 * ["1. e4 e5 2. Nf3 1-0"] + 3 * ["1. d4 f5 2. c4 0-1"])
)


@pytest.fixture(scope="module")
def _reviewed_once(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("reviewed"))
    list(reviews.review_games(store, imported(store, ANNS_GAMES).games, workers=1))
    return store


@pytest.fixture
def reviewed(server, _reviewed_once):
    """Each test has its own copy of the store."""
    shutil.copytree(_reviewed_once.path.parent, Store().path.parent, dirs_exist_ok=True)


def drop(page, **files):
    script = """(files) => {
        const dataTransfer = new DataTransfer();
        for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }"""  # noqa: E501
    contents = {name: raw.encode() if isinstance(raw, str) else raw for name, raw in files.items()}
    page.evaluate(script, [[f"{name}.pgn", list(raw)] for name, raw in contents.items()])


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_bytes()


def test_dropped_files_become_a_report_that_can_be_saved(visit):
    page = visit("/coach")
    drop(page, mine=gzip.compress(ANNS_GAMES.encode()), notes="Dear diary")
    expect(page.locator("#outcome")).to_contain_text("Reviewed 4 games.")
    expect(page.locator("#outcome .error")).to_contain_text("notes.pgn")
    report = page.locator("#report-view")
    expect(report.locator("h2").first).to_have_text(ANN)
    expect(report.locator(".facts")).to_contain_text("1 / 0 / 3")
    expect(report.locator("section", has_text="more than once")).to_contain_text("Nf6?? in 2 games")
    expect(report.get_by_role("row", name="Under 10 s")).to_contain_text("100.0")
    assert b"Nf6??" in saved(page, page.locator("#save-report"))
    archive = zipfile.ZipFile(io.BytesIO(saved(page, page.locator("#export-all"))))
    assert any(name.endswith(".pgn") for name in archive.namelist())
    drop(page, again=ANNS_GAMES)
    expect(page.locator("#outcome")).to_have_text("Added 0 games; 4 were here already.")


def test_a_review_shows_its_progress_outlasts_a_reload_and_is_cancelled_and_resumed(
    visit, monkeypatch
):
    turns, save_review = threading.Semaphore(1), reviews.save_review

    def slowly(*given):
        assert turns.acquire(timeout=60)
        save_review(*given)

    monkeypatch.setattr(reviews, "save_review", slowly)
    page = visit("/coach", **PHONE)
    drop(page, mine="".join(pgn(SCHOLARS_MATE, f"Rival {n}", ANN) for n in range(5)))
    expect(page.locator("#work")).to_contain_text("1 of 5 games")
    page.reload()
    expect(page.locator("#work-progress")).to_have_attribute("value", "1")
    with page.expect_request("**/job/cancel"):
        page.tap("#cancel-work")
    page.wait_for_timeout(300)  # For the request to arrive: its reply waits for these games.
    turns.release(5)
    expect(page.locator("#outcome")).to_contain_text("The review stopped after")
    page.tap("#start-review")
    expect(page.locator("#report-view")).to_contain_text("5 games reviewed")
    expect(page.locator("#pending")).to_be_hidden()


def test_cancel_stops_an_import_in_the_server_too(visit, monkeypatch):
    is_waiting, is_gone, is_over = (threading.Event() for _ in range(3))
    game, until_gone, import_games = Entry.game, routing.until_gone, importing.import_games

    def read(entry, **options):
        if entry.tags["White"] == "Rival 2":
            is_waiting.set()
            is_gone.wait(20)
        return game(entry, **options)

    async def listen(receive):
        asyncio.current_task().add_done_callback(lambda _: is_gone.set())
        await until_gone(receive)

    monkeypatch.setattr(Entry, "game", read)
    monkeypatch.setattr(routing, "until_gone", listen)
    monkeypatch.setattr(importing, "import_games", lambda *a: (import_games(*a), is_over.set()))
    page = visit("/coach")
    drop(page, mine="".join(pgn(SCHOLARS_MATE, f"Rival {n}", ANN) for n in range(5)))
    assert is_waiting.wait(20)
    page.click("#cancel-work")
    expect(page.locator("#outcome")).to_contain_text("Cancelled")
    assert is_over.wait(30)
    assert [name for (name,) in Store().rows("SELECT white FROM games")] == ["Rival 0", "Rival 1"]


def test_reviews_by_other_nets_are_offered_again(visit, reviewed):
    with Store().open() as connection:
        connection.execute("UPDATE reviews SET method = 'older' WHERE game = 1")
    page = visit("/coach")
    expect(page.locator("#pending")).to_contain_text("1 game of 4 still to review")
    page.click("#start-review")
    expect(page.locator("#outcome")).to_have_text("Reviewed 1 game.")


def test_with_no_name_in_common_the_page_asks_whose_games_they_are(visit):
    page = visit("/coach")
    drop(page, round=pgn(SCHOLARS_MATE, "Bob", MARKUP) + pgn(LEGALS_MATE, "Cy", "Dee"))
    expect(page.locator("#names span")).to_have_text(["Bob", MARKUP, "Cy", "Dee"])
    page.fill("#name", "Nobody")
    page.press("#name", "Enter")
    expect(page.locator("#naming-message")).to_contain_text("no player is named")
    page.locator("#names button").nth(1).click()
    expect(page.locator("#report-view h2").first).to_have_text(MARKUP)
    page.select_option("#player", label="Another name…")
    page.fill("#name", "Cy")
    page.press("#name", "Enter")
    expect(page.locator("#pending")).to_contain_text("1 game of 1 still to review")


def test_a_listed_game_is_found_reviewed_in_one_click_saved_and_deleted(visit, reviewed):
    page = visit("/coach#view=games")
    rows = page.locator("#games li")
    expect(rows).to_have_count(4)
    page.fill("#games-search", "onerror")
    expect(rows.locator(".players")).to_have_text([f"{MARKUP} \N{EN DASH} {ANN} 1220"])
    rows.locator("a").click()
    expect(page.locator("#mistakes")).to_contain_text("Nf6??")
    page.go_back()
    expect(rows).to_have_count(1)
    assert b"Nf6 $4" in saved(page, rows.get_by_role("button", name="Download"))
    rows.get_by_role("button", name="Delete").click()
    answer(page, "Delete")
    expect(page.locator("#games-title")).to_have_text("0 games")


def test_the_report_names_a_habit_steps_through_it_and_is_filtered(visit, reviewed, tmp_path):
    for day in range(1, 25):
        text = pgn(HUNG_QUEEN, ANN, f"Rival {day}", Date=f"2024.{2 + day // 9:02}.{day:02}")
        copy = load_game(Store(), imported(Store(), text).games[0])
        reviews.save_review(Store(), copy, reviews.load_review(Store(), 3))
    page = visit("/coach")
    expect(page.locator(".finding h3").first).to_contain_text("Weakness 1")
    figure = page.locator(".finding figure").first
    expect(figure.locator(".diagram text")).to_have_count(16)
    figure.get_by_role("radio", name="Start").press("ArrowRight")
    expect(figure).to_contain_text("Black to move, in check")
    expect(figure.locator(".checked")).to_have_count(1)
    page.keyboard.press("ArrowRight")
    expect(figure.locator("image[href$='wQ.svg']")).to_have_count(0)
    page.locator(".theme summary", has_text="Allowing mate").press("Enter")
    expect(page.locator(".theme[open] figure")).to_have_count(2)
    (tmp_path / "report.html").write_bytes(saved(page, page.locator("#save-report")))

    page.click("#show-progress")
    errors = page.locator("#progress-view figure", has_text="All errors")
    expect(errors.locator(".margin")).to_have_count(4)
    expect(errors).to_contain_text("In your first 14 games")
    page.locator("#selection-text").press("Enter")
    page.get_by_label("From").fill("2024-03-01")
    expect(errors.locator(".margin")).to_have_count(2)
    page.get_by_label("Speed").select_option("bullet")
    expect(page.locator("#progress-view")).to_contain_text("No reviewed game has")
    page.get_by_role("button", name="All games").click()
    expect(errors.locator(".margin")).to_have_count(4)
    page.click("#show-report")
    page.locator(".finding").first.get_by_role("link", name="Practise this").click()
    expect(page.locator("#drill-prompt")).to_contain_text("Qxe5+")

    page = page.context.browser.new_page(java_script_enabled=False, **PHONE)
    with page.context:
        page.goto((tmp_path / "report.html").as_uri())
        figure = page.locator("article figure").first
        queen, check = (
            figure.locator(f"use[href='#{name}']:visible") for name in ("white-queen", "check")
        )
        for shown in [(1, 0), (1, 1), (0, 0)]:
            assert (queen.count(), check.count()) == shown
            figure.locator(":checked").press("ArrowRight")
        assert figure.bounding_box()["width"] < PHONE["viewport"]["width"]


def test_a_class_table_leads_to_a_worksheet_that_prints_its_answers_last(
    browser, reviewed, tmp_path
):
    write_class(Store(), [person_named(Store(), ANN)], tmp_path)
    with (page := browser.new_page(**PHONE)).context:
        page.goto((tmp_path / "index.html").as_uri())
        assert fits_its_window(page)
        page.get_by_role("link", name=f"Worksheet for {ANN}").press("Enter")
        expect(page.locator(".answers")).to_contain_text("Qxf7#")
        assert fits_its_window(page)
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) == 2


def test_todays_practice_is_done_by_keyboard_with_a_refutation_and_a_hint(visit, reviewed):
    list(reviews.review_games(Store(), imported(Store(), SPOILED_WIN).games, workers=1))
    page = visit("/coach#view=drills")
    expect(page.locator("#drills-title")).to_contain_text("Today: 1 of")
    total = int(page.locator("#drills-title").text_content().split()[3].strip(","))
    page.focus("#drill-move")
    for step in range(1, total):
        expect(page.locator("#drills-title")).to_contain_text(f"Today: {step} of")
        played = page.locator("#drill-prompt").text_content().split(" here")[0].split()[-1]
        page.keyboard.type(played + "\n")
        expect(page.locator("#verdict b")).to_have_text("Not this time")
        expect(page.locator("#drill-lines span")).to_have_text(["Your move"])
        for key in ("Tab", "Enter"):  # From Try again to Hint.
            page.keyboard.press(key)
        expect(page.locator("#drill-hint")).to_contain_text("Look for a move with")
        for key in ("Tab", "Enter"):  # From the field to Show the answer.
            page.keyboard.press(key)
        expect(page.locator("#drill-lines span")).to_have_text(["The answer", "Your move"])
        page.keyboard.press("Enter")
    expect(page.locator("#drill-prompt")).to_contain_text("You were winning here")
    page.keyboard.press("Enter")
    expect(page.locator("#far .name")).to_contain_text("1500")
    expect(square(page, "g5")).to_have_class(re.compile("movable"))
    drag(page, "b1c3")
    expect(page.locator("#moves button")).to_have_count(2)
    page.go_back()
    expect(page.locator("#no-drill")).to_contain_text(f"You got 0 of {total - 1} positions right")
    page.select_option("#deck", label="All my mistakes")
    expect(page.locator("#no-drill")).to_contain_text("The next one comes back in")
    assert b"[FEN " in saved(page, page.locator("#save-study"))


@pytest.mark.parametrize("size", [(375, 553), (740, 360)])
def test_the_board_stays_in_sight_while_an_answer_is_stepped_through(visit, reviewed, size):
    page = visit("/coach#view=drills&theme=allowed+mate", **PHONE)
    page.set_viewport_size({"width": size[0], "height": size[1]})
    for name in ("a7", "a6"):
        square(page.locator("#drill-board"), name).tap()
    expect(page.locator("#verdict")).to_contain_text("Qxf7#")
    page.tap("#give-up")
    expect(page.locator("#next-drill")).to_be_visible()
    for step in page.locator("#drill-lines input").all():
        step.tap()
        expect(page.locator("#drill-board")).to_be_in_viewport(ratio=0.99)
    expect(page.locator("#drill-turn")).to_have_text("Black is checkmated")


def test_files_dropped_on_the_practice_are_puzzles_or_a_repertoire(visit, reviewed):
    page = visit("/coach#view=drills")
    page.set_input_files(
        "#puzzle-files", {"name": "p.csv", "mimeType": "text/csv", "buffer": PUZZLE}
    )
    expect(page.locator("#outcome")).to_have_text("Added 1 puzzle.")
    drop(page, study=REPERTOIRE)
    answer(page, "Black")
    expect(page.locator("#repertoires li")).to_contain_text("4 positions")
    assert Store().row("SELECT count(*) FROM games", [])[0] == 4


def test_a_repertoire_is_loaded_drilled_and_compared_with_the_games(visit, server):
    imported(Store(), ANNS_GAMES)
    page = visit("/coach#view=repertoires", **PHONE)
    drop(page, **{"<i>Open games": REPERTOIRE})
    answer(page, "Black")
    expect(page.locator("#repertoires li")).to_contain_text("<i>Open gamesBlack · 4 positions")
    left = page.locator("#departures details", has_text="You left it")
    expect(left).to_contain_text("3... Nf6 in 2 games")
    expect(left).to_contain_text("The repertoire has g6.")
    expect(left.locator(".arrow.good, .arrow.bad")).to_have_count(2)
    expect(left.get_by_role("link", name=MARKUP)).to_be_visible()
    assert b"( 2. Nf3 Nc6 )" in saved(page, page.get_by_role("button", name="Download"))
    page.get_by_role("link", name="Drill").tap()
    expect(page.locator("#drill-line")).to_have_text("1. e4")
    for name in ("e7", "e5"):
        square(page.locator("#drill-board"), name).tap()
    expect(page.locator("#verdict")).to_contain_text("Yes, e5.")
    page.tap("#next-drill")
    expect(page.locator("#drill-line")).to_have_text("1. e4 e5 2. Qh5")
    page.tap("#give-up")
    expect(page.locator("#verdict")).to_contain_text("Your repertoire plays Nc6.")
    page.tap("#show-repertoires")
    page.get_by_role("button", name="Delete").tap()
    answer(page, "Delete")
    expect(page.locator("#departures")).to_be_hidden()


def test_an_opponents_tree_and_worst_lines(visit):
    page = visit("/coach#view=opponent")
    drop(page, bob=BOBS_GAMES)
    branches = page.locator("#branches button")
    expect(branches).to_have_text(["e44 games100%", "d43 games0%"])
    branches.first.press("Enter")
    expect(page.locator("#tree-title")).to_have_text("What they have faced")
    page.keyboard.press("Enter")
    expect(branches).to_have_text(["Nf34 games100%"])
    page.go_back()
    expect(branches).to_have_text(["e54 games100%"])
    expect(page.locator("#spots figure")).to_contain_text("0% as White in 3 games")
    page.locator("#spots a").click()
    expect(branches).to_have_text(["f53 games0%"])
    page.click("#as-black")
    expect(page.locator("#tree-title")).to_contain_text("None of their games")


def test_a_likeness_trains_shows_its_curves_stops_and_plays(visit, runs, likeness, monkeypatch):
    use_a_trainer_that_waits(monkeypatch)
    page = visit("/coach#view=opponent")
    drop(page, bob=BOBS_GAMES)
    page.get_by_role("button", name="Train their likeness").click()
    expect(page.locator("#likeness .legend")).to_have_text("training 1.250")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#likeness-state")).to_have_text("Stopped.")
    expect(page.locator("#play-likeness")).to_be_hidden()
    (runs.parent / likeness).rename(training.likeness_folder(runs, "Ann"))
    drop(page, ann=BOBS_GAMES.replace("Bob", "Ann"))
    page.click("#play-likeness")
    expect(page.locator("#far .name")).to_have_text("Likeness of <i>Ann</i>")


def test_a_download_with_the_server_gone_saves_nothing_and_says_so(visit, reviewed):
    page, downloads = visit("/coach"), []
    page.on("download", lambda download: downloads.append(download))
    page.route("**/report.html*", lambda route: route.abort())
    page.click("#save-report")
    expect(page.locator("#notice")).to_contain_text("does not answer")
    assert not downloads


@pytest.mark.parametrize("device", [PHONE, SIDEWAYS])
def test_every_view_fits_a_phone(visit, reviewed, device):
    page = visit("/coach#view=opponent", **device)
    page.select_option("#opponent", ANN)
    views = {
        "opponent": "#branches button",
        "report": "#report-view table",
        "progress": "#progress-view svg",
        "games": "#games li",
        "repertoires": "#add-repertoire",
        "drills": "#drill-board",
    }
    for view, sign in views.items():
        page.tap(f"#show-{view}")
        expect(page.locator(sign).first).to_be_visible()
        assert fits_its_window(page), view
    assert page.locator("#drill-board").bounding_box()["height"] <= page.viewport_size["height"]


def test_firefox_reviews_drills_and_prepares(firefox, tmp_path):
    for name, text in {"ann": ANNS_GAMES, "open": REPERTOIRE, "bob": BOBS_GAMES}.items():
        (tmp_path / f"{name}.pgn").write_text(text)
    firefox.goto("/coach")
    firefox.type("#game-files", tmp_path / "ann.pgn")
    firefox.expect("#report-view", "Nf6?? in 2 games")
    firefox.click("#show-repertoires")
    firefox.type("#repertoire-files", tmp_path / "open.pgn")
    firefox.click(".question button:nth-child(2)")
    firefox.expect("#departures", "The repertoire has g6.")
    firefox.click("#repertoires .button")
    firefox.expect("#drill-line", "1. e4")
    firefox.drag("#drill-board [data-square=e7]", "#drill-board [data-square=e5]")
    firefox.expect("#verdict", "Yes, e5.")
    firefox.click("#show-opponent")
    firefox.type("#their-files", tmp_path / "bob.pgn")
    firefox.expect("#spots", "0% as White in 3 games")
    firefox.click("#show-games")
    firefox.click("#games a")
    firefox.expect("#accuracy", "%")
