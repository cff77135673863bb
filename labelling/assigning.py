"""Handing pairs to raters, and taking their answers.

Nothing here counts rows, so a rating costs the same in any size of campaign. A pair's free places
and a rater's tallies change in the transaction that changes the rows that they stand for.
"""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from fissura import sql
from fissura.errors import Refused
from fissura.locks import lock, lock_if_free
from labelling.locks import Crowded, turns_lock
from labelling.models import Assignment, Campaign, Group, Pair, Rater, Rating
from labelling.places import NOT_YET_GIVEN, Place, release, take_next, take_on

LEASE = timedelta(minutes=20)
REPEAT_GAP = 15
"""How many pairs pass, in a long enough run, before one may come again."""
TALLIES = ["cursor", "check_cursor", "given", "placed", "repeated", "answered"]

Kind, State = Assignment.Kind, Assignment.State

RATER, CAMPAIGN, GROUP = (
    f"SELECT * FROM {model._meta.db_table} WHERE id = %s" for model in (Rater, Campaign, Group)
)
SAVE_TALLIES = "UPDATE labelling_rater SET {} WHERE id = %s".format(
    ", ".join(f'"{name}" = %s' for name in TALLIES)
)
SAVE_ANSWERED = """UPDATE labelling_assignment
    SET state = 'answered', expires_at = NULL, revision = %s, places_id = %s, surplus = %s
    WHERE id = %s"""
BY_KEY = 'SELECT * FROM labelling_assignment WHERE "key" = %s AND rater_id + 0 = %s'
IN_HAND = """SELECT * FROM labelling_assignment WHERE rater_id = %s AND state = 'leased'
    ORDER BY number LIMIT %s"""
OVERDUE = """SELECT (SELECT campaign_id FROM labelling_rater WHERE id = a.rater_id)
    FROM labelling_assignment a WHERE expires_at < %s ORDER BY expires_at"""
EXPIRED = """SELECT id FROM labelling_assignment
    WHERE pair_id = %s AND rater_id + 0 = %s AND state = 'expired'"""
NEXT_CHECK = f"""SELECT id, role, check_number FROM labelling_pair p
    WHERE campaign_id = %s AND check_number > %s AND {NOT_YET_GIVEN.format(pair="p.id")}
    ORDER BY check_number"""


def obstacle(rater: Rater) -> str | None:
    """Why the rater gets no pairs now, if that is so."""
    if not rater.active:
        return "You are no longer a rater in this campaign."
    if rater.campaign.state != Campaign.State.OPEN:
        return f"This campaign is not open at the moment ({rater.campaign.state})."
    if rater.campaign.consent and rater.started_at is None:
        return "Give your consent on the campaign's first page before you rate."
    return None


@contextmanager
def _turn(rater_id: int, campaign_id: int, *, alone: bool) -> Iterator[Rater]:
    """The transaction in which one rater is dealt pairs or answers. It saves the tallies."""
    with transaction.atomic():
        lock(turns_lock(campaign_id), shared=not alone)
        found = [*Rater.objects.raw(f"{RATER} {sql.locking('FOR NO KEY UPDATE')}", [rater_id])]
        if not found:
            raise Rater.DoesNotExist
        (rater,) = found
        (rater.campaign,) = Campaign.objects.raw(CAMPAIGN, [campaign_id])
        if rater.group_id:
            (rater.group,) = Group.objects.raw(GROUP, [rater.group_id])
        yield rater
        sql.change(SAVE_TALLIES, *(getattr(rater, name) for name in TALLIES), rater.pk)


def take_turn[Result](rater_id: int, campaign_id: int, act: Callable[[Rater], Result]) -> Result:
    """Beside the turns of other raters or, if they are in its way, once more after them."""
    try:
        with _turn(rater_id, campaign_id, alone=False) as rater:
            return act(rater)
    except Crowded:
        with _turn(rater_id, campaign_id, alone=True) as rater:
            return act(rater)


@contextmanager
def turn_of(raters: QuerySet[Rater]) -> Iterator[Rater]:
    """A turn for which the campaign's other raters wait."""
    with _turn(*raters.values_list("pk", "campaign").get(), alone=True) as rater:
        yield rater


def assignment_of(rater: Rater, key: str) -> Assignment:
    (assignment,) = Assignment.objects.raw(BY_KEY, [key, rater.pk])
    return assignment


def deal(rater: Rater, count: int = 1) -> list[Assignment]:
    """Up to `count` assignments, those already in hand first. Call it during the rater's turn."""
    hand: list[Assignment] = []
    if obstacle(rater) is None:
        if rater.given > rater.answered:
            hand += Assignment.objects.raw(IN_HAND, [rater.pk, count])
        now = timezone.now()
        if aging := [a.pk for a in hand if a.expires_at and a.expires_at < now + LEASE / 2]:
            Assignment.objects.filter(pk__in=aging).update(expires_at=now + LEASE)
        _release_overdue(rater, now)
        while len(hand) < count and (assignment := _choose(rater)):
            hand.append(assignment)
    return hand


