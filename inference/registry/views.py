from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from fissura import storage
from fissura.accounts.access import ADMINS, ENGINEERS, UserRequest, allow
from fissura.errors import Refused
from fissura.jobs.actions import wake
from fissura.jobs.charts import loss_chart
from fissura.templating import page_of
from inference.registry import versions
from inference.registry.datasets import alpha_before_and_after, usable_rows
from inference.registry.forms import TrainingForm
from inference.registry.launching import new_training
from inference.registry.models import ModelVersion
from inference.similarity.cards import loss_curves
from labelling.frames import live_frame
from labelling.models import Campaign
from labelling.raters import is_still_rating
from labelling.views.agreement import hidden_from


@allow(ENGINEERS)
def index(request: UserRequest) -> HttpResponse:
    context = {
        "page": page_of(request, ModelVersion.objects.all(), 20),
        "campaigns": Campaign.objects.exclude(state=Campaign.State.DRAFT)[:10],
    }
    return render(request, "registry/list.html", context)


@allow(ENGINEERS)
def detail(request: UserRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    sways = version.snapshot and is_still_rating(version.snapshot.campaign, request.user)
    context = {
        "alpha": {} if sways else version.card.alpha,
        "version": version,
        "card": version.card,
        "chart": loss_chart(loss_curves(version.card.history)),
    }
    return render(request, "registry/detail.html", context)


@allow(ENGINEERS)
def download(request: UserRequest, pk: int) -> FileResponse:
    file = storage.local_path(get_object_or_404(ModelVersion, pk=pk).file).open("rb")
    return FileResponse(file, as_attachment=True, filename=f"similarity-{pk}.safetensors")


@allow(ADMINS)
@require_POST
def activate(request: UserRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    versions.activate(version)
    messages.success(request, f"{version} now answers queries.")
    return redirect(version)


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
    left_out = [rater.name for rater in campaign.raters.all() if str(rater.pk) in ticked]
    frame = live_frame(campaign)
    context = {
        "campaign": campaign,
        "form": form,
        "pairs": usable_rows(campaign, frame, left_out)["pair"].nunique(),
        "alpha": alpha_before_and_after(campaign, frame, left_out),
        "versions": ModelVersion.objects.filter(snapshot__campaign=campaign),
    }
    return render(request, "registry/train.html", context)
