"""Campaigns and their ratings.

The large tables refer to each other with DO_NOTHING: the database then refuses a delete that would
orphan them, and `campaigns.delete_campaign` can empty them without loading a row.
"""

import secrets
from functools import cached_property

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.db.models.signals import post_delete
from django.urls import reverse
from django.utils import timezone

from crackgen import Pattern
from fissura.accounts.models import Invitation, User
from fissura.storage import discard_files_of
from labelling.questions import INSTRUCTIONS, CampaignQuestion, paper_questions

MAX_PAIRS = 500_000
MAX_SEED = 2**63 - 1


def _between(lowest: float, highest: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(lowest), MaxValueValidator(highest)]


def new_seed() -> int:
    return secrets.randbelow(2**31)


def new_key() -> str:
    return secrets.token_hex(12)


class Campaign(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    class Source(models.TextChoices):
        GENERATED = "generated"
        IMAGES = "images"
        IMPORTED = "imported"

    slug = models.SlugField(max_length=60, unique=True)
    title = models.CharField(max_length=200)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    source = models.CharField(max_length=10, choices=Source, default=Source.GENERATED)
    simulated = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    # Locked once the campaign has been opened.
    questions = models.JSONField(default=paper_questions)
    consent = models.TextField(blank=True, max_length=10_000)
    planned_pairs = models.PositiveIntegerField(default=300, validators=_between(1, MAX_PAIRS))
    ratings_per_pair = models.PositiveSmallIntegerField(default=3, validators=_between(1, 50))
    archetypes = models.JSONField(default=list)
    mix = models.JSONField(default=list)
    """Per cent of pairs in each stratum. Like `archetypes`, it is the paper's when empty."""
    seed = models.PositiveBigIntegerField(default=new_seed)
    file = models.CharField(max_length=100, blank=True)
    """The key of the uploaded zip of images."""

    instructions = models.TextField(default=INSTRUCTIONS, blank=True, max_length=10_000)
    repeats = models.FloatField(default=0.05, validators=_between(0, 1))
    common_pairs = models.PositiveIntegerField(null=True, blank=True, validators=_between(0, 1000))
    """None stands for the default: 50, or a third of a small campaign."""
    quota = models.PositiveIntegerField(null=True, blank=True, validators=_between(1, MAX_PAIRS))
    standard_rater = models.ForeignKey("Rater", models.SET_NULL, null=True, related_name="+")

    digests = models.JSONField(default=list)
    """Of each set of ratings imported into it, however the file was saved."""
    ready = models.BooleanField(default=False)
    """Whether all of its pairs have been made."""
    pair_count = models.PositiveIntegerField(default=0)
    chosen_count = models.PositiveIntegerField(default=0)
    """How many of those a model chose."""
    check_count = models.PositiveIntegerField(default=0)
    """How many pairs, common or gold, go to every rater."""
    last_position = models.PositiveBigIntegerField(default=0)
    spread = models.PositiveIntegerField(default=0)
    """How far, at most, a pair moves down the order each time that a rater takes it."""

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("campaign", args=[self.slug])

    @property
    def asked(self) -> list[CampaignQuestion]:
        return [CampaignQuestion.model_validate(question) for question in self.questions]

    @property
    def subject(self) -> str:
        return f"campaign:{self.pk}"


class Group(models.Model):
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="groups")
    name = models.CharField(max_length=80)
    reserved = models.PositiveSmallIntegerField(default=0)
    """Ratings of each pair that are kept for this group. Its raters then take no others."""

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint("campaign", "name", name="one_group_a_name")]

    def __str__(self) -> str:
        return self.name


