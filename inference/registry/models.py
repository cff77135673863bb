from functools import cached_property

from django.db import models
from django.db.models.signals import post_delete
from django.urls import reverse
from django.utils import timezone

from fissura.storage import discard_file_of
from inference.similarity.cards import Card
from labelling.models import Snapshot


class ModelVersion(models.Model):
    kind = models.CharField(max_length=20, default="similarity")
    file = models.CharField(max_length=100)
    metadata = models.JSONField()
    """A copy of the card in the file."""
    starter = models.CharField(max_length=64, blank=True)
    """The SHA-256 of the file, if it came with Fissura."""
    snapshot = models.ForeignKey(Snapshot, models.SET_NULL, null=True, related_name="versions")
    active = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                "kind", name="one_active_a_kind", condition=models.Q(active=True)
            )
        ]

    def __str__(self) -> str:
        return f"Model {self.pk}" + " (starter)" * bool(self.starter)

    def get_absolute_url(self) -> str:
        return reverse("model", args=[self.pk])

    @cached_property
    def card(self) -> Card:
        return Card.model_validate(self.metadata)


post_delete.connect(discard_file_of, ModelVersion)
