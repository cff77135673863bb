"""What the API's views have in common."""

import re
from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from rest_framework.exceptions import ParseError
from rest_framework.parsers import BaseParser, FormParser, JSONParser, MultiPartParser
from rest_framework.response import Response
from rest_framework.views import APIView

from fissura.accounts.models import Role
from fissura.errors import Refused
from fissura.limits import too_large
from fissura.outages import outage_behind

DEEPEST_JSON = 32
NO_TEXT = re.compile("[\0\ud800-\udfff]")
"""JSON can spell these, but PostgreSQL cannot store them, nor UTF-8 carry the second kind."""


class PlainJSONParser(JSONParser):
    def parse(self, *args: Any, **options: Any) -> Any:
        try:
            _require_plain(content := super().parse(*args, **options), DEEPEST_JSON)
        except RecursionError:
            raise ParseError(f"The JSON is nested over {DEEPEST_JSON} deep. Flatten it.") from None
        return content


def _require_plain(value: object, levels: int) -> None:
    if isinstance(value, str) and NO_TEXT.search(value):
        raise ParseError("The JSON holds a NUL, or half of a character. Take it out.")
    if isinstance(value, dict | list):
        if not levels:
            raise RecursionError
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _require_plain(part, levels - 1)


class RoleView(APIView):
    roles: tuple[Role, ...] = ()
    parser_classes: Sequence[type[BaseParser]] = [PlainJSONParser, FormParser, MultiPartParser]

    def handle_exception(self, exc: Exception) -> Response:
        if outage_behind(exc):
            raise exc  # The middleware answers.
        if isinstance(exc, Refused):
            return Response({"detail": str(exc)}, 409)
        if isinstance(exc, RequestDataTooBig):
            return Response({"detail": too_large(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)}, 413)
        return super().handle_exception(exc)


class FileView(RoleView):
    """It answers with a file of one type, whatever the client says that it accepts."""

    def perform_content_negotiation(self, request: Any, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)
