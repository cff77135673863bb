"""Styles drawn at random, far more varied than any one tunnel, for a model to learn from."""

from dataclasses import replace
from math import exp, log

import numpy as np
from numpy.random import Generator

from inference.tunnels.simulation.styles import BONDS, Style


def any_style(rng: Generator) -> Style:
    """For 5 mm pixels. Courses are 8 to 130 pixels high."""
    draw = _Draw(rng)
    kinds = [draw.brick, draw.ashlar, draw.rock_faced, draw.rubble, draw.drawn, draw.jointless]
    style = kinds[rng.choice(len(kinds), p=[0.3, 0.22, 0.15, 0.16, 0.13, 0.04])]()
    turn_deg = draw.sometimes(0.4, rng.normal(0, 2)) + draw.sometimes(0.06, rng.uniform(0, 90))
    return replace(style, angle_deg=draw.sometimes(0.4, 90) + turn_deg)


class _Draw:
    def __init__(self, rng: Generator) -> None:
        self.rng = rng

    def between(self, low: float, high: float, chance: float = 1) -> float:
        """Evenly on a logarithmic scale, and 0 unless the chance comes up."""
        return self.sometimes(chance, exp(self.rng.uniform(log(low), log(high))))

    def sometimes(self, chance: float, value: float) -> float:
        return value if self.rng.random() < chance else 0

    def brick(self) -> Style:
        between = self.between
        course_mm = between(58, 90) if self.rng.random() < 0.6 else between(42, 190)
        style = Style(
            course_mm=course_mm,
            block_mm=course_mm * between(2.3, 4),
            joint_mm=course_mm * between(0.08, 0.24),
            bond=BONDS[self.rng.choice([*BONDS, "stretcher", "stretcher", "english"])],
            course_spread=between(0.01, 0.08, 0.3),
            block_spread=between(0.005, 0.2, 0.65),
            arris_mm=course_mm * between(0.02, 0.14, 0.8),
            corner_mm=course_mm * between(0.03, 0.25, 0.8),
            chips_mm=course_mm * between(0.005, 0.035, 0.8),
            boss_mm=between(0.5, 4, 0.3),
        )
        return self._weathered(style)

    def ashlar(self) -> Style:
        style = self._weathered(self._coursed_stone())
        if self.rng.random() < 0.2:
            return replace(style, repair=self.brick(), repaired=self.between(0.1, 0.4))
        return style

    def rock_faced(self) -> Style:
        between, stone = self.between, self._coursed_stone()
        boss_mm = between(8, 70)
        style = replace(
            stone,
            joint_mm=max(stone.joint_mm, stone.course_mm * between(0.02, 0.14)),
            boss_mm=self.sometimes(0.85, boss_mm),
            facets_mm=boss_mm * between(0.12, 0.5, 0.85),
            facet_stretch=between(0.6, 2.5),
            hollows_mm=boss_mm * between(0.3, 1, 0.5),
            margin_mm=stone.course_mm * between(0.03, 0.12, 0.25),
        )
        return replace(self._weathered(style), roughness_mm=between(0.3, 5))

    def rubble(self) -> Style:
        between, course_mm = self.between, self.between(120, 520)
        style = Style(
            course_mm=course_mm,
            block_mm=course_mm * between(1.05, 2.6),
            joint_mm=max(8, course_mm * between(0.04, 0.22)),
            bond=None,
            arris_mm=course_mm * between(0.02, 0.2, 0.9),
            chips_mm=course_mm * between(0.005, 0.025, 0.9),
            boss_mm=between(2, 25, 0.8),
            facets_mm=between(1.5, 10, 0.8),
            facet_stretch=between(0.6, 1.7),
            hollows_mm=between(4, 20, 0.5),
        )
        return replace(
            self._weathered(style),
            step_mm=between(1.5, 8),
            recess_mm=between(4, 25),
            roughness_mm=between(0.6, 4.5),
            undulation_mm=between(1, 8, 0.6),
            buttered=between(0.4, 1, 0.5),
            spalled=between(0.01, 0.06, 0.4),
        )

    def drawn(self) -> Style:
        """Flat faces and square grooves, as in a drawing or on new concrete blocks."""
        between, course_mm = self.between, self.between(50, 550)
        return Style(
            course_mm=course_mm,
            block_mm=course_mm * between(1, 3.6),
            joint_mm=min(between(5, 50), 0.25 * course_mm),
            bond=BONDS[self.rng.choice([*BONDS, *["stretcher"] * 6])],
            course_spread=between(0.05, 0.3, 0.2),
            block_spread=between(0.05, 0.3, 0.3),
            step_mm=between(0.2, 3, 0.4),
            level_mortar=True,
            spalled=between(0.02, 0.15, 0.2),
            scaled=between(0.03, 0.3, 0.25),
            deformation_mm=between(3, 150, 0.5),
            deformation_m=between(0.8, 4),
            footprint_px=np.float64(self.rng.choice([0, 0, 0, 1, 1, 2, 3])),
            scatter=between(0.1, 0.5, 0.15),
            noise_mm=between(0.1, 4, 0.6),
            holes=between(0.005, 0.1, 0.2),
        )

    def jointless(self) -> Style:
        style = self.drawn() if self.rng.random() < 0.4 else self.ashlar()
        return replace(style, rendered=1)

    def _coursed_stone(self) -> Style:
        between, course_mm = self.between, self.between(130, 600)
        return Style(
            course_mm=course_mm,
            block_mm=course_mm * between(1.2, 3.2),
            joint_mm=min(between(5, 45), 0.16 * course_mm),
            bond=BONDS[self.rng.choice(["stretcher", "stretcher", "raking", "flemish", "stack"])],
            course_spread=between(0.03, 0.3, 0.7),
            block_spread=between(0.08, 0.45, 0.85),
            snecked=between(0.1, 0.6, 0.35),
            arris_mm=between(2, 22, 0.8),
            corner_mm=course_mm * between(0.015, 0.2, 0.8),
            chips_mm=between(0.5, 4.5, 0.8),
            boss_mm=between(1, 10, 0.6),
            facets_mm=between(0.5, 3, 0.3),
        )

    def _weathered(self, style: Style) -> Style:
        between, ribbon = self.between, self.rng.random() < 0.06
        worn = replace(
            style,
            wander_mm=between(1, 0.06 * style.course_mm + 3, 0.8),
            joint_spread=between(0.05, 0.35, 0.8),
            perpend_spread=between(0.2, 0.9, 0.3),
            step_mm=between(0.4, 4, 0.95),
            roughness_mm=between(0.15, 1.8, 0.95),
            grain_mm=between(7, 40),
            tooling_mm=between(0.2, 1.2, 0.2),
            pits_mm=between(1, 6, 0.3),
            recess_mm=-between(3, 8) if ribbon else between(2.2, 14),
            recess_spread=between(0.1, 0.7, 0.85),
            level_mortar=self.rng.random() < 0.25,
            buttered=between(0.3, 0.9, 0.25),
            flush=between(0.04, 0.45, 0.6),
            lost=between(0.03, 0.4, 0.5),
            lost_mm=between(8, 45),
            spalled=between(0.02, 0.35, 0.75),
            spall_mm=between(4, 30),
            scaled=between(0.02, 0.25, 0.3),
            cracks_per_m2=between(0.2, 1.5, 0.4),
            crust=between(0.05, 0.35, 0.35),
            rendered=between(0.1, 0.5, 0.05),
            undulation_mm=between(0.5, 5, 0.45),
            fittings_per_m2=between(0.3, 1.5, 0.08),
            deformation_mm=between(3, 70, 0.8),
            deformation_m=between(1, 4),
        )
        return self._scanned(worn)

    def _scanned(self, style: Style) -> Style:
        between = self.between
        return replace(
            style,
            footprint_px=1 + between(0.2, 1 + min(style.joint_mm / 10, 2), 0.5),
            scatter=between(0.05, 0.6, 0.55),
            noise_mm=between(0.3, 2.6, 0.8),
            stripes_mm=between(0.1, 0.8, 0.15),
            resolution_mm=between(0.2, 1.5, 0.1),
            holes=between(0.003, 0.12, 0.35),
            dropouts=between(0.001, 0.06, 0.15),
            cables_per_m=between(0.3, 1.2, 0.2),
        )
