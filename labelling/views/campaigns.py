"""An admin's pages for designing a campaign and following it."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from fissura.accounts.access import ADMINS, UserRequest, allow
from fissura.deleting import confirm
from fissura.jobs.actions import wait_for, wake
from fissura.jobs.models import Job
from fissura.templating import page_of
from labelling import campaigns, deletions
from labelling.agreement.ratings import CHOSEN
from labelling.forms.campaigns import DesignForm, PairForm, SettingsForm
from labelling.images import image_response
from labelling.models import Campaign, Item, Pair
from labelling.raters import mix_co_raters, staffing_gaps
from labelling.views.agreement import hidden_from

State = Campaign.State


@allow(ADMINS)
def index(request: UserRequest) -> HttpResponse:
    page = page_of(request, campaigns.with_totals())
    return render(request, "labelling/campaigns.html", {"page": page})


@allow(ADMINS)
def design(request: UserRequest, slug: str | None = None) -> HttpResponse:
    """A new campaign, a draft's design, or what can still be changed after opening."""
    campaign = get_object_or_404(Campaign, slug=slug) if slug else Campaign()
    is_draft = campaign.state == State.DRAFT
    form = (DesignForm if is_draft else SettingsForm)(
        request.POST or None, request.FILES or None, instance=campaign
    )
    if not form.is_valid():
        context = {"form": form, "campaign": campaign, "is_draft": is_draft}
        return render(request, "labelling/design.html", context)
    with transaction.atomic():
        if isinstance(form, DesignForm):
            campaigns.save_draft(
                campaign, images=form.cleaned_data["images"], generate=form.cleaned_data["generate"]
            )
            job = (
                wake(campaigns.make_pairs(campaign, by=request.user))
                if form.changes_pairs()
                else None
            )
            mix_co_raters(campaign)
        else:
            job = None
            campaigns.save_settings(campaign)
    if job:
        wait_for(job, seconds=0.6)
    return redirect(campaign)


@allow(ADMINS)
def overview(request: UserRequest, slug: str) -> HttpResponse:
    campaign = get_object_or_404(Campaign, slug=slug)
    context = {
        "campaign": campaign,
        "job": None if campaign.ready else Job.objects.filter(subject=campaign.subject).first(),
        "progress": campaigns.progress_of(campaign),
        "common": max(campaigns.common_size(campaign), campaigns.common_set(campaign).count()),
        "gaps": staffing_gaps(campaign),
        "raters": page_of(request, campaign.raters.select_related("group")),
        "me": campaign.raters.filter(user=request.user).first(),
        "preview": campaign.pairs.order_by("number")[:4],
    }
    return render(request, "labelling/overview.html", context)


@allow(ADMINS)
@require_POST
def change_state(request: UserRequest, slug: str, state: str) -> HttpResponse:
    campaign = get_object_or_404(Campaign, slug=slug)
    campaigns.change_state(campaign, state)
    messages.success(request, f"The campaign is {state}.")
    return redirect(campaign)


@allow(ADMINS)
def delete(request: UserRequest, slug: str) -> HttpResponse:
    return confirm(request, deletions.of_campaign(get_object_or_404(Campaign, slug=slug)))


@allow(ADMINS)
def pairs(request: UserRequest, slug: str) -> HttpResponse:
    campaign = get_object_or_404(Campaign, slug=slug)
    listed = campaign.pairs.order_by("number")
    if "keyed" in request.GET:
        listed = listed.filter(answers__isnull=False)
    if "chosen" in request.GET:
        listed = listed.filter(stratum=CHOSEN)
    context = {"campaign": campaign, "page": page_of(request, listed, 12)}
    return hidden_from(request, campaign) or render(request, "labelling/pairs.html", context)


@allow(ADMINS)
def pair(request: UserRequest, slug: str, number: int) -> HttpResponse:
    found = get_object_or_404(Pair, campaign__slug=slug, number=number, campaign__state=State.DRAFT)
    form = PairForm(request.POST or None, instance=found)
    if form.is_valid():
        campaigns.mark_pair(found)
        messages.success(request, f"Saved pair {number}.")
        return redirect("pairs", slug)
    return render(
        request, "labelling/pair.html", {"campaign": found.campaign, "pair": found, "form": form}
    )


@allow(ADMINS)
def item_image(request: UserRequest, pk: int) -> HttpResponse:
    return image_response(get_object_or_404(Item, pk=pk))