class Rater(models.Model):
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="raters")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="raters")
    number = models.PositiveIntegerField()
    name = models.CharField(max_length=200)
    source_key = models.CharField(max_length=64, blank=True)
    """A keyed hash of an imported name, by which a later import finds the rater again."""
    group = models.ForeignKey(Group, models.SET_NULL, null=True, related_name="raters")
    quota = models.PositiveIntegerField(null=True, blank=True, validators=_between(1, MAX_PAIRS))
    active = models.BooleanField(default=True)
    started_at = models.DateTimeField(null=True)
    """When they read the instructions and, if the campaign asks for it, gave their consent."""

    cursor = models.PositiveBigIntegerField(default=0)
    check_cursor = models.PositiveIntegerField(default=0)
    given = models.PositiveIntegerField(default=0)
    placed = models.PositiveIntegerField(default=0)
    repeated = models.PositiveIntegerField(default=0)
    answered = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint("campaign", "user", name="one_rater_a_user"),
            models.UniqueConstraint("campaign", "name", name="one_rater_a_name"),
            models.UniqueConstraint("campaign", "number", name="one_rater_a_number"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def pseudonym(self) -> str:
        return f"Rater {self.number}"

    @property
    def pool_id(self) -> int | None:
        """The group whose places this rater takes, or None for the places open to all others."""
        return self.group.pk if self.group and self.group.reserved else None

    @property
    def most_pairs(self) -> int:
        return min(self.quota or self.campaign.quota or MAX_PAIRS, self.campaign.pair_count)


class Seat(models.Model):
    """What accepting an invitation means for a campaign."""

    invitation = models.OneToOneField(Invitation, models.CASCADE)
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="seats")
    group = models.ForeignKey(Group, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return str(self.invitation)


class Item(models.Model):
    """One side of a pair: a pattern's geometry, or an image."""

    campaign = models.ForeignKey(Campaign, models.DO_NOTHING, related_name="items")
    geometry = models.TextField(blank=True)
    drawing_version = models.PositiveSmallIntegerField(null=True)
    file = models.CharField(max_length=100, blank=True)
    name = models.CharField(max_length=300, blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(condition=Q(geometry="") ^ Q(file=""), name="pattern_or_image")
        ]

    def __str__(self) -> str:
        return self.name or f"pattern-{self.pk}.png"

    @cached_property
    def pattern(self) -> Pattern:
        return Pattern.model_validate_json(self.geometry)


class Pair(models.Model):
    class Role(models.TextChoices):
        RATED = "rated", "Ordinary pair"
        GOLD = "gold", "Gold pair: every rater is checked against these answers"
        EXAMPLE = "example", "Worked example: shown in the tutorial"

    campaign = models.ForeignKey(Campaign, models.DO_NOTHING, related_name="pairs", db_index=False)
    number = models.PositiveIntegerField()
    name = models.CharField(max_length=300, blank=True)
    first = models.ForeignKey(Item, models.DO_NOTHING, null=True, related_name="+")
    second = models.ForeignKey(Item, models.DO_NOTHING, null=True, related_name="+")
    stratum = models.CharField(max_length=60, blank=True)
    role = models.CharField(max_length=10, choices=Role, default=Role.RATED)
    answers = models.JSONField(null=True)
    explanation = models.TextField(blank=True)
    check_number = models.PositiveIntegerField(null=True)
    """Its place, from 1, among the pairs that go to every rater."""

    class Meta:
        constraints = [models.UniqueConstraint("campaign", "number", name="one_pair_a_number")]
        indexes = [
            models.Index(
                "campaign", "check_number", name="checks", condition=Q(check_number__isnull=False)
            ),
            models.Index("campaign", "number", name="keyed", condition=Q(answers__isnull=False)),
        ]

    def __str__(self) -> str:
        return self.name or f"Pair {self.number}"


class Places(models.Model):
    """How many more raters of one pool may take a pair, and where it stands in their order."""

    campaign = models.ForeignKey(Campaign, models.DO_NOTHING, related_name="+", db_index=False)
    pair = models.ForeignKey(Pair, models.DO_NOTHING, related_name="places")
    pool = models.ForeignKey(Group, models.DO_NOTHING, null=True, related_name="+", db_index=False)
    free = models.PositiveSmallIntegerField()
    position = models.PositiveBigIntegerField()

    class Meta:
        indexes = [
            models.Index("campaign", "pool", "position", name="free", condition=Q(free__gt=0))
        ]

    def __str__(self) -> str:
        return f"{self.free} free on {self.pair}"


class Assignment(models.Model):
    class Kind(models.TextChoices):
        ORDINARY = "ordinary"
        REPEAT = "repeat"
        COMMON = "common"
        GOLD = "gold"

    class State(models.TextChoices):
        LEASED = "leased"
        EXPIRED = "expired"
        ANSWERED = "answered"

    key = models.CharField(max_length=24, unique=True, default=new_key)
    rater = models.ForeignKey(Rater, models.DO_NOTHING, related_name="assignments", db_index=False)
    pair = models.ForeignKey(Pair, models.DO_NOTHING, related_name="assignments", db_index=False)
    number = models.PositiveIntegerField()
    """Its place, from 1, among this rater's assignments."""
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.ORDINARY)
    state = models.CharField(max_length=10, choices=State, default=State.LEASED)
    places = models.ForeignKey(Places, models.DO_NOTHING, null=True, related_name="assignments")
    """Set while it takes up one of them."""
    swapped = models.BooleanField(default=False)
    """Whether the pair's second item was on the left."""
    surplus = models.BooleanField(default=False)
    leased_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    """Set while it holds a place without an answer."""
    revision = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint("rater", "number", name="one_assignment_a_number"),
            models.UniqueConstraint(
                "rater", "pair", name="one_first_sight", condition=~Q(kind="repeat")
            ),
            models.CheckConstraint(
                condition=Q(places=None) | Q(kind="ordinary"), name="only_ordinary_takes_a_place"
            ),
        ]
        indexes = [
            models.Index("pair", "rater", name="given"),
            models.Index("rater", "number", name="in_hand", condition=Q(state="leased")),
            models.Index("expires_at", name="expiring", condition=Q(expires_at__isnull=False)),
        ]

    def __str__(self) -> str:
        return self.key


