"""Shapes are in the mosaic's pixels, so the scale and the stations can be changed later."""

from typing import TYPE_CHECKING, Any

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.text import capfirst

from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.storage import discard_files_of
from inference.decks.thermal.units import TITLES
from inference.surveys.decks.fields import ShapeField
from inference.surveys.models import Survey, measure

if TYPE_CHECKING:
    from inference.decks.sites import Site

PIXELS_CM = (0.05, 1000)


def _choice(
    title: str, choices: dict[Any, str], *, blank: str = "Not recorded", **more: Any
) -> Any:
    listed = {"": blank} | choices
    return models.CharField(title, max_length=10, blank=True, choices=listed, **more)


class Deck(Survey):
    night = models.BooleanField(
        "Surveyed",
        choices={
            False: "By day: delaminations are warm",
            True: "In the evening or at night: they are cool",
        },
    )
    readings = _choice(
        "The file's values",
        {units: capfirst(title) for units, title in TITLES.items()},
        blank="As the file shows",
    )
    pixel_cm = measure("Pixel size, cm", *PIXELS_CM, "Blank is as a GeoTIFF says, or measure it.")
    feet = models.BooleanField("Give quantities in feet and square feet", default=False)
    start_station = measure("First station", -1e7, 1e7, "In metres or feet. Blank is 0.")

    taken_on = models.DateField("Date", null=True, blank=True)
    taken_at = models.TimeField("Local time", null=True, blank=True)
    camera = models.CharField(max_length=100, blank=True)
    overlay_mm = measure("Overlay, mm", 0, 1000, "Of asphalt or concrete. 0 for a bare deck.")
    wetness = _choice("Surface", {"dry": "Dry", "damp": "Damp", "wet": "Wet"})
    wind_m_s = measure("Wind, m/s", 0, 60, "10 mph is 4.5 m/s.")
    sun = _choice(
        "Sky",
        {"clear": "Clear", "hazy": "Hazy or broken", "overcast": "Overcast"},
        help_text="Since the morning.",
    )

    outline = ShapeField(null=True, blank=True)
    outline_checked = models.BooleanField(default=False)
    """Whether an engineer has accepted or edited it. It is then never found afresh."""
    direction_deg = models.FloatField(null=True, blank=True)
    """Of the traffic, from the mosaic's x towards its y. Without it, the outline's longer side."""
    earlier = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")
    """The survey against which growth is shown."""

    objects = models.Manager["Deck"]()  # type: ignore[misc]

    def __init__(self, *args: Any, **fields: Any) -> None:
        super().__init__(*args, **fields)
        self.source = Survey.Source.THERMAL

    def require_map(self) -> None:
        if not self.facts:
            raise Refused(f"{self} has no map yet. Wait for it.")

    @property
    def pixel_m(self) -> float | None:
        return self.pixel_cm / 100 if self.pixel_cm else self.facts.get("pixel_m")

    @property
    def in_degrees(self) -> bool:
        return self.facts["units"] != "grey"

    @property
    def site(self) -> Site:
        from rasterio.transform import Affine  # Slow to import, and most commands need none.

        from inference.decks.sites import Site

        own = self.facts["transform"] and Affine(*self.facts["transform"])
        start, crs = self.start_station or 0, self.facts["crs"]
        return Site(
            self.outline, self.pixel_m, self.feet, start, self.reverse, own, crs, self.direction_deg
        )


class Area(models.Model):
    """A part of the deck, something that hides it, or damage that shows to the eye."""

    class Kind(models.TextChoices):
        SPAN = "span"
        LANE = "lane"
        JOINT = "joint"
        SHADOW = "shadow"
        OTHER = "other", "Other, such as a vehicle"
        PATCH = "patch", "Sound patch"
        SMALL_SPALL = "small-spall", "Spall up to 25 mm (1 in) deep or 150 mm (6 in) across"
        BAD_PATCH = "bad-patch", "Unsound or distressed patch"
        SPALL = "spall", "Larger spall"
        REVIEW = "review", "Warrants a structural review"

    PARTS, LEFT_OUT = (Kind.SPAN, Kind.LANE), (Kind.JOINT, Kind.SHADOW, Kind.OTHER)
    STATES = {Kind.PATCH: 2, Kind.SMALL_SPALL: 2, Kind.BAD_PATCH: 3, Kind.SPALL: 3}
    HIDING = (*LEFT_OUT, *STATES)

    deck = models.ForeignKey(Deck, models.CASCADE, related_name="areas")
    kind = models.CharField(max_length=12, choices=Kind)
    name = models.CharField(max_length=60, blank=True)
    shape = ShapeField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name or self.kind.replace("bad-", "unsound ").replace("-", " ").capitalize()

    @property
    def role(self) -> str:
        if self.kind in self.PARTS:
            return "part"
        if self.kind == self.Kind.REVIEW:
            return "severe"
        return "left-out" if self.kind in self.LEFT_OUT else "entered"


class State(models.TextChoices):
    PROPOSED = "proposed"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"


class Defect(models.Model):
    deck = models.ForeignKey(Deck, models.CASCADE, related_name="defects")
    number = models.PositiveIntegerField()
    found = ShapeField(null=True)
    """As the model drew it. There is none if an engineer did."""
    shape = ShapeField()
    state = models.CharField(max_length=10, choices=State, default=State.PROPOSED)
    """The shape and the state are those of the latest ruling."""
    contrast = models.FloatField(null=True)
    confidence = models.FloatField(null=True)
    seconded = models.FloatField(null=True)
    latest = models.OneToOneField("Ruling", models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint("deck", "number", name="one_defect_a_number")]

    def __str__(self) -> str:
        return f"D{self.number}"


class Ruling(models.Model):
    """A defect after one step of its review. Rows are only ever added."""

    defect = models.ForeignKey(Defect, models.CASCADE, related_name="rulings")
    did = models.CharField(max_length=20)
    state = models.CharField(max_length=10, choices=State)
    shape = ShapeField()
    before = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    """What undoing this brings back. Without one, that is the model's proposal."""
    key = models.CharField(max_length=64, blank=True, db_index=True)
    """The sender's name for it, which makes sending it twice harmless."""
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.did} by {self.author or 'somebody'}, {self.created_at:%d %b %Y}"


class Sounding(models.Model):
    deck = models.ForeignKey(Deck, models.CASCADE, related_name="soundings")
    shape = ShapeField()
    hollow = models.BooleanField()
    note = models.CharField(max_length=300, blank=True)
    source = models.CharField(max_length=255, blank=True)
    """The file that it came in. Those of one import share their `created_at`."""
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return "Hollow" if self.hollow else "Solid"


class FlightQuerySet(models.QuerySet["Flight"]):
    def visible_to(self, user: User) -> FlightQuerySet:
        return self if user.is_admin else self.filter(owner=user)


class Flight(models.Model):
    """Frames that were converted for stitching. Until then, there is only their job."""

    name = models.CharField(max_length=250)
    summary = models.TextField()
    file = models.CharField(max_length=100)
    size = models.PositiveBigIntegerField()
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = FlightQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("flights")


models.signals.post_delete.connect(discard_files_of, Flight)
