from datetime import timedelta

from django.db import models
from django.db.models.functions import Now

WEB = "web"
PULSE_S = 4
SILENCE = timedelta(seconds=5 * PULSE_S)


class ProcessQuerySet(models.QuerySet["Process"]):
    def alive(self) -> ProcessQuerySet:
        return self.filter(heard_at__gt=Now() - SILENCE)


class Process(models.Model):
    """A worker or a web server. The row goes when it is stopped, and stays if it goes silent."""

    name = models.CharField(max_length=300, primary_key=True)
    """As in `Job.worker`."""
    machine = models.CharField(max_length=280)
    role = models.CharField(max_length=10)
    """A worker's queue, or `WEB`."""
    device = models.CharField(max_length=200)
    version = models.CharField(max_length=50)
    started_at = models.DateTimeField(db_default=Now())
    heard_at = models.DateTimeField(db_default=Now())

    objects = ProcessQuerySet.as_manager()

    class Meta:
        ordering = ["machine", "role", "name"]

    def __str__(self) -> str:
        return self.name
