"""Delaminations: where they lie, and what they do to the surface's temperature."""

import numpy as np
import shapely
from numpy.random import Generator

from inference.decks.simulation.conduction import Conduction, spread
from inference.decks.simulation.scenes import Damage, Plan
from inference.decks.simulation.shadows import Shade
from inference.decks.simulation.sheets import Outline, Sheet, blot, oblong, sized
from inference.segmentation.rasters import Floats, Mask

LAYERS = 4
"""Each has a depth and a gap of its own."""


def delaminate(
    damage: Damage, sheet: Sheet, heat: Conduction, shade: Shade, rng: Generator
) -> tuple[Floats, Mask]:
    """The contrast in degrees, and the pixels that lie mostly over a gap."""
    layers: list[list[Outline]] = [[] for _ in range(LAYERS)]
    wanted_m2 = damage.share * sheet.area_m2
    while wanted_m2 > 0:
        plan, centre = damage.plans[rng.integers(len(damage.plans))], sheet.anywhere(rng)
        outlines = _outlines(plan, sized(*damage.width_m, rng), rng)
        layers[rng.integers(LAYERS)] += [centre + outline for outline in outlines]
        wanted_m2 -= sum(shapely.Polygon(o.view(float).reshape(-1, 2)).area for o in outlines)
    contrast_c, covered = sheet.blank(), sheet.blank()
    openness = np.exp(rng.uniform(0.03, 0.2) * sheet.field(rng.uniform(0.4, 1.2), rng))
    for outlines in filter(None, layers):
        cover = np.minimum(sheet.drawn(outlines), 1 - covered)
        gap = rng.uniform(*damage.depth_mm), sized(*damage.gap_mm, rng)
        for part, load_w_m2 in ((1, heat.load_w_m2), shade):
            response = heat.to_gap(*gap, load_w_m2)
            contrast_c += spread(cover * openness * part, response, sheet.pixel_mm)
        covered += cover
    return contrast_c, covered > 0.5


def _outlines(plan: Plan, width_m: float, rng: Generator) -> list[Outline]:
    stretch = sized(1, 2.8, rng)
    match plan:
        case "rounded":
            return [blot(width_m, rng, roughness=rng.uniform(0, 0.1), stretch=stretch)]
        case "ragged":
            return [blot(width_m, rng, roughness=rng.uniform(0.12, 0.3), stretch=stretch)]
        case "cut":
            turn = np.exp(1j * rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)]))
            return [turn * oblong(width_m * stretch**0.5, width_m / stretch**0.5)]
        case "chained":  # Lobes that have grown together along a corroding bar.
            bar = rng.choice([1, 1j]) * 0.45 * width_m
            return [
                bar * complex(step, rng.normal(0, 0.25))
                + blot(width_m * rng.uniform(0.55, 0.9), rng, roughness=0.08)
                for step in range(rng.integers(2, 6))
            ]
