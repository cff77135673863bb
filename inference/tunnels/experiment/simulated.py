"""Four simulated tunnels. As in the paper, 1 and 3 are of stone, and 2 and 4 of brick."""

from math import ceil, sqrt
from pathlib import Path
from statistics import fmean

import numpy as np

from inference.segmentation.pairing import Pair
from inference.segmentation.writing import new_raster
from inference.tunnels.experiment.design import BLOCK_PX, Scale
from inference.tunnels.simulation.linings import STYLES, Style, simulate

PIXEL_MM = 5
TUNNELS = {
    "Tunnel 1 (ashlar)": "ashlar",
    "Tunnel 2 (brick)": "brick",
    "Tunnel 3 (rock-faced stone)": "rock-faced",
    "Tunnel 4 (worn brick)": "worn-brick",
}


def write_tunnels(folder: Path, scale: Scale, *, seed: int = 0) -> list[Pair]:
    """Each is a row of square sections, which are all of about one size once they are rescaled."""
    rng, pairs = np.random.default_rng(seed), []
    for number, (name, style) in enumerate(TUNNELS.items(), 1):
        side_px = ceil(scale.section_px * _block_px(STYLES[style]) / BLOCK_PX)
        for section in range(1, scale.sections + 1):
            own_seed = int(rng.integers(2**62))
            lining = simulate(STYLES[style], (side_px, side_px), seed=own_seed, pixel_mm=PIXEL_MM)
            stem = f"tunnel-{number}-section-{section:02}"
            pair = Pair(stem, folder / f"{stem}.tif", folder / f"{stem}-mask.tif", name)
            with new_raster(pair.image, lining.joints.shape, {}) as image:
                image.write(lining.depth_mm, 1)
            with new_raster(pair.mask, lining.joints.shape, {}, dtype="uint8") as mask:
                mask.write(lining.joints.astype(np.uint8), 1)
            pairs.append(pair)
    return pairs


def _block_px(style: Style) -> float:
    lengths = [length for _, course in style.bond or () for length in course] or [1]
    return sqrt(style.course_mm * style.block_mm * fmean(lengths)) / PIXEL_MM
