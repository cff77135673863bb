"""The starter model of joints, on simulated styles and seeds that it was never trained or tuned on.

Training draws its styles at random from inference/tunnels/simulation/variety.py, which has none
of these bonds. Their dimensions and wear lie within its ranges, or somewhat beyond.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import rasterio
from PIL import Image
from rasterio.transform import Affine
from scipy.stats import spearmanr
from skimage.registration import phase_cross_correlation

from benchmarks.measuring import row, table
from inference.segmentation.blocks import Blocks, without_specks
from inference.segmentation.boxes import PATCH_PX, Box
from inference.segmentation.cards import STARTERS, USUAL, Samples
from inference.segmentation.files import Model, load_model
from inference.segmentation.gaps import with_gaps_closed
from inference.segmentation.rasters import Floats, Mask, open_raster
from inference.segmentation.sampling import Sampler
from inference.segmentation.scores import blockwise_iou, panoptic_quality
from inference.segmentation.segmenting import segment
from inference.segmentation.signals import Source
from inference.tunnels.simulation.linings import STYLES, Style, simulate
from inference.tunnels.simulation.scans import Scan
from inference.tunnels.unrolling import unroll

SHAPE, SEEDS = (3 * PATCH_PX, 3 * PATCH_PX), (900_001, 900_002)
MONK = ((0, (1, 1, 0.5)), (1.25, (1, 1, 0.5)))
SUSSEX = ((0, (1, 1, 1, 0.5)), (1.75, (1, 1, 1, 0.5)))
ENGLISH_CROSS = ((0, (1,)), (0.25, (0.5,)), (0.5, (1,)), (0.25, (0.5,)))
SCOTTISH = (*((n % 2 / 2, (1.0,)) for n in range(5)), (0.25, (0.5,)))
LONG_AND_SHORT = ((0, (1, 0.6)), (0.8, (1, 0.6)))
QUARTER_LAP = ((0, (1,)), (0.25, (1,)), (0.5, (1,)), (0.75, (1,)))

_STONE = replace(
    STYLES["ashlar"], flush=0.1, lost=0.08, spalled=0.08, cracks_per_m2=0.15, cables_per_m=0.15
)
_WORN = replace(STYLES["worn-brick"], deformation_mm=15, cables_per_m=0.15, scatter=0.25)
STONE = {
    "Fine-jointed ashlar, long and short": replace(
        _STONE, bond=LONG_AND_SHORT, course_mm=380, block_mm=820, joint_mm=8, recess_mm=5
    ),
    "Tooled and pitted sandstone, in rings": replace(
        _STONE, bond=QUARTER_LAP, course_mm=240, angle_deg=90, tooling_mm=1, pits_mm=3, noise_mm=1.5
    ),
    "Rock-faced with drafted margins": replace(
        _STONE, bond=LONG_AND_SHORT, course_mm=420, boss_mm=45, facets_mm=12, margin_mm=25
    ),
    "Snecked, sooty and bulging": replace(
        _STONE,
        bond=QUARTER_LAP,
        course_mm=280,
        block_mm=470,
        joint_mm=20,
        snecked=0.4,
        boss_mm=12,
        facets_mm=4,
        chips_mm=3,
        crust=0.2,
        deformation_mm=30,
    ),
}
WORN_BRICK = {
    "Monk bond, spalled": replace(_WORN, bond=MONK, course_mm=78, spalled=0.25, spall_mm=20),
    "Sussex bond, thin bricks, in rings": replace(
        _WORN, bond=SUSSEX, course_mm=65, block_mm=220, joint_mm=9, angle_deg=90
    ),
    "English cross bond, flush and sooty": replace(
        _WORN, bond=ENGLISH_CROSS, course_mm=80, block_mm=240, recess_mm=3.5, flush=0.3, crust=0.25
    ),
    "Scottish bond, open joints, noisy scan": replace(
        _WORN, bond=SCOTTISH, lost=0.3, chips_mm=2.2, noise_mm=2, stripes_mm=0.5, dropouts=0.005
    ),
}
GROUPS = {"Stone": STONE, "Worn brick": WORN_BRICK}
SCANS = {
    "Snecked stone": Scan(
        seed=901, length_m=12, spacing_m=0.005, masonry=STONE["Snecked, sooty and bulging"]
    ),
    "Ashlar": Scan(
        seed=902,
        length_m=12,
        spacing_m=0.005,
        curve_radius_m=-150,
        masonry=STONE["Fine-jointed ashlar, long and short"],
    ),
    "Worn brick": Scan(
        seed=903, length_m=8, spacing_m=0.005, masonry=WORN_BRICK["Monk bond, spalled"]
    ),
}


class Scored(NamedTuple):
    blockwise: float
    panoptic: float


def scored(found: Mask, truth: Mask, valid: Mask) -> Scored:
    blocks = Blocks(valid & ~found), Blocks(valid & ~truth)
    return Scored(blockwise_iou(*blocks), panoptic_quality(*blocks))


def scored_patches(found: Mask, truth: Mask, valid: Mask) -> list[Scored]:
    extent = Box(0, 0, *truth.shape)
    parts = [box.inside(extent) for box in extent.pieces(PATCH_PX, PATCH_PX)]
    return [scored(found[part], truth[part], valid[part]) for part in parts]


def segmented(depth_mm: Floats, model: Model, folder: Path, samples: Samples) -> Mask:
    """As `fissura segment` does it, choosing its own scale."""
    with open_raster(_saved(depth_mm, folder)) as raster:
        segment(raster, model, folder, samples=samples)
    with rasterio.open(folder / "mask.tif") as file:
        return file.read(1) == 1


def style_scores(style: Style, model: Model, folder: Path) -> Iterator[list[float]]:
    """For each seed: the means over its patches, and then the scores of the whole lining."""
    for seed in SEEDS:
        lining = simulate(style, SHAPE, seed=seed)
        found = segmented(lining.depth_mm, model, folder, Samples(mcd=0, tta=0))
        planes = found, lining.joints, np.isfinite(lining.depth_mm)
        yield [*np.mean(scored_patches(*planes), axis=0), *scored(*planes)]


def closing_scores(style: Style, model: Model) -> Iterator[list[float]]:
    """For each seed, on the whole lining: the scores without closing gaps, and then with it."""
    for seed in SEEDS:
        lining = simulate(style, SHAPE, seed=seed)
        with (
            TemporaryDirectory() as folder,
            open_raster(_saved(lining.depth_mm, Path(folder))) as raster,
        ):
            sampler = Sampler(model.network.frozen(), Source(raster, model.kind), raster.extent)
        probability, valid = sampler.plain().cpu().numpy(), sampler.valid
        plain = valid & (probability > 0.5)
        masks = plain, with_gaps_closed(plain, probability, valid)
        yield [n for mask in masks for n in scored(without_specks(mask), lining.joints, valid)]


def true_joints(scan: Scan, depth_mm: Floats, transform: Affine) -> Mask:
    """An unrolled patch lies a few pixels off the simulated wall, so their depths are matched."""
    rows, columns = np.indices(depth_mm.shape) + 0.5
    relief = scan.relief(*(transform @ (columns, rows)))
    (down, across), *_ = phase_cross_correlation(depth_mm, relief, upsample_factor=4)
    return scan.on_wall(scan.wall.joints, *(transform @ (columns - across, rows - down))) > 0


def scan_figures(scan: Scan, model: Model, folder: Path) -> list[str]:
    unroll([scan.write(folder / "scan.las")], folder)
    with open_raster(folder / "depth.tif") as raster:
        report = segment(raster, model, folder, samples=USUAL)
    with rasterio.open(folder / "mask.tif") as mask, rasterio.open(folder / "depth.tif") as depth:
        marks, depth_mm, transform = mask.read(1), np.nan_to_num(depth.read(1)), depth.transform
    risks, qualities = [], []
    for patch in np.genfromtxt(folder / "patches.csv", delimiter=",", names=True):
        if patch["assessed_share"] > 0.5:
            top, left, height, width = (int(patch[n]) for n in ("top", "left", "height", "width"))
            part = np.s_[top : top + height, left : left + width]
            truth = true_joints(scan, depth_mm[part], transform @ Affine.translation(left, top))
            found, truth = (
                without_specks(m | (marks[part] > 1)) for m in (marks[part] == 1, truth)
            )
            risks.append(patch["risk"])
            qualities.append(scored(found, truth, marks[part] <= 1).blockwise)
    counts = report["blocks"], report["whole_blocks"]
    return [
        f"{scan.block_count:,}",
        *(f"{count:,} ({count / scan.block_count - 1:+.1%})" for count in counts),
        f"{np.mean(qualities):.2f}",
        f"{spearmanr(risks, qualities).statistic:.2f} ({len(risks)} patches)",
    ]


def _saved(depth_mm: Floats, folder: Path) -> Path:
    Image.fromarray(depth_mm).save(folder / "depth.tif")
    return folder / "depth.tif"


def main() -> None:
    model = load_model(STARTERS / "joints.safetensors")
    with TemporaryDirectory() as scratch:
        table("Style", "Blockwise IoU", "Panoptic quality", "Whole: IoU", "Whole: panoptic")
        for group, styles in GROUPS.items():
            means = []
            for title, style in styles.items():
                means.append(np.mean(list(style_scores(style, model, Path(scratch))), axis=0))
                row(title, *(f"{score:.3f}" for score in means[-1]))
            row(f"**{group}**", *(f"**{score:.3f}**" for score in np.mean(means, axis=0)))
        table("Whole linings", "IoU, gaps open", "Panoptic", "IoU, gaps closed", "Panoptic")
        for group, styles in GROUPS.items():
            scores = [seed for style in styles.values() for seed in closing_scores(style, model)]
            row(group, *(f"{score:.3f}" for score in np.mean(scores, axis=0)))
        counts = "True blocks", "Whole and cut", "Whole"
        table("Scan", *counts, "Blockwise IoU", "Spearman of risk")
        for title, scan in SCANS.items():
            row(title, *scan_figures(scan, model, Path(scratch)))
