"""A pair's free places: finding the next one, taking one, and giving one back.

A turn never waits for a place that another is taking, since two could then wait for each other.
"""

import random
from collections import Counter
from typing import NamedTuple

from django.db.models import QuerySet

from fissura import sql
from labelling.locks import Crowded
from labelling.models import Assignment, Campaign, Rater

CANDIDATES = 8
NOT_YET_GIVEN = """(SELECT 1 FROM labelling_assignment a
    WHERE a.pair_id = {pair} AND a.rater_id + 0 = %s AND a.state <> 'expired' LIMIT 1) IS NULL"""
_SELECT = "SELECT id, pair_id, position FROM labelling_places p WHERE free > 0 AND pool_id {pool}"
_TAKE = """UPDATE labelling_places SET free = free - 1, position = %s WHERE id = (
    SELECT id FROM labelling_places WHERE id = %s AND position = %s AND free > 0 {locking})"""
_GIVE_BACK = "UPDATE labelling_places SET free = free + %s, position = %s WHERE id = %s"
_UNPLACE = "UPDATE labelling_rater SET placed = placed - %s WHERE id = %s"


class Place(NamedTuple):
    id: int
    pair_id: int
    position: int


def _find(rater: Rater, condition: str, *values: int) -> list[Place]:
    pool = "IS NULL" if rater.pool_id is None else f"= {rater.pool_id:d}"
    found = sql.rows(f"{_SELECT.format(pool=pool)} AND {condition}", *values)
    return [Place(*row) for row in found]


def _take_one(places: list[Place], rater: Rater) -> Place | None:
    """Moving the pair on by a random distance gives it other co-raters than its neighbours have.

    One that has moved since it was found is left, or it could go back behind somebody's cursor.
    """
    take = _TAKE.format(locking=sql.locking("FOR NO KEY UPDATE SKIP LOCKED"))
    for place in places:
        moved = place.position + random.randint(0, rater.campaign.spread)
        moved = max(place.position, min(moved, rater.campaign.last_position))
        if sql.change(take, moved, place.id, place.position):
            rater.placed += 1
            return place
    if places:
        raise Crowded
    return None


def take_next(rater: Rater) -> Place | None:
    """One of the first free places from the rater's cursor on, on a pair that is new to them."""
    ahead = f"campaign_id = %s AND position >= %s AND {NOT_YET_GIVEN.format(pair='p.pair_id')}"
    # Unless the pool is named, PostgreSQL sorts all the places that have none.
    ahead += f" ORDER BY pool_id, position LIMIT {CANDIDATES}"
    places = _find(rater, ahead, rater.campaign_id, rater.cursor, rater.pk)
    # The cursor stays before any that are passed over, which may have places left.
    rater.cursor = places[0].position if places else rater.campaign.last_position
    return _take_one(places, rater)


def take_on(pair_id: int, rater: Rater) -> Place | None:
    return _take_one(_find(rater, "pair_id = %s", pair_id), rater)


def release(campaign: Campaign, leases: QuerySet[Assignment]) -> Counter[int]:
    """Give back these leases' places, while no other turn runs. Returns how many, by rater."""
    held = list(leases.filter(expires_at__isnull=False).order_by("expires_at"))
    for places_id, count in Counter(lease.places_id for lease in held).items():
        # Raters never look behind their cursor, so the pair goes to the end of the order.
        campaign.last_position += 1
        sql.change(_GIVE_BACK, count, campaign.last_position, places_id)
    lost = Counter(lease.rater_id for lease in held)
    for rater_id, count in lost.items():
        sql.change(_UNPLACE, count, rater_id)
    counted = Assignment.objects.filter(pk__in=[lease.pk for lease in held])
    counted.update(state=Assignment.State.EXPIRED, places=None, expires_at=None)
    campaign.save(update_fields=["last_position"])
    return lost
