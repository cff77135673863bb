"""An admin's pages for a campaign's raters."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from fissura.accounts.access import ADMINS, UserRequest, allow
from fissura.accounts.models import Invitation
from fissura.accounts.views import hand_out
from fissura.deleting import confirm
from fissura.templating import page_of
from labelling import deletions, raters
from labelling.forms.raters import AddRaterForm, GroupForm, InviteRatersForm, RaterForm
from labelling.models import Campaign, Rater


@allow(ADMINS)
def index(request: UserRequest, slug: str) -> HttpResponse:
    campaign = get_object_or_404(Campaign, slug=slug)

    def sent(field: str) -> Any:
        return request.POST if field in request.POST else None

    invite = InviteRatersForm(sent("people"))
    add = AddRaterForm(sent("add-user"), prefix="add", campaign=campaign)
    reserve = GroupForm(sent("reserved"))
    if invite.is_valid():
        group = raters.group_named(campaign, invite.cleaned_data["group"])
        made = raters.invite_raters(
            campaign, invite.cleaned_data["people"], group=group, by=request.user
        )
        return hand_out(request, made, purpose=f"rate pairs in {campaign}", back=request.path)
    if add.is_valid():
        group = raters.group_named(campaign, add.cleaned_data["group"])
        messages.success(
            request, f"Added {raters.join(campaign, add.cleaned_data['user'], group=group)}."
        )
        return redirect(request.path)
    if reserve.is_valid():
        raters.reserve(campaign, reserve.cleaned_data["name"], reserve.cleaned_data["reserved"])
        return redirect(request.path)
    context = {
        **{"campaign": campaign, "invite": invite, "add": add, "reserve": reserve},
        "raters": page_of(request, campaign.raters.select_related("group")),
        "groups": campaign.groups.all(),
        "kept": campaign.groups.filter(reserved__gt=0),
        "waiting": Invitation.objects.usable().filter(seat__campaign=campaign),
    }
    return render(request, "labelling/raters.html", context)


def _rater(slug: str, number: int) -> Rater:
    return get_object_or_404(Rater, campaign__slug=slug, number=number)


@allow(ADMINS)
def detail(request: UserRequest, slug: str, number: int) -> HttpResponse:
    rater = _rater(slug, number)
    campaign = rater.campaign
    is_standard = campaign.standard_rater_id == rater.pk
    initial = {"group": rater.group, "quota": rater.quota, "standard": is_standard}
    form = RaterForm(request.POST or None, initial=initial)
    if form.is_valid():
        data = form.cleaned_data
        raters.update_rater(
            rater, group=raters.group_named(campaign, data["group"]), quota=data["quota"]
        )
        if data["standard"] != is_standard:
            raters.set_standard(campaign, rater if data["standard"] else None)
        messages.success(request, f"Saved {rater}.")
        return redirect("raters", slug)
    context = {"campaign": campaign, "rater": rater, "form": form, "groups": campaign.groups.all()}
    return render(request, "labelling/rater.html", context)


@allow(ADMINS)
@require_POST
def set_active(request: UserRequest, slug: str, number: int, active: bool) -> HttpResponse:
    rater = _rater(slug, number)
    raters.set_active(rater, active)
    messages.success(
        request, f"{rater} rates again." if active else f"Removed {rater}. The ratings stay."
    )
    return redirect("raters", slug)


@allow(ADMINS)
def anonymise(request: UserRequest, slug: str, number: int) -> HttpResponse:
    return confirm(request, deletions.of_name(_rater(slug, number)))


@allow(ADMINS)
@require_POST
def join(request: UserRequest, slug: str) -> HttpResponse:
    raters.join(get_object_or_404(Campaign, slug=slug), request.user)
    return redirect("rate", slug)
