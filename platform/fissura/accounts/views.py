from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import PasswordResetView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse, reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from fissura.accounts import actions
from fissura.accounts.access import ADMINS, PUBLIC, SIGNED_IN, UserRequest, allow
from fissura.accounts.forms import (
    AccessForm,
    EmailForm,
    ForgottenForm,
    InviteForm,
    NewAccountForm,
    TokenForm,
)
from fissura.accounts.mail import send_invitations
from fissura.accounts.models import ApiToken, Invitation, Role, User, digest_of
from fissura.templating import came_from, page_of

LOOPBACK = ("localhost", "127.0.0.1", "::1")


@allow(PUBLIC)
@never_cache
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    found = Invitation.objects.usable().filter(digest=digest_of(secret)).first()
    if found is None or (found.user and not found.user.is_active):
        return render(request, "accounts/invitation_gone.html", status=410)
    may_keep_account = request.user.is_authenticated and found.role == Role.RATER and not found.user
    if may_keep_account and isinstance(request.user, User) and "keep_account" in request.POST:
        actions.accept(found, request.user)
        return redirect("home")
    data = request.POST or None
    form: Any = (
        SetPasswordForm(found.user, data)
        if found.user
        else NewAccountForm(data, instance=User(role=found.role, email=found.email))
    )
    if form.is_valid():
        user = form.save(commit=False)
        actions.accept(found, user)
        login(request, user, "django.contrib.auth.backends.ModelBackend")
        return redirect("home")
    context = {"invitation": found, "form": form, "may_keep_account": may_keep_account}
    return render(request, "accounts/invitation.html", context)


def hand_out(
    request: HttpRequest, invitations: list[tuple[Invitation, str]], *, purpose: str, back: str
) -> HttpResponse:
    """Mail what can be mailed, and show every link for the only time."""
    mailed = send_invitations(invitations, purpose=purpose)
    links = [
        (made, actions.link_to(path, request), made.pk in mailed) for made, path in invitations
    ]
    context = {"links": links, "back": back, "sends_email": settings.SENDS_EMAIL}
    context["only_here"] = urlsplit(actions.link_to("/", request)).hostname in LOOPBACK
    response = render(request, "accounts/links.html", context)
    response["Cache-Control"] = "no-store"
    return response


@allow(ADMINS)
def people(request: UserRequest) -> HttpResponse:
    form = InviteForm(request.POST or None)
    if form.is_valid():
        made = actions.invite(by=request.user, **form.cleaned_data)
        return hand_out(request, [made], purpose="use Fissura", back=request.path)
    context = {
        "form": form,
        "page": page_of(request, User.objects.prefetch_related("tokens")),
        "roles": Role.choices,
        "invitations": Invitation.objects.usable().order_by("-pk"),
    }
    return render(request, "accounts/people.html", context)


@allow(ADMINS)
@require_POST
def change_access(request: UserRequest, pk: int) -> HttpResponse:
    user, form = get_object_or_404(User, pk=pk), AccessForm(request.POST)
    if form.is_valid():
        actions.set_access(user, by=request.user, **form.cleaned_data)
        messages.success(request, f"Saved the access of {user}.")
    return redirect("people")


@allow(ADMINS)
@require_POST
def password_link(request: UserRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk, is_active=True)
    made = actions.invite(user.role, by=request.user, user=user, note=f"New password for {user}")
    return hand_out(request, [made], purpose="choose a password", back=reverse("people"))


@allow(ADMINS)
@require_POST
def withdraw_invitation(request: UserRequest, pk: int) -> HttpResponse:
    Invitation.objects.usable().filter(pk=pk).delete()
    messages.success(request, "The link no longer works.")
    return redirect(came_from(request) or "people")


@allow(SIGNED_IN)
@never_cache
def account(request: UserRequest) -> HttpResponse:
    token_form = TokenForm(request.POST if "name" in request.POST else None)
    password_form = PasswordChangeForm(
        request.user, request.POST if "old_password" in request.POST else None
    )
    password_form.fields["old_password"].widget.attrs.pop("autofocus")
    email_form = EmailForm(request.POST if "email" in request.POST else None, instance=request.user)
    secret = None
    if email_form.is_valid():
        email_form.save()
        messages.success(request, "Your email address has been saved.")
        return redirect("account")
    if token_form.is_valid():
        secret = actions.issue_token(request.user, token_form.cleaned_data["name"])
        token_form = TokenForm()
    if password_form.is_valid():
        update_session_auth_hash(request, password_form.save())
        messages.success(request, "Your password has been changed.")
        return redirect("account")
    context = {
        "token_form": token_form,
        "password_form": password_form,
        "secret": secret,
        "email_form": settings.SENDS_EMAIL and email_form,
    }
    return render(request, "accounts/account.html", context)


@allow(SIGNED_IN)
@require_POST
def revoke_token(request: UserRequest, pk: int) -> HttpResponse:
    tokens = ApiToken.objects.all() if request.user.is_admin else request.user.tokens.all()
    (token := get_object_or_404(tokens, pk=pk)).delete()
    messages.success(request, f"The token {token} no longer works.")
    return redirect("account" if token.user_id == request.user.pk else "people")


class ForgottenPassword(PasswordResetView):
    """Without email, the page says to ask an admin for a link."""

    form_class = ForgottenForm
    success_url = reverse_lazy("login")
    template_name = "accounts/forgotten.html"
    email_template_name = "accounts/forgotten.txt"
    subject_template_name = "accounts/forgotten_subject.txt"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(sends_email=settings.SENDS_EMAIL, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        if not settings.SENDS_EMAIL:
            return self.form_invalid(form)
        # The link is never built from the Host header, which whoever sends the form can choose.
        self.extra_email_context = {"public_url": settings.PUBLIC_URL}
        messages.success(
            self.request,
            "If an account has that address, a link is on its way to it, unless one was sent in "
            "the last 15 minutes.",
        )
        return super().form_valid(form)
