"""Finding a survey's joints."""

from fissura import storage
from fissura.errors import Refused
from fissura.jobs.running import Run
from inference.registry.refusing import refusing
from inference.segmentation.cards import USUAL
from inference.segmentation.labels import UNLABELLED
from inference.segmentation.rasters import Raster, open_raster
from inference.segmentation.rescaling import Mapper
from inference.segmentation.scaling import best_reduction, reduction_for
from inference.segmentation.zones import Within, Zone, bounds
from inference.surveys import editing, launching, masks
from inference.surveys.jobs.mapping import map_tile, map_tiles, model_of, publishing, remembered
from inference.surveys.models import Assessment, Survey
from inference.surveys.zoning import shaped_zones


@refusing()
def segment(run: Run, *, survey_id: int, number: int, sampling: bool = False) -> None:
    assessment = Assessment.objects.get(pk=number, survey=survey_id)
    rezoned = _left_out(assessment.survey.assessment) != _left_out(assessment)
    with (
        open_raster(assessment.survey.input_path, name="The map") as raster,
        storage.scratch() as folder,
    ):
        if not sampling:
            _scale_zones(run, assessment, raster)
        mapper, samples = _mapper(assessment, raster), USUAL if sampling else None
        patches = map_tiles(run, assessment, mapper, raster, folder, samples)
        if not patches["assessed_px"].any():
            raise Refused("The zones leave none of the lining to assess. Remove one.")
        names = [zone["name"] for zone, _ in shaped_zones(assessment)]
        with publishing(run, assessment, folder, patches, names) as survey:
            if not sampling:
                _carry_over(survey, assessment, rezoned=rezoned)
                launching.recount(survey, by=run.job.owner)


@refusing()
def segment_tile(run: Run, *, number: int, tile: int, sampling: bool) -> None:
    assessment = Assessment.objects.get(pk=number)
    with open_raster(assessment.survey.input_path, name="The map") as raster:
        map_tile(run, assessment, _mapper(assessment, raster), tile, USUAL if sampling else None)


def _mapper(assessment: Assessment, raster: Raster) -> Mapper:
    def study() -> Mapper:
        zones = [Zone(shape, zone["reduction"]) for zone, shape in shaped_zones(assessment)]
        model = model_of(assessment)
        return Mapper(raster, zones, model.network.frozen(), model.kind)

    return remembered(assessment, raster, study)


def _scale_zones(run: Run, assessment: Assessment, raster: Raster) -> None:
    """The scales are stored, so that every worker uses the same, whatever its device."""
    if not (zones := shaped_zones(assessment)):
        raise Refused("The zones leave none of the lining to assess. Remove one.")
    for zone, shape in zones:
        if zone["course_mm"]:
            zone["reduction"] = reduction_for(
                zone["course_mm"] / assessment.survey.facts["pixel_mm"]
            )
        elif "reduction" not in zone:
            run.report(f"Measuring the blocks of {zone['name']}.")
            model = model_of(assessment)
            alone = Within(raster, shape, bounds(shape, within=raster.extent))
            zone["reduction"] = best_reduction(alone, model.network.frozen(), model.kind)
    with run.writing():
        assessment.save(update_fields=["zones"])


def _carry_over(survey: Survey, assessment: Assessment, *, rezoned: bool) -> None:
    checked = survey.patches.checked().select_related("latest")
    checked.update(wrong_share=None)
    for patch in checked if rezoned else checked.filter(spot_check=True):
        assert patch.latest
        unseen = masks.decoded(patch.latest.labels) == UNLABELLED
        unseen &= masks.model_labels(assessment, patch.box) != UNLABELLED
        if unseen.sum() > 0.02 * patch.assessed_px:
            editing.reopen(patch, "More of it came to be assessed")
        elif patch.spot_check:
            editing.score(patch)
            patch.save(update_fields=["wrong_share"])


def _left_out(assessment: Assessment | None) -> list[tuple[object, bool]]:
    """What decides which pixels are assessed."""
    zones = assessment.zones[1:] if assessment else []
    return [(z["outline"], z["left_out"]) for z in zones] * any(z["left_out"] for z in zones)
