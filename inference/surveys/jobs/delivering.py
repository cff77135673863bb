"""Writing a survey's files and its report. Edits that are made meanwhile are not in its tables."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rasterio

from fissura import storage
from fissura.jobs.running import Run
from inference.segmentation.maps import Table
from inference.segmentation.rasters import BLOCK_PX, open_raster
from inference.segmentation.writing import new_raster
from inference.surveys import tables
from inference.surveys.jobs.counting import count_afresh
from inference.surveys.jobs.handing import hand_over
from inference.surveys.masks import Joints, open_joints
from inference.surveys.models import Survey
from inference.surveys.report import write_report
from inference.surveys.shapes import lining_of
from inference.surveys.standing import standing_of
from inference.surveys.uploads import uploaded
from inference.tunnels.labelled import write_labelled


def deliver(run: Run, *, survey_id: int, cloud: bool) -> None:
    with storage.scratch() as folder, ExitStack() as stack:
        with run.writing(message="Counting the blocks."):
            survey = Survey.objects.get(pk=survey_id)
            if standing := standing_of(survey) if survey.assessment else None:
                joints, patches = (
                    stack.enter_context(open_joints(survey)),
                    tables.patch_table(survey),
                )
        listed = pd.DataFrame()
        if standing:
            blocks = count_afresh(run, survey, joints, folder, share=0.2)
            run.report("Writing the blocks.", progress=0.2)
            listed = _write_blocks(survey, joints, blocks, patches, folder)
            if cloud:
                _write_cloud(run, survey, blocks, folder)
        run.report("Writing the maps and the report.", progress=0.9)
        _write_maps(survey, folder)
        write_report(
            survey, folder / "report.pdf", standing=standing, blocks=listed, by=run.job.owner
        )
        checked = f"{standing.checked_percent:.0f} % checked" if standing else "No joints"
        summary = f"{checked}. {survey.assessment or 'Depth only'}."
        reviewed = not standing or standing.may_stop
        hand_over(run, survey, folder, survey.frame.transform, summary, reviewed=reviewed)


def _write_blocks(
    survey: Survey, joints: Joints, blocks: Table, patches: pd.DataFrame, folder: Path
) -> pd.DataFrame:
    with new_raster(folder / "joints.tif", survey.extent.shape, {}, dtype="uint8") as file:
        for box in survey.extent.pieces(6 * BLOCK_PX, 6 * BLOCK_PX):
            file.write(joints.labels_in(box), 1, window=box.window)
    listed = tables.block_table(survey, blocks, patches, np.arange(1, len(blocks) + 1))
    for name, table in {"blocks": listed, "patches": patches}.items():
        tables.write_csv(table, folder / f"{name}.csv", model=str(survey.assessment))
    tables.write_geopackage(
        survey,
        folder / "blocks.gpkg",
        blocks=blocks,
        listed=listed,
        patches=patches,
        numbers=folder / "blocks.tif",
    )
    return listed.assign(x=blocks["x"], y=blocks["y"])


def _write_cloud(run: Run, survey: Survey, blocks: Table, folder: Path) -> None:
    run.report("Labelling the points.", progress=0.4)
    with (
        uploaded(survey) as clouds,
        open_raster(survey.path("depth.tif")) as depth,
        open_raster(folder / "joints.tif") as mask,
        open_raster(folder / "blocks.tif") as numbers,
    ):
        write_labelled(
            clouds,
            folder / "labelled.laz",
            lining_of(survey),
            survey.frame,
            depth=depth,
            mask=mask,
            numbers=numbers,
            blocks=blocks,
            note=str(survey.assessment),
            progress=lambda points: run.write(progress=0.4 + points / survey.facts["points"] / 2),
        )


def _write_maps(survey: Survey, folder: Path) -> None:
    frame, assessment = survey.frame, survey.assessment
    copied = {
        "photo.tif" if survey.source == Survey.Source.PHOTO else "depth.tif": survey.input_path
    }
    if "deformation.tif" in survey.files:
        copied["deformation.tif"] = survey.path("deformation.tif")
    for name in ("probability.tif", "mcd.tif", "tta.tif"):
        if assessment and name in assessment.files:
            copied[name] = assessment.path(name)
    for name, path in copied.items():
        shutil.copyfile(path, folder / name)
    tags: dict[str, Any] = {"SURVEY": survey.title, "MODEL": str(assessment or "none")}
    tags |= {"WALL_AT_BOTTOM": frame.sides[0], "WALL_AT_TOP": frame.sides[1]}
    for path in folder.glob("*.tif"):
        with rasterio.open(path, "r+") as file:
            shift = rasterio.Affine.translation(frame.start_chainage_m, 0)
            file.transform = (
                shift @ file.transform if path.stem == "deformation" else frame.transform
            )
            file.update_tags(**tags)
            if path.stem == "depth" and survey.facts["depth_in_mm"]:
                file.units = ["mm"]
