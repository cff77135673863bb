"""Finding a survey's joints: first with a quick risk, and then again with MCD and TTA."""

from math import isnan

import numpy as np
from django.db.models import F

from fissura import storage
from fissura.errors import Refused
from fissura.jobs.actions import give_way
from fissura.jobs.running import Run
from inference.registry.refusing import refusing
from inference.segmentation.cards import USUAL, Samples
from inference.segmentation.files import Model, load_model
from inference.segmentation.labels import UNLABELLED
from inference.segmentation.maps import FIGURES, MAPS, Mapped, Table, write_maps
from inference.segmentation.rasters import Raster, open_raster
from inference.segmentation.rescaling import Mapper
from inference.segmentation.scaling import best_reduction, reduction_for
from inference.segmentation.zones import Within, Zone, bounds
from inference.surveys import editing, launching, masks
from inference.surveys.models import Assessment, Patch, Survey
from inference.surveys.zoning import shaped_zones

FIRST, FIRST_MAPS = Samples(mcd=0, tta=0), ("mask", "probability")
"""The mask comes from plain passes, so sampling leaves it as it is."""


@refusing()
def segment(run: Run, *, survey_id: int, number: int) -> None:
    """Each tile is kept as it is done, so that the job can resume."""
    assessment = Assessment.objects.get(pk=number, survey=survey_id)
    survey, first, model = assessment.survey, not assessment.files, model_of(assessment)
    names = [name for name in MAPS if (name in FIRST_MAPS) == first]
    with open_raster(survey.input_path, name="The map") as raster, storage.scratch() as folder:
        zones = _scaled_zones(run, assessment, raster, model)
        mapper = Mapper(raster, zones, model.network.frozen(), model.kind)
        for done in range(assessment.parts.count(), len(mapper.tiles)):
            news = "Finding joints." if first else "Sampling with dropout and augmentation."
            run.write(message=news, progress=0.95 * done / len(mapper.tiles))
            tile = mapper.map(mapper.tiles[done], FIRST if first else USUAL)
            (part := folder / "part.npz").write_bytes(tile.as_bytes(names))
            with storage.stored("parts", [part]) as keys, run.writing():
                assessment.parts.create(number=done, file=keys[part.name])
            if not first:
                give_way(run)
        run.report("Writing the maps.", progress=0.95)
        tiles = (Mapped.load(storage.local_path(part.file)) for part in assessment.parts.all())
        patches = write_maps(tiles, raster, folder, names)
        if not patches["assessed_px"].any():
            raise Refused("The zones leave none of the lining to assess. Remove one.")
        with storage.stored("maps", folder.glob("*.tif")) as keys, run.finishing() as job:
            assessment.replace_files(keys)
            assessment.sampled = not first
            assessment.save()
            assessment.parts.all().delete()
            survey = _publish(assessment, patches)
            if first:
                launching.recount(survey, by=job.owner)
                title = "Sample the uncertainty"
                launching.launch(survey, "segmenting.segment", title, by=job.owner, number=number)
            job.result_url = survey.get_absolute_url()


def model_of(assessment: Assessment) -> Model:
    if not assessment.version:
        raise Refused(f"{assessment.model['name']} has been deleted. Run another model.")
    return load_model(storage.local_path(assessment.version.file))


def _scaled_zones(run: Run, assessment: Assessment, raster: Raster, model: Model) -> list[Zone]:
    if not (zones := shaped_zones(assessment)):
        raise Refused("The zones leave none of the lining to assess. Remove one.")
    for zone, shape in zones:
        if zone["course_mm"]:
            zone["reduction"] = reduction_for(
                zone["course_mm"] / assessment.survey.facts["pixel_mm"]
            )
        elif "reduction" not in zone:
            run.report(f"Measuring the blocks of {zone['name']}.")
            alone = Within(raster, shape, bounds(shape, within=raster.extent))
            zone["reduction"] = best_reduction(alone, model.network.frozen(), model.kind)
    with run.writing():
        assessment.save(update_fields=["zones"])
    return [Zone(shape, zone["reduction"]) for zone, shape in zones]


def _publish(assessment: Assessment, table: Table) -> Survey:
    """Patches take the new figures, and keep their reviews."""
    survey = Survey.objects.select_for_update().get(pk=assessment.survey_id)
    names, rng = [zone["name"] for zone, _ in shaped_zones(assessment)], np.random.default_rng()
    Patch.objects.bulk_create(
        (
            Patch(
                survey=survey,
                row=row,
                col=col,
                zone=names[zone],
                assessed_px=assessed_px,
                lot=rng.exponential(),
                **{name: None if isnan(v) else v for name, v in zip(FIGURES, figures, strict=True)},
            )
            for row, col, zone, assessed_px, _, *figures in table.tolist()
        ),
        batch_size=500,
        update_conflicts=True,
        unique_fields=["survey", "col", "row"],
        update_fields=["zone", "assessed_px", *FIGURES],
    )
    if survey.assessment_id != assessment.pk:
        rezoned = _left_out(survey.assessment) != _left_out(assessment)
        survey.assessment, survey.changes = assessment, F("changes") + 1
        survey.save(update_fields=["assessment", "changes"])
        survey.assessments.exclude(pk=assessment.pk).delete()
        survey.refresh_from_db()
        _carry_over(survey, assessment, rezoned=rezoned)
    return survey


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
