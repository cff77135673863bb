"""Running a model over a survey: first with a quick risk, and then again with MCD and TTA."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import isnan
from pathlib import Path

import numpy as np
from django.db.models import F

from fissura import storage
from fissura.errors import Refused
from fissura.jobs.actions import give_way
from fissura.jobs.running import Run
from inference.segmentation.cards import Samples
from inference.segmentation.files import Model, load_model
from inference.segmentation.maps import FIGURES, MAPS, Mapped, Table, write_maps
from inference.segmentation.rasters import Raster
from inference.segmentation.rescaling import Mapper
from inference.surveys import launching
from inference.surveys.models import Assessment, Patch, Survey

FIRST, FIRST_MAPS = Samples(mcd=0, tta=0), ("mask", "probability")
"""The mask comes from plain passes, so sampling leaves it as it is."""


def model_of(assessment: Assessment) -> Model:
    if not assessment.version:
        raise Refused(f"{assessment.model['name']} has been deleted. Run another model.")
    return load_model(storage.local_path(assessment.version.file))


def map_tiles(
    run: Run, assessment: Assessment, mapper: Mapper, like: Raster, folder: Path, samples: Samples
) -> Table:
    """Each tile is kept as it is done, so that the job can resume. The maps go in the folder."""
    first = not assessment.files
    names = [name for name in MAPS if (name in FIRST_MAPS) == first]
    for done in range(assessment.parts.count(), len(mapper.tiles)):
        news = "Running the model." if first else "Sampling with dropout and augmentation."
        run.write(message=news, progress=0.95 * done / len(mapper.tiles))
        tile = mapper.map(mapper.tiles[done], FIRST if first else samples)
        (part := folder / "part.npz").write_bytes(tile.as_bytes(names))
        with storage.stored("parts", [part]) as keys, run.writing():
            assessment.parts.create(number=done, file=keys[part.name])
        part.unlink()
        if not first:
            give_way(run)
    run.report("Writing the maps.", progress=0.95)
    tiles = (Mapped.load(storage.local_path(part.file)) for part in assessment.parts.all())
    return write_maps(tiles, like, folder, names)


@contextmanager
def publishing(
    run: Run, assessment: Assessment, folder: Path, patches: Table, zone_names: Sequence[str]
) -> Iterator[Survey]:
    """Ends the job with the folder's files. Patches take new figures, and keep their reviews."""
    with storage.stored("maps", folder.iterdir()) as keys, run.finishing() as job:
        survey = Survey.objects.select_for_update().get(pk=assessment.survey_id)
        assessment.sampled = bool(assessment.files)
        assessment.replace_files(keys)
        assessment.save()
        assessment.parts.all().delete()
        _update_patches(survey, patches, zone_names)
        if not assessment.sampled:
            survey.assessment, survey.changes = assessment, F("changes") + 1
            survey.save(update_fields=["assessment", "changes"])
            survey.assessments.exclude(pk=assessment.pk).delete()
            survey.refresh_from_db()
        yield survey
        if not assessment.sampled:
            title, number = "Sample the uncertainty", assessment.pk
            launching.launch(survey, "segmenting.segment", title, by=job.owner, number=number)
        job.result_url = survey.get_absolute_url()


def _update_patches(survey: Survey, table: Table, zone_names: Sequence[str]) -> None:
    rng = np.random.default_rng()
    Patch.objects.bulk_create(
        (
            Patch(
                survey=survey,
                row=row,
                col=col,
                zone=zone_names[zone],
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
