"""Chromium, the moves that a person makes in it, and logs for it to draw."""

import json
import shutil
import time

from playwright.sync_api import expect

from deeppurple.files import write_bytes

PHONE = {"viewport": {"width": 340, "height": 700}, "has_touch": True, "is_mobile": True}
SIDEWAYS = PHONE | {"viewport": {"width": 740, "height": 360}}

# Left alone, Chromium calls home as it starts.
_FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    return next(filter(None, map(shutil.which, names)), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS)


def square(page, name):
    return page.locator(f"[data-square={name}]")


def choose(page, **settings):
    for name, value in settings.items():
        page.locator(f"#settings [name={name}]").select_option(str(value))


def load(page, kind, text):
    """`kind` is "fen" or "pgn"."""
    if not page.locator("#exchange").is_visible():
        page.click("#open-exchange")
    page.fill(f"#{kind}", text)
    page.click(f"#load-{kind}")
    page.locator("#exchange:not([open]), #exchange .error, .question").first.wait_for(
        state="attached"
    )


def without_engine(page):
    choose(page, side="both")
    page.uncheck("#settings [name=thinking]")
    page.evaluate("scrollTo(0, 0)")
    return page


def answer(page, label):
    """The question that the page is asking."""
    page.locator(".question").get_by_role("button", name=label).click()


def downloaded(page):
    """The game's PGN, by way of the dialog."""
    if not page.locator("#exchange").is_visible():
        page.click("#open-exchange")
    with page.expect_download() as download:
        page.click("#save-pgn")
    page.click("#close-exchange")
    return download.value.path().read_text("utf-8")


def movetext(page):
    return " ".join(downloaded(page).split("\n\n")[1].split())


def new_game(page, colour="White", fen=None, **menus):
    page.click("#new")
    page.get_by_role("radio", name=colour).check()
    for name, value in (menus | ({"start": "fen"} if fen else {})).items():
        page.locator(f"#new-game [name={name}]").select_option(str(value))
    if fen:
        page.fill("#new-game [name=fen]", fen)
    page.click("#start-game")
    page.locator("#new-game:not([open]), .question").first.wait_for(state="attached")


def kept(client):
    return client.get("/api/coach/games").json()["games"]


def kept_pgn(client, number):
    return client.get("/api/coach/game", params={"id": number}).json()["pgn"]


def drag(page, move, button="left"):
    page.mouse.move(*centre(page, move[:2]))
    page.mouse.down(button=button)
    page.mouse.move(*centre(page, move[2:]), steps=2)
    page.mouse.up(button=button)


def type_move(page, text):
    page.fill("#typed", text)
    page.press("#typed", "Enter")


def groove(page, wall):
    """A point near the middle of where `wall` would stand, seen from the first player's side."""
    box = square(page, wall[:2]).bounding_box()
    across, down = (0.8, -0.125) if wall[2] == "h" else (1.125, 0.2)
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def expect_plies(page, count):
    expect(page.locator("#moves button")).to_have_count(count)


def expect_current(page, name):
    expect(page.locator("#moves [aria-current]")).to_have_text(name)


def expect_moves(page, names):
    expect(page.locator("#moves button")).to_have_text(names.split())


def centre(page, name):
    box = square(page, name).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def fits_its_window(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def write_log(folder, rows):
    folder.mkdir(parents=True, exist_ok=True)
    lines = "".join(json.dumps({"format": 1, **row}) + "\n" for row in rows)
    write_bytes(folder / "metrics.jsonl", lines.encode())


def fit_rows(count):
    return [
        {"positions": 100 * n, "seconds": n, "loss": 1 / n, "valid_loss": 2 / n, "accuracy": 0.4}
        for n in range(1, count + 1)
    ]
