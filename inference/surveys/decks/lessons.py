"""Which squares of a sounded deck a model learns from, and which it is then tried on."""

from math import ceil

import numpy as np

from fissura.errors import Refused
from inference.segmentation.boxes import Box
from inference.segmentation.zones import bounds, rectangle
from inference.surveys.decks.records import Record

SIDE_PX, HELD_SHARE = 96, 0.25
"""A square's side, at the scale that the model sees."""
FEWEST_HOLLOW, FEWEST_SQUARES = 3, 4


def divide_squares(record: Record) -> tuple[list[Box], list[Box]]:
    """Those to learn from, and a quarter of the sounded ones, which are held out by lot.

    Squares with hollow soundings are drawn apart, so that each side has some.
    """
    evidence, extent = record.evidence, record.deck.extent
    side = round(SIDE_PX * record.zone["reduction"])
    heard = evidence.sounded & evidence.judged
    boxes = [*bounds(evidence.outline, within=extent).pieces(side, side)]
    boxes = [boxes[n] for n in np.random.default_rng(record.deck.pk).permutation(len(boxes))]
    sounded = [
        box for box in boxes if min(box.shape) > side / 2 and heard.intersects(rectangle(box))
    ]
    hollow = [box for box in sounded if evidence.hollow.intersects(rectangle(box))]
    if len(hollow) < FEWEST_HOLLOW or len(sounded) < FEWEST_SQUARES or evidence.solid.is_empty:
        raise Refused(
            f"Fine-tuning needs hollow and solid soundings in at least {FEWEST_SQUARES} squares of "
            f"{side * record.site.pixel:.1f} {record.site.unit}, with hollow ones in "
            f"{FEWEST_HOLLOW}. So far {len(sounded)} have soundings, and {len(hollow)} hollow "
            "ones. Sound some more."
        )
    solid = [box for box in sounded if box not in hollow]
    held = hollow[: ceil(HELD_SHARE * len(hollow))] + solid[: round(HELD_SHARE * len(solid))]
    return [box for box in boxes if box not in held], held
