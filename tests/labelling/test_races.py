"""Concurrent clients against the real server."""

import csv
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.server import Server
from tests.homes import with_small_library
from tests.support import ANSWERS

RATERS = 12
COUNTS_EQUAL_ROWS = """
from labelling.models import *
print(all(p.free + p.assignments.count() == 3 for p in Places.objects.all()) and all(
    (r.given, r.placed, r.answered)
    == (a.count(), a.exclude(places=None).count(), a.filter(ratings__current=True).count())
    for r in Rater.objects.all() for a in [r.assignments]))
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(with_small_library(tmp_path_factory.mktemp("races")), "--no-demo") as server:
        server.admin = server.run("adduser", "admin", "--role", "admin", "--token")
        yield server


def open_campaign(server, slug, pairs):
    server.run("campaign", slug, "--pairs", pairs, "--repeats", 0)
    return server.add_raters(slug, RATERS)


def at_once(function, arguments):
    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(function, arguments))


def put(server, token, key, **body):
    status, content = server.call(
        "PUT", f"/api/assignments/{key}/rating/", {"answers": ANSWERS} | body, token=token
    )
    assert status == 200
    return content["next"]


def ratings(server, slug):
    _, content = server.call("GET", f"/api/campaigns/{slug}/ratings.csv", token=server.admin)
    assert server.python(COUNTS_EQUAL_ROWS) == "True"
    return list(csv.DictReader(content.decode().splitlines()))


def test_no_pair_gets_more_or_fewer_than_three_raters(server):
    def rate_all(token):
        _, hand = server.call("POST", "/api/campaigns/crowd/next/", token=token)
        while hand:
            hand = put(server, token, hand["assignment"])

    at_once(rate_all, open_campaign(server, "crowd", 80))
    rows = ratings(server, "crowd")
    assert list(Counter(row["pair"] for row in rows).values()) == [3] * 80
    assert len({(row["pair"], row["rater"]) for row in rows}) == 240


def test_the_last_places_are_leased_once_and_late_answers_are_surplus(server):
    tokens = open_campaign(server, "last", 1)

    def leases(tokens):
        answers = at_once(
            lambda t: server.call("POST", "/api/campaigns/last/next/", token=t), tokens
        )
        return {t: hand["assignment"] for t, (_, hand) in zip(tokens, answers, strict=True) if hand}

    late = leases(tokens)
    server.python(
        "from labelling.models import *;"
        "Assignment.objects.exclude(expires_at=None).update(expires_at='2020-01-01 00:00Z')"
    )
    timely = leases([token for token in tokens if token not in late])
    assert len(late) == len(timely) == 3
    at_once(lambda lease: put(server, *lease), list((late | timely).items()))
    surplus = {row["assignment"]: row["surplus"] for row in ratings(server, "last")}
    assert surplus == dict.fromkeys(late.values(), "1") | dict.fromkeys(timely.values(), "0")


def test_double_clicks_and_racing_revisions_store_one_rating(server):
    token = open_campaign(server, "double", 3)[0]
    hands = at_once(
        lambda _: server.call("POST", "/api/campaigns/double/next/", token=token)[1], range(8)
    )
    (key,) = {hand["assignment"] for hand in hands}
    assert (
        len({hand["assignment"] for hand in at_once(lambda _: put(server, token, key), range(8))})
        == 1
    )
    at_once(lambda n: put(server, token, key, revision=n, comment=f"take {n}"), range(1, 9))
    assert [(row["revision"], row["comment"]) for row in ratings(server, "double")] == [
        ("8", "take 8")
    ]
