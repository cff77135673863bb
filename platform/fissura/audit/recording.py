"""Every request and command that changes the database leaves an event, in its route's words."""

import getpass
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.utils.module_loading import import_string

from fissura.accounts.models import User
from fissura.audit.models import Event, Kind, Via
from fissura.audit.trail import append, sent_by
from fissura.audit.watching import Watch, watching
from fissura.limits import Handler


class Change(NamedTuple):
    it: Any
    """What the address names, as it was before."""
    new: Mapping[str, Any]
    """The last row that was made of each model, by the model's name in lower case."""
    given: Mapping[str, Any]
    """The address's parameters, or the command's options."""
    form: Mapping[str, Any]


@dataclass(frozen=True)
class Wording:
    kind: Kind
    text: str | Callable[[Change], str]
    """It is formatted with the fields of the `Change`. An empty one records nothing."""
    find: Callable[[Mapping[str, Any]], object] = lambda given: None
    once_a_sitting: bool = False
    """For what is saved at every stroke."""
    as_rater: bool = False
    """Whether it ties whoever did it to a campaign's ratings."""
    account: Callable[[Change], User | None] = lambda change: None
    """One that the text names."""


def _wording_of(name: str) -> Wording | None:
    wordings: Mapping[str, Wording | None] = import_string(settings.AUDIT_WORDING)

    def unworded(change: Change) -> str:
        warnings.warn(
            f"The audit trail has no wording for {name}. Add it to site/wording.py.", stacklevel=1
        )
        return f"Changed something through {name}"

    return wordings.get(name, Wording(Kind.OTHER, unworded))


def _record(name: str, wording: Wording, change: Change, event: Event, *, failed: bool) -> None:
    try:
        text = wording.text if isinstance(wording.text, str) else wording.text(change)
        text = text.format(**change._asdict())
        account = wording.account(change)
    except KeyError, AttributeError, ObjectDoesNotExist, Error:
        # It stopped before it had made what the wording names, or that has gone meanwhile.
        text, account, failed = f"Began a change through {name}", None, True
    if account and not account.assesses:
        event.rater = account.pk
    if text:
        event.kind, event.text = wording.kind, text + " (it ended in an error)" * failed
        append(event, once_a_sitting=wording.once_a_sitting)


class RecordChanges:
    """Middleware."""

    def __init__(self, handle: Handler) -> None:
        self.handle = handle

    def __call__(self, request: Any) -> HttpResponse:
        if request.method in ("GET", "HEAD"):
            return self.handle(request)
        with ExitStack() as request.until_answered:
            response = self.handle(request)
        if hasattr(request, "watched"):
            _record_request(request, response, *request.watched)
        return response

    def process_view(self, request: Any, view: object, args: Any, given: dict[str, Any]) -> None:
        name = request.resolver_match.view_name
        if hasattr(request, "until_answered") and (wording := _wording_of(name)):
            form = {} if hasattr(view, "cls") else request.POST  # The API reads the body itself.
            it, watch = wording.find(given), request.until_answered.enter_context(watching())
            request.watched = name, wording, watch, Change(it, watch.made, given, form)


def _record_request(
    request: HttpRequest,
    response: HttpResponse,
    name: str,
    wording: Wording,
    watch: Watch,
    change: Change,
) -> None:
    if watch.changed:
        event = sent_by(request, request.user)
        if wording.as_rater:
            event.rater = request.user.pk
        _record(name, wording, change, event, failed=response.status_code >= 400)


@contextmanager
def recording_command(command: str, options: Mapping[str, Any]) -> Iterator[None]:
    if not (wording := _wording_of(name := f"fissura {command}")):
        yield
        return
    failed = True
    with watching() as watch:
        try:
            yield
            failed = False
        finally:
            if watch.changed:
                event = Event(via=Via.COMMAND, person=system_user())
                _record(name, wording, Change(None, watch.made, options, {}), event, failed=failed)


def system_user() -> str:
    """With a space, so that it is never taken for an account of the same name."""
    with suppress(KeyError, OSError):  # A container's user may have no name.
        return f"{getpass.getuser()[:60]} (system user)"
    return ""
