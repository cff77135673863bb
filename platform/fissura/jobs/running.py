"""One attempt at a job: the claim, the heartbeat, and the writes that only it may make."""

import logging
import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import Error, connection, transaction
from django.db.models import F
from django.db.models.functions import Greatest, Now
from django.utils import timezone
from django.utils.module_loading import import_string

from fissura import storage
from fissura.errors import Refused
from fissura.heartbeats import heartbeat
from fissura.jobs.models import Job, LogLine, State
from fissura.locks import lock
from fissura.outages import NO_DATABASE, outage_behind

HEARTBEAT_S = 2.0
RECONNECTING_S = 60

logger = logging.getLogger(__name__)


class Superseded(Exception):
    """The job was cancelled, parked, or given to another attempt."""


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


class Run:
    """What a job's function is given. It ends by writing its results inside `finishing`."""

    def __init__(self, job: Job, echo: Callable[[str], None]) -> None:
        self.job, self.echo = job, echo

    def write(self, **changes: Any) -> None:
        mine = Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=State.RUNNING)
        if not mine.update(heard_at=Greatest("heard_at", Now()), **changes):
            raise Superseded

    def beat(self) -> None:
        with suppress(Superseded):  # The job's function meets it too, at its next write.
            self.write()
            self.job.advance_parent()

    @contextmanager
    def writing(self, **changes: Any) -> Iterator[None]:
        """A transaction that locks the job's subject, if this attempt still holds the job."""
        with transaction.atomic():
            if self.job.subject:
                lock(self.job.subject)
            self.write(**changes)
            began = time.monotonic()
            yield
            if time.monotonic() - began > HEARTBEAT_S:  # The heartbeat had to wait for this.
                Job.objects.filter(pk=self.job.pk).update(heard_at=Now())

    def report(self, text: str, **changes: Any) -> None:
        """Add a line to the log. `progress`, from 0 to 1, and `curves` may change with it."""
        with self.writing(message=text, **changes):
            self.job.log.create(text=text)
        self.echo(text)

    def checkpoint(self) -> bytes | None:
        return storage.local_path(self.job.file).read_bytes() if self.job.file else None

    def save_checkpoint(self, state: bytes) -> None:
        self.keep("file", "checkpoints", state)

    def show(self, jpeg: bytes) -> None:
        self.keep("picture", "previews", jpeg)

    def keep(self, field: str, folder: str, content: bytes) -> None:
        """Store the content in place of the file that this field of the job names."""
        with storage.stored_bytes(folder, content) as key, self.writing(**{field: key}):
            storage.discard(getattr(self.job, field))
        setattr(self.job, field, key)

    @contextmanager
    def finishing(self) -> Iterator[Job]:
        """Results and the job's end are committed together, so they are made exactly once.

        Set `message` and `result_url` on the job that this yields.
        """
        with self.writing():
            yield self.job
            self.report(
                self.job.message or "Done.",
                result_url=self.job.result_url,
                state=State.DONE,
                progress=1,
                ended_at=timezone.now(),
                file="",
            )
            storage.discard(self.job.file)
            if self.job.stage:
                LogLine.objects.filter(job__parent=self.job).update(job=self.job)
                Job.objects.filter(parent=self.job).delete()


def run_waiting(queue: str) -> None:
    """Run the queue's waiting jobs, the most pressing first, until none is left."""
    while job_id := Job.objects.filter(queue=queue).waiting().values_list("pk", flat=True).first():
        run_job(job_id)


def run_job(job_id: int, *, echo: Callable[[str], None] | None = None) -> None:
    """Does nothing unless the job is waiting, so a second delivery is harmless."""
    now = timezone.now()
    with transaction.atomic():
        if not Job.objects.filter(pk=job_id, state=State.QUEUED).update(
            state=State.RUNNING,
            attempt=F("attempt") + 1,
            worker=worker_name(os.getpid()),
            progress_at_start=F("progress"),
            message="",
            started_at=now,
            heard_at=Now(),
        ):
            return
        run = Run(Job.objects.get(pk=job_id), echo or logger.info)
    with heartbeat(run.beat, every_s=HEARTBEAT_S), suppress(Superseded):
        try:
            import_string(run.job.function)(run, **run.job.arguments)
        except Superseded:
            raise
        except Exception as error:
            _end_badly(run, _explain(error))


def _explain(error: Exception) -> str:
    if outage := outage_behind(error):
        logger.warning("A job stopped: %r", error)
        return outage
    if isinstance(error, Refused):
        return str(error)
    logger.exception("A job failed")
    return f"It failed unexpectedly ({type(error).__name__}: {error}). The server's log says where."


def _end_badly(run: Run, message: str) -> None:
    """If the database stays away for longer than this waits, the sweep finds the job."""
    from fissura.jobs.actions import rescue  # It imports this module.

    for seconds_left in reversed(range(RECONNECTING_S)):
        try:
            with transaction.atomic():
                run.job.lock_parent()
                run.write()
                if message == NO_DATABASE:
                    rescue(Job.objects.filter(pk=run.job.pk), "The database stopped answering.")
                else:
                    run.job.fail(message)
            return
        except Error:
            if not seconds_left:
                raise
            connection.close()
            time.sleep(1)
