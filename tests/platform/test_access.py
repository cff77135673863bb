"""Every route, with every role. A route that is not listed under routes/ fails the test."""

import re
import tomllib
from pathlib import Path

import pytest
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, path, reverse

from fissura.accounts.actions import issue_token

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


def test_a_token_works_until_it_is_revoked_and_is_shown_once(engineer):
    shown = engineer.post("/account/", {"name": "Script"}).content.decode()
    (secret,) = re.findall(r'id="token" value="(\w+)"', shown)
    token, headers = engineer.user.tokens.get(), {"Authorization": f"Token {secret}"}
    assert secret not in str(vars(token)) + engineer.get("/account/").content.decode()
    assert Client().get("/api/schema/", headers=headers).status_code == 200
    engineer.post(f"/account/tokens/{token.pk}/revoke/")
    assert Client().get("/api/schema/", headers=headers).status_code == 401


def test_a_disabled_account_loses_its_session_and_tokens(admin, engineer):
    headers = {"Authorization": f"Token {issue_token(engineer.user, 'Script')}"}
    admin.post(f"/people/{engineer.user.pk}/access/", {"role": "engineer"})
    assert engineer.get("/queries/").status_code == 302
    assert Client().get("/api/schema/", headers=headers).status_code == 401
    assert admin.post(f"/people/{admin.user.pk}/access/", {"role": "rater"}).status_code == 409


def test_the_schema_is_valid_and_describes_the_routes(fissura):
    schema = fissura("spectacular", "--validate", "--fail-on-warn")
    for route in ("/api/campaigns/{slug}/next/", "/api/assignments/{key}/rating/", "/api/queries/"):
        assert f"{route}:" in schema


def test_a_request_past_the_limit_is_refused_from_its_headers(admin):
    assert admin.post("/agreement/", CONTENT_LENGTH=str(2**30)).status_code == 413
