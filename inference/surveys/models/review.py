"""The patches of a lining, and each step of their review."""

from django.db import models
from django.utils import timezone

from fissura.accounts.models import User
from inference.segmentation.boxes import Box, patch_box
from inference.surveys.models.survey import Survey


class PatchQuerySet(models.QuerySet["Patch"]):
    def assessed(self) -> PatchQuerySet:
        return self.filter(assessed_px__gt=0)

    def unchecked(self) -> PatchQuerySet:
        return self.assessed().exclude(latest__checked=True)

    def checked(self) -> PatchQuerySet:
        return self.assessed().filter(latest__checked=True)

    def in_random_order(self) -> PatchQuerySet:
        """A patch comes early in proportion to its area (Efraimidis and Spirakis, 2006)."""
        return self.annotate(turn=models.F("lot") / models.F("assessed_px")).order_by("turn")


class Patch(models.Model):
    survey = models.ForeignKey(Survey, models.CASCADE, related_name="patches")
    row = models.PositiveIntegerField()
    col = models.PositiveIntegerField()
    zone = models.CharField(max_length=60)
    assessed_px = models.PositiveIntegerField()
    risk = models.FloatField(null=True)
    mcd_avc = models.FloatField(null=True)
    mcd_umiou = models.FloatField(null=True)
    tta_avc = models.FloatField(null=True)
    tta_umiou = models.FloatField(null=True)

    lot = models.FloatField()
    """An exponential draw, made once."""
    spot_check = models.BooleanField(default=False)
    """Whether it was dealt by lot. No model is then tuned on it."""
    wrong_share = models.FloatField(null=True)
    """Of the present model's blocks. After a new model, only spot checks are scored again."""
    latest = models.OneToOneField("Revision", models.SET_NULL, null=True, related_name="+")
    opened_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    opened_at = models.DateTimeField(null=True)

    objects = PatchQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "patches"
        constraints = [models.UniqueConstraint("survey", "col", "row", name="one_patch_a_place")]

    def __str__(self) -> str:
        box = self.box
        return self.survey.frame.describe((box.left + box.right) / 2, (box.top + box.bottom) / 2)

    @property
    def box(self) -> Box:
        return patch_box(self.row, self.col, within=self.survey.extent)


class Revision(models.Model):
    """A patch's joints after one step of its review. Rows are only ever added."""

    patch = models.ForeignKey(Patch, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    did = models.CharField(max_length=200)
    labels = models.BinaryField(null=True)
    """A PNG. Without one, the patch shows the model's joints."""
    corrected = models.BooleanField()
    checked = models.BooleanField()
    before = models.PositiveIntegerField(null=True)
    """The number of the revision that undoing this brings back, 0 being the model's joints."""
    key = models.CharField(max_length=64, blank=True)
    """The sender's name for the edit, which makes sending it twice harmless."""
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint("patch", "number", name="one_revision_a_number")]

    def __str__(self) -> str:
        return self.did
