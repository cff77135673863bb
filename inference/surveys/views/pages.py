"""What the pages of one survey share."""

from importlib.metadata import version
from typing import Any

from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from fissura.accounts.access import UserRequest
from fissura.files.models import Pairing
from fissura.jobs.models import State
from inference.segmentation.boxes import PATCH_PX
from inference.surveys.models import Survey

VERSION = version("fissura")


def survey_of(pk: int) -> Survey:
    """Surveys are the team's: every engineer sees them all."""
    return get_object_or_404(Survey.objects.linings().select_related("assessment"), pk=pk)


def any_survey(pk: int) -> Survey:
    return get_object_or_404(Survey, pk=pk)


def stamp_of(survey: Survey) -> str:
    """It changes when a job has given the survey something new to show."""
    done = survey.jobs.filter(state=State.DONE).order_by("-ended_at").first()
    return f"{done.pk}.{done.attempt}" if done else ""


def progress_of(survey: Survey) -> dict[str, Any]:
    stamp = stamp_of(survey)  # First, so that a job that ends meanwhile is not missed.
    jobs = list(survey.jobs.exclude(state=State.DONE).reverse())
    busy = any(job.unfinished for job in jobs)
    stopped = any(job.function.endswith("counting.count") for job in jobs)
    return {"survey": survey, "jobs": jobs, "busy": busy, "count_stopped": stopped, "stamp": stamp}


def waiting(request: UserRequest, survey: Survey) -> HttpResponse:
    """For a survey that has no map yet."""
    context = progress_of(survey) | {"waiting": survey.uploads.unfinished()}
    return render(request, "surveys/waiting.html", context | {"settings": survey.page("settings")})


def map_of(survey: Survey, stamp: str) -> dict[str, Any]:
    """What every viewer is set up with. Tiles are cached until the `stamp` changes."""
    tiles = f"{survey.get_absolute_url()}tiles/"
    # A restore gives out the numbers of later jobs and edits again, but renews the mark.
    stamp += "".join(f".{pairing.mark.hex[:8]}" for pairing in Pairing.objects.all())
    stamp += f".{VERSION}"  # A release may change the colours.
    return {"shape": survey.extent.shape, "tile_px": PATCH_PX, "tiles": tiles, "stamp": stamp}


def show(request: UserRequest, survey: Survey, name: str, **context: Any) -> HttpResponse:
    context |= progress_of(survey)
    if survey.facts:
        frame, edited = survey.frame, survey.patches.aggregate(last=Max("latest"))
        context["frame"] = frame
        context["map"] = map_of(survey, f"{context['stamp']}.{edited['last']}") | {
            "id": survey.pk,
            "base": "lining",
            "values": reverse("api-values", args=[survey.pk]),
            "pixel_m": frame.pixel_m,
            "start_m": frame.start_chainage_m,
            "top_m": frame.top_m,
            "review": reverse("survey-review", args=[survey.pk]),
            "zones": list(survey.zones.values("name", "outline")),
            "marks": list(survey.marks.values("x", "y")),
        }
    return render(request, f"surveys/{name}.html", context)
