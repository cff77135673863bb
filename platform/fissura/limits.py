"""Limits on the size of what is sent to the server."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File
from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]


def too_large(limit_bytes: int) -> str:
    return f"It is larger than the limit of {limit_bytes // 2**20} MB. Send a smaller file."


def at_most(limit_bytes: int) -> Callable[["File[Any]"], None]:
    """A validator for an uploaded file."""

    def validate(file: "File[Any]") -> None:
        if file.size > limit_bytes:
            raise ValidationError(too_large(limit_bytes))

    return validate


def refuse_large_requests(handle: Handler) -> Handler:
    """Middleware that answers from the headers, before any of the body is written to disk."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > settings.MAX_REQUEST_BYTES:
            return HttpResponse(too_large(settings.MAX_REQUEST_BYTES), "text/plain", status=413)
        return handle(request)

    return middleware
