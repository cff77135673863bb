"""Adding to the trail, and the one way in which it is ever changed."""

import logging
from datetime import timedelta

from django.db import Error, transaction
from django.db.models import Value
from django.db.models.functions import Replace
from django.http import HttpRequest

from fissura.accounts.models import User
from fissura.accounts.proxies import client_address
from fissura.audit.models import Event, Via

SITTING = timedelta(minutes=15)
MOST_CHARACTERS = 1000
ANONYMISED = "an anonymised rater"

logger = logging.getLogger(__name__)


def quoted(name: object) -> str:
    return f"“{name}”"


def sent_by(request: HttpRequest, user: object) -> Event:
    """Unsaved, and without its kind and text."""
    by_token = getattr(request, "auth", None) is not None
    event = Event(via=Via.TOKEN if by_token else Via.BROWSER, address=client_address(request))
    if isinstance(user, User):
        event.person, event.rater = user.username, None if user.assesses else user.pk
    return event


def append(event: Event, *, once_a_sitting: bool = False) -> None:
    """What it tells of has happened by now, so failing to store it must not report a failure."""
    line = " ".join(event.text[:MOST_CHARACTERS].replace("\0", "").split())
    event.text = line.encode(errors="replace").decode()
    same = {name: getattr(event, name) for name in ("person", "kind", "text", "via", "address")}
    try:
        if once_a_sitting and Event.objects.filter(at__gt=event.at - SITTING, **same).exists():
            return
        with transaction.atomic():
            event.save()
    except Error:
        logger.exception("The audit trail could not store this: %s: %s", event.person, event)


def forget_rater(user: User) -> None:
    """Even the times at which they signed in would match those of their ratings."""
    events = Event._base_manager.filter(rater=user.pk)
    events.filter(person=user.username).update(person=ANONYMISED.capitalize(), address="")
    events.update(rater=None, text=Replace("text", Value(quoted(user)), Value(ANONYMISED)))
