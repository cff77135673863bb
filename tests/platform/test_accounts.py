import re
import runpy
import socket
from datetime import timedelta
from email import message_from_bytes, policy
from importlib.util import find_spec

import pytest
from aiosmtpd.controller import Controller
from axes.models import AccessAttempt
from django.core.management import CommandError
from django.db.models import F
from django.test import Client
from django.utils import timezone

from benchmarks.server import free_port
from fissura.accounts.actions import invite, invite_first_admin, issue_token
from fissura.accounts.models import Invitation, User
from fissura.stacks import mailer
from inference.registry.models import ModelVersion
from tests.support import PASSWORD, make_campaign

pytestmark = pytest.mark.django_db


def accept(path, name, client=None):
    return (client or Client()).post(
        path, {"username": name, "password1": PASSWORD, "password2": PASSWORD}
    )


def signs_in(name, password, forwarded_for=""):
    client = Client(headers={"X-Forwarded-For": forwarded_for})
    return client.post("/login/", {"username": name, "password": password}).status_code == 302


def set_password(path, password):
    client = Client()
    path = client.get(path).get("Location", path)
    return client.post(path, {"new_password1": password, "new_password2": password})


def test_only_the_latest_first_admin_link_works_and_only_once():
    earlier, latest = invite_first_admin(), invite_first_admin()
    assert [accept(path, "ada").status_code for path in (earlier, latest, latest)] == [
        410,
        302,
        410,
    ]
    assert User.objects.get().role == "admin"
    assert invite_first_admin() is None


def test_an_invitation_is_stored_hashed_and_expires():
    invitation, path = invite("engineer")
    assert path.split("/")[2] not in str(vars(invitation))
    Invitation.objects.update(created_at=timezone.now() - timedelta(days=15))
    assert accept(path, "late").status_code == 410
    Invitation.objects.update(created_at=timezone.now() - timedelta(days=13))
    assert accept(path, "late").status_code == 302


def test_a_taken_name_does_not_use_the_invitation_up(engineer):
    _, path = invite("rater")
    assert b"taken" in accept(path, "ENGINEER").content
    assert accept(path, "Other").status_code == 302
    assert signs_in("other", PASSWORD)


def test_an_existing_account_accepts_a_campaign_invitation_and_keeps_its_role(admin, engineer):
    campaign = make_campaign(1)
    page = admin.post(
        "/campaigns/walls/raters/", {"people": "Someone\n\nsomeone", "group": "Experts"}
    )
    (path,) = re.findall(r'value="http://testserver(\S+)"', page.content.decode())
    engineer.post(path, {"keep_account": ""})
    rater = campaign.raters.get()
    assert (rater.user.role, rater.name, rater.group.name) == ("engineer", "engineer", "Experts")


def test_guessing_passwords_is_throttled(engineer):
    for attempt in range(10):
        signs_in(["engineer", "Engineer"][attempt % 2], "wrong")
    assert not signs_in("engineer", PASSWORD)
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=14))
    assert not signs_in("engineer", PASSWORD)
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=2))
    assert signs_in("engineer", PASSWORD)


@pytest.mark.parametrize(
    ("proxies", "guesser", "elsewhere"),
    [
        (0, "192.0.2.{}", None),
        (1, "192.0.2.{}, 198.51.100.7", "198.51.100.8"),
        (1, "198.51.100.7:4{}", "198.51.100.8:40"),
        (1, "[2001:db8::{}]:443", "2001:db8:0:1::1"),
        (1, "no address {}", "198.51.100.8"),
        (2, "192.0.2.{0},198.51.100.7,10.0.0.{0}", "198.51.100.8, 10.0.0.1"),
    ],
)
def test_a_guesser_cannot_choose_their_address(engineer, settings, proxies, guesser, elsewhere):
    settings.PROXIES = proxies
    for attempt in range(10):
        signs_in("engineer", "wrong", guesser.format(attempt))
    assert not signs_in("engineer", PASSWORD, guesser.format(11))
    assert not elsewhere or signs_in("engineer", PASSWORD, elsewhere)


@pytest.fixture
def https(settings, monkeypatch):
    """The settings that an https FISSURA_URL brings."""
    monkeypatch.setenv("FISSURA_URL", "https://fissura.example:8443")
    for name, value in runpy.run_path(find_spec("fissura.settings").origin).items():
        if name.startswith(("SECURE_", "SESSION_", "CSRF_", "SILENCED_", "ALLOWED_HOSTS")):
            setattr(settings, name, value)


def test_the_deployment_checks_are_clean_behind_a_proxy(https, settings, fissura):
    assert "no issues" in fissura("check", "--deploy", "--fail-level", "WARNING")
    assert settings.SILENCED_SYSTEM_CHECKS == ["security.W021"]


@pytest.mark.parametrize("host", ["fissura.example:8443", "127.0.0.1:8000"])
@pytest.mark.parametrize("proxies", [0, 1])
@pytest.mark.parametrize("said", ["", "http", "https"])
def test_only_a_declared_proxy_s_word_redirects_to_https(https, settings, host, proxies, said):
    settings.PROXIES = proxies
    ModelVersion.objects.create(metadata={}, active=True)
    client = Client(headers={"Host": host} | ({"X-Forwarded-Proto": said} if said else {}))
    assert client.get("/healthz").status_code == 200
    response = client.get("/login/")
    if proxies and said == "http":
        assert response["Location"] == "https://fissura.example:8443/login/"
    else:
        assert "max-age=31536000" in response["Strict-Transport-Security"]
        assert response.cookies["fissura_csrf"]["secure"]


