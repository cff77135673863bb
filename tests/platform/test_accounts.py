import re
import socket
from datetime import timedelta
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from django.core.management import CommandError
from django.test import Client
from django.utils import timezone

from benchmarks.server import free_port
from fissura.accounts.actions import invite, invite_first_admin
from fissura.accounts.models import Invitation, User
from tests.support import PASSWORD, make_campaign

pytestmark = pytest.mark.django_db


def accept(path, name, client=None):
    return (client or Client()).post(
        path, {"username": name, "password1": PASSWORD, "password2": PASSWORD}
    )


def signs_in(name, password):
    return Client().post("/login/", {"username": name, "password": password}).status_code == 302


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
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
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


def test_links_are_still_shown_when_the_mail_server_is_down(admin, inbox, settings):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings.EMAIL_PORT = closed.getsockname()[1]
        page = admin.post(
            "/people/", {"note": "ann@uni.example", "role": "engineer"}
        ).content.decode()
    assert "could not be sent" in page
    assert "https://fissura.example/invitation/" in page
