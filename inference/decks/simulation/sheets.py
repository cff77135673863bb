"""Drawing on a deck in metres: along the road and across it, from the raster's centre."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from inference.segmentation.rasters import Floats
from inference.tunnels.simulation.fields import Shape, smooth

Outline = NDArray[np.complex128]
"""Corners, as along + i across."""


class Sheet:
    def __init__(self, shape: Shape, pixel_mm: float, heading_deg: float = 0) -> None:
        self.shape, self.pixel_mm, self.pixel_m = shape, pixel_mm, pixel_mm / 1000
        self.height_m, self.length_m = (side * self.pixel_m for side in shape)
        self.area_m2 = self.height_m * self.length_m
        self.turn = np.exp(1j * np.radians(heading_deg))
        down, right = ((np.arange(side) - (side - 1) / 2) * self.pixel_m for side in shape)
        places = (right + 1j * down[:, None]) / self.turn
        self.along_m, self.across_m = places.real.astype("f4"), places.imag.astype("f4")

    def blank(self) -> Floats:
        return np.zeros(self.shape, np.float32)

    def field(self, cell_m: float, rng: Generator) -> Floats:
        return smooth(self.shape, cell_m / self.pixel_m, rng)

    def band(self, offset_m: Floats, width_m: float) -> Floats:
        """How much of each pixel lies within half the width of where the offset is 0."""
        cover = (width_m / 2 - abs(offset_m)) / self.pixel_m + 0.5
        return cover.clip(0, min(1, width_m / self.pixel_m))

    def anywhere(self, rng: Generator) -> complex:
        right, down = rng.uniform(-0.5, 0.5, 2)
        return complex(right * self.length_m, down * self.height_m) / self.turn

    def scattered(self, per_100_m2: float, rng: Generator) -> list[complex]:
        return [self.anywhere(rng) for _ in range(rng.poisson(per_100_m2 * self.area_m2 / 100))]

    def drawn(self, outlines: Iterable[Outline], *, line_m: float = 0) -> Floats:
        """How much of each pixel the outlines cover: filled, or as lines of this width."""
        fine = 3 if self.pixel_mm >= 25 else 1
        picture = Image.new("L", (self.shape[1] * fine, self.shape[0] * fine))
        pen, line_px = ImageDraw.Draw(picture), line_m / self.pixel_m * fine
        for outline in outlines:
            corners = outline * self.turn + complex(self.length_m, self.height_m) / 2
            points = (corners * fine / self.pixel_m).view(float).tolist()
            if line_m:
                pen.line(points, round(255 * min(1, line_px)), max(1, round(line_px)))
            else:
                pen.polygon(points, 255)
        return np.divide(np.asarray(picture.reduce(fine)), 255, dtype=np.float32)


def blot(width_m: float, rng: Generator, *, roughness: float, stretch: float = 1) -> Outline:
    """An ellipse at any angle, whose edge wanders by about this share of its radius."""
    angles, orders = np.linspace(0, 2 * np.pi, 64), np.arange(2, 12)[:, None]
    waves = rng.normal(size=orders.shape) * np.cos(orders * (angles + rng.uniform(0, 7, (10, 1))))
    radii = width_m / 2 * np.exp(roughness * (waves * (2 / orders) ** 1.3).sum(axis=0))
    ellipse = np.cos(angles) * stretch**0.5 + 1j * np.sin(angles) / stretch**0.5
    return radii * ellipse * np.exp(1j * rng.uniform(0, np.pi))


def oblong(length_m: float, width_m: float) -> Outline:
    along, across = np.array([[-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1]]) / 2
    return along * length_m + 1j * across * width_m


def sized(low: float, high: float, rng: Generator) -> float:
    """Drawn evenly in its logarithm."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
