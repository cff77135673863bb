"""Teaching a deck's model its soundings and the engineer's rulings."""

from collections.abc import Sequence

from fissura.jobs.running import Run
from inference.decks.shapes import Shape
from inference.decks.starter.stock import simulated_example
from inference.registry.refusing import refusing
from inference.segmentation.boxes import Box
from inference.segmentation.examples import Example
from inference.segmentation.rasters import open_raster
from inference.segmentation.rescaling import source_for
from inference.segmentation.signals import Source
from inference.segmentation.zones import covered, rectangle
from inference.surveys.decks.jobs.segmenting import reading_of
from inference.surveys.decks.lessons import divide_squares
from inference.surveys.decks.models import Deck
from inference.surveys.decks.records import Record
from inference.surveys.decks.ruling import ruled_on
from inference.surveys.jobs.mapping import model_of
from inference.surveys.jobs.teaching import example_of, teach

SIMULATED_SEED, FEWEST_SIMULATED, MOST_SIMULATED = 300_000, 8, 60
TELLING_M2 = 20
"""A score on less sounded deck than this validates nothing."""


@refusing()
def tune(run: Run, *, survey_id: int, minutes: float) -> None:
    """Simulated decks are mixed in, since a few taps alone would undo what the model knows."""
    record = Record(deck := Deck.objects.get(pk=survey_id))
    evidence, model = record.evidence, model_of(record.assessment)
    to_learn, to_hold = divide_squares(record)
    ruled = ruled_on(record.defects)
    target = (evidence.confirmed - evidence.solid) | evidence.hollow
    with open_raster(deck.input_path) as mosaic:
        reading, zone = reading_of(record.assessment, mosaic, model)
        source = source_for(reading.contrast, zone, model.kind)
        learnt = _examples(deck, source, to_learn, target, evidence.sounded | ruled)
        held = _examples(deck, source, to_hold, evidence.hollow, evidence.sounded)
    seeds = range(min(MOST_SIMULATED, max(FEWEST_SIMULATED, len(learnt))))
    held_px = sum((evidence.sounded & rectangle(box)).area for box in to_hold)
    teach(
        run,
        deck,
        learnt,
        held,
        minutes=minutes,
        labelled=("sounded and reviewed", "sounded"),
        telling=held_px >= TELLING_M2 * record.site.metre_px**2,
        kept_in_mind=[simulated_example(SIMULATED_SEED + seed, (128, 128)) for seed in seeds],
    )


def _examples(
    deck: Deck, source: Source, boxes: Sequence[Box], target: Shape, known: Shape
) -> list[Example]:
    keys = {box: f"{box.top}/{box.left}" for box in boxes if known.intersects(rectangle(box))}
    found = (
        example_of(deck, source, box, covered(target, box), covered(known, box), name=key, key=key)
        for box, key in keys.items()
    )
    return [example for example in found if example]
