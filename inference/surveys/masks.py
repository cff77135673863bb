"""A survey's joints as they stand: the model's, under the reviewers' corrections."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

import numpy as np
from PIL import Image

from fissura.errors import Refused
from inference.segmentation.boxes import PATCH_PX, Box, patch_box
from inference.segmentation.labels import UNLABELLED, Labels
from inference.segmentation.rasters import Raster, open_raster
from inference.surveys.models import Assessment, PatchQuerySet, Revision, Survey

HIDDEN = 2
THRESHOLDS = {"more": 0.2, "fewer": 0.8}
ALTERNATIVES = {f"sample{n}": f"Dropout sample {n}" for n in range(1, 5)} | {
    "more": "More joints",
    "fewer": "Fewer joints",
}


def assessment_of(survey: Survey) -> Assessment:
    if not survey.assessment:
        raise Refused(f"No joints have been found in {survey} yet.")
    return survey.assessment


def encoded(labels: Labels, *, earlier: bytes | memoryview | None) -> bytes:
    """What was corrected earlier, and is now not assessed, is kept for when it is again."""
    if earlier:
        kept = decoded(earlier, unseen=True)
        labels = np.where((labels == UNLABELLED) & (kept != UNLABELLED), kept + HIDDEN, labels)
    Image.fromarray(labels).save(file := BytesIO(), "PNG")
    return file.getvalue()


def decoded(png: bytes | memoryview | None, *, unseen: bool = False) -> Labels:
    """With `unseen`, also the earlier corrections that a zone hid when it was saved."""
    assert png
    labels = np.array(Image.open(BytesIO(png)))
    hidden = (labels >= HIDDEN) & (labels != UNLABELLED)
    labels[hidden] = labels[hidden] - HIDDEN if unseen else UNLABELLED
    return labels


def read_labels(raster: Raster, box: Box, step: int = 1) -> Labels:
    return raster.read_thinned(box, step)[0]


def laid_over(labels: Labels, correction: Labels) -> Labels:
    """Only where both are assessed, since the zones may have changed in between."""
    return np.where((labels == UNLABELLED) | (correction == UNLABELLED), labels, correction)


def patches_in(survey: Survey, box: Box) -> PatchQuerySet:
    return survey.patches.filter(
        row__range=(box.top // PATCH_PX, (box.bottom - 1) // PATCH_PX),
        col__range=(box.left // PATCH_PX, (box.right - 1) // PATCH_PX),
    )


class Joints:
    """Later edits do not show in it, so that long work sees one state throughout."""

    def __init__(self, survey: Survey, mask: Raster, box: Box) -> None:
        self.mask, self.extent = mask, survey.extent
        edited = patches_in(survey, box).filter(latest__labels__isnull=False)
        self.revisions = {
            pk: patch_box(row, col, within=self.extent)
            for pk, row, col in edited.values_list("latest", "row", "col")
        }

    def labels_in(self, box: Box, step: int = 1) -> Labels:
        """With a `step`, the box must start on the grid of patches."""
        labels = read_labels(self.mask, box, step)
        shared = {pk: patch.grown(0, within=box) for pk, patch in self.revisions.items()}
        wanted = [pk for pk, part in shared.items() if min(part.shape) > 0]
        for pk, png in Revision.objects.filter(pk__in=wanted).values_list("pk", "labels"):
            correction = decoded(png, unseen=True)[shared[pk].inside(self.revisions[pk])][
                ::step, ::step
            ]
            top, left = (span.start // step for span in shared[pk].inside(box))
            part = labels[top : top + correction.shape[0], left : left + correction.shape[1]]
            part[:] = laid_over(part, correction)
        return labels


@contextmanager
def open_joints(survey: Survey, box: Box | None = None) -> Iterator[Joints]:
    with open_raster(assessment_of(survey).path("mask.tif")) as mask:
        yield Joints(survey, mask, box or survey.extent)


def model_labels(assessment: Assessment, box: Box) -> Labels:
    with open_raster(assessment.path("mask.tif")) as mask:
        return read_labels(mask, box)


def alternatives_of(assessment: Assessment) -> dict[str, str]:
    return {
        name: title
        for name, title in ALTERNATIVES.items()
        if assessment.sampled or name in THRESHOLDS
    }


def alternative(assessment: Assessment, name: str, box: Box, step: int = 1) -> Labels:
    if name not in alternatives_of(assessment):
        raise Refused("That alternative is not ready yet. Sampling is still under way.")
    with open_raster(
        assessment.path(f"{'probability' if name in THRESHOLDS else 'samples'}.tif")
    ) as raster:
        (values,) = raster.read_thinned(box, step)
    if name in THRESHOLDS:
        labels = np.where(np.isnan(values), UNLABELLED, values > THRESHOLDS[name])
    else:
        labels = np.where(values == UNLABELLED, UNLABELLED, values >> int(name[-1]) - 1 & 1)
    return labels.astype(np.uint8)
