"""Pictures of any part of a layer at any scale, for the map's tiles and for the report."""

from math import floor
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from inference.segmentation.boxes import PATCH_PX, Box
from inference.segmentation.labels import TARGET, UNLABELLED
from inference.segmentation.rasters import open_raster
from inference.surveys import masks
from inference.surveys.layers import CLEAR, HOLE, SHADES, UNKNOWN, Layer
from inference.surveys.models import Filed, Survey
from inference.tunnels.inventory import UNRESOLVED


def paint(survey: Survey, layer: Layer, box: Box, step: int) -> Image.Image:
    """One pixel for each `step` of the survey's. The box starts on the grid of patches.

    What is not assessed has its own colour in the lining, and no other layer covers it.
    """
    unknown = not_assessed(survey, box, step)
    if layer.name == "lining":
        greys = read_map(survey, "picture.tif", box, step)
        if len(greys) == 3:
            pixels = np.moveaxis(greys, 0, -1)
            pixels[unknown] = ImageColor.getrgb(HOLE)
            return Image.fromarray(pixels)
        shades = np.where(unknown, np.uint8(UNKNOWN), greys[0] - (greys[0] >> 4))
    else:
        shades = np.where(unknown, CLEAR, _shades(survey, layer, box, step))
    return layer.coloured(shades)


def _shades(survey: Survey, layer: Layer, box: Box, step: int) -> np.ndarray:
    match layer.name:
        case "depth":
            return layer.shades(read_map(survey, "depth.tif", box, step)[0])
        case "deformation":
            return layer.shades(deformation_in(survey, box, step))
        case "mcd" | "tta":
            spread = read_map(masks.assessment_of(survey), f"{layer.name}.tif", box, step)[0]
            return layer.shades(spread)
        case "blocks" | "loss":
            return _by_block(survey, layer, box, step)
        case "joints":
            with masks.open_joints(survey, box) as joints:
                return np.where(joints.labels_in(box, step) == TARGET, SHADES, CLEAR)
        case name if name in masks.ALTERNATIVES:
            labels = masks.alternative(masks.assessment_of(survey), name, box, step)
            return np.where(labels == TARGET, SHADES, CLEAR)
    return _by_patch(survey, layer, box, step)


def _by_patch(survey: Survey, layer: Layer, box: Box, step: int) -> np.ndarray:
    rows, columns = (np.arange(0, side, step) // PATCH_PX for side in box.shape)
    values = np.full([side // PATCH_PX + 1 for side in box.shape], np.nan)
    fields = ["latest__checked", "latest__corrected"] if layer.keys else [layer.name]
    for row, col, *found in (
        masks.patches_in(survey, box).assessed().values_list("row", "col", *fields)
    ):
        value = (0 if found[0] else 1 if found[1] else 2) if layer.keys else found[0]
        values[row - box.top // PATCH_PX, col - box.left // PATCH_PX] = value
    shades = np.nan_to_num(SHADES + values, nan=CLEAR) if layer.keys else layer.shades(values)
    return shades.astype(np.uint8)[rows][:, columns]


def _by_block(survey: Survey, layer: Layer, box: Box, step: int) -> np.ndarray:
    numbers = read_map(survey, "blocks.tif", box, step)[0]
    shades = np.where(numbers == UNRESOLVED, np.uint8(SHADES), np.uint8(CLEAR))
    listed = numbers[found := (numbers > 0) & (numbers != UNRESOLVED)]
    if layer.colours:
        shades[found] = layer.shades(blocks_of(survey)["face_loss_mm"][listed - 1])
    else:  # Knuth's hash, so that neighbours seldom share a colour.
        shades[found] = SHADES + 1 + (listed * np.uint32(2654435761) >> 8) % (len(layer.keys) - 1)
    return shades


def not_assessed(survey: Survey, box: Box, step: int) -> np.ndarray:
    owner, name = (survey.assessment, "mask.tif") if survey.assessment else (survey, "picture.tif")
    return read_map(owner, name, box, step)[0] == UNLABELLED


def deformation_in(survey: Survey, box: Box, step: int) -> np.ndarray:
    """It is stored on a coarser grid, which starts at chainage 0."""
    pixel_m = survey.frame.pixel_m
    with open_raster(survey.path("deformation.tif")) as raster:
        coarse = raster.dataset.transform
        down_m = (np.arange(box.top, box.bottom, step) + step / 2) * pixel_m
        along_m = (np.arange(box.left, box.right, step) + step / 2) * pixel_m
        rows, columns = (
            (metres / coarse.a).astype(int).clip(0, side - 1)
            for metres, side in zip(
                (down_m + coarse.f - survey.facts["top_m"], along_m),
                raster.extent.shape,
                strict=True,
            )
        )
        window = Box(rows[0], columns[0], rows[-1] + 1, columns[-1] + 1)
        return raster.read_thinned(window, 1)[0][rows - rows[0]][:, columns - columns[0]]


def blocks_of(survey: Survey) -> np.ndarray:
    return np.load(survey.path("blocks.npy"), mmap_mode="r")


def values_at(survey: Survey, x: float, y: float) -> dict[str, Any]:
    """What is known of one pixel. A value that is not is left out."""
    box, frame = Box(floor(y), floor(x), floor(y) + 1, floor(x) + 1), survey.frame
    chainage_m, across_m = frame.in_metres(x, y)
    found = {"chainage_m": chainage_m, "from_crown_m": abs(across_m), "side": frame.side(across_m)}
    found["assessed"] = not not_assessed(survey, box, 1).item()
    if survey.facts["depth_in_mm"]:
        found["depth_mm"] = read_map(survey, "depth.tif", box, 1).item()
    if "deformation.tif" in survey.files:
        found["deformation_mm"] = deformation_in(survey, box, 1).item()
    if (
        "blocks.tif" in survey.files
        and 0 < (number := read_map(survey, "blocks.tif", box, 1).item()) < UNRESOLVED
    ):
        found |= {
            "block": number,
            "face_loss_mm": blocks_of(survey)["face_loss_mm"][number - 1].item(),
        }
    if assessment := survey.assessment:
        found |= masks.patches_in(survey, box).values("risk", "mcd_avc", "tta_avc", "zone")[0]
        if assessment.sampled:
            found |= {
                name: read_map(assessment, f"{name}.tif", box, 1).item() for name in ("mcd", "tta")
            }
    return {name: value for name, value in found.items() if value is not None and value == value}


def read_map(owner: Filed, name: str, box: Box, step: int) -> np.ndarray:
    with open_raster(owner.path(name)) as raster:
        return raster.read_thinned(box, step)
