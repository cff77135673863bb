"""What a scanner makes of a wall: blur, noise, and places that it did not see."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter

from inference.segmentation.rasters import Floats
from inference.tunnels.simulation.fields import patches, smooth
from inference.tunnels.simulation.styles import Style


def scanned(depth_mm: Floats, style: Style, pixel_mm: float, rng: Generator) -> Floats:
    shape = height, width = depth_mm.shape[0], depth_mm.shape[1]
    if style.footprint_px > 1:
        depth_mm = gaussian_filter(depth_mm, 0.4 * style.footprint_px)
    if style.scatter:
        rows, columns = np.nonzero(rng.random(shape, np.float32) < style.scatter)
        down, across = rng.integers(-1, 2, (2, len(rows)))
        beside = depth_mm[(rows + down).clip(0, height - 1), (columns + across).clip(0, width - 1)]
        depth_mm[rows, columns] += rng.uniform(0.3, 1, len(rows)) * (
            beside - depth_mm[rows, columns]
        )
    if style.noise_mm:  # It is greater far from the scanner, and sparse points smear it.
        noise = rng.standard_normal(shape, np.float32)
        if style.footprint_px > 1:
            noise = 0.6 * noise + 0.8 * smooth(shape, style.footprint_px, rng)
        depth_mm += style.noise_mm * noise * np.exp(0.2 * smooth(shape, 1500 / pixel_mm, rng))
    if style.stripes_mm:
        lines = (1, width) if rng.random() < 0.5 else (height, 1)
        depth_mm += style.stripes_mm * rng.standard_normal(lines, np.float32)
    if style.resolution_mm:
        depth_mm = (depth_mm / style.resolution_mm).round() * style.resolution_mm
    if style.holes:
        depth_mm[patches(shape, style.holes, 250 / pixel_mm, rng, edge=1) > 0.5] = np.nan
    if style.dropouts:
        depth_mm[rng.random(shape, np.float32) < style.dropouts] = np.nan
    for _ in range(rng.poisson(style.cables_per_m * height * pixel_mm / 1000)):
        sag = np.sin(np.arange(width) * pixel_mm / rng.uniform(200, 600) + rng.uniform(0, 6))
        middle = rng.uniform(0, height) + rng.uniform(0, 30) / pixel_mm * sag
        depth_mm[abs(np.arange(height)[:, None] - middle) < rng.uniform(8, 40) / pixel_mm] = np.nan
    return depth_mm
