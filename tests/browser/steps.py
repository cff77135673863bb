"""Things that a person does in the browser."""

from playwright.sync_api import expect

from tests.support import PASSWORD

PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}


def press(page, name):
    page.get_by_role("button", name=name).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def create_account(page, link, name):
    page.goto(link)
    page.get_by_label("User name").fill(name)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    press(page, "Create account")
    expect(page.get_by_role("heading", name=f"Welcome, {name}")).to_be_visible()


def wait_for_jobs(page):
    """Until a survey's jobs end, its page may reload itself in the middle of any step."""
    expect(page.locator("#progress[hx-get], #progress[hx-post]")).to_have_count(0, timeout=180_000)


def pair_shown(page):
    """The assignment on the screen, once there is one."""
    form = page.locator("#rating:not([inert])")
    expect(form.locator("img")).to_have_count(2)
    return form.get_attribute("data-assignment")


def rate_by_key(page, digits):
    assignment = pair_shown(page)
    page.keyboard.type(digits)
    return assignment
