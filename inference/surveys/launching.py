"""Starting a survey's jobs."""

from typing import Any

from django.core.files import File
from django.db import transaction

from fissura import storage
from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.actions import new_job, unpark, wake
from fissura.jobs.models import Job, Queue, State
from fissura.locks import hold, lock
from inference.registry.models import ModelVersion
from inference.registry.versions import active_version
from inference.surveys.lessons import divide_patches
from inference.surveys.models import MAIN_ZONE, Assessment, Survey

TUNING_MINUTES = 3


def _function(survey: Survey, step: str) -> str:
    """Linings and decks go through the same steps, each with jobs of its own."""
    return f"inference.surveys{'.decks' * survey.is_deck}.jobs.{step}"


@transaction.atomic
def launch(
    survey: Survey,
    step: str,
    title: str,
    *,
    by: User | None,
    queue: Queue = Queue.ASSESS,
    **more: Any,
) -> Job:
    """It takes the place of an earlier try at this step that failed or was cancelled."""
    lock(survey.subject)
    function = _function(survey, step)
    survey.jobs.filter(function=function, state__in=[State.FAILED, State.CANCELLED]).delete()
    return wake(
        new_job(
            function,
            title=f"{title}: {survey}",
            queue=queue,
            owner=by,
            subject=survey.subject,
            survey_id=survey.pk,
            **more,
        )
    )


def under_way(survey: Survey, step: str) -> Job | None:
    return survey.jobs.unfinished().filter(function=_function(survey, step)).first()


@transaction.atomic
def prepare(survey: Survey, *, by: User | None) -> Job:
    """Makes the map afresh from the uploads, and then runs a model on it."""
    hold(survey)
    survey.jobs.delete()
    title = "Unroll the scans" if survey.source == Survey.Source.CLOUD else "Read the map"
    return launch(survey, "preparing.prepare", title, by=by)


@transaction.atomic
def assess(survey: Survey, *, by: User | None, version: ModelVersion | None = None) -> Job:
    """Finds a lining's joints afresh. Corrections stay."""
    hold(survey)
    if not survey.facts.get("shows_joints"):
        raise Refused(f"{survey} has no map that is fine enough to show joints.")
    rest = {"name": MAIN_ZONE, "course_mm": None, "left_out": False}
    zones = [rest, *survey.zones.values("name", "outline", "course_mm", "left_out")]
    return run_model(survey, "Find the joints", zones, by=by, version=version)


@transaction.atomic
def run_model(
    survey: Survey, title: str, zones: list[Any], *, by: User | None, version: ModelVersion | None
) -> Job:
    """The one that was last asked for, unless one is named."""
    hold(survey)
    last = survey.assessments.last()
    version = version or (last and last.version) or active_version(survey.kind)
    if version.kind != survey.kind:
        raise Refused(f"{version} is a model of {version.kind}. Choose one of {survey.kind}.")
    survey.jobs.filter(function=_function(survey, "segmenting.segment")).exclude(
        state=State.DONE
    ).delete()
    survey.assessments.exclude(pk=survey.assessment_id or 0).delete()
    card = version.segmentation
    assessment = Assessment.objects.create(
        survey=survey,
        version=version,
        model={
            "name": str(version),
            "standing": card.standing,
            "validated": bool(card.validated_on),
        }
        | card.model_dump(include={"trained_on", "credit"}),
        zones=zones,
    )
    return launch(survey, "segmenting.segment", title, by=by, number=assessment.pk)


@transaction.atomic
def recount(survey: Survey, *, by: User | None) -> None:
    hold(survey)
    if survey.count_is_stale and not under_way(survey, "counting.count"):
        launch(survey, "counting.count", "Count the blocks", by=by)


@transaction.atomic
def deliver(survey: Survey, *, by: User | None, cloud: bool) -> Job:
    hold(survey)
    if not survey.facts:
        raise Refused(f"{survey} has no map yet. Wait for it.")
    cloud = cloud and survey.source == Survey.Source.CLOUD
    return launch(survey, "delivering.deliver", "Write the report", by=by, cloud=cloud)


def resume_reports(survey: Survey) -> None:
    """Those that were parked until the model had been over it."""
    for job in survey.jobs.unfinished().filter(function=_function(survey, "delivering.deliver")):
        unpark(job)


@transaction.atomic
def tune(survey: Survey, *, by: User | None) -> Job:
    divide_patches(survey)
    return launch_tuning(survey, by=by)


@transaction.atomic
def launch_tuning(survey: Survey, *, by: User | None) -> Job:
    hold(survey)
    return under_way(survey, "tuning.tune") or launch(
        survey, "tuning.tune", "Fine-tune", by=by, queue=Queue.TRAIN, minutes=TUNING_MINUTES
    )


def import_lines(
    survey: Survey, *, by: User, file: File[Any], width_px: float, replace: bool, over: str
) -> Job:
    name = file.name or ""
    options: dict[str, Any] = {"name": name, "width_px": width_px, "replace": replace}
    options["over"] = [found for title, found in survey.transforms.items() if over in ("", title)]
    key = storage.store("uploads", file, like=name)
    return launch(survey, "tracing.import_lines", "Import joint lines", by=by, file=key, **options)
