from django.contrib import messages
from django.db.models import Count
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from fissura import storage
from fissura.accounts.access import ADMINS, ENGINEERS, UserRequest, allow
from fissura.deleting import confirm
from fissura.jobs.actions import new_job, wait_for, wake
from fissura.jobs.charts import loss_chart
from fissura.jobs.models import Queue
from fissura.templating import page_of, posted
from inference.registry import deletions, versions
from inference.registry.forms import ImportForm
from inference.registry.masks.figures import evaluation_context, score_rows
from inference.registry.models import SIMILARITY, DataSet, ModelVersion
from inference.segmentation.cards import round_curves
from inference.segmentation.kinds import KINDS
from inference.segmentation.recipes import PRESETS
from inference.similarity.cards import loss_curves
from labelling.models import Campaign
from labelling.raters import is_still_rating


@allow(ENGINEERS)
def index(request: UserRequest) -> HttpResponse:
    context = {
        "page": page_of(request, ModelVersion.objects.filter(kind=SIMILARITY), 20),
        "campaigns": Campaign.objects.exclude(state=Campaign.State.DRAFT)[:10],
        "kinds": KINDS.values(),
    }
    return render(request, "registry/list.html", context)


@allow(ENGINEERS)
def of_kind(request: UserRequest, kind: str) -> HttpResponse:
    if kind not in KINDS:
        raise Http404
    context = {
        "page": page_of(request, ModelVersion.objects.filter(kind=kind), 20),
        "datasets": DataSet.objects.filter(kind=kind)
        .annotate(size=Count("images"))
        .order_by("-pk"),
        "kind": KINDS[kind],
        "kinds": KINDS.values(),
    }
    return render(request, "registry/masks/list.html", context)


@allow(ENGINEERS)
def detail(request: UserRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    if version.kind in KINDS:
        return _segmentation_detail(request, version)
    sways = version.snapshot and is_still_rating(version.snapshot.campaign, request.user)
    context = {
        "alpha": {} if sways else version.card.alpha,
        "version": version,
        "card": version.card,
        "chart": loss_chart(loss_curves(version.card.history)),
    }
    return render(request, "registry/detail.html", context)


def _segmentation_detail(request: UserRequest, version: ModelVersion) -> HttpResponse:
    card = version.segmentation
    context = {
        "found": evaluation_context(card.validation, card.calibration),
        "version": version,
        "active": ModelVersion.objects.filter(kind=version.kind, active=True).first(),
        "card": card,
        "kind": KINDS[version.kind],
        "recipe": PRESETS.get(card.recipe.preset, card.recipe.preset),
        "scores": score_rows([card.validation]),
        "chart": loss_chart(round_curves(card.history)),
    }
    return render(request, "registry/masks/model.html", context)


@allow(ENGINEERS)
def download(request: UserRequest, pk: int) -> FileResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    file = storage.local_path(version.file).open("rb")
    return FileResponse(file, as_attachment=True, filename=f"{version.kind}-{pk}.safetensors")


@allow(ENGINEERS)
def picture(request: UserRequest, pk: int) -> FileResponse:
    return storage.jpeg_response(get_object_or_404(ModelVersion, pk=pk).picture)


@allow(ADMINS)
@require_POST
def activate(request: UserRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    if version.kind == SIMILARITY:
        job = wait_for(wake(versions.new_activation(version, by=request.user)), seconds=5)
        if not job.result_url:
            return redirect(job)
        messages.success(request, job.message)
    else:
        versions.activate(version)
        messages.success(request, f"{version} now segments {version.kind}.")
    return redirect(version)


@allow(ADMINS)
def delete(request: UserRequest, pk: int) -> HttpResponse:
    return confirm(request, deletions.of_model(get_object_or_404(ModelVersion, pk=pk)))


@allow(ADMINS)
def import_model(request: UserRequest) -> HttpResponse:
    form = ImportForm(*posted(request))
    if not form.is_valid():
        return render(request, "registry/import.html", {"form": form})
    file = form.cleaned_data["file"]
    job = new_job(
        "inference.registry.importing.import_model",
        title=f"Import {file.name}",
        queue=Queue.ASSESS,
        owner=request.user,
        file=storage.store("uploads", file),
        name=file.name,
    )
    return redirect(wait_for(wake(job), seconds=5).result_url or job)
