"""Every route, with every role. A route that is not listed under routes/ fails the test."""

import tomllib
from pathlib import Path

import pytest
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, path, reverse

RANKS = {
    name: ["anyone", "rater", "engineer", "admin"].index(role)
    for file in (Path(__file__).parent / "routes").glob("*.toml")
    for role, names in tomllib.loads(file.read_text()).items()
    for name in names.split()
}
SAMPLES = {"side": "left", "state": "open"}


def routes(patterns, parameters=()):
    for route in patterns:
        named = (*parameters, *route.pattern.regex.groupindex)
        if isinstance(route, URLResolver):
            yield from routes(route.url_patterns, named)
        else:
            yield route.name, reverse(route.name, kwargs={p: SAMPLES.get(p, 999) for p in named})


@pytest.mark.parametrize(("rank", "role"), list(enumerate([None, "rater", "engineer", "admin"])))
def test_each_role_reaches_its_routes_and_no_others(sign_in, rank, role):
    client = sign_in("someone", role) if role else Client()
    found = dict(routes(get_resolver().url_patterns))
    assert set(found) == set(RANKS)
    for name in sorted(found, key=lambda name: name == "logout"):
        for method in ("get", "post", "put", "delete"):
            response = getattr(client, method)(found[name])
            to_login = response.get("Location", "").startswith("/login/?next=")
            assert (response.status_code in (401, 403) or to_login) == (rank < RANKS[name]), (
                name,
                method,
            )


urlpatterns = [
    path("forgotten-view/", lambda request: HttpResponse("secret")),
    *get_resolver().url_patterns,
]


def test_a_view_that_names_no_role_is_closed_to_all(admin, settings):
    settings.ROOT_URLCONF = type("Urls", (), {"urlpatterns": urlpatterns})
    assert admin.get("/forgotten-view/").status_code == 403


def test_the_schema_is_valid_and_describes_the_routes(fissura):
    schema = fissura("spectacular", "--validate", "--fail-on-warn")
    for route in ("/api/campaigns/{slug}/next/", "/api/assignments/{key}/rating/", "/api/queries/"):
        assert f"{route}:" in schema


def test_a_request_past_the_limit_is_refused_from_its_headers(admin):
    assert admin.post("/agreement/", CONTENT_LENGTH=str(2**30)).status_code == 413
