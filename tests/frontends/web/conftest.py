import json
import os
import shutil

import httpx
import pytest

from deeppurple.engine.human.player import RatedPlayer
from deeppurple.frontends.web.catalog import Catalog
from deeppurple.frontends.web.server import Server
from deeppurple.places import SHIPPED_MODELS
from tests.firefox_support import FirefoxPage, find_firefox, launch_firefox
from tests.web_support import find_chromium, launch, wait_until

_PREFERENCES = json.dumps({"advanced": True, "sound": False})


@pytest.fixture(scope="package")
def _server(tmp_path_factory):
    server = Server(Catalog(tmp_path_factory.mktemp("web") / "runs"))
    server.warm_up()
    with server.in_background():
        yield server


@pytest.fixture
def server(_server, tmp_path, monkeypatch):
    """One for all tests. Each finds it idle, with no runs and no kept games."""
    monkeypatch.setenv("DEEPPURPLE_DATA", str(tmp_path / "data"))
    yield _server
    wait_until(lambda: not len(_server.searches))
    shutil.rmtree(_server.catalog.runs, ignore_errors=True)


@pytest.fixture
def runs(server):
    return server.catalog.runs


@pytest.fixture
def likeness(runs):
    """The name of a model whose card is like one that `train --player` writes."""
    folder = shutil.copytree(SHIPPED_MODELS / "fast/policy", runs / "likeness-ann/policy")
    card = json.loads((folder / "card.json").read_text())
    card["likeness"] = {"player": "<i>Ann</i>", "rating": 1640}
    (folder / "card.json").write_text(json.dumps(card))
    return "runs/likeness-ann"


@pytest.fixture
def opponent(monkeypatch):
    """The rated opponent answers at once and never gives up, until a test says otherwise."""

    def behave(**replies):
        for name, reply in replies.items():
            monkeypatch.setattr(RatedPlayer, name, lambda *_, reply=reply: reply)

    behave(think_seconds=0, resigns=False, accepts_draw=False)
    return behave


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=120) as client:
        yield client


@pytest.fixture
def ask(client):
    """Post fields to an API route; return the reply, or for a search its last report."""

    def ask(route, **fields):
        response = client.post(f"/api/{route}", content=json.dumps(fields))
        assert response.status_code == 200, response.text
        return json.loads(response.text.splitlines()[-1])

    return ask


# Not for the whole session: while Playwright runs, no other test can start an event loop.
@pytest.fixture(scope="package")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="package")
def _window(browser, _server):
    """One for each kind of device: a new window costs more than most tests do."""
    windows = {}

    def window(device):
        if (key := repr(device)) not in windows:
            windows[key] = browser.new_context(reduced_motion="reduce", **device)
            windows[key].new_page().goto(f"{_server.url}/pieces/wK.svg")  # This tab keeps it open.
        return windows[key]

    return window


@pytest.fixture
def visit(_window, server):
    """Open a page. A script error, a breach of the policy or a foreign request fails the test."""
    windows, problems = set(), []

    def watch(page):
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda note: "Policy" in note.text and problems.append(note.text))
        page.on("request", lambda sent: server.url in sent.url or problems.append(sent.url))

    def visit(path="/", newcomer=False, **device):
        """Unless the visitor is a `newcomer`, the advanced settings are on and the sound is off."""
        if (window := _window(device)) not in windows:
            windows.add(window)
            window.on("page", watch)
        if not newcomer:
            window.pages[0].evaluate(f"localStorage.preferences = '{_PREFERENCES}'")
        page = window.new_page()
        page.goto(server.url + path)
        page.locator("[data-square], [data-cell], .card:visible").first.wait_for()
        return page

    yield visit
    for window in windows:
        window.remove_listener("page", watch)
        for page in window.pages[1:]:
            page.close()
        window.pages[0].evaluate("localStorage.clear()")
    assert not problems


@pytest.fixture(scope="package")
def _firefox(tmp_path_factory):
    if not find_firefox():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Firefox on the PATH")
    with launch_firefox(tmp_path_factory.mktemp("firefox")) as driver:
        yield driver


@pytest.fixture
def firefox(_firefox, server):
    yield FirefoxPage(_firefox, server.url)
    _firefox.navigate(f"{server.url}/pieces/wK.svg")  # The same origin, with no script running.
    _firefox.execute_script("sessionStorage.clear(); localStorage.clear()")
