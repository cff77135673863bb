"""Counting and measuring a survey's blocks, as its joints now stand."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np

from fissura import storage
from fissura.jobs.running import Run
from inference.segmentation.maps import Table
from inference.segmentation.rasters import open_raster
from inference.surveys.masks import Joints, open_joints
from inference.surveys.models import Survey
from inference.tunnels.inventory import take_inventory

NOTABLE_LOSS_MM = 10


def count(run: Run, *, survey_id: int) -> None:
    survey = Survey.objects.get(pk=survey_id)
    run.report("Counting the blocks.")
    with storage.scratch() as folder, open_joints(survey) as joints:
        blocks = count_afresh(run, survey, joints, folder, share=1)
    with run.finishing() as job:
        job.message, job.result_url = f"{len(blocks):,} blocks.", survey.get_absolute_url()


def count_afresh(run: Run, survey: Survey, joints: Joints, folder: Path, *, share: float) -> Table:
    """The survey takes the new count. It leaves blocks.tif, and is this `share` of the job."""
    pixel_m, in_mm = survey.frame.pixel_m, survey.facts["depth_in_mm"]
    numbers, table = folder / "blocks.tif", folder / "blocks.npy"
    with open_raster(survey.path("depth.tif")) if in_mm else nullcontext() as depth:
        blocks, assessed_px, joint_px = take_inventory(
            joints.labels_in,
            survey.extent,
            numbers,
            pixel_m=pixel_m,
            depth=depth,
            progress=lambda done: run.write(progress=share * done),
        )
    measured = np.isfinite(blocks["face_loss_mm"]).any()
    unresolved_px = assessed_px - joint_px - int(blocks["area_px"].sum())
    survey.inventory = {
        "changes": survey.changes,
        "blocks": len(blocks),
        "whole": int(blocks["whole"].sum()),
        "spalled": int((blocks["face_loss_mm"] >= NOTABLE_LOSS_MM).sum()) if measured else None,
        "assessed_m2": assessed_px * pixel_m**2,
        "unresolved_m2": unresolved_px * pixel_m**2,
    }
    np.save(table, blocks)
    with storage.stored("maps", [numbers, table]) as keys, run.writing():
        survey.files = Survey.objects.get(pk=survey.pk).files
        survey.replace_files(keys)
        survey.save(update_fields=["files", "inventory"])
    table.unlink()
    return blocks
