"""Endless fields of noise. What a window shows depends only on where it lies."""

from functools import cache

import numpy as np

from inference.segmentation.rasters import Floats

PERIOD_PX = 1024


@cache
def gaussian() -> Floats:
    return np.random.default_rng(1).standard_normal((PERIOD_PX, PERIOD_PX), np.float32)


@cache
def perlin(cell_px: int, octaves: int = 1) -> Floats:
    """Perlin's gradient noise (2002), scaled to a standard deviation of 1."""
    field = sum(_octave(cell_px >> octave) / 2**octave for octave in range(octaves))
    return np.asarray(field / np.std(field), np.float32)


def cut(field: Floats, top: int, left: int, shape: tuple[int, int]) -> Floats:
    top, left = top % PERIOD_PX, left % PERIOD_PX
    rows, columns = np.arange(shape[0]) + top, np.arange(shape[1]) + left
    return field.take(rows, axis=0, mode="wrap").take(columns, axis=1, mode="wrap")


def anywhere(field: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    top, left = (rng.integers(PERIOD_PX - side) for side in shape)
    return field[top : top + shape[0], left : left + shape[1]]


def _octave(cell_px: int) -> Floats:
    cells = PERIOD_PX // cell_px
    angles = np.random.default_rng(cell_px).uniform(0, 2 * np.pi, (cells, 1, cells, 1))
    along = np.arange(cell_px, dtype=np.float32) / cell_px
    field = np.zeros((cells, cell_px, cells, cell_px), np.float32)
    for down, across in np.ndindex(2, 2):
        angle = np.roll(angles, (-down, -across), axis=(0, 2)).astype(np.float32)
        y, x = (along - down)[:, None, None], along - across
        field += _fade(1 - abs(y)) * _fade(1 - abs(x)) * (np.sin(angle) * y + np.cos(angle) * x)
    return field.reshape(PERIOD_PX, PERIOD_PX)


def _fade(t: Floats) -> Floats:
    return t**3 * (t * (6 * t - 15) + 10)
