"""How each queue stands, and why one is not moving."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Min, Q
from django.db.models.functions import Now

from fissura.jobs.models import Job, Queue, State
from fissura.workers.models import Process, ProcessQuerySet

WORK = {
    Queue.SERVE.value: "Queries",
    Queue.ASSESS.value: "Surveys, reports, pairs and imports",
    Queue.TRAIN.value: "Training and experiments",
}
PATIENCE = timedelta(minutes=2)
"""An idle worker takes a job at once, or after loading its models if it has just started."""


@dataclass
class Standing:
    name: str
    work: str
    workers: int
    hindrance: str | None
    running: int
    waiting: int
    waiting_since: datetime | None


def idle(processes: ProcessQuerySet) -> ProcessQuerySet:
    return processes.exclude(name__in=Job.objects.filter(state=State.RUNNING).values("worker"))


def hindrances() -> dict[str, str]:
    """For each queue whose waiting jobs no worker is going to take, the reason and the remedy."""
    waiting = Job.objects.filter(state=State.QUEUED).order_by().values_list("queue")
    overdue = Count("pk", filter=Q(heard_at__lt=Now() - PATIENCE))
    found = {}
    for queue, late in waiting.annotate(late=overdue):
        workers = Process.objects.alive().filter(role=queue)
        if not workers.exists():
            found[queue] = (
                f"No worker serves the {queue} queue, so its jobs are waiting. "
                f"Start one with “fissura worker --queues {queue}”."
            )
        elif late and not Job.objects.filter(queue=queue, heard_at__gt=Now() - PATIENCE).exists():
            found[queue] = (
                f"The workers of the {queue} queue are idle, but take none of its jobs. Check "
                "that Redis is running, that FISSURA_BROKER_URL is right, and the workers' log."
            )
    return found


def standings() -> list[Standing]:
    hindered = hindrances()
    roles = list(Process.objects.alive().values_list("role", flat=True))
    waits = Q(state=State.QUEUED)
    counts = {
        "running": Count("pk", filter=Q(state=State.RUNNING)),
        "waiting": Count("pk", filter=waits),
        "waiting_since": Min("heard_at", filter=waits),
    }
    return [
        Standing(
            *(queue, work, roles.count(queue), hindered.get(queue)),
            **Job.objects.unfinished().filter(queue=queue).aggregate(**counts),
        )
        for queue, work in WORK.items()
    ]
