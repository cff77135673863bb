"""Every page, filled by the demonstration, in both themes."""

import pytest
from playwright.sync_api import expect

from benchmarks.server import Server
from tests.browser.steps import create_account, follow, press, wait_for_jobs
from tests.support import NEW_MODEL, eventually

PAGES = {
    "home": "/",
    "campaigns": "/campaigns/",
    **{
        tab or "overview": f"/campaigns/demonstration/{tab}"
        for tab in ("", "pairs/", "agreement/", "train/", "exports/", "design/", "delete/")
    },
    **{name: f"/{name}/" for name in ("queries", "library", "models", "jobs", "people", "account")},
    "query": "/queries/1/",
    "archetype": "/library/archetypes/102/",
    "model": f"/models/{NEW_MODEL}/",
    "segmentation-model": "/models/3/",
    "segmentation-models": "/models/of/mortar/",
    "experiments": "/models/experiments/",
    "import-model": "/models/import/",
    "joints-model": "/models/4/",
    "surveys": "/surveys/",
    **{
        f"tunnel-{tab}": f"/surveys/1/{tab}"
        for tab in ("", "sections/", "review/", "review/lines/", "blocks/", "model/", "settings/")
    },
    "decks": "/decks/",
    **{f"deck-{tab}": f"/decks/2/{tab}" for tab in ("", "growth/", "model/", "settings/")},
    "job": "/jobs/4/",
    "upload": "/agreement/",
}
OF_THEME_AND_WIDTH = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
"""The rules of axe-core whose outcome a page's colours or width can change."""


@pytest.fixture(scope="module")
def demonstration(tmp_path_factory, browser):
    """The server, and the cookies of its admin."""
    with Server(tmp_path_factory.mktemp("demonstration")) as server:
        page = browser.new_page()
        create_account(page, server.admin_link, "admin")
        eventually(lambda: page.request.get(server.url + PAGES["model"]).ok, seconds=600, pause_s=1)
        tunnel = f"{server.url}/surveys/1/"
        eventually(lambda: "(MCD)" in page.request.get(tunnel).text(), seconds=600, pause_s=1)
        cookies = page.context.storage_state()
        page.close()
        yield server, cookies


def test_every_page_is_filled_and_accessible(demonstration, new_page, inspect):
    server, cookies = demonstration
    page = new_page(storage_state=cookies)

    def look(theme, width):
        page.emulate_media(color_scheme=theme)
        page.set_viewport_size({"width": width, "height": 800})

    for name in PAGES:
        look("light", 1280)
        assert page.goto(server.url + PAGES[name]).ok
        wait_for_jobs(page)
        assert page.evaluate(
            "[...document.images].every(i => i.naturalWidth || i.loading == 'lazy')"
        )
        inspect(page, f"light-{name.strip('/')}")
        look("dark", 820)
        inspect(page, f"dark-{name.strip('/')}", OF_THEME_AND_WIDTH)


def test_the_upload_page_reproduces_published_values(demonstration, new_page, inspect, data):
    server, cookies = demonstration
    page = new_page(storage_state=cookies)

    def upload(name, *, raters_in_rows=False):
        page.goto(server.url + PAGES["upload"])
        page.get_by_label("Ratings table").set_input_files(data / name)
        page.get_by_label("Each row is a rater").set_checked(raters_in_rows)
        press(page, "Show the agreement")

    everyone = page.get_by_role("row", name="All raters")
    upload("ratings/hayes-krippendorff-2007.csv")
    expect(everyone).to_contain_text("0.47650.75980.7574")
    upload("ratings/krippendorff-2018-p290.csv", raters_in_rows=True)
    expect(everyone).to_contain_text("0.74340.81540.8491")
    upload("ratings/ba1986.csv")
    page.get_by_label("Standard rater", exact=True).select_option("wright1")
    expect(page.get_by_role("row", name="mini1")).to_contain_text("0.9427 0.8505 to 0.9787")
    page.get_by_text("Check the first ratings").click()
    page.get_by_text("Import as a campaign").click()
    inspect(page, "table")
    upload("zooniverse/fossil-finder-classifications.csv")
    expect(page.get_by_text("Zooniverse export of 41 classifications")).to_be_visible()
    inspect(page, "table-zooniverse")
    upload("zooniverse/supernovae-workflows.csv")
    expect(page.get_by_text("workflows export, which holds no ratings")).to_be_visible()
    inspect(page, "upload-refused")


def test_leaving_a_rater_out_shows_alpha_before_and_after(demonstration, new_page):
    server, cookies = demonstration
    page = new_page(storage_state=cookies)
    page.goto(server.url + PAGES["train/"])
    before, after = (page.locator(f"#live td.number:nth-child({column})") for column in (2, 3))
    expect(after).to_have_text(before.all_inner_texts())
    for number in (7, 8, 9):
        page.get_by_label(f"Simulated {number}").check()

    def total(column):
        """Pairs are dealt at random, so one question's alpha alone may not rise."""
        return sum(map(float, column.all_inner_texts()))

    eventually(lambda: total(after) > total(before) + 0.02)


def test_it_is_removed_even_while_its_model_is_active(demonstration, new_page):
    server, cookies = demonstration
    page = new_page(storage_state=cookies)
    page.goto(server.url + PAGES["model"])
    press(page, "Make this the active model")
    follow(page, "Fissura")
    press(page, "Remove the demonstration")
    expect(page.get_by_text("1 campaign, ")).to_be_visible()
    press(page, "Delete for good")
    expect(page.get_by_text("Deleted the demonstration")).to_be_visible()
    expect(page.get_by_role("link", name="Model 1 (starter)")).to_be_visible()
    for name in ("overview", "model", "query", "tunnel-", "deck-"):
        assert page.goto(server.url + PAGES[name]).status == 404
    assert "Traceback" not in server.log.read_text()
