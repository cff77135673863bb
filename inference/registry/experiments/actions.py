"""Starting, resuming and deleting experiments."""

from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.actions import SILENCE, new_job
from fissura.jobs.models import Job, JobQuerySet, Queue, State
from inference.registry.experiments.papers import PAPERS
from inference.registry.experiments.sources import DIGEST
from inference.registry.models import Experiment


def open_jobs() -> JobQuerySet:
    """Those that have given no results yet."""
    functions = [paper.job for paper in PAPERS.values()]
    return Job.objects.filter(function__in=functions).exclude(state=State.DONE)


def new_experiment(
    paper: str, *, by: User | None, data: str, scale: dict[str, Any], **arguments: Any
) -> Job:
    return new_job(
        PAPERS[paper].job,
        title=f"{PAPERS[paper].title} experiment on {data} ({scale['name']})",
        queue=Queue.TRAIN,
        owner=by,
        data=data,
        scale=scale,
        **arguments,
    )


@transaction.atomic
def resume_or_keep(job: Job) -> Job:
    """A command's new job gives way to the same one that an earlier command left unfinished.

    If the files have changed since then, it is the earlier one that goes.
    """
    others = open_jobs().filter(function=job.function, owner=None).exclude(pk=job.pk)
    earlier = next((other for other in others.locked() if _settings(other) == _settings(job)), None)
    if not earlier:
        return job
    running = Job.objects.filter(Q(pk=earlier.pk) | Q(parent=earlier), state=State.RUNNING)
    if running.filter(heard_at__gt=timezone.now() - SILENCE).exists():
        raise Refused(
            f"The same experiment is running, as job {earlier.pk}. If it has just been killed, "
            f"try again in {SILENCE.seconds} seconds."
        )
    if earlier.arguments.get(DIGEST) not in (None, job.arguments.get(DIGEST)):
        earlier.delete()
        return job
    job.delete()
    running.update(state=State.CANCELLED)  # The job queues its parts again when it comes to them.
    others.filter(pk=earlier.pk).update(
        state=State.QUEUED,
        arguments=job.arguments,
        crashes=0,
        ended_at=None,
        heard_at=timezone.now(),
    )
    return earlier


def _settings(job: Job) -> dict[str, Any]:
    return {name: value for name, value in job.arguments.items() if name != DIGEST}


@transaction.atomic
def delete_experiment(experiment: Experiment) -> None:
    """Its job goes too, which would otherwise link to nothing."""
    Job.objects.filter(result_url=experiment.get_absolute_url()).delete()
    experiment.delete()
