"""A pair's free places: finding the next one, taking one, and giving one back."""

import random
from typing import NamedTuple

from django.db.models import F, QuerySet

from fissura import sql
from labelling.models import Assignment, Campaign, Places, Rater

NOT_YET_GIVEN = """NOT EXISTS (SELECT 1 FROM labelling_assignment a
    WHERE a.pair_id = {pair} AND a.rater_id = %s AND a.state <> 'expired')"""
_SELECT = "SELECT id, pair_id, position FROM labelling_places p WHERE free > 0 AND pool_id {pool}"


class Place(NamedTuple):
    id: int
    pair_id: int
    position: int


def _find(rater: Rater, condition: str, *values: int) -> Place | None:
    pool = "IS NULL" if rater.pool_id is None else f"= {rater.pool_id:d}"
    row = sql.first_row(f"{_SELECT.format(pool=pool)} AND {condition}", *values)
    return Place(*row) if row else None


def _take(place: Place, rater: Rater) -> bool:
    """Moving the pair on by a random distance gives it other co-raters than its neighbours have."""
    moved = place.position + random.randint(0, rater.campaign.spread)
    taken = sql.change(
        "UPDATE labelling_places SET free = free - 1, position = %s WHERE id = %s AND free > 0",
        max(place.position, min(moved, rater.campaign.last_position)),
        place.id,
    )
    rater.placed += taken
    return bool(taken)


def take_next(rater: Rater) -> Place | None:
    """The first free place from the rater's cursor on, on a pair that the rater has not had."""
    ahead = f"campaign_id = %s AND position >= %s AND {NOT_YET_GIVEN} ORDER BY position"
    while place := _find(
        rater, ahead.format(pair="p.pair_id"), rater.campaign_id, rater.cursor, rater.pk
    ):
        rater.cursor = place.position
        if _take(place, rater):
            return place
    rater.cursor = rater.campaign.last_position
    return None


def take_on(pair_id: int, rater: Rater) -> Place | None:
    place = _find(rater, "pair_id = %s", pair_id)
    return place if place and _take(place, rater) else None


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
        lease.state, lease.places, lease.expires_at = Assignment.State.EXPIRED, None, None
        lease.save(update_fields=["state", "places", "expires_at"])
