"""What models make of a survey, and learn from it."""

from django.db import models
from django.db.models.signals import post_delete

from fissura import storage
from inference.registry.models import ModelVersion
from inference.surveys.models.fields import Filed
from inference.surveys.models.survey import Survey


class Assessment(Filed):
    """One model's maps of a survey."""

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="assessments")
    version = models.ForeignKey(ModelVersion, models.SET_NULL, null=True, related_name="+")
    model = models.JSONField()
    """The model's name and standing, which outlast it."""
    zones = models.JSONField()
    """As they were drawn then, after the rest of the lining, each with its reduction."""
    sampled = models.BooleanField(default=False)
    """Whether MCD and TTA have followed the first risk."""

    def __str__(self) -> str:
        return (
            f"{self.model['name']}, trained on {self.model['trained_on']}: {self.model['standing']}"
        )

    @property
    def credential(self) -> str:
        return f"{self.model['name']}: {self.model['standing']}."


class Part(models.Model):
    """A finished tile of an assessment that is under way."""

    assessment = models.ForeignKey(Assessment, models.CASCADE, related_name="parts")
    sampled = models.BooleanField(default=False)
    """Whether it is of the second pass."""
    number = models.PositiveIntegerField()
    file = models.CharField(max_length=100)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint("assessment", "sampled", "number", name="one_part_a_pass")
        ]

    def __str__(self) -> str:
        return f"Tile {self.number}"


class Tuning(Filed):
    """A model that learnt from a survey's checked patches, beside the one that it started from."""

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="tunings")
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+")
    started_from = models.CharField(max_length=100)
    learnt_patches = models.PositiveIntegerField()
    held_patches = models.PositiveIntegerField()
    before = models.JSONField()
    after = models.JSONField()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.version}, tuned from {self.started_from}"


post_delete.connect(storage.discard_files_of, Assessment)
post_delete.connect(storage.discard_files_of, Part)
post_delete.connect(storage.discard_files_of, Tuning)
