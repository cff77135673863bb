"""Running a model over a survey: first with a quick risk, and then again with MCD and TTA."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import isnan, prod
from pathlib import Path
from typing import Any, cast

import numpy as np
from django.db.models import F

from fissura import storage
from fissura.errors import Refused
from fissura.files.prefetching import prefetch
from fissura.jobs.fanning import fan_out
from fissura.jobs.running import Run, Superseded
from inference.segmentation.cards import Samples
from inference.segmentation.files import Model, load_model
from inference.segmentation.maps import FIGURES, MAPS, Mapped, Table, write_maps
from inference.segmentation.rasters import Raster
from inference.segmentation.rescaling import Mapper
from inference.surveys import launching
from inference.surveys.models import Assessment, Patch, Survey

FIRST, FIRST_MAPS = Samples(mcd=0, tta=0), ("mask", "probability")
"""The mask comes from plain passes, so sampling leaves it as it is."""
UNDIVIDED_TILES = 2
"""A survey of no more than this many whole tiles' area is not worth sharing out."""
REMEMBERED = 4

_studies: dict[object, tuple[Raster, Any]] = {}


def model_of(assessment: Assessment) -> Model:
    if not assessment.version:
        raise Refused(f"{assessment.model['name']} has been deleted. Run another model.")
    return load_model(storage.local_path(assessment.version.file))


def remembered[Study](assessment: Assessment, raster: Raster, study: Callable[[], Study]) -> Study:
    """Levelling a raster can read all of it, so a worker does that once, and not for each tile.

    What it remembers reads from the raster as it is now open. No file stays open between jobs.
    """
    key = assessment.pk, assessment.version_id, assessment.survey.input_key
    earlier, found = _studies[key] = _studies.pop(key) if key in _studies else (raster, study())
    earlier.dataset = raster.dataset
    if len(_studies) > REMEMBERED:
        del _studies[next(iter(_studies))]
    return cast(Study, found)


def map_tiles(
    run: Run,
    assessment: Assessment,
    mapper: Mapper,
    like: Raster,
    folder: Path,
    samples: Samples | None,
) -> Table:
    """Each tile is kept as it is done, so that the job can resume. The maps go in the folder.

    The first pass has no `samples`. A large survey's tiles are parts, and each calls the
    `segment_tile` beside the job's `segment`.
    """
    news = "Sampling with dropout and augmentation." if samples else "Running the model."
    areas = [prod(tile.box.shape) for tile in mapper.tiles]
    kept = assessment.parts.filter(sampled=bool(samples))
    missing = set(range(len(areas))) - set(kept.values_list("number", flat=True))
    if sum(areas) > UNDIVIDED_TILES * max(mapper.tiles[0].box.shape) ** 2:
        largest_first = sorted(missing, key=lambda tile: (-areas[tile], tile))  # To end together.
        share = {"number": assessment.pk, "sampling": bool(samples)}
        shares = [share | {"tile": tile} for tile in largest_first]
        fan_out(run, f"{run.job.function}_tile", shares, news=news, background=bool(samples))
        if not samples:  # Other workers need not wait while this one writes the first maps.
            with run.writing():
                _start_sampling(run, assessment)
    else:
        for done, tile in enumerate(sorted(missing), len(areas) - len(missing)):
            run.write(message=news, progress=0.95 * done / len(areas))
            map_tile(run, assessment, mapper, tile, samples)
    if samples:
        _give_way_to_the_first_pass(run, assessment)
    run.report("Writing the maps.", progress=0.95)
    prefetch(kept.values_list("file", flat=True))
    tiles = (Mapped.load(storage.local_path(part.file)) for part in kept.all())
    return write_maps(tiles, like, folder, _names(samples))


def map_tile(
    run: Run, assessment: Assessment, mapper: Mapper, tile: int, samples: Samples | None
) -> None:
    part = {"number": tile, "sampled": bool(samples)}
    if assessment.parts.filter(**part).exists():
        return
    mapped = mapper.map(mapper.tiles[tile], samples or FIRST)
    with storage.scratch() as folder:
        (path := folder / "part.npz").write_bytes(mapped.as_bytes(_names(samples)))
        with storage.stored("parts", [path]) as keys, run.writing():
            assessment.parts.create(**part, file=keys[path.name])


def _names(samples: Samples | None) -> list[str]:
    """Of the maps that this pass makes."""
    return [name for name in MAPS if (name in FIRST_MAPS) != bool(samples)]


def _start_sampling(run: Run, assessment: Assessment) -> None:
    survey, owner = assessment.survey, run.job.owner
    if not survey.jobs.unfinished().filter(function=run.job.function).exclude(pk=run.job.pk):
        step, title = "segmenting.segment", "Sample the uncertainty"
        launching.launch(survey, step, title, by=owner, number=assessment.pk, sampling=True)


def _give_way_to_the_first_pass(run: Run, assessment: Assessment) -> None:
    """Sampling that has overtaken it withdraws, and is started again when that one ends."""
    with run.writing():
        assessment.refresh_from_db()
        if assessment.files:
            return
        run.job.delete()
    raise Superseded


@contextmanager
def publishing(
    run: Run, assessment: Assessment, folder: Path, patches: Table, zone_names: Sequence[str]
) -> Iterator[Survey]:
    """Ends the job with the folder's files. Patches take new figures, and keep their reviews."""
    with storage.stored("maps", folder.iterdir()) as keys, run.finishing() as job:
        survey = Survey.objects.get(pk=assessment.survey_id)
        assessment.sampled = bool(assessment.files)
        assessment.replace_files(keys)
        assessment.save()
        assessment.parts.filter(sampled=assessment.sampled).delete()
        _update_patches(survey, patches, zone_names)
        if not assessment.sampled:
            survey.assessment, survey.changes = assessment, F("changes") + 1
            survey.save(update_fields=["assessment", "changes"])
            survey.note_edit()
            survey.assessments.exclude(pk=assessment.pk).delete()
            survey.refresh_from_db()
        yield survey
        if not assessment.sampled:
            _start_sampling(run, assessment)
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
