"""Retake docs/images/*.png from a real server: python -m docs.screenshots --help

Run it from the top of the repository. It needs Chromium and the test extra.
"""

import os
import tempfile
from functools import partial
from pathlib import Path

import click
from playwright.sync_api import expect, sync_playwright

from deeppurple.coach.store.database import DATA_VARIABLE
from deeppurple.frontends.web.catalog import Catalog
from deeppurple.frontends.web.server import Server
from tests.web_support import choose, drag, expect_plies, groove, launch, load, type_move

IMAGES = Path(__file__).parent / "images"
WINDOW = {"width": 1180, "height": 780}
SCALE = 1.25
CHESS_GAME = """
1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. O-O Be7 6. Re1 b5 7. Bb3 d6 8. c3 O-O 9. h3 Na5
10. Bc2 c5 11. d4 Qc7 12. Nbd2
"""
REVIEWED_GAME = """
[White "Anderssen"] [Black "Kieseritzky"]
1. e4 e5 2. f4 exf4 3. Bc4 Qh4+ 4. Kf1 b5 5. Bxb5 Nf6 6. Nf3 Qh6 7. d3 Nh5 8. Nh4 Qg5 9. Nf5 c6
10. g4 Nf6 11. Rg1 cxb5 12. h4 Qg6 13. h5 Qg5 14. Qf3 Ng8 15. Bxf4 Qf6 16. Nc3 Bc5 17. Nd5 Qxb2
18. Bd6 Bxg1 19. e5 Qxa1+ 20. Ke2 Na6 21. Nxg7+ Kd8 22. Qf6+ Nxf6 23. Be7# 1-0
"""
QUORIDOR_GAME = "e2 e8 e3 e7 e4 e6 d3h e6h f3h c6h e5v d5v"
CONNECT_FOUR_GAME = "44443533256"


def chess(page):
    load(page, "pgn", CHESS_GAME)
    expect(page.locator("#moves button").last).to_have_text("Nbd2")
    page.click("#back")
    for stroke in ("a2a4", "f5f5"):
        drag(page, stroke, "right")
    think(page)


def review(page):
    load(page, "pgn", REVIEWED_GAME)
    page.click("#show-review")
    page.click("#start-review")
    page.locator("#mistakes .head").first.click()
    page.mouse.move(0, 0)


def quoridor(page):
    choose(page, side="both")
    page.uncheck("[name=thinking]")
    for move in QUORIDOR_GAME.split():
        type_move(page, move)
        expect(page.locator("#moves button").last).to_have_text(move)
    page.check("[name=thinking]")
    think(page)
    page.mouse.move(*groove(page, "g6h"))


def connect_four(page):
    choose(page, side="both")
    for plies, move in enumerate(CONNECT_FOUR_GAME, 1):
        type_move(page, move)
        expect_plies(page, plies)
    page.check("[name=thinking]")
    think(page)


def training(page):
    page.locator("#shipped").evaluate("(nets) => nets.previousElementSibling.scrollIntoView()")


def coach(page, games):
    page.set_input_files("#game-files", games)
    page.locator(".finding figure").first.wait_for(timeout=900_000)
    page.reload()
    page.locator(".finding figure").first.wait_for()
    page.set_viewport_size(WINDOW | {"height": 1060})
    page.wait_for_load_state("networkidle")


def think(page):
    page.check("[name=advanced]")
    choose(page, seconds=3)
    page.uncheck("[name=advanced]")
    expect(page.locator("#thought")).to_have_attribute("aria-busy", "false", timeout=30_000)
    page.evaluate("document.activeElement.blur()")
    page.mouse.move(0, 0)


PAGES = {
    "chess": ("/", chess),
    "review": ("/", review),
    "coach": ("/coach", coach),
    "quoridor": ("/quoridor", quoridor),
    "games": ("/games", connect_four),
    "training": ("/training", training),
}


@click.command()
@click.argument("names", nargs=-1, required=True, type=click.Choice(list(PAGES)))
@click.option("--games", type=click.Path(exists=True), help="One player's PGN, for `coach`.")
def main(names, games):
    if "coach" in names and not games:
        raise click.UsageError("coach needs --games")
    with tempfile.TemporaryDirectory() as scratch:
        server = Server(Catalog(Path(scratch) / "runs", model="fast"))
        with server.in_background(), sync_playwright() as playwright:
            server.warm_up()
            browser = launch(playwright)
            for name in names:
                os.environ[DATA_VARIABLE] = str(Path(scratch) / name)  # Each has its own store.
                path, stage = PAGES[name]
                page = browser.new_page(viewport=WINDOW, device_scale_factor=SCALE)
                page.goto(server.url + path)
                page.locator("[data-square]:visible, [data-cell], .card:visible").first.wait_for()
                (partial(stage, games=games) if stage is coach else stage)(page)
                page.screenshot(path=IMAGES / f"{name}.png", animations="disabled")
                page.close()


if __name__ == "__main__":
    main()
