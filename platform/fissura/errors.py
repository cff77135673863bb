"""Refusals, and how a page shows one."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin


class Refused(Exception):
    """What was asked cannot be done. The message tells the user why, and what to do instead."""


class Unavailable(Refused):
    """Something that Fissura stands on has failed. The same request may succeed later."""


class ShowRefusals(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Refused):
            return render(request, "refused.html", {"reason": error}, status=409)
        return None
