"""Access is denied by default: a page or an API view is closed until it names its roles."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.core.files.uploadhandler import MemoryFileUploadHandler
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.utils.deprecation import MiddlewareMixin
from rest_framework.permissions import BasePermission

from fissura.accounts.models import Role, User

ADMINS = (Role.ADMIN,)
ENGINEERS = (Role.ENGINEER, Role.ADMIN)
SIGNED_IN = tuple(Role)
PUBLIC = (*SIGNED_IN, None)
PAGE_METHODS = ("GET", "HEAD", "POST")


class UserRequest(HttpRequest):
    """A request that has been let through to a page for signed-in users."""

    user: User


def allow[View: Callable[..., Any]](roles: tuple[Role | None, ...]) -> Callable[[View], View]:
    def mark(view: View) -> View:
        vars(view)["roles"] = roles
        return view

    return mark


def _is_allowed(request: Any, view: object) -> bool:
    return getattr(request.user, "role", None) in getattr(view, "roles", ())


class DenyByDefault(MiddlewareMixin):
    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *args: Any
    ) -> HttpResponse | None:
        is_api = hasattr(view, "cls")  # It reads tokens first, and then asks HasRole.
        if is_api:
            return None
        if request.method == "POST" and not request.user.is_authenticated:
            request.upload_handlers = [MemoryFileUploadHandler(request)]  # Nothing goes to disk.
        if _is_allowed(request, view):
            return None if request.method in PAGE_METHODS else HttpResponseNotAllowed(PAGE_METHODS)
        if request.user.is_authenticated:
            raise PermissionDenied
        if "HX-Request" in request.headers:
            return HttpResponse(headers={"HX-Refresh": "true"})
        return redirect_to_login(request.get_full_path())


class HasRole(BasePermission):
    message = "Your role does not allow this. Ask an admin."

    def has_permission(self, request: Any, view: object) -> bool:
        return _is_allowed(request, view)


def attempted_username(request: HttpRequest, credentials: dict[str, str] | None) -> str:
    """Failed sign-ins count against a name in whatever letter case it was typed."""
    typed = (credentials or {}).get("username", request.POST.get("username", ""))
    return typed.upper().casefold()  # PostgreSQL compares in capitals, where a dotless i is an I.
