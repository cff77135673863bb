from functools import cached_property
from typing import Any

from django.db import models
from django.db.models.signals import post_delete
from django.urls import reverse
from django.utils import timezone

from crackgen import Pattern
from fissura.accounts.models import User
from fissura.jobs.models import Job
from fissura.storage import discard_files_of
from inference.facades.orientation import DOUBTS
from inference.facades.tracings import Tracing
from inference.registry.models import ModelVersion


class Origin(models.TextChoices):
    """How a cause is known, the surest first."""

    CONFIRMED = "confirmed", "Confirmed on site"
    PAPER = "paper", "From the paper"
    ASSUMED = "assumed", "Assumed"


class CaseQuerySet(models.QuerySet["Case"]):
    def editable_by(self, user: User) -> CaseQuerySet:
        return self if user.is_admin else self.filter(owner=user)

    def readable_by(self, user: User) -> CaseQuerySet:
        return self.editable_by(user) | self.exclude(state=Case.State.PRIVATE)


class Case(models.Model):
    """One building: its elevations, which are queries, its close-ups, and what is known of it."""

    class State(models.TextChoices):
        PRIVATE = "private"
        LISTED = "listed", "In the library"
        RETIRED = "retired"

    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    title = models.CharField(max_length=150)
    building = models.CharField(max_length=100, blank=True)
    notes = models.TextField(blank=True, max_length=10_000)
    cause = models.CharField(max_length=200, blank=True)
    cause_origin = models.CharField(max_length=20, choices=Origin, default=Origin.ASSUMED)
    evidence = models.TextField(blank=True, max_length=10_000)
    state = models.CharField(max_length=10, choices=State, default=State.PRIVATE)
    created_at = models.DateTimeField(default=timezone.now)

    objects = CaseQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.CheckConstraint(
                name="a_listed_case_has_a_cause", condition=~models.Q(state="listed", cause="")
            ),
            models.CheckConstraint(
                name="a_confirmed_cause_has_evidence",
                condition=~models.Q(cause_origin="confirmed", evidence=""),
            ),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("case", args=[self.pk])


class CloseUp(models.Model):
    case = models.ForeignKey(Case, models.CASCADE, related_name="close_ups")
    caption = models.CharField(max_length=300)
    file = models.CharField(max_length=100)
    picture = models.CharField(max_length=100)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.caption

    @property
    def keys(self) -> list[str]:
        return [self.file, self.picture]


class QueryQuerySet(models.QuerySet["Query"]):
    def visible_to(self, user: User) -> QueryQuerySet:
        """Those that the user may also change."""
        return self if user.is_admin else self.filter(models.Q(owner=user) | models.Q(demo=True))

    def readable_by(self, user: User) -> QueryQuerySet:
        return self.visible_to(user) | self.filter(case__in=Case.objects.readable_by(user))


class Query(models.Model):
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="elevations")
    name = models.CharField(max_length=300)
    file = models.CharField(max_length=100, blank=True)
    """The upload as it came."""
    width_mm = models.FloatField(null=True)
    size_m = models.JSONField(null=True)
    """The width and height of the facade that a grid covers."""
    inside = models.BooleanField(default=False)
    up = models.CharField(max_length=6, blank=True)
    """Which way up the file lies, as `read_facade` takes it."""
    top = models.PositiveSmallIntegerField()
    demo = models.BooleanField(default=False)
    picture = models.CharField(max_length=100, blank=True)
    """The photo that is traced, upright and at most as large as a browser can show."""
    picture_px = models.JSONField(null=True)
    traced = models.JSONField(null=True)
    """A `Tracing`. Where there is one, the pattern comes from it and not from the file."""
    revision = models.PositiveIntegerField(default=0)
    job = models.OneToOneField(Job, models.CASCADE, null=True, related_name="+")
    geometry = models.TextField(blank=True)
    """The pattern that was answered, as seen from outside."""
    answer = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = QueryQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("query", args=[self.pk])

    @property
    def keys(self) -> list[str]:
        return [self.file, self.picture]

    @property
    def subject(self) -> str:
        return f"query:{self.pk}"

    @property
    def asked(self) -> dict[str, Any]:
        """What was asked of its file."""
        names = ("name", "width_mm", "size_m", "inside", "up", "top")
        return {name: getattr(self, name) for name in names}

    @property
    def doubts_way_up(self) -> bool:
        return (self.answer or {}).get("reason") in DOUBTS

    @property
    def why_no_cause(self) -> str:
        return "Way up not known" if self.doubts_way_up else "Not recognised"

    @property
    def tracing(self) -> Tracing:
        return Tracing.model_validate(self.traced)

    @property
    def pattern(self) -> Pattern:
        return Pattern.model_validate_json(self.geometry)


class Entry(models.Model):
    """A pattern with a known cause. Queries refer to it, so it is retired but never changed."""

    geometry = models.TextField()
    drawing_version = models.PositiveSmallIntegerField()
    archetype = models.CharField(max_length=40, blank=True)
    name = models.CharField(max_length=300)
    cause = models.CharField(max_length=200)
    cause_origin = models.CharField(max_length=20, choices=Origin)
    source = models.CharField(max_length=64, blank=True)
    """A digest of the archetype and the facades from which it was generated, if it was."""
    case = models.ForeignKey(Case, models.SET_NULL, null=True, related_name="entries")
    elevation = models.ForeignKey(Query, models.SET_NULL, null=True, related_name="entries")
    retired = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]
        indexes = [
            models.Index("source", name="in_use", condition=models.Q(retired=False)),
            models.Index("retired", name="retired_entries", condition=models.Q(retired=True)),
        ]

    def __str__(self) -> str:
        return f"{self.archetype}: {self.name}" if self.archetype else self.name

    @cached_property
    def pattern(self) -> Pattern:
        return Pattern.model_validate_json(self.geometry)


class Embedding(models.Model):
    """One entry as one model sees it."""

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+", db_index=False)
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="embeddings")
    floats = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint("version", "entry", name="one_embedding_a_model")]

    def __str__(self) -> str:
        return f"{self.entry} to {self.version}"


class Reply(models.Model):
    """What a job hands back to the request that waits for it. It goes when its job does."""

    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    content = models.JSONField()

    def __str__(self) -> str:
        return f"Reply of {self.job}"


class MarkingQuerySet(models.QuerySet["Marking"]):
    def visible_to(self, user: User) -> MarkingQuerySet:
        return self if user.is_admin else self.filter(owner=user)


class Marking(models.Model):
    """A photo in which a model has marked cracks or mortar. Until then, there is only its job."""

    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=300)
    file = models.CharField(max_length=100)
    """The upload as it came."""
    report = models.JSONField()
    """As `fissura segment` writes it."""
    places = models.JSONField()
    """The patches of the highest risk, highest first."""
    files = models.JSONField()
    """The keys of its pictures and its zip of results, by name."""
    created_at = models.DateTimeField(default=timezone.now)

    objects = MarkingQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("marking", args=[self.pk])

    @property
    def keys(self) -> list[str]:
        return [self.file, *self.files.values()]


for model in (CloseUp, Marking, Query):
    post_delete.connect(discard_files_of, model)
