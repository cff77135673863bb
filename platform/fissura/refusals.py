"""How a request that was refused, or met an outage, is answered."""

import logging
import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.views import defaults

from fissura.errors import Refused
from fissura.outages import outage_behind
from fissura.templating import came_from

logger = logging.getLogger(__name__)


def answer_outage(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    """Pages keep what they could not send, and send it again, if the status is 503."""
    if not (reason := outage_behind(error)):
        return None
    logger.warning("%s (%r)", reason, error)
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": reason}, status=503, headers={"Retry-After": "5"})
    # Without the request, the page does not ask the database who the user is.
    context = {"reason": reason, "was_sent": request.method == "POST"}
    page = render_to_string("unavailable.html", context)
    return HttpResponse(page, status=503, headers={"Retry-After": "5"})


class ShowRefusals(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if response := answer_outage(request, error):
            return response
        if isinstance(error, Refused):
            context = {"reason": error, "back": came_from(request)}
            return render(request, "refused.html", context, status=409)
        return None


def server_error(request: HttpRequest) -> HttpResponse:
    """An outage can strike in middleware too, which `ShowRefusals` does not see."""
    return answer_outage(request, sys.exception()) or defaults.server_error(request)
