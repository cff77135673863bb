"""Asking for a survey's report, and listing those written."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from fissura.accounts.access import ENGINEERS, UserRequest, allow
from fissura.deleting import confirm
from inference.surveys import deletions, launching
from inference.surveys.models import Delivery, Survey
from inference.surveys.standing import standing_of
from inference.surveys.views.pages import show, survey_of

CONTENTS = {
    "report.pdf": "The report: findings, model, review and maps",
    "blocks.csv": "Each block's place, size and face loss",
    "blocks.gpkg": "The same with outlines, and the patches, for QGIS",
    "patches.csv": "Each patch's risk and review",
    "labelled.laz": "Every point in its own coordinates, with its class and block",
    "depth.tif": "Depth",
    "photo.tif": "The photo",
    "deformation.tif": "Depth without joints and single blocks",
    "joints.tif": "Joints, with corrections",
    "blocks.tif": "Each pixel's block number",
    "probability.tif": "The model's chance of a joint",
    "mcd.tif": "Standard deviation over dropout samples",
    "tta.tif": "Standard deviation over augmented copies",
}


@allow(ENGINEERS)
def reports(request: UserRequest, pk: int) -> HttpResponse:
    survey = survey_of(pk)
    if request.method == "POST":
        launching.deliver(survey, by=request.user, cloud="cloud" in request.POST)
        return redirect("survey-reports", pk)
    standing = survey.assessment and standing_of(survey)
    return show(request, survey, "reports", deliveries=listed(survey, CONTENTS), standing=standing)


def listed(survey: Survey, contents: dict[str, str]) -> list[tuple[Delivery, list[Any]]]:
    """Each report with its files' names, what they hold, and their sizes."""
    return [
        (found, [(n, said, found.sizes[n]) for n, said in contents.items() if n in found.sizes])
        for found in survey.deliveries.select_related("author")
    ]


@allow(ENGINEERS)
def delete(request: UserRequest, pk: int) -> HttpResponse:
    return confirm(request, deletions.of_report(get_object_or_404(Delivery, pk=pk)))
