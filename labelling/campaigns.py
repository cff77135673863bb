"""A campaign's life: draft, open, paused, closed and deleted."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import count
from typing import Any

from django.core.files import File
from django.db import connection, transaction
from django.db.models import Count, F, QuerySet, Sum
from django.db.models.expressions import Window
from django.db.models.functions import RowNumber
from django.utils.text import slugify

from fissura import storage
from fissura.accounts.models import Invitation, User
from fissura.errors import Refused
from fissura.jobs.actions import new_job
from fissura.jobs.models import Job, Queue
from fissura.locks import hold, lock
from labelling.agreement.ratings import CHOSEN
from labelling.locks import NAMES, hold_campaign
from labelling.models import Assignment, Campaign, Item, Pair, Places, Rating, Table
from labelling.places import release

COMMON_PAIRS = 50
SETTINGS = ["title", "instructions", "repeats", "common_pairs", "quota"]
DESIGN = [
    *SETTINGS,
    *("questions", "consent", "planned_pairs", "ratings_per_pair", "archetypes", "mix", "seed"),
]
State = Campaign.State


def with_totals() -> QuerySet[Campaign]:
    """Campaigns with their `ratings` and `rater_count`."""
    totals = Campaign.objects.annotate(
        ratings=Sum("raters__answered", default=0), rater_count=Count("raters")
    )
    return totals.order_by("-pk")


def campaign_named(slug: str) -> Campaign:
    if campaign := Campaign.objects.filter(slug=slug).first():
        return campaign
    known = ", ".join(Campaign.objects.values_list("slug", flat=True)[:20])
    remedy = f"Choose from {known}." if known else "Create it with `fissura campaign`."
    raise Refused(f"There is no campaign {slug}. {remedy}")


def free_slug(title: str) -> str:
    """It stays free until the transaction ends."""
    lock(NAMES)
    stem = slugify(title)[:50] or "campaign"
    taken = {"new", *Campaign.objects.filter(slug__startswith=stem).values_list("slug", flat=True)}
    return next(slug for n in count(1) if (slug := stem + f"-{n}" * (n > 1)) not in taken)


def hold_draft(campaign: Campaign, *, keeping: Collection[str] = ()) -> None:
    hold_campaign(campaign, keeping=keeping)
    if campaign.state != State.DRAFT:
        raise Refused(
            "This was locked when the campaign opened. Start a new campaign to change it."
        )


@transaction.atomic
def save_draft(
    campaign: Campaign, *, images: File[Any] | None = None, generate: bool = False
) -> None:
    """Save a new campaign, or a draft's design. With a zip of images, it will pair those."""
    if campaign.pk:
        hold_draft(campaign, keeping=DESIGN)
    if images or generate:
        storage.discard(campaign.file)
        campaign.source, campaign.file = Campaign.Source.GENERATED, ""
    if images:
        campaign.source = Campaign.Source.IMAGES
        campaign.file = storage.store("uploads", images, like=".zip")
    campaign.slug = campaign.slug or free_slug(campaign.title)
    campaign.save(update_fields=[*DESIGN, "source", "file"] if campaign.pk else None)


@transaction.atomic
def save_settings(campaign: Campaign) -> None:
    hold_campaign(campaign, keeping=SETTINGS)
    campaign.save(update_fields=SETTINGS)
    if campaign.source != Campaign.Source.IMPORTED:
        choose_checks(campaign)


@transaction.atomic
def make_pairs(campaign: Campaign, *, by: User | None) -> Job:
    """The job that gives a draft its pairs, in place of any that it has."""
    hold_draft(campaign)
    _empty(campaign)
    campaign.ready, campaign.pair_count = False, 0
    campaign.save(update_fields=["ready", "pair_count"])
    generated = campaign.source == Campaign.Source.GENERATED
    return new_job(
        "labelling.pairing.generate" if generated else "labelling.pairing.pair_images",
        title=f"Make the pairs of {campaign}",
        queue=Queue.ASSESS,
        owner=by,
        subject=campaign.subject,
        campaign_id=campaign.pk,
    )


@transaction.atomic
def mark_pair(pair: Pair) -> None:
    """Save a draft's pair as an ordinary pair, a gold pair or a worked example."""
    hold_draft(pair.campaign)
    if not Pair.objects.filter(pk=pair.pk).exists():
        raise Refused("The campaign's pairs have just been made afresh. Choose one of the new.")
    pair.save()
    pair.campaign.pair_count = pair.campaign.pairs.filter(role=Pair.Role.RATED).count()
    pair.campaign.save(update_fields=["pair_count"])


@transaction.atomic
def change_state(campaign: Campaign, state: str) -> None:
    hold_campaign(campaign)
    if state == campaign.state:
        return
    if campaign.source == Campaign.Source.IMPORTED:
        raise Refused("An imported campaign stays closed. Import more ratings into it instead.")
    if state == State.DRAFT or (campaign.state == State.DRAFT and state != State.OPEN):
        raise Refused("A draft can only be opened, and a campaign never becomes a draft again.")
    if campaign.state == State.DRAFT:
        _open(campaign)
    campaign.state = state
    campaign.save(update_fields=["state"])
    if state == State.CLOSED:
        release(campaign, Assignment.objects.filter(rater__campaign=campaign))


