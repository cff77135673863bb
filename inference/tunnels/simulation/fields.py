"""Random fields over a raster: smooth, rough, faceted, or in patches."""

from functools import cache
from math import ceil

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy.spatial import KDTree
from scipy.special import ndtri

from inference.segmentation.rasters import Floats

Shape = tuple[int, int]
FACETS_PX, FACET_PX = 384, 24


def smooth(shape: Shape, cell_px: float, rng: Generator, *, stretch: float = 1) -> Floats:
    """Bumps about `cell_px` high and `stretch` times as long, with a standard deviation near 1."""
    down, across = shape[0] / max(cell_px, 1), shape[1] / max(cell_px * stretch, 1)
    knots = 1.2 * rng.standard_normal((ceil(down) + 4, ceil(across) + 4), np.float32)
    top, left = 1.5 + rng.random(2)
    return _enlarged(knots, shape, (left, top, left + across, top + down))


def rough(shape: Shape, finest_px: float, rng: Generator) -> Floats:
    """Bumps of three sizes."""
    fine, middle, coarse = (smooth(shape, finest_px * size, rng) for size in (1, 2.7, 7))
    return 0.35 * fine + 0.55 * middle + 0.75 * coarse


def patches(shape: Shape, share: float, cell_px: float, rng: Generator, *, edge: float) -> Floats:
    """1 on about this share of the raster and 0 elsewhere. A greater `edge` is sharper."""
    if share <= 0 or share >= 1:
        return np.full(shape, share > 0, np.float32)
    field = 0.95 * smooth(shape, cell_px, rng) + 0.3 * smooth(shape, cell_px / 4, rng)
    return ((field + float(ndtri(share))) * edge + 0.5).clip(0, 1)


def facets(shape: Shape, cell_px: float, rng: Generator, *, stretch: float = 1) -> Floats:
    """Hollow scars that meet in ridges, as on split stone."""
    down, across = (side * FACET_PX / max(cell_px, 4) for side in shape)
    across /= stretch
    top, left = rng.integers(FACETS_PX, size=2)
    scars = _scars().take(top + np.arange(ceil(down) + 1), axis=0, mode="wrap")
    scars = scars.take(left + np.arange(ceil(across) + 1), axis=1, mode="wrap")
    return _enlarged(scars, shape, (0, 0, across, down))


@cache
def _scars() -> Floats:
    centres = np.random.default_rng(0).uniform(0, FACETS_PX, ((FACETS_PX // FACET_PX) ** 2, 2))
    pixels = np.indices((FACETS_PX, FACETS_PX)).transpose(1, 2, 0)
    heights = KDTree(centres, boxsize=FACETS_PX).query(pixels)[0] ** 1.5
    return ((heights - heights.mean()) / heights.std()).astype(np.float32)


def _enlarged(plane: Floats, shape: Shape, box: tuple[float, float, float, float]) -> Floats:
    return np.array(Image.fromarray(plane).resize(shape[::-1], Image.Resampling.BICUBIC, box))
