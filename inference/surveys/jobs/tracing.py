"""Taking joints that were drawn in a GIS into a survey's patches."""

from typing import Any

import numpy as np
import shapely
from django.urls import reverse
from rasterio.transform import Affine

from fissura import storage
from fissura.jobs.running import Run
from inference.registry.refusing import refusing
from inference.segmentation.labels import UNLABELLED
from inference.segmentation.zones import covered, rectangle
from inference.surveys import editing
from inference.surveys.models import Patch, Survey
from inference.tunnels.lines import on_raster, read_lines, traced_area

TRACED_SHARE = 0.9
"""A patch of which so much is traced counts as checked."""


@refusing()
def import_lines(
    run: Run, *, survey_id: int, name: str, width_px: float, replace: bool, over: list[list[float]]
) -> None:
    """A patch that has these lines already is passed over, so that the job can resume."""
    survey, key = Survey.objects.get(pk=survey_id), f"job:{run.job.pk}"
    lines = read_lines(storage.local_path(run.job.file), name=name)
    lines = on_raster(lines, survey.extent, [Affine(*transform) for transform in over], name=name)
    run.report(f"Drawing {len(lines):,} lines.")
    tree, traced = shapely.STRtree(lines), traced_area(lines, width_px) if replace else None
    patches = list(survey.patches.assessed().exclude(revisions__key=key))
    for done, patch in enumerate(patches):
        near = rectangle(patch.box).buffer(width_px)
        if len(found := tree.query(near, "intersects")):
            drawn = shapely.union_all(shapely.intersection(lines[found], near)).buffer(width_px / 2)
            with run.writing(progress=done / len(patches)):
                fields = {"author": run.job.owner, "key": key}
                _trace(editing.locked(patch), drawn, traced, f"Imported {name}"[:200], fields)
    with run.finishing() as job:
        count = survey.patches.filter(revisions__key=key).count()
        job.message = f"Imported {len(lines):,} lines into {count:,} patches."
        job.result_url = reverse("survey-review", args=[survey_id])


def _trace(patch: Patch, drawn: Any, traced: Any, did: str, fields: dict[str, Any]) -> None:
    """Where somebody else has corrected the joints, lines are only added."""
    labels = before = editing.labels_of(patch)
    checked = False
    corrections = patch.revisions.filter(corrected=True, author__isnull=False)
    if traced is not None and not corrections.exclude(author=fields["author"]).exists():
        labels = editing.painted(patch, labels, traced, erase=True)
        checked = bool(np.mean(covered(traced, patch.box)[labels != UNLABELLED]) >= TRACED_SHARE)
    labels = editing.painted(patch, labels, drawn)
    if checked or (labels != before).any():
        editing.revise(patch, did, labels, checked=checked, **fields)
