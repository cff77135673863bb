from functools import cached_property

from django.db import models
from django.db.models.signals import post_delete
from django.urls import reverse
from django.utils import timezone

from fissura import storage
from inference.registry.experiments.papers import PAPERS
from inference.segmentation import cards as segmentation
from inference.similarity import cards as similarity
from labelling.models import Snapshot

SIMILARITY = "similarity"


class DataSet(models.Model):
    title = models.CharField(max_length=200)
    kind = models.CharField(max_length=20)
    credit = models.CharField(max_length=500, blank=True)
    simulated = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.pk])

    @property
    def subject(self) -> str:
        return f"dataset:{self.pk}"


class LabelledImage(models.Model):
    dataset = models.ForeignKey(DataSet, models.CASCADE, related_name="images")
    name = models.CharField(max_length=500)
    structure = models.CharField(max_length=500)
    file = models.CharField(max_length=100)
    mask = models.CharField(max_length=100)
    preview = models.CharField(max_length=100)
    overlay = models.CharField(max_length=100)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    labelled_px = models.PositiveBigIntegerField()
    target_px = models.PositiveBigIntegerField()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint("dataset", "name", name="one_image_a_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def keys(self) -> list[str]:
        return [self.file, self.mask, self.preview, self.overlay]

    @property
    def target_percent(self) -> float:
        return 100 * self.target_px / max(self.labelled_px, 1)


class ModelVersion(models.Model):
    kind = models.CharField(max_length=20, default=SIMILARITY)
    file = models.CharField(max_length=100)
    metadata = models.JSONField()
    """A copy of the card in the file."""
    picture = models.CharField(max_length=100, blank=True)
    """Sample predictions."""
    starter = models.CharField(max_length=64, blank=True)
    """The SHA-256 of the file, if it came with Fissura."""
    origin = models.CharField(max_length=400, blank=True)
    """How it came here, if it was neither trained here nor came with Fissura."""
    snapshot = models.ForeignKey(Snapshot, models.SET_NULL, null=True, related_name="versions")
    active = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    subject = "models"
    """They share one lock, since activating one changes another."""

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
    def card(self) -> similarity.Card:
        return similarity.Card.model_validate(self.metadata)

    @cached_property
    def segmentation(self) -> segmentation.Card:
        return segmentation.Card.model_validate(self.metadata)

    @property
    def keys(self) -> list[str]:
        return [self.file, self.picture]


class Comparison(models.Model):
    """Several models, on those images of a data set that none of them has learnt from."""

    dataset = models.ForeignKey(DataSet, models.CASCADE, related_name="comparisons")
    left_out = models.PositiveIntegerField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Comparison on {self.dataset}"

    def get_absolute_url(self) -> str:
        return reverse("comparison", args=[self.pk])


class Scoring(models.Model):
    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="scorings")
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="scorings")
    figures = models.JSONField()
    picture = models.CharField(max_length=100)

    class Meta:
        ordering = ["version"]

    def __str__(self) -> str:
        return f"{self.version} on {self.comparison.dataset}"

    @cached_property
    def evaluation(self) -> segmentation.Evaluation:
        return segmentation.Evaluation.model_validate(self.figures)

    @property
    def keys(self) -> list[str]:
        return [self.picture]


class Experiment(models.Model):
    """The results of a paper's experiment. Until there are any, there is only its job."""

    paper = models.CharField(max_length=20)
    data = models.CharField(max_length=200)
    simulated = models.BooleanField()
    reduced = models.BooleanField()
    results = models.JSONField()
    snapshot = models.ForeignKey(Snapshot, models.SET_NULL, null=True, related_name="experiments")
    picture = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Experiment {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("experiment", args=[self.pk])

    @property
    def paper_title(self) -> str:
        return PAPERS[self.paper].title

    @property
    def keys(self) -> list[str]:
        return [self.picture]


for model in (LabelledImage, ModelVersion, Scoring, Experiment):
    post_delete.connect(storage.discard_files_of, model)
