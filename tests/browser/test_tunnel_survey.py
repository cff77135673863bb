"""An engineer takes a scan from its upload to a report, on a real server."""

import pandas as pd
from playwright.sync_api import expect

from inference.tunnels.simulation.scans import Scan
from tests.browser.steps import follow, press, wait_for_jobs
from tests.inference.surveys.test_outputs import text_of
from tests.support import eventually

SLOW = {"timeout": 180_000}


def on_map(page, across, down):
    box = page.locator("#map").bounding_box()
    return box["x"] + box["width"] / 2 + across, box["y"] + box["height"] / 2 + down


def draw_across(page, down):
    for across in (-150, 150):
        page.mouse.move(*on_map(page, across, down))
        page.mouse.click(*on_map(page, across, down))


def steps_of(page):
    return page.locator("#history li")


def test_from_a_laz_to_a_correction_to_the_report(signed_in, new_page, inspect, tmp_path):
    scan = Scan(length_m=7, width_m=2.6, spacing_m=0.009, spall_m=0).write(
        tmp_path / "Box Hill.laz"
    )
    page = signed_in
    follow(page, "New survey")
    page.get_by_label("Files").set_input_files(scan)
    for label, value in {
        "Start chainage": "1200",
        "Left wall": "down",
        "Right wall": "up",
        "Pixel size": "10",
    }.items():
        page.get_by_label(label).fill(value)
    inspect(page, "survey-new")

    page.route("**/api/uploads/**", lambda route: route.abort())
    press(page, "Upload")
    expect(page.get_by_text("The server is not answering")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    page.unroute_all()
    page.get_by_label("Choose the same files again").set_input_files(scan)
    inspect(page, "survey-resume")
    press(page, "Resume")

    expect(page.get_by_role("option", name="Model's doubt (MCD)")).to_be_attached(**SLOW)
    expect(page.get_by_text("1,200.0 to 1,207.0 m")).to_be_visible()
    page.mouse.move(*on_map(page, 0, -40))
    expect(page.locator("#readout")).to_contain_text("from the crown, up")
    expect(page.locator("#readout")).to_contain_text("Depth")
    expect(page.locator("#ruler")).to_contain_text("1,204 m")
    inspect(page, "survey-map")
    page.route("**/tiles/depth/**", lambda route: route.fulfill(status=202))
    page.get_by_label("Colour by").select_option("depth")
    expect(page.locator("#map.fetching")).to_be_visible()
    page.unroute_all()
    expect(page.locator("#map.fetching")).to_have_count(0)
    before = page.url
    page.locator("#strip").click(position={"x": 150, "y": 70})
    eventually(lambda: page.evaluate("location.href") != before)

    follow(page, "Marks")
    page.mouse.click(*on_map(page, -100, -100))
    page.get_by_label("Note").fill("Flush pointing")
    press(page, "Mark it")
    inspect(page, "survey-marks")
    follow(page, "Review")
    expect(page.get_by_text("Marked on site: Flush pointing")).to_be_visible()
    draw_across(page, 0)
    expect(steps_of(page)).to_have_count(2)
    page.keyboard.press("u")
    expect(steps_of(page).first).to_contain_text("Undid")

    # Drawn work survives a dropped connection, hiding its layer, and leaving the page.
    page.route("**/api/patches/**", lambda route: route.abort())
    draw_across(page, 12)
    expect(page.locator("#saving")).to_contain_text("Offline")
    page.keyboard.press("j")
    follow(page, "Blocks")
    page.unroute_all()
    wait_for_jobs(page)
    inspect(page, "survey-blocks")
    page.go_back()
    expect(steps_of(page).first).to_contain_text("3. Drew a joint: ann")
    expect(page.locator("#saving")).to_have_text("Saved")

    # A second window draws on a patch that has changed under it.
    other = new_page(storage_state=page.context.storage_state())
    other.goto(page.url)
    expect(steps_of(other)).to_have_count(4)
    page.locator("#map").focus()
    for key in ("Space", *["Shift+ArrowDown"] * 5, "Space"):
        page.keyboard.press(key)
    expect(steps_of(page)).to_have_count(5)
    draw_across(other, 90)
    expect(other.get_by_text("ann has changed this patch")).to_be_visible()
    inspect(other, "survey-conflict")
    press(other, "Add my lines")
    expect(steps_of(other)).to_have_count(6)
    other.keyboard.press("n")
    expect(other.get_by_role("button", name="Adopt")).to_be_enabled()
    other.keyboard.press("a")
    expect(other.get_by_text("To keep an alternative, adopt it first")).to_be_visible()
    other.keyboard.press("a")
    expect(other.get_by_text("1 of 4 patches checked")).to_be_visible()
    inspect(other, "survey-review")

    follow(page, "Report")
    press(page, "Write the report")
    expect(page.get_by_role("link", name="report.pdf")).to_be_visible(**SLOW)
    inspect(page, "survey-report")
    files = {}
    for name in ("report.pdf", "patches.csv"):
        with page.expect_download() as download:
            follow(page, name)
        files[name] = download.value.path()
    assert "1 of 4 patches" in text_of(files["report.pdf"])
    corrected = pd.read_csv(files["patches.csv"]).query("corrected")
    assert corrected["reviewer"].tolist() == ["ann"]
    assert corrected["wrong_share"].item() > 0.02

    follow(page, "Zones")
    for corner in [(-100, -100), (100, -100), (100, 100), (-100, -100)]:
        page.mouse.move(*on_map(page, *corner))
        page.mouse.click(*on_map(page, *corner))
    page.get_by_label("Name").fill("Repair")
    press(page, "Add the zone")
    expect(page.get_by_role("button", name="Remove")).to_be_visible()
    inspect(page, "survey-zones")
