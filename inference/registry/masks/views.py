from django.contrib import messages
from django.db.models import Count
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from fissura import storage
from fissura.accounts.access import ADMINS, ENGINEERS, UserRequest, allow
from fissura.deleting import confirm
from fissura.jobs.actions import wake
from fissura.jobs.models import Job, State
from fissura.templating import page_of, posted
from inference.registry import deletions
from inference.registry.masks import actions
from inference.registry.masks.figures import evaluation_context, score_rows
from inference.registry.masks.forms import CompareForm, DataSetForm, ImagesForm, TrainingForm
from inference.registry.models import Comparison, DataSet, LabelledImage, Scoring
from inference.registry.versions import adopt_calibration
from inference.segmentation.kinds import KINDS


@allow(ADMINS)
def new_dataset(request: UserRequest, kind: str) -> HttpResponse:
    if kind not in KINDS:
        raise Http404
    form = DataSetForm(*posted(request))
    if not form.is_valid():
        return render(request, "registry/masks/new.html", {"form": form, "kind": KINDS[kind]})
    files = {name: form.cleaned_data.pop(name) for name in ("images", "masks")}
    dataset = DataSet.objects.create(kind=kind, **form.cleaned_data)
    wake(actions.new_upload(dataset, by=request.user, **files))
    return redirect(dataset)


@allow(ENGINEERS)
def dataset(request: UserRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(DataSet, pk=pk)
    jobs = Job.objects.visible_to(request.user).filter(subject=found.subject)
    latest = jobs.first()
    context = {
        "dataset": found,
        "page": page_of(request, found.images.all(), 24),
        "structures": found.images.aggregate(n=Count("structure", distinct=True))["n"],
        "job": latest
        if latest and latest.state in (State.QUEUED, State.RUNNING, State.FAILED)
        else None,
    }
    return render(request, "registry/masks/images.html", context)


@allow(ADMINS)
def add_images(request: UserRequest, pk: int) -> HttpResponse:
    found, form = get_object_or_404(DataSet, pk=pk), ImagesForm(*posted(request))
    if form.is_valid():
        wake(actions.new_upload(found, by=request.user, **form.cleaned_data))
        return redirect(found)
    return render(request, "registry/masks/add.html", {"dataset": found, "form": form})


@allow(ADMINS)
def train(request: UserRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(DataSet, pk=pk)
    form = TrainingForm(*posted(request), dataset=found)
    if form.is_valid():
        return redirect(wake(actions.new_training(found, by=request.user, **form.cleaned_data)))
    jobs = Job.objects.filter(subject=found.subject).select_related("owner")[:10]
    return render(
        request, "registry/masks/train.html", {"dataset": found, "form": form, "jobs": jobs}
    )


@allow(ENGINEERS)
def compare(request: UserRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(DataSet, pk=pk)
    form = CompareForm(*posted(request), dataset=found)
    if form.is_valid():
        return redirect(wake(actions.new_comparison(found, by=request.user, **form.cleaned_data)))
    page = page_of(request, found.comparisons.prefetch_related("scorings__version"), 20)
    return render(
        request, "registry/masks/compare.html", {"dataset": found, "form": form, "page": page}
    )


@allow(ENGINEERS)
def comparison(request: UserRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Comparison, pk=pk)
    scorings = list(found.scorings.select_related("version"))
    context = {
        "dataset": found.dataset,
        "kind": KINDS[found.dataset.kind],
        "comparison": found,
        "scorings": [
            (s, evaluation_context(s.evaluation, s.evaluation.calibration)) for s in scorings
        ],
        "scores": score_rows([scoring.evaluation for scoring in scorings]),
    }
    return render(request, "registry/masks/comparison.html", context)


@allow(ADMINS)
@require_POST
def calibrate(request: UserRequest, pk: int) -> HttpResponse:
    version = adopt_calibration(get_object_or_404(Scoring, pk=pk))
    messages.success(request, f"{version} has the new calibration. Make it active to use it.")
    return redirect(version)


@allow(ADMINS)
def remove_image(request: UserRequest, pk: int) -> HttpResponse:
    return confirm(request, deletions.of_image(get_object_or_404(LabelledImage, pk=pk)))


@allow(ADMINS)
def delete_dataset(request: UserRequest, pk: int) -> HttpResponse:
    return confirm(request, deletions.of_dataset(get_object_or_404(DataSet, pk=pk)))


@allow(ENGINEERS)
def preview(request: UserRequest, pk: int) -> FileResponse:
    return storage.jpeg_response(get_object_or_404(LabelledImage, pk=pk).preview)


@allow(ENGINEERS)
def overlay(request: UserRequest, pk: int) -> FileResponse:
    return storage.jpeg_response(get_object_or_404(LabelledImage, pk=pk).overlay)


@allow(ENGINEERS)
def scoring_picture(request: UserRequest, pk: int) -> FileResponse:
    return storage.jpeg_response(get_object_or_404(Scoring, pk=pk).picture)
