"""Every route, with every role. A route that is not listed here fails the test."""

import re

import pytest
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, path, reverse

from fissura.accounts.actions import issue_token

ANYONE = "login logout forgotten new-password invitation healthz"
RATERS = """home account revoke-token schema introduction example rate finish
    api-next api-rating api-image"""
ENGINEERS = """jobs job cancel-job retry-job upload-table table delete-table models model
    download-model queries query delete-query query-upload query-pattern library archetype entry
    api-queries api-query job-picture models-of model-picture dataset image-preview image-overlay
    compare comparison scoring-picture surveys new-survey survey survey-tile survey-blocks
    survey-recount survey-sections survey-sections-picture survey-review survey-lines
    survey-standing survey-zones survey-marks survey-model survey-tune survey-reports
    survey-settings delete-survey survey-progress survey-cancel survey-retry remove-zone
    remove-mark tuning-picture delete-report survey-download api-surveys api-survey api-values
    api-reports api-next-patch api-upload api-patch experiments experiment experiment-picture
    experiment-csv survey-dismiss"""
ADMINS = """remove-demo people change-access password-link withdraw campaigns new-campaign campaign
    design change-state delete-campaign pairs pair item join raters rater remove-rater restore-rater
    anonymise agreement exports take-snapshot import-table train activate
    api-ratings api-means api-zooniverse api-snapshot import-model new-dataset add-images
    delete-dataset train-masks remove-image calibrate new-tunnel-experiment delete-experiment"""
RANKS = {
    name: rank
    for rank, names in enumerate([ANYONE, RATERS, ENGINEERS, ADMINS])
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
