"""Changes to accounts, for pages and commands alike."""

from django.conf import settings
from django.db import transaction
from django.dispatch import Signal
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from fissura.accounts.models import (
    BETWEEN_RESET_MAILS,
    ApiToken,
    Invitation,
    Role,
    User,
    new_secret,
)
from fissura.errors import Refused

invitation_accepted = Signal()
"""Sent with `invitation` and `user`, inside the transaction that uses the invitation up."""


def invite(
    role: str, *, by: User | None = None, note: str = "", user: User | None = None
) -> tuple[Invitation, str]:
    """An invitation, and the path of its link, which cannot be worked out again."""
    secret, digest = new_secret()
    with transaction.atomic():
        if user:
            Invitation.objects.usable().filter(user=user).delete()
        invitation = Invitation.objects.create(
            digest=digest, role=role, note=note, user=user, created_by=by
        )
    return invitation, reverse("invitation", args=[secret])


def link_to(path: str, request: HttpRequest) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


@transaction.atomic
def invite_first_admin() -> str | None:
    """The path of a link that replaces any earlier one, unless an admin can already sign in."""
    Invitation.objects.usable().filter(created_by=None, user=None).delete()
    admins = User.objects.filter(role=Role.ADMIN, is_active=True)
    if any(admin.has_usable_password() for admin in admins):
        return None
    return invite(Role.ADMIN, note="The first admin")[1]


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """Use the invitation up and save the user. Of two who try at once, one succeeds."""
    if not Invitation.objects.usable().filter(pk=invitation.pk).update(used_at=timezone.now()):
        raise Refused("This link has just been used. Ask an admin for a new one.")
    user.save()
    invitation_accepted.send(Invitation, invitation=invitation, user=user)


def issue_token(user: User, name: str) -> str:
    secret, digest = new_secret()
    ApiToken.objects.create(user=user, name=name, digest=digest)
    return secret


def claim_reset_mail(user: User) -> bool:
    """Whether one may go out now. Anyone can ask for it, and could otherwise flood an inbox."""
    now = timezone.now()
    due = User.objects.filter(pk=user.pk).exclude(reset_mailed_at__gt=now - BETWEEN_RESET_MAILS)
    return bool(due.update(reset_mailed_at=now))


@transaction.atomic
def set_access(user: User, *, role: str, active: bool, by: User) -> None:
    if user == by:
        raise Refused("You cannot change your own access. Ask another admin.")
    user.role, user.is_active = role, active
    user.save(update_fields=["role", "is_active"])
    if not active or role != Role.ADMIN:
        Invitation.objects.usable().filter(created_by=user).delete()
    if not active:  # Letting them in again must not revive what may have been stolen.
        user.tokens.all().delete()
        Invitation.objects.usable().filter(user=user).delete()
