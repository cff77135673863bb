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
SET_UP = f"""
import sys
from django.core.management import call_command
call_command("adduser", "admin", role="admin", token=True)
for slug, pairs in dict(crowd=80, last=1, double=3).items():
    call_command("campaign", slug, pairs=pairs, repeats=0, stdout=sys.stderr)
    for n in range({RATERS}):
        call_command("adduser", f"rater-{{n}}", role="rater", campaign=slug, token=True)
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = with_small_library(tmp_path_factory.mktemp("races"))
    with Server(home, "--no-demo", command="web") as server:
        server.admin, *tokens = server.python(SET_UP).split()
        server.tokens = tokens[-RATERS:]
        yield server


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

    at_once(rate_all, server.tokens)
    rows = ratings(server, "crowd")
    assert list(Counter(row["pair"] for row in rows).values()) == [3] * 80
    assert len({(row["pair"], row["rater"]) for row in rows}) == 240


def test_the_last_places_are_leased_once_and_late_answers_are_surplus(server):
    tokens = server.tokens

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
    token = server.tokens[0]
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
