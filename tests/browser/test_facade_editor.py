"""From a skewed photo to a traced pattern to a saved case, against `fissura serve`."""

import json

import numpy as np
import pypdfium2
import pytest
from playwright.sync_api import expect

from tests.browser.steps import follow, press
from tests.inference.facades import scenes
from tests.support import encode, photo

PADDING_PX = 44
TABLET = {"viewport": {"width": 820, "height": 1100}, "has_touch": True, "color_scheme": "dark"}
LEFT = "Settlement at the left side"


def on_screen(page, places, size):
    """Where places, with y up, lie on a map that has been fitted to this size."""
    box = page.locator("#map").bounding_box()
    shape = np.array([box["width"], box["height"]])
    scale = min((shape - 2 - 2 * PADDING_PX) / size)
    offsets = (np.array(places) - np.divide(size, 2)) * (scale, -scale)
    return (shape / 2 + (box["x"], box["y"]) + offsets).tolist()


def click_on(page, places, size):
    for place in on_screen(page, places, size):
        page.mouse.click(*place)


def saved(page):
    """The tracing that the server holds, once the page says that it has all."""
    expect(page.locator("#saving")).to_have_text("Saved")
    path = page.url.replace("/queries/", "/api/queries/").replace("editor", "tracing")
    return page.request.get(path).json()["tracing"]


def trace_the_photo(page, inspect):
    upload = encode(scenes.skewed_photo(), "JPEG", quality=92)
    page.get_by_label("Photo").set_input_files(
        {"name": "front.jpg", "mimeType": "image/jpeg", "buffer": upload}
    )
    press(page, "Trace this photo")
    expect(page.locator("#matches")).to_contain_text("Mark four corners")
    corners = [(x, scenes.PHOTO_PX[1] - y) for x, y in scenes.CORNERS_PX]
    click_on(page, [corners[n] for n in (2, 0, 3, 1)], scenes.PHOTO_PX)
    page.get_by_label("Width (m)").fill("8")
    page.get_by_label("Height (m)").press_sequentially("3000")
    press(page, "Straighten the photo")
    expect(page.locator("#complaint")).to_have_text("Height (m) takes a number from 0.1 to 500.")
    page.get_by_label("Height (m)").fill("3")
    expect(page.locator("#matches")).to_contain_text("narrowest crack that this photo can show")
    inspect(page, "editor-corners")
    press(page, "Straighten the photo")
    page.get_by_label("Openings").check()
    click_on(page, scenes.WINDOW_M, scenes.SIZE_M)
    page.get_by_label("Cracks").check()
    press(page, "Propose traces")
    press(page, "Accept")
    press(page, "Undo")
    click_on(page, saved(page)["proposals_m"][0][1:2], scenes.SIZE_M)
    expect(page.locator("#matches strong").first).to_have_text(LEFT)
    start, edge = on_screen(
        page, [saved(page)["cracks"][0]["points_m"][0], (1.1, 3)], scenes.SIZE_M
    )
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(start[0] + 30, start[1])
    page.mouse.move(*edge)
    page.mouse.up()


def draw_without_a_mouse(page, inspect):
    press(page, "Draw on a blank facade")
    expect(page.locator("#matches")).to_contain_text("No crack has been traced")
    for place in on_screen(page, [(7, 1), (8.5, 2.2)], (10, 3)):
        page.get_by_label("Openings").tap()
        page.touchscreen.tap(*place)
    page.get_by_label("Cracks").check()
    page.locator("#map").focus()
    for key in ["Space", *["Shift+ArrowDown"] * 2, "Space", "Enter", "m", *["ArrowDown"] * 7, "m"]:
        page.keyboard.press(key)
    expect(page.locator("#matches")).to_contain_text("Likely causes")
    tracing = saved(page)
    assert np.array(tracing["cracks"][0]["points_m"]) == pytest.approx(
        np.array([(5, 1.5), (5, 0)]), abs=0.1
    )
    assert np.ravel(tracing["openings_m"]) == pytest.approx((7, 1, 8.5, 2.2), abs=0.05)
    page.get_by_label("Outline").check()
    press(page, "Add a gable")
    assert len(saved(page)["outline_m"]) == 5
    inspect(page, "editor-tablet")
    page.keyboard.press("Control+z")
    assert saved(page) == tracing


def test_from_a_skewed_photo_to_a_saved_case(signed_in, new_page, inspect):
    page = signed_in
    follow(page, "Query")
    inspect(page, "query-start")
    trace_the_photo(page, inspect)

    saved(page)
    page.route("**/tracing/", lambda route: route.abort())
    page.get_by_label("Start (mm)").press_sequentially("12,5")
    expect(page.locator("#saving")).to_contain_text("kept on this device")
    page.reload()
    expect(page.get_by_label("Start (mm)")).to_have_value("12.5")
    page.unroute("**/tracing/")
    expect(page.locator("#matches")).to_contain_text("category 3")
    inspect(page, "editor-cracks")

    follow(page, "See the answer")
    page.get_by_label("over my facade").check()
    expect(page.locator("img.over").first).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator(".severe")).to_contain_text("BRE 251 category 3")
    inspect(page, "answer")
    with page.expect_download() as download:
        follow(page, "Pattern JSON")
    pattern = json.loads(download.value.path().read_text())
    (crack,), (window,) = pattern["cracks"], pattern["facade"]["openings"]
    assert crack["points_m"][0] == pytest.approx(scenes.CRACK_M[0], abs=0.03)
    assert crack["points_m"][-1] == pytest.approx(scenes.CRACK_M[-1], abs=0.1)
    assert (window["x_m"], window["y_m"]) == pytest.approx(scenes.WINDOW_M[0], abs=0.03)

    follow(page, "Save as a case")
    page.get_by_label("Title of a new case").fill("Mill Lane")
    press(page, "Save")
    follow(page, "record it")
    page.get_by_label("Cause", exact=True).fill(LEFT)
    page.get_by_label("Confirmed on site").check()
    page.get_by_label("Evidence").fill("A trial pit found a leaking drain.")
    inspect(page, "case-form")
    press(page, "Save the case")
    page.get_by_label("Photos").set_input_files(
        {"name": "drain.jpg", "mimeType": "image/jpeg", "buffer": photo(0)}
    )
    press(page, "Add photos")
    press(page, "Add to the library")
    expect(page.get_by_text("In the library", exact=True)).to_be_visible()
    inspect(page, "case")
    with page.expect_download() as download:
        follow(page, "PDF")
    assert len(pypdfium2.PdfDocument(download.value.path())) == 3

    tablet = new_page(storage_state=page.context.storage_state(), **TABLET)
    tablet.goto(f"{page.url}elevation/")
    draw_without_a_mouse(tablet, inspect)
