"""The main job, from an empty installation to an answered query, against `fissura serve`."""

import csv
import re
from collections import defaultdict

import numpy as np
from playwright.sync_api import expect

from benchmarks.server import Server
from benchmarks.sketches import sketch
from tests.browser.steps import PHONE, create_account, follow, pair_shown, press, rate_by_key
from tests.homes import with_small_library
from tests.support import NEW_MODEL

PAIRS = 16
SCORE = re.compile(r"^[0-3]\.\d \([0-3]( to [1-3])?\)\s*$")


def test_rate_train_and_query(tmp_path, new_page, inspect):
    with Server(with_small_library(tmp_path), "--no-demo", "--processes", "1") as server:
        admin = new_page()
        admin.goto(server.url)
        inspect(admin, "sign-in")
        admin.goto(server.admin_link)
        inspect(admin, "first-admin")
        create_account(admin, server.admin_link, "admin")
        inspect(admin, "home-empty")
        assert new_page().goto(server.admin_link).status == 410

        follow(admin, "New campaign")
        admin.get_by_label("Title").fill("Terraced houses")
        admin.get_by_label("Number of pairs").fill(str(PAIRS))
        for summary in admin.locator("summary").all():
            summary.click()
        inspect(admin, "design")
        press(admin, "Create and preview")
        expect(admin.get_by_role("heading", name="Ready to open")).to_be_visible()
        inspect(admin, "draft")
        press(admin, "Open the campaign")
        follow(admin, "Invite raters")
        admin.get_by_label("Names or email addresses").fill("First\nSecond\nThird")
        admin.get_by_label("Group").first.fill("Experts")
        press(admin, "Make invitation links")
        inspect(admin, "links")
        links = [field.input_value() for field in admin.locator("input.secret").all()]

        for number, link in enumerate(links):
            rater = new_page(**PHONE) if number == 2 else new_page()
            create_account(rater, link, f"rater-{number}")
            inspect(rater, f"rater-home-{number}")
            follow(rater, "Start rating")
            rater.get_by_text("Decide for yourself").first.click()
            inspect(rater, f"tutorial-{number}")
            press(rater, "I agree: start rating")
            pair_shown(rater)
            inspect(rater, f"rate-{number}")
            for pair in range(PAIRS):
                if number < 2:
                    rate_by_key(rater, f"{1 + pair % 4}{1 + pair % 3}{pair % 5}")
                    continue
                pair_shown(rater)
                for question in rater.get_by_role("group").filter(has_text="How").all():
                    question.get_by_label("Similar", exact=False).nth(pair % 4).tap()
            expect(rater.get_by_role("heading", name="Thank you")).to_be_visible()
            assert rater.goto(f"{server.url}/campaigns/").status == 403

        follow(admin, "Done")
        follow(admin, "rater-0")
        admin.get_by_label("Standard rater").check()
        inspect(admin, "rater")
        press(admin, "Save")
        inspect(admin, "raters")
        follow(admin, "Overview")
        expect(admin.get_by_text(f"{PAIRS} of {PAIRS}")).to_be_visible()
        follow(admin, "Agreement")
        expect(admin.get_by_role("heading", name="Agreement with rater-0")).to_have_count(3)
        expect(admin.get_by_role("cell", name="Experts", exact=True)).to_have_count(3)
        inspect(admin, "agreement-small")
        follow(admin, "Export")
        with admin.expect_download() as download:
            follow(admin, "Ratings (CSV)")
        raters = defaultdict(list)
        for row in csv.DictReader(download.value.path().read_text().splitlines()):
            raters[row["pair"]].append(row["rater"])
        assert list(raters.values()) == [["rater-0", "rater-1", "rater-2"]] * PAIRS

        follow(admin, "Train")
        admin.get_by_label("Start from the starter model").check()
        admin.get_by_label("Epochs").fill("1000")
        press(admin, "Start training")
        expect(admin.locator(".chart .point").nth(3)).to_be_visible(timeout=90_000)
        expect(admin.get_by_text("Running", exact=True)).to_be_visible()
        drawn = admin.locator(".chart .point").count()
        expect(admin.locator(".chart .point").nth(drawn + 2)).to_be_attached()
        press(admin, "Cancel")
        expect(admin.get_by_role("button", name="Try again")).to_be_visible()
        inspect(admin, "job-cancelled")
        admin.goto(f"{server.url}/campaigns/terraced-houses/train/")
        admin.get_by_label("Start from the starter model").check()
        admin.get_by_label("Epochs").fill("3")
        press(admin, "Start training")
        follow(admin, "See the result")
        expect(admin.get_by_role("heading", name="On 4 held-out pairs")).to_be_visible()
        press(admin, "Make this the active model")
        expect(admin.get_by_text(f"Model {NEW_MODEL} now answers queries").first).to_be_visible()

        follow(admin, "People")
        press(admin, "Make a link")
        engineer = new_page()
        create_account(engineer, admin.locator("input.secret").input_value(), "engineer")
        follow(engineer, "New query")
        drawing = sketch("23", np.random.default_rng(0))
        upload = {"name": "wall.png", "mimeType": "image/png", "buffer": drawing}
        engineer.get_by_label("Drawing or pattern").set_input_files(upload)
        press(engineer, "Find similar patterns")
        best = engineer.get_by_role("article").first
        expect(best).to_contain_text("Archetype 23")
        expect(best).to_contain_text("needs a width")
        expect(engineer.get_by_role("link", name=f"Model {NEW_MODEL}")).to_be_visible()
        expect(engineer.locator("strong").first).to_have_text("Settlement at the middle (sagging)")
        inspect(engineer, "query-without-width")
        engineer.get_by_label("Widest crack (mm)").fill("20")
        press(engineer, "Ask again")
        expect(best.locator("th + td")).to_have_text([SCORE] * 3)
        assert "Traceback" not in server.log.read_text()
