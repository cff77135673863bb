"""What else warms or cools a deck's surface, and may be taken for a delamination."""

import numpy as np
from numpy.random import Generator

from inference.decks.simulation.conduction import Conduction, spread
from inference.decks.simulation.scenes import Surface
from inference.decks.simulation.sheets import Sheet, blot, oblong, sized
from inference.segmentation.rasters import Floats
from inference.tunnels.simulation.fields import rough

LANE_M = 3.6
SKY_BELOW_DECK_C = 30
"""A surface of lower emissivity mirrors the sky, which is about this much colder."""


class Finish:
    """How far each pixel absorbs and emits more than clean concrete, as shares. What it absorbs
    spreads in the slab, while what it emits keeps its sharp edges."""

    def __init__(self, sheet: Sheet, rng: Generator) -> None:
        self.sheet, self.rng = sheet, rng
        self.absorbs, self.emits = sheet.blank(), sheet.blank()
        self.grain = rough(sheet.shape, sized(0.03, 0.1, rng) / sheet.pixel_m, rng)

    def coat(self, cover: Floats, absorbs: float, emits: float) -> None:
        self.absorbs += absorbs * cover
        self.emits += emits * cover

    def weather(self, surface: Surface) -> None:
        sheet, rng = self.sheet, self.rng
        self.coat(self.grain, surface.mottle, surface.mottle * rng.uniform(0, 0.25))
        self.absorbs += 0.7 * surface.mottle * sheet.field(sized(0.6, 2.5, rng), rng)
        self.absorbs += surface.uneven_sun * sheet.field(sized(5, 16, rng), rng)
        paths = np.cos(2 * np.pi * sheet.across_m / LANE_M + rng.uniform(0, 7)) ** 6
        self.coat(paths * (1 + 0.2 * sheet.field(3, rng)), surface.wheel_paths, 0)

    def paint(self) -> None:
        sheet, rng = self.sheet, self.rng
        lanes = sheet.across_m / LANE_M + rng.random()
        lines = sheet.band((lanes - lanes.round()) * LANE_M, rng.uniform(0.1, 0.22))
        period_m = rng.uniform(3, 12)
        dashes = (sheet.along_m / period_m + rng.random()) % 1 < rng.uniform(0.3, 0.6)
        lines *= dashes | (lanes.round() % 2 == rng.integers(2))
        fresh = -rng.uniform(0.1, 0.55) if rng.random() < 0.8 else rng.uniform(0.1, 0.35)
        self.coat(lines * (1 + 0.1 * self.grain), fresh, rng.uniform(-0.03, 0.015))

    def stain(self, centre: complex) -> None:
        """Oil and rubber, or dust and salt: blotchy, with splashes around."""
        rng, width_m = self.rng, sized(0.2, 1.4, self.rng)
        splashes = [
            width_m * complex(*rng.normal(0, 0.45, 2)) + blot(width_m / 7, rng, roughness=0.3)
            for _ in range(rng.integers(7))
        ]
        outlines = [blot(width_m, rng, roughness=0.3, stretch=sized(1, 4, rng)), *splashes]
        cover = self.sheet.drawn(centre + outline for outline in outlines)
        cover *= (0.8 + rng.uniform(0.3, 0.6) * self.grain).clip(0, 1.5)
        darker = rng.uniform(0.03, 0.14) * rng.choice([1, 1, -1])
        self.coat(cover, darker, darker * rng.uniform(0.08, 0.2))

    def patch(self, centre: complex) -> None:
        """A saw-cut repair in another mix, with a texture of its own and often a sealed edge."""
        sheet, rng = self.sheet, self.rng
        outline = centre + oblong(sized(0.5, 3, rng), sized(0.5, 2, rng))
        cover, darker = sheet.drawn([outline]), rng.uniform(0.02, 0.12) * rng.choice([1, -1])
        self.coat(cover, darker, darker * rng.uniform(0.1, 0.3))
        self.coat(cover * sheet.field(0.06, rng), 0, rng.uniform(0.001, 0.005))
        if rng.random() < 0.7:
            self.coat(sheet.drawn([outline], line_m=0.04), 0.3, rng.uniform(0.01, 0.04))

    def cracks(self, starts: list[complex]) -> None:
        """Sealed with bitumen."""
        rng, walks = self.rng, []
        for start in starts:
            headings = rng.uniform(0, 7) + rng.normal(0, 0.25, rng.integers(6, 30)).cumsum()
            walks.append(start + 0.2 * np.exp(1j * headings).cumsum())
        self.coat(self.sheet.drawn(walks, line_m=sized(0.015, 0.07, rng)), 0.35, 0.02)

    def litter(self, centres: list[complex]) -> None:
        """Drains, studs and stones."""
        for sign, group in ((1, centres[::3]), (-1, centres[1::3] + centres[2::3])):
            things = [c + blot(sized(0.05, 0.18, self.rng), self.rng, roughness=0.1) for c in group]
            self.coat(self.sheet.drawn(things), 0, sign * sized(0.01, 0.1, self.rng))

    def joints(self, spacing_m: float) -> None:
        sheet, rng = self.sheet, self.rng
        spans = (sheet.along_m + rng.normal(0, 0.2) * sheet.across_m) / spacing_m + rng.random()
        cover = sheet.band((spans - spans.round()) * spacing_m, sized(0.05, 0.3, rng))
        self.coat(cover, rng.uniform(0, 0.35), rng.uniform(-0.12, 0.04))


def clutter_c(surface: Surface, sheet: Sheet, heat: Conduction, rng: Generator) -> Floats:
    """What a camera reads above the temperature of clean, sound concrete."""
    finish = Finish(sheet, rng)
    finish.weather(surface)
    if surface.paint:
        finish.paint()
    if surface.joints_m:
        finish.joints(surface.joints_m)
    for centre in sheet.scattered(surface.stains, rng):
        finish.stain(centre)
    for centre in sheet.scattered(surface.patches, rng):
        finish.patch(centre)
    finish.cracks(sheet.scattered(surface.cracks, rng))
    finish.litter(sheet.scattered(surface.litter, rng))
    total = spread(finish.absorbs, heat.to_heating(heat.absorbed_w_m2), sheet.pixel_mm)
    total += SKY_BELOW_DECK_C * finish.emits
    girders = np.cos(np.pi * sheet.across_m / rng.uniform(1.8, 3.2) + rng.uniform(0, 7)) ** 4
    return total + surface.girders_c * girders * (1 if heat.weather.night else -1)
