"""test_access.py sends a change to every route, and reads what the trail says of it."""

import csv
import io
import re
from datetime import UTC, datetime, timedelta
from pkgutil import iter_modules

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.db import OperationalError, connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from fissura.accounts.actions import issue_token
from fissura.accounts.models import User
from fissura.audit.models import Event
from fissura.audit.watching import watching
from fissura.site.wording import WORDING
from tests.platform.routes import RANKS
from tests.support import ANSWERS, PASSWORD, make_campaign

pytestmark = [pytest.mark.django_db, pytest.mark.both_stacks]


def told(**wanted):
    return [(event.person, event.text) for event in Event.objects.filter(**wanted).reverse()]


def everything():
    return str(list(Event.objects.values_list()))


def test_every_command_has_a_wording_and_no_wording_is_left_over():
    ours = [app for app in apps.get_app_configs() if re.match("fissura|lab|inf", app.name)]
    found = iter_modules([f"{app.path}/management/commands" for app in ours])
    commands = {f"fissura {module.name}" for module in found}
    assert commands <= set(WORDING) <= commands | set(RANKS)


def test_a_change_without_a_wording_is_recorded_all_the_same_and_fails_a_test(admin, monkeypatch):
    monkeypatch.delitem(WORDING, "account")
    with pytest.raises(UserWarning, match="no wording for account"):
        admin.post("/account/", {"name": "Script"})
    with pytest.warns(UserWarning, match="no wording for account"):
        admin.post("/account/", {"name": "Script"})
    assert told(kind="other") == [("admin", "Changed something through account")]


def test_it_names_who_did_what_and_outlasts_both(admin, engineer):
    make_campaign(1, title="Walls {0} & <b>")
    admin.post(f"/people/{engineer.user.pk}/access/", {"role": "rater", "active": "on"})
    admin.post("/campaigns/walls-0-b/make-paused/")
    admin.post("/campaigns/walls-0-b/delete/")
    admin.post("/logout/")
    User.objects.all().delete()
    assert told(person="admin") == [
        ("admin", "Signed in"),
        ("admin", "Set the access of “engineer” to rater, who may sign in (was engineer)"),
        ("admin", "Set the campaign “Walls {0} & <b>” to paused"),
        ("admin", "Deleted the campaign “Walls {0} & <b>”"),
        ("admin", "Signed out"),
    ]


def test_what_was_refused_invalid_or_rolled_back_is_not_recorded(admin):
    make_campaign(1)
    admin.post(f"/people/{admin.user.pk}/access/", {"role": "rater"})
    admin.post("/library/cases/new/", {"title": ""})
    admin.post("/campaigns/walls/make-open/")
    admin.post("/people/invitations/9/withdraw/")
    assert told() == [("admin", "Signed in")]
    with watching() as watch, transaction.atomic():
        User.objects.update(email="a@b.example")
        transaction.set_rollback(True)
    assert not watch.changed


def test_the_api_and_commands_are_recorded_without_their_secrets(fissura, settings):
    settings.PROXIES = 1
    token = fissura("adduser", "bo", "--role", "engineer", "--token").strip()
    link = fissura("adduser", "bo", "--role", "engineer").strip().split(":8000")[1]
    Client().post(link, dict.fromkeys(["new_password1", "new_password2"], PASSWORD))
    fissura("campaign", "walls", "--pairs", 1)
    with pytest.raises(CommandError):
        fissura("adduser", "cy", "--role", "rater", "--campaign", "roofs")
    headers = {"Authorization": f"Token {token}", "X-Forwarded-For": "192.0.2.7"}
    sent = {"title": "Box", "source": "depth", "uploads": [{"name": "a.tif", "size": 9}]}
    made = Client().post("/api/surveys/", sent, "application/json", headers=headers).json()
    for offset in (0, 1):
        address = f"/api/uploads/{made['uploads'][0]['id']}/?offset={offset}"
        Client().put(address, b"a", headers=headers)
    assert [(e.via, e.address, e.text) for e in Event.objects.reverse()] == [
        ("command", "", "Added “bo” as engineer, and made an API token for “bo”"),
        ("command", "", "Made a password link for “bo”"),
        ("browser", "127.0.0.1", "Signed in"),
        ("browser", "127.0.0.1", "Set a password by link"),
        ("command", "", "Created and opened the campaign “walls”"),
        ("token", "192.0.2.7", "Created the survey “Box”"),
        ("token", "192.0.2.7", "Sent “a.tif” to “Box”"),
    ]
    assert not [word for word in (token, link.split("/")[2], PASSWORD) if word in everything()]


def test_commands_that_import_name_what_they_made(fissura, tmp_path):
    (path := tmp_path / "map.tif").write_bytes(b"Not read until a worker takes it")
    fissura("survey", path, "--title", "Box", "--pixel-mm", 5, "--queue")
    fissura("deck", path, "--title", "Park", "--night", "--queue")
    assert [text for _, text in told(via="command")] == [
        "Imported the survey “Box”",
        "Imported the deck “Park”",
    ]


