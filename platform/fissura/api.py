"""What the API's views have in common."""

from typing import Any

from rest_framework.response import Response
from rest_framework.views import APIView

from fissura.accounts.models import Role
from fissura.errors import Refused


class RoleView(APIView):
    roles: tuple[Role, ...] = ()

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, Refused):
            return Response({"detail": str(exc)}, 409)
        return super().handle_exception(exc)


class FileView(RoleView):
    """It answers with a file of one type, whatever the client says that it accepts."""

    def perform_content_negotiation(self, request: Any, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)
