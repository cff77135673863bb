"""Pairs that a model chooses for a campaign that is under way."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from django.db import transaction
from django.db.models import Max

from fissura.errors import Refused
from labelling.agreement.ratings import CHOSEN
from labelling.campaigns import open_places
from labelling.locks import hold_campaign
from labelling.models import MAX_PAIRS, Campaign, Pair
from labelling.pairing import even_pairs, generated_pairs, save_with_items


def require_room(campaign: Campaign, count: int) -> None:
    if campaign.source == Campaign.Source.IMPORTED:
        raise Refused("An imported campaign takes no raters, so it takes no new pairs either.")
    if campaign.state == Campaign.State.DRAFT:
        raise Refused("A draft takes only the pairs of its design. Open the campaign first.")
    if campaign.pair_count + count > MAX_PAIRS:
        raise Refused(f"A campaign holds at most {MAX_PAIRS:,} pairs. Add fewer.")


def fresh_pairs(campaign: Campaign, count: int) -> Iterator[Pair]:
    """Unsaved pairs of new patterns, in the campaign's design."""
    return generated_pairs(campaign, count, seed=int(_rng(campaign).integers(2**62)))


def fresh_couples(campaign: Campaign, count: int) -> list[tuple[int, int]]:
    """The ids of up to `count` couples of the campaign's images that are not yet a pair."""
    taken = _couples_of(campaign)
    ids = list(campaign.items.order_by("pk").values_list("pk", flat=True))
    every = even_pairs(ids, _rng(campaign))
    if not (couples := list(islice((c for c in every if frozenset(c) not in taken), count))):
        raise Refused(f"Every two images of {campaign} are a pair already. Start a new campaign.")
    return couples


@transaction.atomic
def add_chosen(campaign: Campaign, pairs: Sequence[Pair]) -> int:
    """They go to raters after the pairs that are waiting. Returns how many were new."""
    hold_campaign(campaign)
    require_room(campaign, len(pairs))
    last = campaign.pairs.aggregate(last=Max("number"))["last"]
    generated = campaign.source == Campaign.Source.GENERATED
    taken = set() if generated else _couples_of(campaign)
    pairs = [pair for pair in pairs if frozenset((pair.first_id, pair.second_id)) not in taken]
    for number, pair in enumerate(pairs, last + 1):
        pair.number, pair.stratum = number, CHOSEN
    (save_with_items if generated else Pair.objects.bulk_create)(pairs)
    open_places(campaign, after=last)
    campaign.pair_count += len(pairs)
    campaign.chosen_count += len(pairs)
    campaign.save(update_fields=["pair_count", "chosen_count"])
    return len(pairs)


def _couples_of(campaign: Campaign) -> set[frozenset[int | None]]:
    return set(map(frozenset, campaign.pairs.values_list("first", "second")))


def _rng(campaign: Campaign) -> np.random.Generator:
    """Another one for each addition, and not the one that made the campaign's own pairs."""
    return np.random.default_rng([campaign.seed, 1 + campaign.chosen_count])
