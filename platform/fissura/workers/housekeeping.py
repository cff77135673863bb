"""What every machine does every few seconds, beside its workers and web servers."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from django.db import connection
from django.db.models import Min
from django.db.models.functions import Now
from django.utils import timezone

from fissura.files import cache
from fissura.files.purging import purge
from fissura.jobs.actions import sweep, wake_queue
from fissura.jobs.models import Job, State
from fissura.workers.models import Process
from fissura.workers.queues import idle

REMEMBERED = timedelta(days=1)
"""How long the page of workers shows one that went silent."""
LONGEST_REQUEST = timedelta(minutes=30)
DESCRIPTION = ["name", "machine", "role", "device", "version", "started_at"]

logger = logging.getLogger(__name__)


def keep_house(processes: Sequence[Process], *, thoroughly: bool) -> None:
    """A chore that fails is tried again next time, and does not keep the others from running."""
    chores = [lambda: _vouch_for(processes), sweep, lambda: _rouse(processes)]
    chores.append(lambda: purge(batches=5))
    for chore in [*chores, _tidy] if thoroughly else chores:
        try:
            chore()
        except Exception as error:
            logger.warning("Housekeeping failed, and will run again: %s", error)
            with suppress(Exception):
                connection.close()


def _vouch_for(processes: Sequence[Process]) -> None:
    Process.objects.bulk_create(
        (Process(**{name: getattr(p, name) for name in DESCRIPTION}) for p in processes),
        update_conflicts=True,
        unique_fields=["name"],
        update_fields=[*DESCRIPTION[1:], "heard_at"],
    )


def _rouse(processes: Sequence[Process]) -> None:
    """Makes up for lost messages."""
    waiting = Job.objects.filter(state=State.QUEUED).values("queue")
    for worker in idle(Process.objects.filter(pk__in=[p.pk for p in processes], role__in=waiting)):
        wake_queue(worker.role)


def _tidy() -> None:
    Process.objects.filter(heard_at__lt=Now() - REMEMBERED).delete()
    now = timezone.now()
    oldest = Job.objects.filter(state=State.RUNNING).aggregate(at=Min("started_at"))["at"]
    cache.trim(in_use_since=(oldest or now) - LONGEST_REQUEST)
