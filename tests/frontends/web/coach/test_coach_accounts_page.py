import pytest
from playwright.sync_api import expect

from deeppurple.coach.store.database import Store
from deeppurple.coach.store.profiles import person_named
from tests.coach.games import ANN, ANNS_GAMES, imported, pgn
from tests.coach.sites import local_sites
from tests.web_support import PHONE, fits_its_window


@pytest.fixture(autouse=True)
def sites(monkeypatch):
    with local_sites(monkeypatch) as sites:
        yield sites


def test_typing_two_names_gives_one_report_and_later_only_the_new_games(visit, sites):
    sites.add("lichess", "Moss", range(2))
    sites.add("chesscom", "Rook", range(1))
    page = visit("/coach", **PHONE)
    assert fits_its_window(page)
    assert sites.requests == []
    page.get_by_label("Your Lichess name").fill("mos")
    page.keyboard.press("Enter")
    expect(page.locator("#outcome")).to_contain_text("Lichess has no account named 'mos'")
    page.keyboard.type("s")
    page.keyboard.press("Tab")
    page.keyboard.type("rook\n")
    expect(page.locator("#outcome")).to_have_text("Fetched 3 new games.Reviewed 3 games.")
    expect(page.locator("#report-view h2").first).to_have_text("Moss")
    expect(page.locator("#player option")).to_have_text(["Moss (3 games)", "Another name…"])
    sites.add("chesscom", "Rook", [9])
    page.tap("#fetch-games")
    expect(page.locator("#accounts [name=chesscom]")).to_have_value("rook")
    page.keyboard.press("Enter")
    expect(page.locator("#outcome")).to_have_text("Fetched 1 new game.Reviewed 1 game.")
    assert fits_its_window(page)


def test_a_profile_joins_and_separates_names_and_takes_a_rating(visit, server):
    imported(Store(), ANNS_GAMES + pgn("1. d4 d5 1-0", "annie", "Zed"))
    page = visit("/coach", **PHONE)
    page.tap("#edit-profile")
    expect(page.locator("#profile-name")).to_be_focused()
    page.keyboard.type("nobody\n")
    expect(page.locator("#profile-message")).to_contain_text("no player is named")
    page.fill("#profile-name", "annie")
    page.keyboard.press("Enter")
    expect(page.locator("#profile-names b")).to_have_text(["O'Hara, A.", ANN, "annie"])
    page.get_by_role("button", name="Separate O'Hara, A.").tap()
    expect(page.locator("#profile-names b")).to_have_text([ANN, "annie"])
    assert fits_its_window(page)
    with page.expect_response("**/profile"):
        page.locator("#profile").get_by_label("Chess.com").fill("1100")
        page.tap("#close-profile")
    expect(page.locator("#player option").first).to_have_text(f"{ANN} (4 games)")
    assert person_named(Store(), "annie").ratings == (("chesscom", 1100),)


def test_an_opponent_is_fetched_and_not_reviewed_and_the_next_starts_from_the_first_move(
    visit, sites
):
    sites.add("lichess", "Bob", range(3))
    sites.add("chesscom", "Cy", range(2), moves="1. d4 d5 1-0")
    page = visit("/coach#view=opponent")
    page.click("#fetch-theirs")
    page.locator("#accounts [name=lichess]").fill("bob")
    page.keyboard.press("Enter")
    branches = page.locator("#branches button")
    expect(branches).to_have_text(["e43 games0%"])
    branches.click()
    expect(branches).to_have_text(["e53 games0%"])
    page.click("#fetch-theirs")
    expect(page.locator("#accounts [name=lichess]")).to_have_value("bob")
    page.locator("#accounts [name=chesscom]").fill("cy")
    page.keyboard.press("Enter")
    expect(branches).to_have_text(["d42 games100%"])
    assert person_named(Store(), "Cy").spellings == ("Cy",)
    assert not list(Store().rows("SELECT 1 FROM reviews"))


def test_a_departure_reached_by_two_move_orders_is_listed_once(visit, client):
    games = ["1. d4 d5 2. Nf3 Nf6 3. h3 1-0", "1. Nf3 Nf6 2. d4 d5 3. h3 1-0"]
    imported(Store(), "".join(pgn(moves, ANN, f"Rival{n}") for n, moves in enumerate(games)))
    client.post("/api/coach/repertoires?side=white", content="1. d4 d5 2. Nf3 Nf6 3. c4 *")
    page = visit("/coach#view=repertoires")
    expect(page.locator("#departures figcaption > p:first-child")).to_have_text(
        ["3. h3 in 2 games"]
    )
