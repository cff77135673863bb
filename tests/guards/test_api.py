"""No request to the API ends in a server error."""

import json
from collections import defaultdict

import hypothesis
import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.filled import client_of
from tests.guards.depth import EXAMPLES, some
from tests.inference.library.patterns import LEFT, crack, pattern
from tests.inference.surveys.decks.steps import rectangle
from tests.support import ANSWERS

pytestmark = pytest.mark.both_stacks

ODD = ["a\0b", "\ud800", "a" * 3000, "", "NaN", "9999-12-31", None, True, [], [[]], {"\ud800": 1}]
ODD += [0, -1, 2**31, 2**63, -(2**63) - 1, 10**400, 1e308, -1e308, 1e-320]
NOT_JSON = ["[" * 10**5, '{"answers": {"\\ud800": 1}}', '{"a": NaN}', "9" * 5000, b"\xff"]
ODD_IDS = [2**31, 2**63, "9" * 5000, "%00", "%ED%A0%80"]


def real_ids(made):
    """By the second part of a route."""
    return {
        "assignments": {"key": made.assignment.key, "side": "left"},
        "campaigns": {"slug": "walls", "number": 1},
        "queries": {"id": made.tracing.pk},
        "surveys": {"id": made.survey.pk},
        "decks": {"id": made.deck.pk},
        "patches": {"id": made.survey.patches.get().pk},
        "uploads": {"id": made.arriving.uploads.get().pk},
        "reports": {"id": made.report.pk, "name": "blocks.csv"},
    }


def sound_bodies(made):
    """Random ones seldom get past the checks of revisions and ids."""
    files = {"title": "A", "uploads": [{"name": "a.tif", "size": 9, "stamp": "1"}]}
    lining = {"source": "depth", "pixel_mm": 5, "depth_unit_mm": 1, "start_chainage_m": 1}
    lining |= {"top_m": 1, "tolerance_percent": 5, "left_name": "a"}
    deck = {"night": False, "pixel_cm": 4, "start_station": 1, "feet": True, "camera": "A"}
    deck |= {"taken_on": "2020-01-01", "taken_at": "12:00", "overlay_mm": 0, "wind_m_s": 1}
    edit = {"action": "draw", "base": 2, "assessment": made.survey.assessment_id, "key": "a"}
    edit |= {"points": [[5, 5], [90, 40]], "width_px": 5, "number": 0}
    ruling = {"action": "redraw", "defect": made.deck.defects.last().pk, "base": None, "key": "a"}
    tracing = {"size_m": [10, 3], "corners": [[0, 1], [1, 1], [1, 0], [0, 0]]}
    tracing["cracks"] = [crack(LEFT, 5)]
    grid = {"grid": [[0, 5, 0, 0]] * 4, "size_m": [4, 3]}
    rating = {"answers": ANSWERS, "revision": 1, "seconds": 4, "comment": "a"}
    return {
        "PUT /api/assignments/{key}/rating/": rating,
        "PUT /api/queries/{id}/tracing/": {
            "revision": made.tracing.revision + 1,
            "tracing": tracing,
        },
        "POST /api/scores/": {"first": pattern(LEFT, 5), "second": grid},
        "POST /api/surveys/": files | lining,
        "POST /api/surveys/{id}/next/": {"zone": "", "skip": [0], "at": {"x": 9, "y": 9}},
        "POST /api/surveys/{id}/reports/": {"cloud": False},
        "POST /api/patches/{id}/": edit,
        "POST /api/decks/": files | deck,
        "PATCH /api/decks/{id}/": deck,
        "POST /api/decks/{id}/defects/": ruling | {"outline": rectangle(1, 2, 1, 2)},
    }


def spoiled(body):
    """With one value at a time replaced. Of a list, only the first is."""
    yield from ODD
    if isinstance(body, dict):
        for key in body:
            yield from (body | {key: value} for value in spoiled(body[key]))
    elif isinstance(body, list) and body:
        yield from ([value, *body[1:]] for value in spoiled(body[0]))


@pytest.fixture
def application():
    """Like Django's test client, it keeps the connection that holds the test's transaction."""
    handle, signals = WSGIHandler(), (request_started, request_finished)

    def application(environ, start_response):
        for signal in signals:
            signal.disconnect(close_old_connections)
        return handle(environ, start_response)

    yield application
    for signal in signals:
        signal.connect(close_old_connections)


def explore(operation, send, ids, body):
    """Sound and unsound requests from the schema, mostly to things that exist."""

    @hypothesis.settings(
        max_examples=EXAMPLES or (4 if operation.body or operation.query else 2),
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(
        st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode),
        st.sampled_from(["real ids", "real ids and fields", "as drawn"]),
    )
    def run(case, how):
        if how != "as drawn":
            case.path_parameters = {name: ids[name] for name in case.path_parameters or ()}
        if how == "real ids and fields" and body and isinstance(case.body, dict):
            case.body = body | dict([*case.body.items()][-2:])
        send(case)

    run()


def test_no_request_ends_in_a_server_error(filled, attempt, application):
    clients = {name: client_of(getattr(filled, name)) for name in ("admin", "owner", "rater")}
    bodies, all_ids, statuses = sound_bodies(filled), real_ids(filled), defaultdict(set)
    placed = bodies["PUT /api/queries/{id}/tracing/"] | {"revision": filled.tracing.revision}
    placed["tracing"] = placed["tracing"] | {"cracks": []}  # Proposals need its corners.
    clients["owner"].put(f"/api/queries/{filled.tracing.pk}/tracing/", placed, "application/json")
    schema = schemathesis.openapi.from_dict(clients["admin"].get("/api/schema/?format=json").json())

    for operation in (result.ok() for result in schema.get_all_operations()):
        label, ids = operation.label, all_ids.get(operation.path.split("/")[2], {})
        for_raters = "{key}" in label or label.endswith("{slug}/next/")
        name = "rater" if for_raters else "admin" if "{slug}" in label else "owner"
        headers, body = {"Authorization": f"Token {filled.tokens[name]}"}, bodies.get(label)

        def send(case, label=label, headers=headers):
            with attempt(label, case.path_parameters, case.query, case.body):
                statuses[label].add(case.call(app=application, headers=headers).status_code)

        explore(operation, send, ids, body)

        path = operation.path.format(**ids) + "?x=9&y=9&offset=0"
        odd_ids = [ids | {p.name: odd} for p in operation.path_parameters for odd in ODD_IDS]
        requests = [(path, json.dumps(body or {}))]
        requests += [(operation.path.format(**odd), "{}") for odd in some(odd_ids, 2)]
        if body:
            requests += [(path, json.dumps(odd)) for odd in some(spoiled(body), 8)]
            requests += [(path, text) for text in some(NOT_JSON, 2)]
        for path, text in requests:
            with attempt(label, path, text):
                response = clients[name].generic(
                    operation.method.upper(), path, text, "application/json"
                )
                statuses[label].add(response.status_code)
                response.getvalue()

    assert {label: seen for label, seen in statuses.items() if max(seen) >= 500} == {}
    assert [label for label, seen in statuses.items() if min(seen) >= 300] == []
