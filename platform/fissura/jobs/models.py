from datetime import timedelta

from django.db import models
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
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = (State.QUEUED, State.RUNNING)


class JobQuerySet(models.QuerySet["Job"]):
    def visible_to(self, user: User) -> "JobQuerySet":
        return self if user.is_admin else self.filter(owner=user)

    def unfinished(self) -> "JobQuerySet":
        return self.filter(state__in=UNFINISHED)


class Job(models.Model):
    title = models.CharField(max_length=300)
    function = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=10, choices=Queue)
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    subject = models.CharField(max_length=100, blank=True, db_index=True)
    """What the job works on, such as "campaign:7", so that its jobs can be found."""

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
    """The last heartbeat or, while the job waits, the last time that a worker was woken for it."""
    ended_at = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def keys(self) -> list[str]:
        return [self.file, self.picture]

    @property
    def step(self) -> str:
        """The title, without the subject that it names after a colon."""
        return self.title.partition(":")[0]

    @property
    def unfinished(self) -> bool:
        return self.state in UNFINISHED

    @property
    def time_left(self) -> str:
        gained = self.progress - self.progress_at_start
        if self.state != State.RUNNING or self.started_at is None or gained < 0.03:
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
