"""Shadows, which cool the surface and fade the defects under them."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from inference.decks.simulation.conduction import HOURS, Conduction, Series
from inference.decks.simulation.scenes import Surface
from inference.decks.simulation.sheets import Sheet, oblong, sized
from inference.segmentation.rasters import Floats
from inference.tunnels.simulation.fields import patches


class Shade(NamedTuple):
    cover: Floats
    load_w_m2: Series
    """The sun that it has kept off since it came, as a negative flux."""


def cast(surface: Surface, sheet: Sheet, heat: Conduction, rng: Generator) -> Shade:
    lately = (heat.weather.hour - HOURS) % 24 < sized(0.25, 1.5, rng)
    load_w_m2 = -heat.absorbed_w_m2 * lately * rng.uniform(0.4, 0.85)
    if heat.weather.night:
        return Shade(sheet.blank(), load_w_m2)
    cover = sheet.drawn(
        centre + oblong(sized(3, 12, rng), sized(0.1, 0.9, rng)) * np.exp(1j * rng.uniform(0, 7))
        for centre in sheet.scattered(surface.pole_shadows, rng)
    )
    if surface.parapet_shadow_m:
        from_edge_m = sheet.height_m / 2 - rng.choice([-1, 1]) * sheet.across_m
        cover += ((surface.parapet_shadow_m - from_edge_m) / 0.1).clip(0, 1)
    if surface.tree_shade:
        crown_px, edge = sized(2, 5, rng) / sheet.pixel_m, sized(2, 10, rng)
        cover += patches(sheet.shape, surface.tree_shade, crown_px, rng, edge=edge)
    return Shade(cover.clip(0, 1), load_w_m2)
