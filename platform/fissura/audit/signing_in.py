"""Receivers for Django's signals about signing in."""

from typing import Any

from django.http import HttpRequest

from fissura.accounts.models import User
from fissura.audit.models import Kind
from fissura.audit.trail import append, sent_by


def _record(request: HttpRequest, user: object, kind: Kind, text: str, *, once: bool) -> None:
    event = sent_by(request, user)
    event.kind, event.text = kind, text
    append(event, once_a_sitting=once)


def signed_in(request: HttpRequest, user: User, **kwargs: Any) -> None:
    _record(request, user, Kind.SIGN_IN, "Signed in", once=False)


def signed_out(request: HttpRequest, user: User | None, **kwargs: Any) -> None:
    if user:
        _record(request, user, Kind.SIGN_IN, "Signed out", once=False)


def failed(request: HttpRequest, credentials: dict[str, str], **kwargs: Any) -> None:
    """A name that nobody has is not kept, since it is often a password in the wrong field."""
    user = User.objects.filter(username__iexact=credentials.get("username", "")).first()
    locked = getattr(request, "axes_locked_out", False)
    text = (
        "Failed to sign in" + " with an unknown name" * (not user) + ", and is locked out" * locked
    )
    _record(request, user, Kind.FAILED_SIGN_IN, text, once=locked or not user)
