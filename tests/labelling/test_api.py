import csv
import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crackgen.pictures import picture_png
from labelling import campaigns
from labelling.models import Assignment, Rating
from labelling.raters import join
from tests.support import ANSWERS, add_raters, make_campaign, rate

NEXT = "/api/campaigns/walls/next/"


@pytest.fixture
def campaign(rater):
    campaign = make_campaign(4)
    join(campaign, rater.user)
    return campaign


def put(client, key, answers=ANSWERS, **others):
    return client.put(
        f"/api/assignments/{key}/rating/", {"answers": answers, **others}, "application/json"
    )


def test_one_request_stores_a_rating_and_brings_the_next_pair(campaign, rater):
    hand, keys = rater.post(NEXT).json(), []
    while hand:
        keys.append(hand["assignment"])
        hand = put(rater, keys[-1]).json()["next"]
    assert len(set(keys)) == Rating.objects.count() == 4
    assert rater.post(NEXT).status_code == 204


def test_a_retry_changes_nothing_and_gives_the_same_next_pair(campaign, rater):
    key = rater.post(NEXT).json()["assignment"]
    assert put(rater, key).json() == put(rater, key, ANSWERS | {"pattern": 0}).json()
    assert "Fissura-Overtaken" not in put(rater, key)
    assert "Fissura-Overtaken" in put(rater, key, ANSWERS | {"pattern": 0})
    assert Rating.objects.get().answers == ANSWERS


@pytest.mark.parametrize(
    ("change", "field"),
    [
        *(({"severity": value}, "severity") for value in (4, -1, 1.5, "2", True, [1])),
        ({"colour": 1}, "colour"),
    ],
)
def test_an_answer_off_the_scale_is_refused_by_name(campaign, rater, change, field):
    response = put(rater, rater.post(NEXT).json()["assignment"], ANSWERS | change)
    assert (response.status_code, list(response.json()["answers"])) == (400, [field])
    assert not Rating.objects.exists()


def test_a_missing_answer_or_a_broken_body_is_refused(campaign, rater):
    key = rater.post(NEXT).json()["assignment"]
    assert list(put(rater, key, {"pattern": 1, "severity": 1}).json()["answers"]) == ["overall"]
    for body in (
        "[]",
        "{",
        "null",
        '{"answers": 3}',
        json.dumps({"answers": ANSWERS, "seconds": "nan"}),
    ):
        assert (
            rater.put(f"/api/assignments/{key}/rating/", body, "application/json").status_code
            == 400
        )


def test_a_rater_sees_only_opaque_ids_and_their_own_assignments(campaign, rater, sign_in):
    other = sign_in("other", "rater")
    assert other.post(NEXT).status_code == 404
    join(campaign, other.user)
    hand = rater.post(NEXT + "?ahead=1").json()
    assert set(hand) == {"assignment", "left", "right", "ahead", "answered"}
    assert hand["left"] == f"/api/assignments/{hand['assignment']}/left/"
    assert len(hand["assignment"]) == 24
    assert other.get(hand["left"]).status_code == put(other, hand["assignment"]).status_code == 404
    put(rater, hand["assignment"], comment="A private thought")
    other.post("/campaigns/walls/start/")
    assert b"A private thought" not in other.get("/campaigns/walls/rate/").content


def test_the_recorded_sides_are_those_shown(campaign, rater):
    hand = rater.post(NEXT).json()
    for swapped, side in [(False, "left"), (True, "right")]:
        Assignment.objects.update(swapped=swapped)
        first = Assignment.objects.get().pair.first.pattern
        assert rater.get(hand[side], headers={"Accept": "image/png"}).content == picture_png(first)


def test_consent_and_state_come_before_any_pair(rater):
    campaign = make_campaign(2, consent="I agree.")
    join(campaign, rater.user)
    assert "consent" in rater.post(NEXT).json()["detail"]
    rater.post("/campaigns/walls/start/")
    assert campaign.raters.get().started_at
    assert rater.post(NEXT).status_code == 200
    campaigns.change_state(campaign, "paused")
    assert rater.post(NEXT).status_code == 409
    campaigns.change_state(campaign, "closed")
    assert rater.post(NEXT).status_code == 204


def scans_and_sorts(sql):
    cursor = connection.cursor()
    if connection.vendor == "sqlite":
        plan = [row[3] for row in cursor.execute(f"EXPLAIN QUERY PLAN {sql}").fetchall()]
        return [step for step in plan if step.startswith("SCAN") or "TEMP B-TREE" in step]
    # PostgreSQL prefers them in tables so small, but then uses only those that it cannot avoid.
    cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off")
    plan = [step for (step,) in cursor.execute(f"EXPLAIN {sql}").fetchall()]
    return [step for step in plan if "Seq Scan" in step or "Sort" in step]


def test_a_rating_reads_indexes_only_so_its_cost_is_flat(rater):
    campaign = make_campaign(12, repeats=0.3, common_pairs=4)
    join(campaign, rater.user)
    hand = rater.post(NEXT).json()
    with CaptureQueriesContext(connection) as captured:
        for _ in range(8):
            hand = put(rater, hand["assignment"]).json()["next"]
    statements = [
        query["sql"] for query in captured if query["sql"].startswith(("SELECT", "UPDATE"))
    ]
    assert len(statements) < 8 * 14
    for sql in statements:
        assert "COUNT(" not in sql
        assert not scans_and_sorts(sql), sql


def test_the_export_streams_a_row_a_rating_and_is_safe_in_a_spreadsheet(admin):
    campaign = make_campaign(2)
    (rater,) = add_raters(campaign, 1)
    campaign.raters.update(name="@SUM(A1)")
    done = rate(rater, answers=ANSWERS, comment=' =1+1\n"é"', seconds=3.5)
    response = admin.get("/api/campaigns/walls/ratings.csv", headers={"Accept": "text/csv"})
    assert response.streaming
    rows = list(csv.DictReader(response.getvalue().decode().splitlines(keepends=True)))
    assert list(rows[0])[:6] == ["assignment", "pair", "rater", "pattern", "severity", "overall"]
    assert [(row["assignment"], row["swapped"]) for row in rows] == [
        (a.key, str(int(a.swapped))) for a in done
    ]
    expected = {
        "rater": "'@SUM(A1)",
        "pattern": "2",
        "overall": "",
        "seconds": "3.5",
        "comment": '\' =1+1\n"é"',
    }
    assert rows[0].items() >= expected.items()
