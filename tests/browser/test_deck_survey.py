"""An engineer takes a thermal mosaic from its upload to a report, on a real server."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.steps import follow, press
from tests.inference.surveys.decks.steps import AREAS_M2, mosaic
from tests.inference.surveys.test_outputs import text_of


def click_deck(page, *places):
    """At stations and offsets, while the whole deck is in view."""
    box = page.locator("#map").bounding_box()
    metre = min((box["width"] - 62) / 20, (box["height"] - 26) / 6.4)
    for station, offset in places:
        x = box["x"] + box["width"] / 2 + 18 + (station - 10) * metre
        y = box["y"] + box["height"] / 2 + (offset - 3.2) * metre
        page.mouse.move(x, y)
        page.mouse.click(x, y)


def delaminated_m2(page, *, other_than=None):
    expect(page.locator("#delaminated")).not_to_contain_text(f"{other_than} m²")
    return float(page.locator("#delaminated").inner_text().split()[0])


def test_from_a_geotiff_to_a_rejected_defect_to_the_report(signed_in, inspect, tmp_path):
    page = signed_in
    follow(page, "New deck")
    page.get_by_label("Thermal mosaic").set_input_files(mosaic(tmp_path))
    page.get_by_label("By day").check()
    page.get_by_label("Surface").select_option("Dry")
    page.get_by_label("Local time").fill("12:30")
    inspect(page, "deck-new")
    press(page, "Upload")
    expect(page.get_by_role("option", name="Model's doubt (MCD)").first).to_be_attached(
        timeout=90_000
    )
    at_first = delaminated_m2(page)
    assert at_first == pytest.approx(sum(AREAS_M2), rel=0.1)

    click_deck(page, (2.4, 2))
    expect(page.locator("#chosen")).to_have_text("D1")
    expect(page.locator("#readout")).to_contain_text(re.compile(r"Station 2\.\d+.* 25\.\d+ °C"))
    page.route("**/defects/", lambda route: route.abort())
    page.keyboard.press("r")
    expect(page.locator("#saving")).to_contain_text("kept in this browser")
    page.unroute_all()
    page.reload()
    rejected = delaminated_m2(page, other_than=at_first)
    assert at_first - rejected == pytest.approx(AREAS_M2[0], abs=0.3)
    press(page, "Add one")
    click_deck(page, (9, 4), (11, 4), (11, 6), (9, 6), (9, 4))
    drawn = delaminated_m2(page, other_than=rejected)
    assert drawn - rejected == pytest.approx(4, abs=0.3)
    page.keyboard.press("u")
    assert delaminated_m2(page, other_than=drawn) == rejected
    press(page, "D3, proposed")
    page.keyboard.press("c")
    expect(page.locator("#about")).to_contain_text("Confirmed by ann")
    inspect(page, "deck-map")

    follow(page, "Prepare")
    inspect(page, "deck-prepare")
    press(page, "Save the outline")
    page.get_by_text("Leave out or enter an area").click()
    page.get_by_label("It is").select_option("Sound patch")
    click_deck(page, (4, 4), (5.5, 4), (5.5, 6), (4, 6), (4, 4))
    press(page, "Add the area")
    expect(page.get_by_role("row", name="Sound patch")).to_contain_text(
        re.compile(r"(2\.9|3\.[01]) m²")
    )
    follow(page, "Soundings")
    click_deck(page, (17.2, 4))
    page.get_by_role("radio", name="Hollow").check()
    press(page, "Record it")
    expect(page.get_by_role("row", name="D4")).to_have_text(re.compile("Hollow\\s*$"))
    inspect(page, "deck-soundings")

    follow(page, "Report")
    press(page, "Write the report")
    for name in ("report.pdf", "quantities.csv"):
        with page.expect_download(timeout=90_000) as download:
            page.get_by_role("link", name=name).click(timeout=90_000)
        download.value.save_as(tmp_path / name)
    inspect(page, "deck-report")
    (reported,) = pd.read_csv(tmp_path / "quantities.csv")["delaminated_m2"]
    assert reported == pytest.approx(rejected, abs=0.15)
    assert f"Deck {reported:.1f} m²" in text_of(tmp_path / "report.pdf")