class Rating(models.Model):
    """Append-only: a change of mind is another revision, which becomes the current one."""

    assignment = models.ForeignKey(
        Assignment, models.DO_NOTHING, related_name="ratings", db_index=False
    )
    revision = models.PositiveIntegerField(default=1)
    current = models.BooleanField(default=True)
    answers = models.JSONField()
    """A level, or null for "I cannot say", for each question's key."""
    seconds = models.FloatField(null=True)
    comment = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint("assignment", "revision", name="one_rating_a_revision"),
            models.UniqueConstraint(
                "assignment", name="one_current_rating", condition=Q(current=True)
            ),
        ]

    def __str__(self) -> str:
        return f"{self.assignment}, revision {self.revision}"


class Snapshot(models.Model):
    """A campaign's ratings at one moment, under pseudonyms, as a CSV file that never changes."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="snapshots")
    number = models.PositiveIntegerField()
    file = models.CharField(max_length=100)
    sha256 = models.CharField(max_length=64)
    ratings = models.PositiveIntegerField()
    standard = models.CharField(max_length=30, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint("campaign", "number", name="one_snapshot_a_number")]

    def __str__(self) -> str:
        return f"snapshot {self.number} of {self.campaign} (SHA-256 {self.sha256[:12]})"

    def get_absolute_url(self) -> str:
        return f"{reverse('agreement', args=[self.campaign.slug])}?snapshot={self.number}"


class Table(models.Model):
    """An uploaded ratings table, kept as it came."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="tables")
    name = models.CharField(max_length=300)
    file = models.CharField(max_length=100)
    campaigns = models.ManyToManyField(Campaign, related_name="tables")
    """Those into which it was imported."""
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("table", args=[self.pk])

    @property
    def subject(self) -> str:
        return f"table:{self.pk}"


for model in (Campaign, Snapshot, Table):
    post_delete.connect(discard_files_of, model)
