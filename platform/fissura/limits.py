"""Limits on what is sent to the server."""

import codecs
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

Handler = Callable[[HttpRequest], HttpResponse]
CHARSETS = ("utf-8", "ascii", "iso8859-1", "cp1252")
"""Django takes the name of any Python codec, and some of those yield no text."""


def too_large(limit_bytes: int) -> str:
    return f"It is larger than the limit of {limit_bytes / 2**20:g} MB. Send a smaller file."


def at_most(limit_bytes: int) -> Callable[[File[Any]], None]:
    """A validator for an uploaded file."""

    def validate(file: File[Any]) -> None:
        if file.size > limit_bytes:
            raise ValidationError(too_large(limit_bytes))

    return validate


class RefuseOddRequests(MiddlewareMixin):
    """It answers from the headers, before any of the body is written to disk."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if objection := _objection(request):
            return HttpResponse(objection[1], "text/plain", status=objection[0])
        return None

    def process_view(
        self, request: HttpRequest, view: object, args: object, named: dict[str, object]
    ) -> None:
        """SQLite raises an error for a number that no row could have."""
        if any(isinstance(value, int) and value >= 2**63 for value in named.values()):
            raise Http404


def _objection(request: HttpRequest) -> tuple[int, str] | None:
    length = request.headers.get("Content-Length", "")
    if length.isdecimal() and float(length) > settings.MAX_REQUEST_BYTES:
        return 413, too_large(settings.MAX_REQUEST_BYTES)
    if not length and "Transfer-Encoding" in request.headers:  # Django would read it as empty.
        return 411, "The request does not give its length. Send it with a Content-Length."
    if request.encoding and codecs.lookup(request.encoding).name not in CHARSETS:
        return 415, "The request is in an unusual character set. Send it in UTF-8."
    if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
        return 400, "The address holds a NUL character. Take it out."
    return None
