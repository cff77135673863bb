"""Handing pairs to raters, and taking their answers.

Nothing here counts rows, so a rating costs the same in any size of campaign. A pair's free places
and a rater's tallies change in the transaction that changes the rows that they stand for.
"""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from fissura.errors import Refused
from labelling.models import Assignment, Campaign, Pair, Places, Rater, Rating

LEASE = timedelta(minutes=20)
REPEAT_GAP = 15
"""How many pairs pass, in a long enough run, before one may come again."""
TALLIES = ["cursor", "check_cursor", "given", "placed", "repeated", "answered"]

Kind, State = Assignment.Kind, Assignment.State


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
def turn_of(raters: QuerySet[Rater]) -> Iterator[Rater]:
    """The transaction in which one rater is dealt pairs or answers. It saves the tallies."""
    with transaction.atomic():
        rater = raters.select_for_update(of=["self"]).select_related("campaign", "group").get()
        yield rater
        rater.save(update_fields=TALLIES)


def deal(rater: Rater, count: int = 1) -> list[Assignment]:
    """Up to `count` assignments, those already in hand first. Call it during the rater's turn."""
    hand: list[Assignment] = []
    if obstacle(rater) is None:
        if rater.given > rater.answered:
            hand += rater.assignments.filter(state=State.LEASED).order_by("number")[:count]
        now = timezone.now()
        if aging := [a.pk for a in hand if a.expires_at and a.expires_at < now + LEASE / 2]:
            Assignment.objects.filter(pk__in=aging).update(expires_at=now + LEASE)
        release(Assignment.objects.filter(expires_at__lt=now), holder=rater)
        while len(hand) < count and (assignment := _choose(rater)):
            hand.append(assignment)
    return hand


def release(leases: QuerySet[Assignment], *, holder: Rater | None = None) -> None:
    """Give back the places that these leases hold. `holder` is the rater whose turn it is."""
    for lease in leases.filter(expires_at__isnull=False).select_for_update():
        places = Places.objects.select_related("campaign").get(assignments=lease)
        # Raters never look behind their cursor, so the pair goes to the end of the order.
        end = places.campaign.last_position + 1
        Campaign.objects.filter(pk=places.campaign_id).update(last_position=end)
        Places.objects.filter(pk=places.pk).update(free=F("free") + 1, position=end)
        Rater.objects.filter(pk=lease.rater_id).update(placed=F("placed") - 1)
        if holder and holder.pk == lease.rater_id:
            holder.placed -= 1
        if holder and holder.campaign_id == places.campaign_id:
            holder.campaign.last_position = end
        lease.state, lease.places, lease.expires_at = State.EXPIRED, None, None
        lease.save(update_fields=["state", "places", "expires_at"])


def record(
    assignment: Assignment,
    answers: Mapping[str, int | None],
    *,
    revision: int = 1,
    seconds: float | None = None,
    comment: str = "",
) -> None:
    """Store an answer during the rater's turn. A revision no higher than the last is a retry."""
    rater = assignment.rater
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
            assignment.places = _take_place_on(assignment.pair_id, rater)
            assignment.surplus = assignment.places is None
    assignment.state, assignment.revision, assignment.expires_at = State.ANSWERED, revision, None
    assignment.save(update_fields=["state", "revision", "expires_at", "places", "surplus"])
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


def _not_yet_given(rater: Rater, pair: str) -> Q:
    given = Assignment.objects.filter(rater=rater, pair=OuterRef(pair)).exclude(state=State.EXPIRED)
    return ~Q(Exists(given))


def _ordinary(rater: Rater) -> Assignment | None:
    while rater.placed < rater.most_pairs:
        ahead = Places.objects.filter(
            _not_yet_given(rater, "pair"),
            campaign=rater.campaign_id,
            pool=rater.pool_id,
            free__gt=0,
            position__gte=rater.cursor,
        )
        places = ahead.order_by("position").first()
        if places is None:
            rater.cursor = rater.campaign.last_position
            return None
        rater.cursor = places.position
        if _take(places, rater):
            return _lease(rater, places.pair_id, Kind.ORDINARY, places)
    return None


def _check(rater: Rater) -> Assignment | None:
    if rater.check_cursor >= rater.campaign.check_count:
        return None
    checks = Pair.objects.filter(campaign=rater.campaign_id, check_number__gt=rater.check_cursor)
    pair = checks.filter(_not_yet_given(rater, "pk")).order_by("check_number").first()
    if pair is None:
        rater.check_cursor = rater.campaign.check_count
        return None
    rater.check_cursor = (pair.check_number or 1) - 1  # It is passed once it has been given.
    if pair.role == Pair.Role.GOLD:
        return _lease(rater, pair.pk, Kind.GOLD)
    places = _take_place_on(pair.pk, rater) if rater.placed < rater.most_pairs else None
    return _lease(rater, pair.pk, Kind.ORDINARY if places else Kind.COMMON, places)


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


def _take_place_on(pair_id: int, rater: Rater) -> Places | None:
    places = Places.objects.filter(pair=pair_id, pool=rater.pool_id).first()
    return places if places and _take(places, rater) else None


def _take(places: Places, rater: Rater) -> bool:
    """Moving the pair on by a random distance gives it other co-raters than its neighbours have."""
    moved = min(
        places.position + random.randint(0, rater.campaign.spread), rater.campaign.last_position
    )
    taken = Places.objects.filter(pk=places.pk, free__gt=0).update(
        free=F("free") - 1, position=max(moved, places.position)
    )
    rater.placed += taken
    return bool(taken)


def _lease(rater: Rater, pair_id: int, kind: str, places: Places | None = None) -> Assignment:
    now = timezone.now()
    terms = {"kind": kind, "places": places, "leased_at": now, "expires_at": places and now + LEASE}
    if rater.given > rater.answered:
        # A rater whose lease expired gets the same assignment back, so a late answer counts once.
        expired = rater.assignments.filter(pair=pair_id, state=State.EXPIRED)
        if expired.update(state=State.LEASED, **terms):
            return rater.assignments.get(pair=pair_id, state=State.LEASED)
    rater.given += 1
    swapped = random.random() < 0.5
    return rater.assignments.create(pair_id=pair_id, number=rater.given, swapped=swapped, **terms)
