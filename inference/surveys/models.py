from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.signals import post_delete
from django.urls import reverse
from django.utils import timezone

from fissura import storage
from fissura.accounts.models import User
from fissura.counting import count_of
from fissura.jobs.models import Job, JobQuerySet
from inference.registry.models import ModelVersion
from inference.segmentation.boxes import Box, patch_box
from inference.tunnels.units import PIXELS_MM, UNITS

if TYPE_CHECKING:
    from inference.tunnels.frames import Frame

MAIN_ZONE = "Main lining"


def measure(title: str, least: float, most: float, help_text: str = "") -> Any:
    limits = [MinValueValidator(least), MaxValueValidator(most)]
    return models.FloatField(title, null=True, blank=True, validators=limits, help_text=help_text)


class Filed(models.Model):
    files = models.JSONField(default=dict)
    """Keys in storage, by the names that the files were written under."""

    class Meta:
        abstract = True

    @property
    def keys(self) -> list[str]:
        return list(self.files.values())

    def path(self, name: str) -> Path:
        return storage.local_path(self.files[name])

    def replace_files(self, keys: dict[str, str]) -> None:
        for name in keys:
            storage.discard(self.files.get(name, ""))
        self.files |= keys


class SurveyQuerySet(models.QuerySet["Survey"]):
    def linings(self) -> "SurveyQuerySet":
        return self.exclude(source=Survey.Source.THERMAL)

    def with_progress(self) -> "SurveyQuerySet":
        patches = Patch.objects.filter(survey=models.OuterRef("pk"))
        return self.annotate(
            assessed=count_of(patches.assessed()), checked=count_of(patches.checked())
        )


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
    def frame(self) -> "Frame":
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


class Upload(models.Model):
    """A file as it came. It arrives in pieces, which are then joined."""

    survey = models.ForeignKey(Survey, models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    stamp = models.CharField(max_length=64, blank=True)
    """The sender's own mark, by which it knows the file again when it resumes."""
    received = models.PositiveBigIntegerField(default=0)
    file = models.CharField(max_length=100, blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(received__lte=models.F("size")), name="no_more_than_the_file"
            )
        ]

    def __str__(self) -> str:
        return self.name


class Piece(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="pieces")
    offset = models.PositiveBigIntegerField()
    file = models.CharField(max_length=100)

    class Meta:
        ordering = ["offset"]
        constraints = [models.UniqueConstraint("upload", "offset", name="one_piece_a_place")]

    def __str__(self) -> str:
        return f"{self.upload} from byte {self.offset}"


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
    number = models.PositiveIntegerField()
    file = models.CharField(max_length=100)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint("assessment", "number", name="one_part_a_tile")]

    def __str__(self) -> str:
        return f"Tile {self.number}"


class PatchQuerySet(models.QuerySet["Patch"]):
    def assessed(self) -> "PatchQuerySet":
        return self.filter(assessed_px__gt=0)

    def unchecked(self) -> "PatchQuerySet":
        return self.assessed().exclude(latest__checked=True)

    def checked(self) -> "PatchQuerySet":
        return self.assessed().filter(latest__checked=True)

    def in_random_order(self) -> "PatchQuerySet":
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


class Delivery(Filed):
    survey = models.ForeignKey(Survey, models.CASCADE, related_name="deliveries")
    sizes = models.JSONField()
    transform = models.JSONField()
    """Of its GeoTIFFs, by which lines that were drawn over them are placed."""
    summary = models.CharField(max_length=500)
    edits = models.PositiveIntegerField(default=0)
    """The survey's, when the writing began."""
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return self.summary


for model in (Survey, Upload, Piece, Assessment, Part, Tuning, Delivery):
    post_delete.connect(storage.discard_files_of, model)
