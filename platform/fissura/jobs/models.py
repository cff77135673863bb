from datetime import timedelta
from typing import Any

from django.db import models, transaction
from django.db.models import Avg, Count, Q
from django.urls import reverse
from django.utils import timezone

from fissura.accounts.models import User
from fissura.storage import discard_files_of


class Queue(models.TextChoices):
    SERVE = "serve"
    ASSESS = "assess"
    TRAIN = "train"


class State(models.TextChoices):
    QUEUED = "queued", "Waiting"
    RUNNING = "running"
    PARKED = "parked", "Running"
    """It waits for its parts or for another job, and has neither a worker nor a heartbeat."""
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (State.QUEUED, State.RUNNING, State.PARKED)
STOPPED = (State.FAILED, State.CANCELLED)


class Priority(models.IntegerChoices):
    WHOLE = 0
    PART = 1
    BACKGROUND = 2


class JobQuerySet(models.QuerySet["Job"]):
    def visible_to(self, user: User) -> JobQuerySet:
        whole = self.filter(parent=None)
        return whole if user.is_admin else whole.filter(owner=user)

    def unfinished(self) -> JobQuerySet:
        return self.filter(state__in=UNFINISHED)

    def waiting(self) -> JobQuerySet:
        """In the order to take them. By number, a job of few parts overtakes one of many."""
        return self.filter(state=State.QUEUED).order_by("priority", "number", "pk")

    def locked(self) -> list[Job]:
        """The lock is as weak as an update's, so that rows which refer to these do not wait."""
        return list(self.select_for_update(no_key=True).order_by("pk"))

    def stop(self, state: State, message: str) -> None:
        """Fail or cancel those that are unfinished, and cancel their parts."""
        now = timezone.now()
        with transaction.atomic():
            for job in self.unfinished().locked():
                Job.objects.filter(pk=job.pk).update(state=state, message=message, ended_at=now)
                job.log.create(text=message)
                job.parts.filter(state__in=UNFINISHED).update(state=State.CANCELLED, ended_at=now)

    def delete(self) -> tuple[int, dict[str, int]]:
        """Locks first, or an attempt could add a part or a file that the cascade would miss."""
        with transaction.atomic():
            if divided := [job for job in self.locked() if job.stage and not job.parent_id]:
                Job.objects.filter(parent__in=divided).locked()
            return super().delete()

    delete.queryset_only = True  # type: ignore[attr-defined]


class Job(models.Model):
    title = models.CharField(max_length=300)
    function = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=10, choices=Queue)
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    subject = models.CharField(max_length=100, blank=True, db_index=True)
    """What the job works on, such as "campaign:7", so that its jobs can be found."""

    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="parts")
    """The job that this is a part of. A part has no subject, and no page or list shows it."""
    stage = models.CharField(max_length=200, blank=True)
    """Which fanning out a part belongs to, or which one a parent began last."""
    number = models.PositiveIntegerField(default=0)
    """A part's place in its stage, from 1."""
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.WHOLE)
    result = models.CharField(max_length=100, blank=True)
    """The key of what a part made."""
    span = models.JSONField(default=list)
    """A parent's progress at the start and at the end of its stage."""

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)
    """Rises with each claim. A worker's writes count only while its attempt is the latest."""
    crashes = models.PositiveIntegerField(default=0)
    worker = models.CharField(max_length=300, blank=True)
    file = models.CharField(max_length=100, blank=True)
    """The key of a file that goes when the job is done: its input, or its latest checkpoint."""

    progress = models.FloatField(default=0)
    progress_at_start = models.FloatField(default=0)
    message = models.TextField(blank=True)
    curves = models.JSONField(default=dict)
    """Losses by name, one value a round."""
    picture = models.CharField(max_length=100, blank=True)
    """The key of a JPEG that shows how the work is going."""
    result_url = models.CharField(max_length=300, blank=True)

    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    heard_at = models.DateTimeField(default=timezone.now)
    """The last heartbeat or, while the job waits, when it began to wait."""
    ended_at = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(fields=["parent", "stage", "number"], name="one_job_a_share")
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.parent_id or self.pk])

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        return Job.objects.filter(pk=self.pk).delete()

    def lock_parent(self) -> Job | None:
        """A transaction that ends a part begins with this, so that parts end one at a time."""
        found = Job.objects.filter(pk=self.parent_id).locked() if self.parent_id else []
        return found[0] if found else None

    def fail(self, message: str) -> None:
        """A part takes its parent with it."""
        with transaction.atomic():
            parent = self.lock_parent()
            Job.objects.filter(pk=self.pk).stop(State.FAILED, message)
            if parent:
                Job.objects.filter(pk=parent.pk).stop(State.FAILED, message)

    def advance_parent(self) -> None:
        if not self.parent_id:
            return
        parked = Job.objects.filter(pk=self.parent_id, state=State.PARKED, stage=self.stage)
        if parent := parked.first():
            start, end = parent.span
            done = parent.current_parts.aggregate(mean=Avg("progress", default=0))["mean"]
            progress = start + (end - start) * done
            parked.filter(progress__lt=progress).update(progress=progress)

    @property
    def current_parts(self) -> JobQuerySet:
        return Job.objects.filter(parent=self, stage=self.stage)

    @property
    def parts_by_worker(self) -> list[dict[str, Any]]:
        """How many parts of this stage each has done and is running. Waiting ones have none."""
        counts = {state: Count("pk", filter=Q(state=state)) for state in ("done", "running")}
        taken = self.current_parts.filter(state__in=counts)
        return [dict(row) for row in taken.values("worker").annotate(**counts).order_by("worker")]

    @property
    def whole_log(self) -> models.QuerySet[LogLine]:
        """With its parts' lines, but for a failure, which the parent repeats."""
        of_parts = LogLine.objects.filter(job__parent=self).exclude(
            job__state=State.FAILED, text=models.F("job__message")
        )
        return LogLine.objects.filter(Q(job=self) | Q(pk__in=of_parts))

    @property
    def keys(self) -> list[str]:
        return [self.file, self.picture, self.result]

    @property
    def step(self) -> str:
        """The title, without the subject that it names after a colon."""
        return self.title.partition(":")[0]

    @property
    def unfinished(self) -> bool:
        return self.state in UNFINISHED

    @property
    def public_state(self) -> str:
        """Whether a job has fanned out is nothing to the API's clients."""
        return State.RUNNING if self.state == State.PARKED else self.state

    @property
    def needs_worker(self) -> bool:
        if self.state == State.PARKED:
            return bool(self.stage) and not self.current_parts.filter(state=State.RUNNING).exists()
        return self.state == State.QUEUED

    @property
    def time_left(self) -> str:
        gained = self.progress - self.progress_at_start
        at_work = self.state in (State.RUNNING, State.PARKED)
        if not at_work or self.started_at is None or gained < 0.03:
            return ""
        left = (timezone.now() - self.started_at) * (1 - self.progress) / gained
        if left < timedelta(seconds=90):
            return f"about {5 * (1 + left.seconds // 5)} seconds left"
        return f"about {left.total_seconds() / 60:.0f} minutes left"


class LogLine(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="log")
    at = models.DateTimeField(default=timezone.now)
    text = models.TextField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text


models.signals.post_delete.connect(discard_files_of, Job)