def _open(campaign: Campaign) -> None:
    if not campaign.ready or not campaign.pair_count:
        raise Refused("The campaign has no pairs to rate yet. Wait until they have been made.")
    open_places(campaign)
    choose_checks(campaign)


def open_places(campaign: Campaign, *, after: int = 0) -> None:
    """For the pairs with a higher number than `after`, at the end of every rater's order."""
    pools: dict[int | None, int] = dict(campaign.groups.values_list("pk", "reserved"))
    pools[None] = campaign.ratings_per_pair - sum(pools.values())
    if pools[None] < 0:
        raise Refused(
            f"Groups reserve more than the {campaign.ratings_per_pair} ratings of each pair. "
            "Reserve fewer, or raise the ratings per pair."
        )
    shift = campaign.last_position - after
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {Places._meta.db_table} (campaign_id, pair_id, pool_id, free, position) "
            f"SELECT campaign_id, id, %s, %s, number + %s FROM {Pair._meta.db_table} "
            "WHERE campaign_id = %s AND role = %s AND number > %s",
            [
                (pool, free, shift, campaign.pk, Pair.Role.RATED, after)
                for pool, free in pools.items()
                if free
            ],
        )
    campaign.last_position += 2 * campaign.pairs.filter(number__gt=after).count()
    campaign.save(update_fields=["last_position"])


def common_set(campaign: Campaign) -> QuerySet[Pair]:
    return campaign.pairs.filter(role=Pair.Role.RATED, check_number__isnull=False)


def common_size(campaign: Campaign) -> int:
    default = min(COMMON_PAIRS, (campaign.pair_count - campaign.chosen_count) // 3)
    return default if campaign.common_pairs is None else campaign.common_pairs


def choose_checks(campaign: Campaign) -> None:
    """Fill the common set of a campaign that is held, each stratum keeping its share."""
    rated = campaign.pairs.filter(role=Pair.Role.RATED).exclude(stratum=CHOSEN)
    size, chosen = common_size(campaign), common_set(campaign).count()
    strata = dict(rated.values_list("stratum").annotate(Count("pk")))
    ranked = rated.annotate(rank=Window(RowNumber(), partition_by=F("stratum"), order_by="number"))
    candidates = sorted(
        ranked.filter(rank__lte=size),
        key=lambda pair: ((pair.rank - 0.5) / strata[pair.stratum], pair.stratum),
    )
    checks: list[Pair] = [pair for pair in candidates if pair.check_number is None]
    del checks[max(0, size - chosen) :]
    checks += campaign.pairs.filter(role=Pair.Role.GOLD, check_number=None)
    for pair in sorted(checks, key=lambda pair: pair.number):
        campaign.check_count += 1
        pair.check_number = campaign.check_count
    Pair.objects.bulk_update(checks, ["check_number"])
    campaign.save(update_fields=["check_count"])


@dataclass(frozen=True)
class Progress:
    ratings: int
    complete: int
    """Pairs whose every place has been answered."""
    places_answered: int
    places: int


def progress_of(campaign: Campaign) -> Progress:
    ratings = campaign.raters.aggregate(sum=Sum("answered", default=0))["sum"]
    if campaign.state == State.DRAFT:
        return Progress(ratings, 0, 0, campaign.pair_count * campaign.ratings_per_pair)
    if campaign.source == Campaign.Source.IMPORTED:
        return Progress(ratings, campaign.pair_count, ratings, ratings)
    # Few leases are out at any time, so all are read: a filter would walk the campaign's ratings.
    leases = Assignment.objects.filter(expires_at__isnull=False).values_list(
        "pair__campaign", "pair"
    )
    leased = [pair for owner, pair in leases if owner == campaign.pk]
    free = Places.objects.filter(campaign=campaign, free__gt=0).values_list("pair", flat=True)
    waiting = free.exclude(pair__in=set(leased)).distinct().count() + len(set(leased))
    placed = campaign.raters.aggregate(sum=Sum("placed", default=0))["sum"]
    places = campaign.pair_count * campaign.ratings_per_pair
    return Progress(ratings, campaign.pair_count - waiting, placed - len(leased), places)


def _empty(campaign: Campaign) -> None:
    Job.objects.filter(subject=campaign.subject).delete()  # None can write now, or be retried.
    storage.discard(*campaign.items.exclude(file="").values_list("file", flat=True))
    Rating.objects.filter(assignment__rater__campaign=campaign).delete()
    Assignment.objects.filter(rater__campaign=campaign).delete()
    for model in (Places, Pair, Item):
        model.objects.filter(campaign=campaign).delete()


@transaction.atomic
def delete_campaign(campaign: Campaign) -> None:
    # Whoever accepts an invitation also locks it first, and then the campaign.
    Invitation.objects.usable().filter(seat__campaign=campaign).delete()
    hold_campaign(campaign)
    _empty(campaign)
    campaign.delete()


@transaction.atomic
def delete_table(table: Table) -> None:
    """Delete an upload, with its imports' jobs and files. What was imported from it stays."""
    hold(table)
    Job.objects.filter(subject=table.subject).delete()
    table.delete()
