import csv

import pytest
from playwright.sync_api import expect

from tests.browser.steps import pair_shown, press, rate_by_key
from tests.support import PASSWORD, eventually

PREPARE = """
from io import StringIO
from django.core.management import call_command
call_command("adduser", "admin", role="admin", token=True)
call_command("campaign", "walls", pairs=40, repeats=0, stdout=StringIO())
for number in range(10): call_command("adduser", f"rater-{number}", role="rater", campaign="walls")
"""


@pytest.fixture(scope="module")
def server(shared_server):
    shared_server.admin, *links = shared_server.python(PREPARE).split()
    shared_server.raters = ((f"rater-{number}", link) for number, link in enumerate(links))
    return shared_server


@pytest.fixture
def page(server, new_page):
    """A new rater's page at the first pair. `stored()` gives the server's rows for that rater."""
    (name, link), page = next(server.raters), new_page()
    page.goto(link.replace("8000", str(server.port), 1))
    page.get_by_label("New password", exact=True).fill(PASSWORD)
    page.get_by_label("confirmation").fill(PASSWORD)
    press(page, "Save and sign in")
    page.get_by_role("link", name="Start rating").click()
    press(page, "Start rating")
    pair_shown(page)

    def stored(*columns):
        _, content = server.call("GET", "/api/campaigns/walls/ratings.csv", token=server.admin)
        rows = csv.DictReader(content.decode().splitlines())
        return [tuple(row[column] for column in columns) for row in rows if row["rater"] == name]

    page.stored = stored
    return page


def test_going_back_revises_an_answer_even_after_a_reload(page):
    first = rate_by_key(page, "410")
    second = pair_shown(page)
    page.keyboard.type("2")
    page.keyboard.press("Backspace")
    assert pair_shown(page) == second
    eventually(lambda: page.stored("pattern"))
    page.reload()
    pair_shown(page)
    page.keyboard.press("Backspace")
    expect(page.locator("#rating")).to_have_attribute("data-assignment", first)
    expect(page.get_by_label("Very similar").first).to_be_checked()
    page.keyboard.type("2cOn second thoughts: 3")
    press(page, "Save the change")
    assert pair_shown(page) == second
    expected = [(first, "1", "0", "", "2", "On second thoughts: 3")]
    columns = ("assignment", "pattern", "severity", "overall", "revision", "comment")
    eventually(lambda: page.stored(*columns) == expected)
    expect(page.get_by_role("status").first).to_contain_text("1 of about")


def test_answers_given_offline_survive_a_closed_page_and_arrive_once(page):
    page.wait_for_load_state("networkidle")
    page.context.set_offline(True)
    given = [rate_by_key(page, digits) for digits in ("111", "222", "333")]
    expect(page.get_by_text("Answers kept on this device: 3")).to_be_visible()
    assert page.stored("pattern") == []
    context, url = page.context, page.url
    page.close()
    context.set_offline(False)
    again = context.new_page()
    again.goto(url)
    eventually(lambda: page.stored("assignment", "pattern") == list(zip(given, "012", strict=True)))
    assert pair_shown(again) not in given


def test_an_answer_whose_reply_is_lost_is_sent_again_and_counts_once(page):
    sent = []

    def lose_the_first_reply(route):
        response = route.fetch()
        sent.append(route.request.post_data_json)
        return route.abort() if len(sent) == 1 else route.fulfill(response=response)

    page.route("**/rating/*", lose_the_first_reply)
    page.wait_for_timeout(300)
    rate_by_key(page, "123")
    expect(page.get_by_text("No connection")).to_be_visible()
    expect(page.get_by_text("No connection")).to_be_hidden()
    assert sent[0] == sent[1]
    assert page.stored("revision", "seconds") == [("1", str(round(sent[0]["seconds"], 2)))]
    assert sent[0]["seconds"] >= 0.3


def test_the_answers_fit_a_phone_either_way_up_and_no_notice_moves_them(page):
    page.wait_for_load_state("networkidle")
    page.context.set_offline(True)
    rate_by_key(page, "111")
    expect(page.get_by_text("No connection")).to_be_visible()
    for width, height in ((375, 667), (667, 375), (820, 1100)):
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollHeight") == height
        place = page.locator(".questions").bounding_box()
        page.keyboard.press("Backspace")
        expect(page.get_by_text("You have rated this pair")).to_be_visible()
        assert page.locator(".questions").bounding_box() == place
        press(page, "Leave it as it is")


def test_a_page_that_cannot_update_itself_says_so_and_loses_nothing(server, signed_in):
    page, address = signed_in, f"{server.url}/campaigns/walls/"
    page.clock.install()
    page.goto(address)
    (button := page.get_by_role("button", name="Pause")).focus()
    notice = page.get_by_text("This page could not be updated")
    page.route(address, lambda route: route.abort())
    page.clock.fast_forward(5000)
    expect(notice).to_contain_text("Check the connection")
    page.route(address, lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"))
    page.clock.fast_forward(5000)
    expect(notice).to_contain_text("Reload it")
    page.unroute_all()
    page.clock.fast_forward(5000)
    expect(notice).to_have_count(0)
    expect(button).to_be_focused()


def test_an_admins_tables_fit_a_phone(server, signed_in):
    signed_in.set_viewport_size({"width": 375, "height": 667})
    for path in ("people", "campaigns/walls", "jobs/workers"):
        signed_in.goto(f"{server.url}/{path}/")
        beyond = "all => all.map(table => table.scrollWidth - table.clientWidth)"
        assert set(signed_in.locator(".scroll").evaluate_all(beyond)) == {0}


def test_zoom_moves_both_images_together(page):
    def views():
        return [
            image.evaluate("i => getComputedStyle(i).transform")
            for image in page.locator(".frame img").all()
        ]

    whole = views()
    page.locator("#left").dblclick()
    zoomed = views()
    page.mouse.down()
    page.mouse.move(200, 200, steps=3)
    page.mouse.up()
    left, right = views()
    assert left == right
    assert len({whole[0], zoomed[0], left}) == 3
    rate_by_key(page, "111")
    pair_shown(page)
    assert views() == whole


def test_a_double_click_does_not_answer_the_next_pair(page):
    page.wait_for_load_state("networkidle")
    first = pair_shown(page)
    page.keyboard.type("11")
    page.get_by_label("Very similar").last.dblclick()
    assert pair_shown(page) != first
    expect(page.locator("input:checked")).to_have_count(0)
    eventually(lambda: page.stored("overall") == [("3",)])
