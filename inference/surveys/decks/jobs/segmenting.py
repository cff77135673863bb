"""Finding a deck's delaminations."""

import shapely

from fissura import storage
from fissura.errors import Refused
from fissura.jobs.running import Run
from inference.decks.defects import trace_maps
from inference.decks.readings import OPINIONS, Reading
from inference.decks.shapes import parts
from inference.registry.refusing import refusing
from inference.segmentation.cards import Samples
from inference.segmentation.files import Model
from inference.segmentation.rasters import Raster, open_raster
from inference.segmentation.rescaling import Mapper
from inference.segmentation.zones import Zone
from inference.surveys import launching
from inference.surveys.decks import changing, ruling
from inference.surveys.decks.models import Deck
from inference.surveys.jobs.mapping import map_tile, map_tiles, model_of, publishing, remembered
from inference.surveys.models import Assessment

SAMPLES = Samples(tta=8)
"""Augmented copies cost the most, and their figures settle sooner than those of dropout."""


@refusing()
def segment(run: Run, *, survey_id: int, number: int, sampling: bool = False) -> None:
    deck = Deck.objects.get(pk=survey_id)
    assessment = deck.assessments.get(pk=number)
    first = not sampling
    with open_raster(deck.input_path, name="The deck") as mosaic, storage.scratch() as folder:
        reading, mapper = _studied(assessment, mosaic)
        assessment.zones[0]["reduction"] = reduction = reading.contrast.reduction
        if first:
            with run.writing():  # It may have been guessed, and every worker must use the same.
                assessment.save(update_fields=["zones"])
        patches = map_tiles(run, assessment, mapper, mosaic, folder, None if first else SAMPLES)
        if not patches["assessed_px"].any():
            raise Refused("None of the deck holds data. Check its outline and what is left out.")
        if first:
            run.report("Outlining the defects.")
            opinions = reading.findings(folder)["second_opinion"]
            (found := trace_maps(folder, reduction)).save(folder / "found.npz")
            with ruling.measuring(deck, folder.joinpath) as measured:
                defects = {shape: measured(shape) for shape in parts(found.delaminated)}
            assessment.zones[0]["verdict"] = reading.verdict
            assessment.zones[0]["opinions"] = [opinions[f"{name}_percent"] for name in OPINIONS[1:]]
        (folder / "samples.tif").unlink(missing_ok=True)
        with publishing(run, assessment, folder, patches, ["Deck"]):
            if first:
                deck.refresh_from_db()
                ruling.propose(deck, defects)
                changing.take_stock(deck)
                launching.resume_reports(deck)


@refusing()
def segment_tile(run: Run, *, number: int, tile: int, sampling: bool) -> None:
    assessment = Assessment.objects.get(pk=number)
    with open_raster(assessment.survey.input_path, name="The deck") as mosaic:
        mapper = _studied(assessment, mosaic)[1]
        map_tile(run, assessment, mapper, tile, SAMPLES if sampling else None)


def _studied(assessment: Assessment, mosaic: Raster) -> tuple[Reading, Mapper]:
    def study() -> tuple[Reading, Mapper]:
        reading, zone = reading_of(assessment, mosaic, model := model_of(assessment))
        return reading, Mapper(reading.contrast, [zone], model.network.frozen(), model.kind)

    return remembered(assessment, mosaic, study)


def reading_of(assessment: Assessment, mosaic: Raster, model: Model) -> tuple[Reading, Zone]:
    """As the deck stood when the assessment was asked for."""
    asked, reduction = assessment.zones[0]["asked"], assessment.zones[0].get("reduction")
    shape, pixel_mm = shapely.from_wkb(asked["shape"]), asked["pixel_m"] and 1000 * asked["pixel_m"]
    reading = Reading(
        mosaic, model, reduction=reduction, pixel_mm=pixel_mm, night=asked["night"], deck=shape
    )
    return reading, Zone(shape, reading.contrast.reduction)