def test_signing_in_works_behind_a_proxy_that_forwards_nothing(https, engineer):
    headers = {"Host": "127.0.0.1:8000", "Origin": "https://fissura.example:8443"}
    client = Client(enforce_csrf_checks=True, headers=headers)
    sent = {"csrfmiddlewaretoken": client.get("/login/").cookies["fissura_csrf"].value}
    response = client.post("/login/", sent | {"username": "engineer", "password": PASSWORD})
    assert (response["Location"], response.cookies["fissura_session"]["secure"]) == ("/", True)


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
    admin.post(f"/people/{engineer.user.pk}/access/", {"role": "engineer", "active": "on"})
    assert Client().get("/api/schema/", headers=headers).status_code == 401
    assert admin.post(f"/people/{admin.user.pk}/access/", {"role": "rater"}).status_code == 409


def test_an_admin_revokes_anyone_s_token_and_nobody_else_does(admin, engineer, rater):
    headers = {"Authorization": f"Token {issue_token(engineer.user, 'Script')}"}
    revoke = f"/account/tokens/{engineer.user.tokens.get().pk}/revoke/"
    assert rater.post(revoke).status_code == 404
    assert Client().get("/api/schema/", headers=headers).status_code == 200
    assert revoke in admin.get("/people/").text
    assert admin.post(revoke)["Location"] == "/people/"
    assert Client().get("/api/schema/", headers=headers).status_code == 401


def test_adduser(fissura):
    campaign = make_campaign(1)
    token = fissura("adduser", "bo", "--role", "rater", "--campaign", "walls", "--token")
    assert re.fullmatch(r"\w{64}\n", token)
    assert (
        Client()
        .post("/api/campaigns/walls/next/", headers={"Authorization": f"Token {token.strip()}"})
        .json()
    )
    set_password(fissura("adduser", "bo", "--role", "rater").strip().split(":8000")[1], PASSWORD)
    assert signs_in("bo", PASSWORD)
    for arguments, message in [
        (("bo", "--role", "admin"), "exists with other access"),
        (("cy", "--role", "rater", "--campaign", "roofs"), "no campaign roofs. Choose from walls"),
        (("c y", "--role", "rater"), "valid username"),
    ]:
        with pytest.raises(CommandError, match=message):
            fissura("adduser", *arguments)
    assert User.objects.count() == campaign.raters.count() == 1


@pytest.fixture
def inbox(settings):
    """The mails that reach a real SMTP server."""
    mails = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            mails.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    server = Controller(Handler(), hostname="127.0.0.1", port=free_port())
    settings.SENDS_EMAIL, settings.PUBLIC_URL = True, "https://fissura.example"
    settings.MAILERS = {"default": mailer(f"smtp://127.0.0.1:{server.port}")}
    server.start()
    yield mails
    server.stop()


def link_in(mail):
    return re.search(r"https://fissura\.example(\S+)", mail.get_content())[1]


def test_invitations_and_password_resets_by_email(admin, inbox):
    make_campaign(1, title="Walls\nBcc: someone@else.example", slug="walls")
    people = "Ann <ann@uni.example>, bo@uni.example\nNo address"
    page = admin.post("/campaigns/walls/raters/", {"people": people}).content.decode()
    assert (page.count("Sent by email"), page.count('<input class="secret"')) == (2, 3)
    assert [(mail["To"], mail["Bcc"]) for mail in inbox] == [
        ("ann@uni.example", None),
        ("bo@uni.example", None),
    ]
    accept(link_in(inbox[0]), "ann")
    Client().post("/password/", {"email": "ANN@uni.example"})
    set_password(link_in(inbox[2]), "a new secret 77")
    assert signs_in("ann", "a new secret 77")


def test_an_account_is_mailed_one_password_link_a_quarter_of_an_hour(engineer, inbox):
    User.objects.update(email="ann@uni.example")

    def ask(address):
        response = Client().post("/password/", {"email": address}, follow=True)
        return [str(message) for message in response.context["messages"]]

    assert ask("ann@uni.example") == ask("Ann@uni.example") == ask("nobody@uni.example")
    assert len(inbox) == 1
    User.objects.update(reset_mailed_at=timezone.now() - timedelta(minutes=16))
    ask("ann@uni.example")
    assert len(inbox) == 2


def test_no_password_link_is_mailed_or_promised_without_a_mail_server(engineer, mailoutbox):
    User.objects.update(email="ann@uni.example")
    page = Client().post("/password/", {"email": "ann@uni.example"}, follow=True).text
    assert (mailoutbox, "on its way" in page) == ([], False)


def test_links_are_still_shown_when_the_mail_server_is_down(admin, inbox, settings):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings.MAILERS = {"default": mailer(f"smtp://127.0.0.1:{closed.getsockname()[1]}")}
        page = admin.post(
            "/people/", {"note": "ann@uni.example", "role": "engineer"}
        ).content.decode()
    assert "could not be sent" in page
    assert "https://fissura.example/invitation/" in page