def test_failed_sign_ins_keep_no_unknown_name_and_cannot_flood_it(engineer):
    for name in ["Engineer"] * 13 + [PASSWORD, "nobody"]:
        Client().post("/login/", {"username": name, "password": "a wrong one"})
    assert told(kind="failed-sign-in") == [
        *[("engineer", "Failed to sign in")] * 9,
        ("engineer", "Failed to sign in, and is locked out"),
        ("", "Failed to sign in with an unknown name"),
    ]


def test_rating_costs_it_nothing_and_anonymising_leaves_no_trace(admin, fissura):
    campaign = make_campaign(2)
    page = admin.post("/campaigns/walls/raters/", {"people": "Zelda Smith"}).text
    zelda, passwords = (
        Client(REMOTE_ADDR="192.0.2.7"),
        {"password1": PASSWORD, "password2": PASSWORD},
    )
    zelda.post(re.search(r'testserver(\S+)"', page)[1], {"username": "zelda"} | passwords)
    zelda.post("/campaigns/walls/start/")
    with CaptureQueriesContext(connection) as statements:
        key = zelda.post("/api/campaigns/walls/next/").json()["assignment"]
        rating = {"answers": ANSWERS, "comment": "Zelda was here"}
        assert zelda.put(f"/api/assignments/{key}/rating/", rating, "application/json").json()
    assert "audit_" not in str(statements.captured_queries)
    user = campaign.raters.get().user
    issue_token(user, "Script")
    admin.post(f"/account/tokens/{user.tokens.get().pk}/revoke/")
    admin.post(f"/people/{user.pk}/password-link/")
    admin.post("/campaigns/walls/raters/1/remove/")
    fissura("adduser", "zelda", "--role", "rater")
    Client().post("/login/", {"username": "zelda", "password": "a wrong one"})
    count = Event.objects.count()
    assert ("zelda", "Began to rate in the campaign “Walls”") in told()

    admin.post("/campaigns/walls/raters/1/anonymise/")
    assert not re.search(r"zelda|192\.0\.2\.7", everything(), re.IGNORECASE)
    assert not Event.objects.exclude(rater=None).exists()
    assert ("admin", "Made a password link for an anonymised rater") in told()
    assert Event.objects.count() == count + 1


def test_it_is_append_only(admin):
    event = Event.objects.get()
    for change in (event.save, event.delete, Event.objects.all().delete, Event.objects.update):
        with pytest.raises(TypeError, match="append-only"):
            change()


def test_a_change_that_succeeded_is_not_reported_as_failed(admin, monkeypatch, caplog):
    def fail(*args, **options):
        raise OperationalError("database or disk is full")

    monkeypatch.setattr(Event, "save", fail)
    assert 'id="token"' in admin.post("/account/", {"name": "Script"}).text
    assert "admin: Created the API token “Script”" in caplog.text


@pytest.fixture
def long_trail(admin):
    """Two events in each hour, from 1 March 2020."""
    Event.objects.bulk_create(
        Event(
            at=datetime(2020, 3, 1, tzinfo=UTC) + timedelta(hours=number // 2),
            person=["admin", "=cmd"][number % 2],
            kind=["survey", "job", "job"][number % 3],
            text=f"@Event {number}, <b>100 %",
        )
        for number in range(130)
    )


def test_paging_meets_each_event_once_without_counting_or_skipping(admin, long_trail):
    seen, after = [], ""
    while after is not None:
        with CaptureQueriesContext(connection) as statements:
            page = admin.get("/people/trail/", {"text": "event", "after": after})
        asked = [query["sql"] for query in statements if "audit_event" in query["sql"]]
        assert all("LIMIT" in sql and not re.search("OFFSET|COUNT", sql) for sql in asked)
        assert "<b>100" not in page.text
        seen += [int(re.search(r"\d+", event.text)[0]) for event in page.context["events"]]
        after = page.context["last"]
    assert seen == list(reversed(range(130)))


def test_the_filters_choose_for_the_page_and_for_a_csv_in_which_text_stays_text(admin, long_trail):
    def exported(**chosen):
        response = admin.get("/people/trail.csv", chosen)
        assert response.streaming
        rows = list(csv.DictReader(io.StringIO(response.getvalue().decode())))
        assert len(admin.get("/people/trail/", chosen).context["events"]) == min(len(rows), 50)
        return rows

    assert len(exported(since="2020-03-02", until="2020-03-02")) == 48
    assert len(exported(person="ADMIN", kind="survey")) == 22
    assert exported(text="event 7,") == [
        {"at": "2020-03-01T03:00:00Z", "person": "'=cmd", "kind": "job"}
        | {"text": "'@Event 7, <b>100 %", "via": "", "address": ""}
    ]
    assert "valid date" in admin.get("/people/trail/?since=March").text
    assert admin.get("/people/trail.csv?since=March").status_code == 409
