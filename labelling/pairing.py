"""The jobs that give a draft campaign its pairs."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from crackgen import CatalogueError, Pattern
from crackgen.pairs import PAPER_MIX, design_pairs
from crackgen.pictures import DRAWING_VERSION
from crackgen.tutorial import worked_examples
from fissura import storage
from fissura.errors import Refused
from fissura.jobs.running import Run
from labelling.archives import Archive
from labelling.catalogue import installed_catalogue
from labelling.images import store_images
from labelling.models import MAX_PAIRS, Campaign, Item, Pair
from labelling.questions import PAPER_QUESTIONS

BATCH = 500


def _item(campaign: Campaign, pattern: Pattern) -> Item:
    return Item(
        campaign=campaign, geometry=pattern.model_dump_json(), drawing_version=DRAWING_VERSION
    )


def save_with_items(pairs: Sequence[Pair]) -> None:
    Item.objects.bulk_create(item for pair in pairs for item in (pair.first, pair.second) if item)
    Pair.objects.bulk_create(pairs)


def generated_pairs(campaign: Campaign, count: int, *, seed: int) -> Iterator[Pair]:
    designed = design_pairs(
        installed_catalogue(),
        count,
        seed=seed,
        archetypes=campaign.archetypes,
        mix=campaign.mix or tuple(PAPER_MIX.values()),
    )
    try:
        for number, pair in enumerate(designed, 1):
            first, second = _item(campaign, pair.first), _item(campaign, pair.second)
            yield Pair(
                campaign=campaign,
                number=number,
                first=first,
                second=second,
                stratum=str(pair.stratum),
            )
    except CatalogueError as error:
        raise Refused(error) from error


def _examples(campaign: Campaign) -> list[Pair]:
    """The tutorial's pairs, if the campaign asks what their answers are about."""
    papers = {(q.key, q.text, q.labels) for q in PAPER_QUESTIONS}
    if not all((q.key, q.text, q.labels) in papers for q in campaign.asked):
        return []
    return [
        Pair(
            campaign=campaign,
            number=number,
            first=_item(campaign, first),
            second=_item(campaign, second),
            role=Pair.Role.EXAMPLE,
            answers=answers,
            explanation=explanation,
        )
        for number, (first, second, answers, explanation) in enumerate(
            worked_examples(), campaign.planned_pairs + 1
        )
    ]


def generate(run: Run, *, campaign_id: int) -> None:
    campaign = Campaign.objects.get(pk=campaign_id)
    made, total = campaign.pairs.count(), campaign.planned_pairs
    pairs = islice(generated_pairs(campaign, total, seed=campaign.seed), made, None)
    while batch := list(islice(pairs, BATCH)):
        made += len(batch)
        with run.writing(progress=made / total, message=f"Made {made:,} of {total:,} pairs."):
            save_with_items(batch)
    with run.finishing() as job:
        save_with_items(_examples(campaign))
        Campaign.objects.filter(pk=campaign_id).update(ready=True, pair_count=total)
        job.message, job.result_url = f"Made {total:,} pairs.", campaign.get_absolute_url()


def pair_images(run: Run, *, campaign_id: int) -> None:
    campaign = Campaign.objects.get(pk=campaign_id)
    rng = np.random.default_rng(campaign.seed)
    with Archive(storage.local_path(campaign.file)) as archive:
        couples = archive.listed_pairs() or [
            *islice(even_pairs(archive.images, rng), campaign.planned_pairs)
        ]
        if len(couples) > MAX_PAIRS:
            raise Refused(f"The table lists over {MAX_PAIRS:,} pairs. Split it between campaigns.")
        names = {name for couple in couples for name in couple}
        with store_images(run, archive, names, campaign) as items, run.finishing() as job:
            Item.objects.bulk_create(items.values())
            shuffled = (couples[index] for index in rng.permutation(len(couples)))
            Pair.objects.bulk_create(
                Pair(campaign=campaign, number=number, first=items[first], second=items[second])
                for number, (first, second) in enumerate(shuffled, 1)
            )
            Campaign.objects.filter(pk=campaign_id).update(ready=True, pair_count=len(couples))
            job.message = f"Made {len(couples):,} pairs from {len(items):,} images."
            job.result_url = campaign.get_absolute_url()


def even_pairs[Name](
    names: Sequence[Name], rng: np.random.Generator
) -> Iterator[tuple[Name, Name]]:
    """All pairs. In any number of the first, every image appears about equally often.

    The images stand in a ring in random order. Neighbours are paired, then those two apart, and
    so on.
    """
    if len(names) < 2:
        raise Refused("The zip holds fewer than two images. Add PNG or JPEG files to it.")
    ring, size = [names[index] for index in rng.permutation(len(names)).tolist()], len(names)
    return (
        (ring[start], ring[(start + gap) % size])
        for gap in range(1, size // 2 + 1)
        for start in (*range(0, size, 2), *range(1, size, 2))
        if 2 * gap < size or start < gap
    )
