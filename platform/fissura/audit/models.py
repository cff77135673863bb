from typing import Any, NoReturn

from django.db import models
from django.utils import timezone


class Kind(models.TextChoices):
    SIGN_IN = "sign-in", "Sign-ins"
    FAILED_SIGN_IN = "failed-sign-in", "Failed sign-ins"
    ACCOUNT = "account", "Accounts"
    CAMPAIGN = "campaign", "Campaigns and tables"
    LIBRARY = "library", "Queries and cases"
    MODEL = "model", "Models and experiments"
    SURVEY = "survey", "Tunnels and decks"
    JOB = "job", "Jobs"
    DELETION = "deletion", "Deletions"
    OTHER = "other", "Other"


class Via(models.TextChoices):
    BROWSER = "browser"
    TOKEN = "token", "API token"
    COMMAND = "command"


def _refuse(*args: Any, **options: Any) -> NoReturn:
    raise TypeError("The audit trail is append-only.")


class EventQuerySet(models.QuerySet["Event"]):
    update = delete = _refuse

    def older_than(self, event: Event) -> EventQuerySet:
        return self.filter(at__lte=event.at).exclude(at=event.at, pk__gte=event.pk)


class Event(models.Model):
    """It refers to no other row, so it outlasts the person and the thing that it names."""

    at = models.DateTimeField(default=timezone.now)
    person = models.CharField(max_length=80, blank=True)
    kind = models.CharField(max_length=20, choices=Kind)
    text = models.TextField()
    via = models.CharField(max_length=10, choices=Via)
    address = models.CharField(max_length=45, blank=True)
    rater = models.PositiveBigIntegerField(null=True, db_index=True)
    """The id of a user whom this could give away as a rater, until they are anonymised."""

    objects = EventQuerySet.as_manager()

    class Meta:
        ordering = ["-at", "-pk"]
        indexes = [
            models.Index(fields=[*first, "at", "id"], name=f"events_by_{name}")
            for name, first in {"time": [], "person": ["person"], "kind": ["kind"]}.items()
        ]

    def __str__(self) -> str:
        return self.text

    def save(self, **options: Any) -> None:
        if not self._state.adding:
            _refuse()
        super().save(**options)

    delete = _refuse
