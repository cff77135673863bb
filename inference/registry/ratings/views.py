from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from fissura.accounts.access import ADMINS, UserRequest, allow
from fissura.errors import Refused
from fissura.jobs.actions import wake
from fissura.templating import is_update, posted
from inference.registry.models import ModelVersion
from inference.registry.ratings.datasets import alpha_before_and_after, require_enough, usable_rows
from inference.registry.ratings.forms import ChoiceForm, TrainingForm
from inference.registry.ratings.launching import new_choice, new_training
from inference.registry.versions import active_version
from labelling.frames import is_large, live_frame
from labelling.models import Campaign
from labelling.views.agreement import hidden_from


@allow(ADMINS)
def train(request: UserRequest, slug: str) -> HttpResponse:
    campaign = get_object_or_404(Campaign, slug=slug)
    if hidden := hidden_from(request, campaign):
        return hidden
    form = TrainingForm(request.POST or None, campaign=campaign)
    if form.is_valid():
        try:
            return redirect(wake(new_training(campaign, by=request.user, **form.cleaned_data)))
        except Refused as error:
            form.add_error(None, str(error))
    ticked = (request.POST or request.GET).getlist("leave_out")
    raters = campaign.raters.filter(answered__gt=0)
    context = {
        "campaign": campaign,
        "form": form,
        "raters": raters,
        "left_out": (left_out := [rater.name for rater in raters if str(rater.pk) in ticked]),
        "later": not is_update(request) and is_large(campaign),
        "versions": ModelVersion.objects.filter(snapshot__campaign=campaign),
    }
    if raters and not context["later"]:
        context |= _prospects(campaign, left_out)
    return render(request, "registry/train.html", context)


def _prospects(campaign: Campaign, left_out: list[str]) -> dict[str, Any]:
    """What a model would learn from, or why there can be none."""
    frame = live_frame(campaign)
    rows = usable_rows(campaign, frame, left_out)
    found = {
        "pairs": rows["pair"].nunique(),
        "alpha": alpha_before_and_after(campaign, frame, left_out),
    }
    try:
        require_enough(campaign, rows)
    except Refused as error:
        return found | {"obstacle": error}
    return found


@allow(ADMINS)
def choose(request: UserRequest, slug: str) -> HttpResponse:
    campaign = get_object_or_404(Campaign, slug=slug)
    active_version()  # So that there is a model to choose.
    form = ChoiceForm(*posted(request), campaign=campaign)
    if form.is_valid():
        try:
            return redirect(wake(new_choice(campaign, by=request.user, **form.cleaned_data)))
        except Refused as error:
            form.add_error(None, str(error))
    return render(request, "registry/choose.html", {"campaign": campaign, "form": form})
