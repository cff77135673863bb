"""Segmenting a raster into a folder of maps, a table of patches and a report."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from math import isnan, prod
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from inference.segmentation.assessing import Assessed, Finding, assess
from inference.segmentation.boxes import Box
from inference.segmentation.calibration import Calibration
from inference.segmentation.cards import USUAL, Samples
from inference.segmentation.counting import count_blocks
from inference.segmentation.files import Model
from inference.segmentation.labels import UNLABELLED
from inference.segmentation.rasters import Floats, Mask, Raster, open_raster
from inference.segmentation.resampling import Grid, Resampled, reduced
from inference.segmentation.scaling import best_reduction
from inference.segmentation.signals import Source
from inference.segmentation.writing import BLOCK_PX, new_raster

FIGURES = ("mcd_avc", "mcd_umiou", "tta_avc", "tta_umiou", "risk")
MAPS = ("probability", "mcd", "tta")
SHARES = {"cracks": "cracked", "delamination": "delaminated", "mortar": "mortar", "joints": "joint"}


def segment(
    raster: Raster,
    model: Model,
    folder: Path,
    *,
    samples: Samples = USUAL,
    reduction: float | None = None,
    pixel_mm: float | None = None,
    model_name: str = "",
    progress: Callable[[float], None] = lambda share: None,
) -> dict[str, Any]:
    """Fills the folder, which must exist, and returns the report.

    The model sees the raster reduced, by default as suits its blocks. Maps are on its own grid.
    """
    frozen, kind, (height, width) = model.network.frozen(), model.kind, raster.extent.shape
    reduction = reduction or best_reduction(raster, frozen, kind)
    grid = reduced(raster, reduction)
    with TemporaryDirectory() as scratch:
        maps = folder if grid is raster else Path(scratch)
        tiles = assess(Source(grid, kind), frozen, kind, samples)
        findings = sorted(_write_maps(tiles, grid, maps, progress))
        if kind.encloses_blocks:
            with open_raster(maps / "mask.tif") as mask:
                count = count_blocks(mask)
        if grid is not raster:
            _restore_size(maps, raster, folder)
    calibration = model.card.calibration
    if calibration and calibration.sampled != samples.sampled:
        calibration = None
    _write_patches(folder / "patches.csv", findings, calibration, grid, raster)
    pixels, share = prod(grid.extent.shape), SHARES[kind.name]
    assessed_px = sum(finding.assessed_px for finding in findings)
    target_px = sum(finding.target_px for finding in findings)
    report: dict[str, Any] = {
        "kind": kind.name,
        "risk": fmean(finding.risk for finding in findings if finding.assessed_px),
        f"{share}_percent": 100 * target_px / assessed_px,
        "not_assessed_percent": 100 - 100 * assessed_px / pixels,
    }
    areas_px = {"assessed": assessed_px, share: target_px}
    if kind.encloses_blocks:
        report |= {"blocks": count.whole, "cut_blocks": count.cut}
        if count.whole:
            areas_px["mean_block"] = count.whole_area_px // count.whole
    if pixel_mm:
        pixel_m2 = (pixel_mm / 1000) ** 2 * height * width / pixels
        report |= {f"{name}_m2": px * pixel_m2 for name, px in areas_px.items()}
    report |= {"width": width, "height": height, "pixel_mm": pixel_mm, "reduction": reduction}
    report["samples"] = samples.model_dump()
    report["model"] = {
        "name": model_name,
        "validation": model.card.standing,
    } | model.card.model_dump(include={"trained_on", "started_from", "credit", "fingerprint"})
    (folder / "report.json").write_text(json.dumps(report, indent=2) + "\n")
    return report


def _write_maps(
    tiles: Iterable[Assessed], grid: Grid, folder: Path, progress: Callable[[float], None]
) -> list[Finding]:
    findings, done_px = [], 0
    with _new_maps(folder, grid) as write:
        for found in tiles:
            box = found.tile.box
            own = box.inside(found.tile.judged)
            write(box, found.valid[own], [getattr(found, name)[own] for name in MAPS])
            findings += found.findings
            done_px += prod(box.shape)
            progress(done_px / prod(grid.extent.shape))
    return findings


def _restore_size(small: Path, raster: Raster, folder: Path) -> None:
    with ExitStack() as stack, _new_maps(folder, raster) as write:
        maps = [stack.enter_context(open_raster(small / f"{name}.tif")) for name in MAPS]
        for box in raster.extent.pieces(3 * BLOCK_PX, 3 * BLOCK_PX):
            read = [Resampled(plane, raster.extent.shape).read(box) for plane in maps]
            planes = [np.where(known, values[0], np.nan) for values, known in read]
            write(box, raster.read(box)[1] & read[0][1], planes)


@contextmanager
def _new_maps(folder: Path, like: Grid) -> Iterator[Callable[[Box, Mask, list[Floats]], None]]:
    shape, place = like.extent.shape, like.place if isinstance(like, Raster) else {}
    with ExitStack() as stack:
        mask = stack.enter_context(new_raster(folder / "mask.tif", shape, place, mask=True))
        maps = [stack.enter_context(new_raster(folder / f"{n}.tif", shape, place)) for n in MAPS]

        def write(box: Box, valid: Mask, planes: list[Floats]) -> None:
            marks = np.where(valid, planes[0] > 0.5, UNLABELLED)
            mask.write(marks.astype(np.uint8), 1, window=box.window)
            for plane, dataset in zip(planes, maps, strict=True):
                dataset.write(np.where(valid, plane, np.nan), 1, window=box.window)

        yield write


def _write_patches(
    path: Path,
    findings: Sequence[Finding],
    calibration: Calibration | None,
    grid: Grid,
    raster: Grid,
) -> None:
    expected = ("expected_quality", "expected_low", "expected_high")
    place = ("assessed_share", "top", "left", "height", "width")
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["row", "col", *FIGURES, *expected, *place])
        for finding in findings:
            row, col, box, _ = finding.patch
            known = calibration if finding.assessed_px else None
            figures = [getattr(finding, name) for name in FIGURES]
            figures += known.expect(finding.risk) if known else [np.nan] * 3
            figures.append(finding.assessed_px / prod(box.shape))
            cells = ["" if isnan(figure) else f"{figure:.6f}" for figure in figures]
            box = box.carried(grid.extent, raster.extent)
            writer.writerow([row, col, *cells, box.top, box.left, *box.shape])
