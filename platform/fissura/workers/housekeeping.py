"""What every machine does every few seconds, beside its workers and web servers."""

import logging
import threading
from collections.abc import Callable, Sequence
from datetime import timedelta

from django.db import connection
from django.db.models import Min
from django.db.models.functions import Now
from django.utils import timezone

from fissura.files import cache
from fissura.files.purging import purge
from fissura.jobs.actions import sweep, wake_queue
from fissura.jobs.models import Job, State
from fissura.workers.models import PULSE_S, Process
from fissura.workers.queues import idle

REMEMBERED = timedelta(days=1)
"""How long the page of workers shows one that went silent."""
TIDYING_S = 60
LONGEST_REQUEST = timedelta(minutes=30)
DESCRIPTION = ["name", "machine", "role", "device", "version", "started_at"]

logger = logging.getLogger(__name__)


def keep_house(processes: Callable[[], Sequence[Process]], stopping: threading.Event) -> None:
    """Each chore has a thread, so that one which hangs, or fails, holds up no other."""
    chores: list[tuple[Callable[[], object], float]] = [
        (lambda: _vouch_for(processes()), PULSE_S),
        (lambda: _see_to_jobs(processes()), PULSE_S),
        (_tidy, TIDYING_S),
    ]
    for chore, pause_s in chores:
        threading.Thread(target=_repeat, args=[chore, pause_s, stopping], daemon=True).start()


def _repeat(chore: Callable[[], object], pause_s: float, stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            chore()
        except Exception as error:
            logger.warning("Housekeeping failed, and will run again: %s", error)
            connection.close()
        stopping.wait(pause_s)


def _vouch_for(processes: Sequence[Process]) -> None:
    Process.objects.bulk_create(
        (Process(**{name: getattr(p, name) for name in DESCRIPTION}) for p in processes),
        update_conflicts=True,
        unique_fields=["name"],
        update_fields=[*DESCRIPTION[1:], "heard_at"],
    )


def _see_to_jobs(processes: Sequence[Process]) -> None:
    """Rescues those of dead workers, and makes up for lost messages."""
    sweep()
    waiting = Job.objects.filter(state=State.QUEUED).values("queue")
    for worker in idle(Process.objects.filter(pk__in=[p.pk for p in processes], role__in=waiting)):
        wake_queue(worker.role)


def _tidy() -> None:
    purge(seconds=10 * TIDYING_S)
    Process.objects.filter(heard_at__lt=Now() - REMEMBERED).delete()
    now = timezone.now()
    oldest = Job.objects.filter(state=State.RUNNING).aggregate(at=Min("started_at"))["at"]
    cache.trim(in_use_since=(oldest or now) - LONGEST_REQUEST)
