"""What the API's views have in common."""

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
from fissura.plain_json import TOO_DEEP, require_plain


class PlainJSONParser(JSONParser):
    def parse(self, *args: Any, **options: Any) -> Any:
        try:
            require_plain(content := super().parse(*args, **options))
        except RecursionError:
            raise ParseError(TOO_DEEP) from None
        except ValueError as error:
            raise ParseError(str(error)) from None
        return content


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
