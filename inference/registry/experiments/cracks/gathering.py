"""From a snapshot of a campaign to the experiment's material."""

from collections.abc import Callable
from io import BytesIO

import numpy as np
from PIL import Image

from fissura.jobs.running import Run
from fissura.spreadsheets import as_text
from inference.registry.ratings.datasets import Rated, usable_rows
from inference.similarity.experiment.material import Material, archetype_of
from labelling.frames import fair_sample, snapshot_frame
from labelling.images import image_of
from labelling.models import Assignment, Item, Snapshot


def material_of(
    run: Run, snapshot: Snapshot, *, experts: str, most_pairs: int, seed: int
) -> Material:
    campaign, everything = snapshot.campaign, snapshot_frame(snapshot)
    frame = fair_sample(everything)
    rows = usable_rows(campaign, frame, ())
    usable = np.unique(rows["pair"])
    rows = rows[rows["pair"].isin(np.random.default_rng(seed).permutation(usable)[:most_pairs])]
    rated = Rated(campaign, rows, lambda _: run.write())
    by_standard = frame[frame["rater"] == snapshot.standard]
    items = Item.objects.only("geometry").in_bulk(rated.item_ids)
    in_order = map(items.pop, rated.item_ids)
    notes = [f"The ratings are those of {snapshot}."]
    if experts:
        notes.append(f"The experts are the group {experts}.")
    if len(usable) > most_pairs:
        notes.append(f"Of its {len(usable):,} pairs, {most_pairs:,} were drawn at random.")
    if chosen := everything["pair"].nunique() - frame["pair"].nunique():
        notes.append(f"Pairs that a model chose are left out: {chosen:,}.")
    return Material(
        rated.examples,
        experts=rated.votes(rows[(rows["group"] == as_text(experts)) & bool(experts)]),
        standard=rated.votes(rows[rows["rater"] == snapshot.standard]),
        standard_repeats=rated.votes(by_standard[by_standard["kind"] == Assignment.Kind.REPEAT]),
        archetypes=[archetype_of(item.pattern) if item.geometry else None for item in in_order],
        numbers=rated.numbers.tolist(),
        item_ids=rated.item_ids,
        notes=notes,
        sampled=len(usable) > most_pairs,
    )


def pictures_in(material: Material) -> Callable[[int], Image.Image]:
    def picture_of(image: int) -> Image.Image:
        return Image.open(BytesIO(image_of(Item.objects.get(pk=material.item_ids[image]))[0]))

    return picture_of