def _release_overdue(rater: Rater, now: datetime) -> None:
    """Also in campaigns that are idle, or their leases would be found with every rating."""
    for (campaign_id,) in set(sql.rows(OVERDUE, now)):
        is_own = campaign_id == rater.campaign_id
        if not lock_if_free(turns_lock(campaign_id)):
            if is_own:
                raise Crowded
        elif (
            campaign := rater.campaign
            if is_own
            else Campaign.objects.filter(pk=campaign_id).first()
        ):
            overdue = Assignment.objects.filter(expires_at__lt=now, rater__campaign=campaign)
            rater.placed -= release(campaign, overdue)[rater.pk]


def record(
    rater: Rater,
    assignment: Assignment,
    answers: Mapping[str, int | None],
    *,
    revision: int = 1,
    seconds: float | None = None,
    comment: str = "",
) -> None:
    """Store an answer during the rater's turn. A revision no higher than the last is a retry."""
    if revision <= assignment.revision:
        return
    is_over = not rater.active or rater.campaign.state == Campaign.State.CLOSED
    if assignment.revision:
        if is_over:
            raise Refused("Your rating in this campaign is closed, so answers cannot be changed.")
        earlier = assignment.ratings.filter(current=True)
        seconds = earlier.get().seconds  # The time taken is that of the first look.
        earlier.update(current=False)
    else:
        rater.answered += 1
        if seconds is None:
            seconds = (timezone.now() - assignment.leased_at).total_seconds()
        if is_over:
            assignment.surplus = True
        elif assignment.state == State.EXPIRED:
            place = take_on(assignment.pair_id, rater)
            assignment.places_id, assignment.surplus = place.id if place else None, place is None
    sql.change(SAVE_ANSWERED, revision, assignment.places_id, assignment.surplus, assignment.pk)
    Rating.objects.create(
        assignment=assignment,
        revision=revision,
        answers=answers,
        seconds=seconds and round(seconds, 2),
        comment=comment,
    )


def _choose(rater: Rater) -> Assignment | None:
    """Every other pair is a check until the rater has had them all."""
    first, second = (_check, _ordinary) if rater.given % 2 else (_ordinary, _check)
    return _repeat(rater) or first(rater) or second(rater)


def _ordinary(rater: Rater) -> Assignment | None:
    place = take_next(rater) if rater.placed < rater.most_pairs else None
    return _lease(rater, place.pair_id, Kind.ORDINARY, place) if place else None


def _check(rater: Rater) -> Assignment | None:
    if rater.check_cursor >= rater.campaign.check_count:
        return None
    row = sql.first_row(NEXT_CHECK, rater.campaign_id, rater.check_cursor, rater.pk)
    if row is None:
        rater.check_cursor = rater.campaign.check_count
        return None
    pair_id, role, number = row
    rater.check_cursor = number - 1  # It is passed once it has been given.
    if role == Pair.Role.GOLD:
        return _lease(rater, pair_id, Kind.GOLD)
    place = take_on(pair_id, rater) if rater.placed < rater.most_pairs else None
    return _lease(rater, pair_id, Kind.ORDINARY if place else Kind.COMMON, place)


def _repeat(rater: Rater) -> Assignment | None:
    firsts = rater.given - rater.repeated
    if rater.repeated + 1 > rater.campaign.repeats * firsts + 1e-9:
        return None
    latest = rater.given - min(REPEAT_GAP, max(1, rater.given // 2))
    repeats = rater.assignments.filter(pair=OuterRef("pair"), kind=Kind.REPEAT)
    earlier = rater.assignments.filter(~Exists(repeats), state=State.ANSWERED).exclude(
        kind=Kind.GOLD
    )
    start = random.randint(1, max(1, latest))
    for lowest, highest in ((start, latest), (1, start - 1)):
        if seen := earlier.filter(number__range=(lowest, highest)).order_by("number").first():
            rater.repeated += 1
            return _lease(rater, seen.pair_id, Kind.REPEAT)
    return None


def _lease(rater: Rater, pair_id: int, kind: str, place: Place | None = None) -> Assignment:
    now = timezone.now()
    terms = {"kind": kind, "places_id": place and place.id, "leased_at": now}
    terms["expires_at"] = place and now + LEASE
    if rater.given > rater.answered and (expired := sql.first_row(EXPIRED, pair_id, rater.pk)):
        # A rater whose lease expired gets the same assignment back, so a late answer counts once.
        rater.assignments.filter(pk=expired[0]).update(state=State.LEASED, **terms)
        return rater.assignments.get(pk=expired[0])
    rater.given += 1
    swapped = random.random() < 0.5
    return rater.assignments.create(pair_id=pair_id, number=rater.given, swapped=swapped, **terms)
