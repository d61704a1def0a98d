import re
import shutil

from marionette_driver.keys import Keys
from playwright.sync_api import expect

from deeppurple.cli import deeppurple
from deeppurple.inference.stages import read_stages
from deeppurple.places import SHIPPED_MODELS
from tests.web_support import PHONE, fit_rows, fits_its_window, write_log


def card(page, name):
    return page.locator("article", has=page.get_by_role("heading", name=name, exact=True))


def chart(card, title):
    heading = card.page.get_by_role("heading", name=title, exact=True)
    return card.locator("figure:visible", has=heading)


def test_the_empty_page_advises_commands_that_exist_in_an_order_that_works(visit):
    page = visit("/training")
    expect(page.locator("#no-runs")).to_be_visible()
    advised = [text.split()[1] for text in page.locator("#no-runs code").all_text_contents()]
    assert advised[:2] == ["preprocess", "fit"]
    assert set(advised) <= set(deeppurple.list_commands(None))


def test_a_net_shows_every_stage_and_says_which_log_is_missing(visit, runs):
    shutil.copytree(SHIPPED_MODELS / "accurate/policy", runs / "policy")
    (runs / "policy/metrics-2.jsonl").unlink()
    page = visit("/training")
    whole, partial = card(page, "accurate/policy"), card(page, "runs/policy")
    expect(whole.locator(".summary")).to_contain_text("32.6M positions")
    expect(chart(whole, "Loss").locator("polyline.series-1")).to_have_count(6)
    expect(whole.locator(".notes")).not_to_contain_text("was not kept")
    expect(chart(partial, "Loss").locator("polyline.series-1")).to_have_count(5)
    expect(partial).to_contain_text("The log of stage 2 (8.36M positions) was not kept")
    human = card(page, "human/policy")
    expect(human.get_by_label("Show the earlier stages")).to_be_checked()
    expect(human).to_contain_text("Stage 6 learnt from other games")
    figures = page.locator("figure").count()
    expect(page.locator(".axis", has_text="Positions learnt from")).to_have_count(figures)
    texts = page.locator("figure .axis, figure p").all_text_contents()
    assert len(texts) == 3 * figures and all(texts) and "undefined" not in texts


def test_a_short_stage_after_long_ones_is_shown_by_itself_at_first(visit, runs):
    shutil.copytree(SHIPPED_MODELS / "accurate/policy", runs / "policy")
    write_log(runs / "policy", fit_rows(3))
    run = card(visit("/training"), "runs/policy")
    expect(chart(run, "Loss").locator("polyline.series-1")).to_have_count(1)
    run.get_by_label("Show the earlier stages").check()
    expect(chart(run, "Loss").locator("polyline.series-1")).to_have_count(6)


def test_different_quantities_never_share_an_axis(visit):
    page = visit("/training")
    taught, value = card(page, "fast/policy"), card(page, "accurate/value")
    # Only its first stage, of three, had no teacher.
    expect(chart(taught, "Loss").locator("polyline.series-0")).to_have_count(1)
    expect(chart(taught, "Loss").locator("polyline.series-1")).to_have_count(3)
    expect(chart(taught, "Loss against the teacher").locator("polyline")).to_have_count(2)
    # Its first two stages, of five, trained a policy net.
    expect(chart(value, "Loss").locator("polyline")).to_have_count(3)
    value.get_by_text("the first 2 trained a policy net").click()
    expect(chart(value, "Loss").last.locator("polyline.series-1")).to_have_count(2)


def test_the_strength_of_a_net_adds_up_over_its_stages(visit):
    strength = chart(card(visit("/training"), "quoridor"), "Strength")
    logs = (stage.log for stage in read_stages(SHIPPED_MODELS / "quoridor"))
    total = sum([row["elo"] for row in log.rows if "elo" in row][-1] for log in logs)
    expect(strength.locator(".legend")).to_have_text(f"net alone {total:.0f}")


def test_the_page_says_when_a_fit_has_finished(visit, runs):
    write_log(runs / "policy", fit_rows(3))
    page = visit("/training")
    expect(card(page, "runs/policy").get_by_role("status")).to_have_text("Training…")
    shutil.copyfile(SHIPPED_MODELS / "fast/policy/card.json", runs / "policy/card.json")
    expect(card(page, "runs/policy").get_by_role("status")).to_have_text("Finished")
    expect(page).to_have_title(re.compile("^Finished: runs/policy"))


def test_values_are_read_by_finger_and_by_key_while_the_log_grows(visit, runs):
    write_log(runs / "policy", fit_rows(4))
    page = visit("/training", **PHONE)
    loss = chart(card(page, "runs/policy"), "Loss")
    expect(loss.locator(".legend")).to_have_text("training 0.250validation 0.500")
    box = loss.locator("polyline").first.bounding_box()
    page.touchscreen.tap(box["x"], box["y"])
    expect(loss.locator(".legend")).to_contain_text("training 1.000")
    loss.get_by_role("slider").press("ArrowRight")
    write_log(runs / "policy", fit_rows(5))
    expect(card(page, "runs/policy")).to_contain_text("500 positions")
    reading = "training 0.500, validation 1.000 at 200, 2 s"
    expect(page.locator(":focus")).to_have_attribute("aria-valuetext", reading)
    page.keyboard.press("End")
    expect(loss.locator(".legend")).to_contain_text("training 0.200")
    assert fits_its_window(page)


def test_a_half_written_line_and_a_nan_are_reported_and_the_curves_stay(visit, runs):
    rows = fit_rows(5)
    rows[2]["loss"] = float("nan")
    write_log(runs / "<b>policy", rows)
    with (runs / "<b>policy/metrics.jsonl").open("a") as log:
        log.write('{"format": 1, "positions": 6')
    run = card(visit("/training"), "runs/<b>policy")
    expect(run).to_contain_text("last line is half written")
    expect(run).to_contain_text(re.compile("loss was not a number.*first at 300 positions"))
    lines = chart(run, "Loss").locator("polyline").all()
    assert [line.get_attribute("points").count(",") for line in lines] == [2, 2, 5]


def test_firefox_reads_a_curve(firefox, runs):
    write_log(runs / "policy", fit_rows(3))
    firefox.goto("/training")
    firefox.expect("#runs .legend", "training 0.333")
    firefox.type("#runs .plot", Keys.HOME)
    firefox.expect("#runs .legend", "training 1.000")
