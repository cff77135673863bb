"""Who rates in a campaign."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Max

from fissura.accounts.actions import invite
from fissura.accounts.models import Invitation, Role, User
from fissura.audit.trail import forget_rater
from fissura.errors import Refused
from fissura.locks import hold, lock, reread
from labelling.campaigns import choose_checks, delete_table, hold_draft
from labelling.locks import hold_campaign
from labelling.models import Campaign, Group, Rater, Rating, Seat
from labelling.places import release

SPREAD_PER_RATER, MAX_SPREAD = 15, 300


@transaction.atomic
def group_named(campaign: Campaign, name: str) -> Group | None:
    if not name:
        return None
    hold(campaign)
    return campaign.groups.filter(name__iexact=name).first() or campaign.groups.create(name=name)


@transaction.atomic
def reserve(campaign: Campaign, name: str, ratings: int) -> None:
    """Keep so many of each pair's ratings for a group."""
    hold_draft(campaign)
    if group := group_named(campaign, name):
        group.reserved = ratings
        group.save()


@transaction.atomic
def join(campaign: Campaign, user: User, *, group: Group | None = None) -> Rater:
    """Make the user a rater, unless they are or have been one."""
    hold_campaign(campaign)
    rater = campaign.raters.filter(user=user).first()
    return rater or add_rater(campaign, user.username, user=user, group=group)


@transaction.atomic
def add_rater(
    campaign: Campaign, name: str, *, user: User | None = None, group: Group | None = None
) -> Rater:
    hold_campaign(campaign)
    _require_own_raters(campaign)
    if campaign.raters.filter(name=name).exists():
        raise Refused(f"{campaign} already has another rater named {name}. Use another account.")
    number = campaign.raters.aggregate(last=Max("number", default=0))["last"] + 1
    rater = campaign.raters.create(user=user, name=name, number=number, group=group)
    mix_co_raters(campaign)
    return rater


def _require_own_raters(campaign: Campaign) -> None:
    if campaign.source == Campaign.Source.IMPORTED:
        raise Refused("An imported campaign takes no raters. Create a new campaign for them.")


def mix_co_raters(campaign: Campaign) -> None:
    """The more raters there are than a pair needs, the farther apart their paths may go."""
    invited = Invitation.objects.usable().filter(seat__campaign=campaign).count()
    expected = campaign.raters.filter(active=True).count() + invited
    spare = max(0, expected - campaign.ratings_per_pair)
    campaign.spread = min(SPREAD_PER_RATER * spare, MAX_SPREAD)
    campaign.save(update_fields=["spread"])


@transaction.atomic
def invite_raters(
    campaign: Campaign, people: Sequence[str], *, group: Group | None, by: User
) -> list[tuple[Invitation, str]]:
    """An invitation, with its link's path, for each name or email address."""
    hold(campaign)
    _require_own_raters(campaign)
    invitations = [invite(Role.RATER, by=by, note=person) for person in people]
    Seat.objects.bulk_create(
        Seat(invitation=invitation, campaign=campaign, group=group) for invitation, _ in invitations
    )
    return invitations


def take_seat(invitation: Invitation, user: User, **kwargs: Any) -> None:
    if seat := Seat.objects.filter(invitation=invitation).first():
        set_active(join(seat.campaign, user, group=seat.group), True)


def _hold_rater(rater: Rater) -> None:
    hold_campaign(campaign := rater.campaign)
    reread(rater)
    rater.campaign = campaign


@transaction.atomic
def update_rater(rater: Rater, *, group: Group | None, quota: int | None) -> None:
    """A rater who moves to another pool of places starts at the top of its order."""
    _hold_rater(rater)
    pool = rater.pool_id
    rater.group, rater.quota, rater.cursor = group, quota, 0
    rater.save(update_fields=["group", "quota", *["cursor"] * (rater.pool_id != pool)])


@transaction.atomic
def set_standard(campaign: Campaign, rater: Rater | None) -> None:
    """A standard rater is of no use without pairs in common, so naming one brings a common set."""
    hold_campaign(campaign)
    campaign.standard_rater = rater
    if rater and campaign.common_pairs == 0 and campaign.source != Campaign.Source.IMPORTED:
        campaign.common_pairs = None
        if campaign.state != Campaign.State.DRAFT:
            choose_checks(campaign)
    campaign.save(update_fields=["standard_rater", "common_pairs"])


@transaction.atomic
def set_active(rater: Rater, active: bool) -> None:
    """A removed rater gets no more pairs. Every rating stays."""
    _hold_rater(rater)
    rater.active = active and rater.user is not None
    rater.save(update_fields=["active"])
    if not rater.active:
        release(rater.campaign, rater.assignments.all())
    mix_co_raters(rater.campaign)


@transaction.atomic
def anonymise(rater: Rater) -> None:
    """Keep the ratings, but nothing that says whose they are. It cannot be undone."""
    for table in rater.campaign.tables.all():  # In the order in which an import takes its locks.
        lock(table.subject)
    set_active(rater, False)
    Rating.objects.filter(assignment__rater=rater).exclude(comment="").update(comment="")
    for table in rater.campaign.tables.all():
        delete_table(table)
    if rater.user:
        forget_rater(rater.user)
    rater.user, rater.name = None, f"Anonymous rater {rater.number}"
    rater.save(update_fields=["user", "name"])


def expected_pairs(rater: Rater, *, among: int) -> int:
    """About how many answers fall to this rater, if so many raters do an equal share."""
    campaign = rater.campaign
    raters = max(among, campaign.ratings_per_pair)
    others = max(0, campaign.pair_count - campaign.check_count)
    share = min(rater.most_pairs, others * campaign.ratings_per_pair / raters)
    return int((campaign.check_count + share) * (1 + campaign.repeats))


def staffing_gaps(campaign: Campaign) -> list[str]:
    """Why the campaign cannot be completed by its present raters, or some get nothing to do."""
    pools = Counter(
        rater.pool_id for rater in campaign.raters.filter(active=True).select_related("group")
    )
    groups = list(campaign.groups.filter(reserved__gt=0))
    shared = campaign.ratings_per_pair - sum(group.reserved for group in groups)
    gaps = [
        f"Each pair needs {group.reserved} raters from {group}, which has {pools[group.pk]}."
        for group in groups
        if pools[group.pk] < group.reserved
    ]
    others = " outside the groups with ratings kept for them" * bool(groups)
    if pools[None] < shared:
        gaps.append(f"Each pair needs {shared} raters{others}, and the campaign has {pools[None]}.")
    if pools[None] and shared <= 0:
        gaps.append(f"No ratings are left for the {pools[None]} raters{others}. Put them in one.")
    return gaps


def is_still_rating(campaign: Campaign, user: User) -> bool:
    """Results would sway such a user's answers, so they are hidden from them."""
    under_way = campaign.state in (Campaign.State.OPEN, Campaign.State.PAUSED)
    return under_way and campaign.raters.filter(user=user, active=True).exists()
