from functools import cached_property

from django.db import models
from django.db.models.signals import post_delete
from django.urls import reverse
from django.utils import timezone

from crackgen import Pattern
from fissura.accounts.models import User
from fissura.jobs.models import Job
from fissura.storage import discard_files_of
from inference.registry.models import ModelVersion


class Entry(models.Model):
    """A pattern with a known cause. Queries refer to it, so it is retired but never changed."""

    geometry = models.TextField()
    drawing_version = models.PositiveSmallIntegerField()
    archetype = models.CharField(max_length=40)
    name = models.CharField(max_length=300)
    cause = models.CharField(max_length=200)
    cause_origin = models.CharField(max_length=20)
    source = models.CharField(max_length=64, db_index=True)
    """A digest of the archetype and the facades from which it was generated."""
    retired = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.archetype}: {self.name}"

    @cached_property
    def pattern(self) -> Pattern:
        return Pattern.model_validate_json(self.geometry)


class Embeddings(models.Model):
    """The library as one model sees it: an array in the order of the entries that are in use."""

    version = models.OneToOneField(ModelVersion, models.CASCADE, related_name="+")
    library = models.CharField(max_length=40)
    """What `stock.revision` gave when these were made."""
    file = models.CharField(max_length=100)

    def __str__(self) -> str:
        return f"Embeddings of {self.version}"


class QueryQuerySet(models.QuerySet["Query"]):
    def visible_to(self, user: User) -> "QueryQuerySet":
        return self if user.is_admin else self.filter(models.Q(owner=user) | models.Q(demo=True))


class Query(models.Model):
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=300)
    file = models.CharField(max_length=100)
    width_mm = models.FloatField(null=True)
    top = models.PositiveSmallIntegerField()
    demo = models.BooleanField(default=False)
    job = models.OneToOneField(Job, models.CASCADE, null=True, related_name="+")
    geometry = models.TextField(blank=True)
    """The pattern that was read from the file."""
    answer = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = QueryQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("query", args=[self.pk])


for model in (Embeddings, Query):
    post_delete.connect(discard_files_of, model)
