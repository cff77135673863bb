"""Reviewing a survey: its queue, zones, marks, imported lines and models."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from fissura import storage
from fissura.accounts.access import ENGINEERS, UserRequest, allow
from fissura.deleting import Deletion, confirm
from fissura.errors import Refused
from fissura.templating import posted
from inference.segmentation.cards import SCORE_TITLES
from inference.surveys import changing, dealing, launching, layers
from inference.surveys.forms import LinesForm, MarkForm, RunForm, ZoneForm
from inference.surveys.lessons import divide_patches
from inference.surveys.masks import assessment_of
from inference.surveys.models import Mark, Survey, Tuning, Zone
from inference.surveys.standing import standing_of
from inference.surveys.views.pages import show, survey_of

COMPARED = ("blockwise_iou", "panoptic_quality", "dice")
MEANINGS = {
    "blockwise_iou": "how well each block is matched",
    "panoptic_quality": "the same, less for blocks that are missed or false",
    "dice": "how well the marked pixels are matched",
}


def _assessed(pk: int) -> Survey:
    assessment_of(survey := survey_of(pk))
    return survey


@allow(ENGINEERS)
def review(request: UserRequest, pk: int) -> HttpResponse:
    alternatives = layers.alternative_layers(survey := _assessed(pk))
    spreads = layers.SPREADS if assessment_of(survey).sampled else ()
    return show(
        request,
        survey,
        "review",
        steady=True,
        standing=standing_of(survey),
        orders=dealing.ORDERS,
        zones=survey.patches.assessed().order_by("zone").values_list("zone", flat=True).distinct(),
        overlays={"Alternative joints": alternatives, "Uncertainty": spreads},
        alternatives=alternatives,
    )


@allow(ENGINEERS)
def standing(request: UserRequest, pk: int) -> HttpResponse:
    return render(request, "surveys/standing.html", {"standing": standing_of(_assessed(pk))})


@allow(ENGINEERS)
def zones(request: UserRequest, pk: int) -> HttpResponse:
    survey = _assessed(pk)
    form = ZoneForm(request.POST or None, instance=Zone(survey=survey))
    if form.is_valid():
        changing.add_zone(form.instance, by=request.user)
        return redirect("survey-zones", pk)
    return show(request, survey, "zones", form=form, steady=True)


@allow(ENGINEERS)
def remove_zone(request: UserRequest, pk: int) -> HttpResponse:
    zone = get_object_or_404(Zone, pk=pk)
    remove = partial(changing.remove_zone, zone, by=request.user)
    back, note = zone.survey.page("zones"), "The joints will be found afresh. Corrections stay."
    return confirm(request, Deletion(f"the zone “{zone}”", remove, back, note=note))


@allow(ENGINEERS)
def marks(request: UserRequest, pk: int) -> HttpResponse:
    survey = _assessed(pk)
    form = MarkForm(*posted(request), instance=Mark(survey=survey))
    if form.is_valid():
        changing.add_mark(form.instance, by=request.user)
        return redirect("survey-marks", pk)
    return show(request, survey, "marks", form=form, steady=True, standing=standing_of(survey))


@allow(ENGINEERS)
def remove_mark(request: UserRequest, pk: int) -> HttpResponse:
    mark = get_object_or_404(Mark, pk=pk)
    remove = partial(changing.remove_mark, mark)
    return confirm(request, Deletion(f"the mark at {mark}", remove, mark.survey.page("marks")))


@allow(ENGINEERS)
def lines(request: UserRequest, pk: int) -> HttpResponse:
    form = LinesForm(*posted(request), survey=(survey := _assessed(pk)))
    if form.is_valid():
        return redirect(launching.import_lines(survey, by=request.user, **form.cleaned_data))
    return show(request, survey, "lines", form=form, steady=True)


@allow(ENGINEERS)
def model(request: UserRequest, pk: int) -> HttpResponse:
    survey = survey_of(pk)
    form = RunForm(*posted(request), survey=survey)
    if form.is_valid():
        launching.assess(survey, by=request.user, version=form.cleaned_data["version"])
        messages.success(request, "The joints are being found afresh. Corrections stay.")
        return redirect(survey)
    tunings = tunings_of(survey, COMPARED)
    return show(request, survey, "model", form=form, tunings=tunings, lack=_lack_of_lessons(survey))


def _lack_of_lessons(survey: Survey) -> str:
    try:
        divide_patches(survey)
    except Refused as refusal:
        return str(refusal)
    return ""


def tunings_of(survey: Survey, scores: tuple[str, ...]) -> list[tuple[Tuning, list[Any]]]:
    return [
        (
            tuning,
            [(SCORE_TITLES[n], tuning.before[n], tuning.after[n], MEANINGS.get(n)) for n in scores],
        )
        for tuning in survey.tunings.select_related("version")[:10]
    ]


@allow(ENGINEERS)
@require_POST
def tune(request: UserRequest, pk: int) -> HttpResponse:
    launching.tune(_assessed(pk), by=request.user)
    return redirect("survey-model", pk)


@allow(ENGINEERS)
def tuning_picture(request: UserRequest, pk: int, name: str) -> FileResponse:
    return storage.jpeg_response(get_object_or_404(Tuning, pk=pk).files.get(name, ""))
