"""An admin takes real photos from an upload to an active model, on a real server."""

from playwright.sync_api import expect

from tests.browser.steps import follow, press
from tests.support import NEW_MODEL


def test_from_photos_and_masks_to_an_active_model(signed_in, inspect, data):
    photos, page = data / "mortar-photos/val", signed_in
    for link in ("Models", "Mortar", "Upload images and masks"):
        follow(page, link)
    page.get_by_label("Title").fill("Brick walls")
    for name in ("Images", "Masks"):
        files = sorted((photos / name.lower()).iterdir())[:10]
        page.get_by_label(name, exact=True).set_input_files(files)
    inspect(page, "masks-new")
    press(page, "Upload")
    overlay = page.get_by_alt_text("051.jpg, under its mask")
    expect(overlay).to_be_visible()
    inspect(page, "masks-images")
    page.get_by_label("Hide the masks").check()
    expect(overlay).to_be_hidden()

    follow(page, "Train")
    page.get_by_label("Start from").select_option("2")
    page.get_by_label("Time budget").fill("0.1")
    inspect(page, "masks-train")
    press(page, "Start training")
    expect(page.get_by_role("heading", name="Predictions so far")).to_be_visible()
    expect(page.get_by_role("link", name="See the result")).to_be_visible(timeout=90_000)
    inspect(page, "masks-job")
    follow(page, "See the result")
    press(page, "Make this the active model")
    expect(page.get_by_text(f"Model {NEW_MODEL} now segments mortar.")).to_be_visible()
    inspect(page, "masks-model")
    with page.expect_download() as download:
        follow(page, "Download")

    for link in ("Mortar in wall photos", "Brick walls", "Compare models"):
        follow(page, link)
    page.get_by_label("Model 2 (starter)").check()
    inspect(page, "masks-compare")
    press(page, "Compare")
    follow(page, "See the result")
    expect(page.get_by_text("On 2 images that no model here has learnt from")).to_be_visible()
    inspect(page, "masks-comparison")
    press(page, "Make this the active model")
    expect(page.get_by_text("Model 2 (starter) now segments mortar.")).to_be_visible()

    for link in ("Models", "Import a model"):
        follow(page, link)
    page.get_by_label("Model file").set_input_files(download.value.path())
    press(page, "Import")
    expect(page.get_by_role("heading", name=f"Model {NEW_MODEL + 1}")).to_be_visible()
    follow(page, "Mortar in wall photos")
    inspect(page, "masks-list")
