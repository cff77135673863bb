"""A survey, and what the engineer draws on its map."""

from pathlib import Path
from typing import TYPE_CHECKING

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.signals import post_delete
from django.urls import reverse
from django.utils import timezone

from fissura import storage
from fissura.accounts.models import User
from fissura.jobs.models import Job, JobQuerySet
from inference.segmentation.boxes import Box
from inference.surveys.models.fields import Filed, measure
from inference.tunnels.units import PIXELS_MM, UNITS

if TYPE_CHECKING:
    from inference.tunnels.frames import Frame

MAIN_ZONE = "Main lining"


class SurveyQuerySet(models.QuerySet["Survey"]):
    def linings(self) -> SurveyQuerySet:
        return self.exclude(source=Survey.Source.THERMAL)


class Survey(Filed):
    """Zones, marks and corrections are kept in pixels, so the chainage can be changed later."""

    class Source(models.TextChoices):
        CLOUD = "cloud", "Lidar scans"
        DEPTH = "depth", "A depth map"
        PHOTO = "photo", "A rectified wall photo"
        THERMAL = "thermal", "A deck's thermal mosaic"

    title = models.CharField(max_length=200)
    source = models.CharField("What you have", max_length=10, choices=Source, default=Source.CLOUD)
    start_chainage_m = measure("Start chainage, m", -1e7, 1e7, "Blank is 0, or as a GeoTIFF says.")
    left_name = models.CharField(
        "Left wall", max_length=30, default="left", help_text="Looking towards rising chainage."
    )
    right_name = models.CharField("Right wall", max_length=30, default="right")
    top_m = measure("Top edge to crown, m", -100, 100, "Blank is the middle, or as the file says.")
    tolerance_percent = models.PositiveSmallIntegerField(
        "Tolerated error, %",
        default=15,
        validators=[MinValueValidator(1), MaxValueValidator(99)],
        help_text="Review may stop once spot checks show that no more than this is wrong.",
    )

    reverse = models.BooleanField(
        "Chainage runs the other way",
        default=False,
        help_text="Otherwise it rises to the east or north in a scan, and to the right in a map.",
    )
    pixel_mm = measure("Pixel size, mm", *PIXELS_MM, "Blank is 5 for a scan, or as a GeoTIFF says.")
    units = models.CharField(
        "Units of the scan",
        max_length=2,
        blank=True,
        choices=[("", "As the file or its width shows"), *((unit, unit) for unit in UNITS)],
    )
    portrait = models.BooleanField("The tunnel runs down the map, not across", default=False)
    cylinder = models.BooleanField("Unroll onto the paper's cylinder", default=False)
    depth_unit_mm = measure(
        "One unit of depth, mm",
        1e-6,
        1e4,
        "1,000 for metres. Face loss needs it, if the file does not say.",
    )
    inverted = models.BooleanField("Higher values are further from the track", default=False)

    facts = models.JSONField(default=dict)
    """The map's size and scale, and the report of its unrolling. Empty until there is a map."""
    assessment = models.OneToOneField("Assessment", models.SET_NULL, null=True, related_name="+")
    changes = models.PositiveIntegerField(default=0)
    """Rises whenever the joints do."""
    edits = models.PositiveIntegerField(default=0)
    """Rises whenever a report would come out differently."""
    inventory = models.JSONField(default=dict)
    """Totals of the blocks, and the `changes` at which they were counted."""
    demo = models.BooleanField(default=False)
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = SurveyQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("deck" if self.is_deck else "survey", args=[self.pk])

    def page(self, name: str) -> str:
        """The address of one that every kind of survey has."""
        return reverse(f"{'deck' if self.is_deck else 'survey'}-{name}", args=[self.pk])

    def note_edit(self) -> None:
        """In the transaction that makes it."""
        Survey.objects.filter(pk=self.pk).update(edits=models.F("edits") + 1)

    @property
    def is_deck(self) -> bool:
        """It is then the shared part of a `decks.models.Deck`."""
        return self.source == self.Source.THERMAL

    @property
    def subject(self) -> str:
        return f"survey:{self.pk}"

    @property
    def jobs(self) -> JobQuerySet:
        return Job.objects.filter(subject=self.subject)

    @property
    def kind(self) -> str:
        return {"photo": "mortar", "thermal": "delamination"}.get(self.source, "joints")

    @property
    def input_key(self) -> str:
        """Of what the model reads."""
        name = {"mortar": "picture.tif", "joints": "depth.tif"}.get(self.kind, "heat.tif")
        return self.files[name]

    @property
    def input_path(self) -> Path:
        return storage.local_path(self.input_key)

    @property
    def extent(self) -> Box:
        return Box(0, 0, *self.facts["shape"])

    @property
    def frame(self) -> Frame:
        from inference.tunnels.frames import Frame  # Slow to import, and most commands need none.

        start_m, top_m = (
            self.facts[name] if (given := getattr(self, name)) is None else given
            for name in ("start_chainage_m", "top_m")
        )
        sides = self.left_name, self.right_name
        return Frame(self.extent, self.facts["pixel_mm"] / 1000, start_m, top_m, sides)

    @property
    def transforms(self) -> dict[str, list[float]]:
        """Of each raster that lines may have been drawn over, by its name. No two are the same."""
        named = {tuple(self.frame.transform[:6]): "A report with the present chainage"}
        for transform, made in self.deliveries.values_list("transform", "created_at"):
            named.setdefault(tuple(transform), f"The report of {made:%d %B %Y, %H:%M:%S}")
        if own := self.facts.get("own_transform"):
            named.setdefault(tuple(own), "The file that was uploaded")
        return {name: list(transform) for transform, name in named.items()}

    @property
    def count_is_stale(self) -> bool:
        return self.assessment_id is not None and self.inventory.get("changes") != self.changes


LININGS = [choice for choice in Survey.Source.choices if choice[0] != Survey.Source.THERMAL]


class Zone(models.Model):
    survey = models.ForeignKey(Survey, models.CASCADE, related_name="zones")
    name = models.CharField(
        max_length=60, help_text="Such as Brick repair. Zones of one name are reviewed together."
    )
    outline = models.JSONField()
    course_mm = measure("Height of a course, mm", 20, 2000, "Blank lets Fissura estimate it.")
    left_out = models.BooleanField("Leave it out: it is not masonry", default=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name


class Mark(models.Model):
    """A place that looked odd on site."""

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="marks")
    x = models.FloatField()
    y = models.FloatField()
    note = models.CharField(max_length=300, help_text="What you saw, such as flush repointing.")

    class Meta:
        ordering = ["x"]

    def __str__(self) -> str:
        return self.survey.frame.describe(self.x, self.y)


post_delete.connect(storage.discard_files_of, Survey)
