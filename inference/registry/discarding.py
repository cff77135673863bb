"""Deleting a model, which surveys, comparisons and jobs may all be using."""

from django.db import transaction
from django.db.models import Q, QuerySet

from fissura.errors import Refused
from fissura.jobs.models import Job, JobQuerySet, State
from fissura.locks import hold
from inference.registry.models import Comparison, ModelVersion, Scoring
from inference.surveys.models import Survey

NAMING_MODELS = ("version_id", "start_id", "ready_id")
"""The arguments by which a job names a model, besides `version_ids`."""


def jobs_of(version: ModelVersion) -> JobQuerySet:
    """The one that made it, and those that could not go on without it."""
    open_jobs = Job.objects.filter(parent=None).exclude(state=State.DONE)
    needing = [
        pk
        for pk, given in open_jobs.values_list("pk", "arguments")
        if version.pk in (*map(given.get, NAMING_MODELS), *given.get("version_ids", ()))
    ]
    return Job.objects.filter(Q(pk__in=needing) | Q(result_url=version.get_absolute_url()))


def compared_alone(version: ModelVersion) -> QuerySet[Comparison]:
    others = Scoring.objects.exclude(version=version)
    return Comparison.objects.filter(scorings__version=version).exclude(scorings__in=others)


def require_unused(version: ModelVersion) -> None:
    if version.starter:
        raise Refused(f"{version} came with Fissura, which falls back on it, so it stays.")
    if version.active:
        raise Refused(f"{version} is active. Make another model active first.")
    mapped = Survey.objects.filter(assessments__version=version).only("pk")
    using = jobs_of(version) | Job.objects.filter(subject__in=[s.subject for s in mapped])
    if job := using.unfinished().first():
        raise Refused(f'The job "{job}" is using {version}. Wait for it, or cancel it.')


@transaction.atomic
def delete_version(version: ModelVersion) -> None:
    hold(version)
    require_unused(version)
    jobs_of(version).delete()
    compared_alone(version).delete()
    version.delete()
