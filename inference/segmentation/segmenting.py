"""Segmenting a raster into a folder of maps, a table of patches and a report."""

import csv
import json
from collections.abc import Callable, Iterator
from math import isnan, prod
from pathlib import Path
from typing import Any

import numpy as np

from inference.decks.readings import Reading
from inference.errors import Unusable
from inference.segmentation.boxes import Box, patch_box
from inference.segmentation.calibration import Calibration
from inference.segmentation.cards import USUAL, Samples
from inference.segmentation.counting import count_blocks
from inference.segmentation.files import Model
from inference.segmentation.maps import FIGURES, Mapped, Table, write_maps
from inference.segmentation.rasters import Raster, open_raster
from inference.segmentation.resampling import Grid
from inference.segmentation.rescaling import Mapper
from inference.segmentation.scaling import best_reduction
from inference.segmentation.zones import Zone, rectangle

SHARES = {"cracks": "cracked", "delamination": "delaminated", "mortar": "mortar", "joints": "joint"}


def segment(
    raster: Raster,
    model: Model,
    folder: Path,
    *,
    samples: Samples = USUAL,
    reduction: float | None = None,
    pixel_mm: float | None = None,
    night: bool = False,
    model_name: str = "",
    progress: Callable[[float], None] = lambda share: None,
) -> dict[str, Any]:
    """Fills the folder, which must exist, and returns the report.

    The model sees the raster reduced, by default as suits its blocks. Maps are on its own grid.
    A deck is reduced by its `pixel_mm`, and by `night` its defects are the cool places.
    """
    frozen, kind, (height, width) = model.network.frozen(), model.kind, raster.extent.shape
    if kind.name == "joints" and raster.too_sparse:
        raise Unusable(
            f"{raster.name} was unrolled from too few points, too coarse coordinates or too "
            "large pixels to show joints. Scan more densely, export to 1 mm, or use smaller pixels."
        )
    seen: Grid = raster
    deck = None
    if kind.signal == "heat":
        deck = Reading(raster, model, reduction=reduction, pixel_mm=pixel_mm, night=night)
        seen, reduction = deck.contrast, deck.contrast.reduction
    reduction = reduction or best_reduction(raster, frozen, kind)
    mapper = Mapper(seen, [Zone(rectangle(raster.extent), reduction)], frozen, kind)

    def mapped() -> Iterator[Mapped]:
        for number, tile in enumerate(mapper.tiles, 1):
            yield mapper.map(tile, samples)
            progress(number / len(mapper.tiles))

    patches, calibration = write_maps(mapped(), raster, folder), model.card.calibration
    if calibration and calibration.sampled != samples.sampled:
        calibration = None
    _write_patches(folder / "patches.csv", patches, calibration, raster.extent)
    assessed_px, target_px = (int(patches[name].sum()) for name in ("assessed_px", "target_px"))
    share = SHARES[kind.name]
    report: dict[str, Any] = {
        "kind": kind.name,
        "risk": float(np.nanmean(patches["risk"])),
        f"{share}_percent": 100 * target_px / assessed_px,
        "not_assessed_percent": 100 - 100 * assessed_px / (height * width),
    }
    areas_px = {"assessed": assessed_px, share: target_px}
    if kind.encloses_blocks:
        with open_raster(folder / "mask.tif") as mask:
            count = count_blocks(mask)
        report |= {"blocks": count.whole + count.cut, "whole_blocks": count.whole}
        if count.whole:
            areas_px["mean_block"] = count.whole_area_px // count.whole
    if pixel_mm:
        report |= {f"{name}_m2": px * (pixel_mm / 1000) ** 2 for name, px in areas_px.items()}
    if deck:
        report |= deck.findings(folder)
    report |= {"width": width, "height": height, "pixel_mm": pixel_mm, "reduction": reduction}
    report["samples"] = samples.model_dump()
    report["model"] = {
        "name": model_name,
        "validation": model.card.standing,
    } | model.card.model_dump(include={"trained_on", "started_from", "credit", "fingerprint"})
    (folder / "report.json").write_text(json.dumps(report, indent=2) + "\n")
    return report


def _write_patches(
    path: Path, patches: Table, calibration: Calibration | None, extent: Box
) -> None:
    expected = ("expected_quality", "expected_low", "expected_high")
    place = ("assessed_share", "top", "left", "height", "width")
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["row", "col", *FIGURES, *expected, *place])
        for row, col, _, assessed_px, _, *figures in patches.tolist():
            box, known = patch_box(row, col, within=extent), calibration if assessed_px else None
            figures += known.expect(figures[-1]) if known else [np.nan] * 3
            figures.append(assessed_px / prod(box.shape))
            cells = ["" if isnan(figure) else f"{figure:.6f}" for figure in figures]
            writer.writerow([row, col, *cells, box.top, box.left, *box.shape])
