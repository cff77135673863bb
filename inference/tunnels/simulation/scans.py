"""Simulated lidar scans of masonry tunnels, whose true shape and relief are known."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Literal

import laspy
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from inference.segmentation.blocks import without_specks
from inference.tunnels.simulation.linings import Simulated, simulate
from inference.tunnels.simulation.styles import STYLES, Style

Values = NDArray[np.float64]
COURSE_M, BLOCK_M, JOINT_M = 0.3, 0.6, 0.02
WALL_PIXEL_M = 0.005
LONGEST_BUILD_M = 10
"""A tunnel is built in lengths, with a straight joint between them."""


@dataclass(frozen=True)
class Scan:
    """`along` runs from 0, and `across` from the crown to the right. Relief is inwards."""

    length_m: float = 30
    profile: Literal["horseshoe", "ellipse", "arch", "circle"] = "horseshoe"
    width_m: float = 4.6
    curve_radius_m: float = 250
    grade: float = 0.015
    heading_deg: float = 30
    swell: float = 0.015
    """How much the section widens and narrows, over 35 m."""
    origin: tuple[float, float, float] = (451_234.0, 5_206_789.0, 88.0)
    spacing_m: float = 0.01
    noise_m: float = 0.001
    clutter: bool = True
    """Track bed, rails, cables, a niche, a portal's face, a hole and stray points."""
    damage: bool = True
    seed: int = 0
    spall_m: float = 2
    masonry: Style | None = None
    """Without one, the lining is of plain, equal blocks with square grooves."""

    @cached_property
    def wall(self) -> Simulated:
        """The masonry, laid out as a depth map is, with the foot of the right wall at the top."""
        if not self.masonry:
            raise ValueError("This scan has no masonry. Give it a style, such as STYLES['brick'].")
        style = replace(self.masonry.unscanned(), deformation_mm=0)
        count = ceil(self.length_m / LONGEST_BUILD_M)
        shape = (
            ceil(2 * self.half_girth_m / WALL_PIXEL_M),
            ceil(self.length_m / count / WALL_PIXEL_M),
        )
        lengths = [
            simulate(style, shape, seed=1000 * self.seed + number, pixel_mm=1000 * WALL_PIXEL_M)
            for number in range(count)
        ]
        for length in lengths[1:]:
            length.depth_mm[:, :3], length.joints[:, :3] = -style.recess_mm, True
            length.face_loss_mm[:, :3] = 0
        return Simulated(
            np.hstack([length.depth_mm for length in lengths]),
            np.hstack([without_specks(length.joints) for length in lengths]),
            np.hstack([length.face_loss_mm for length in lengths]),
        )

    @property
    def block_count(self) -> int:
        """Of the masonry, with the blocks that its edges cut and those that clutter hides."""
        return int(self.wall.blocks.max())

    def on_wall(
        self, plane: np.ndarray, along: Values, across: Values, *, order: int = 0
    ) -> Values:
        """One of the wall's planes, at these places. An `order` of 1 interpolates."""
        places = np.array([self.half_girth_m - across, along]) / WALL_PIXEL_M - 0.5
        return map_coordinates(plane, places, float, order=order, mode="nearest")

    @cached_property
    def _section(self) -> tuple[Values, Values, Values]:
        """Across, right and up, from the crown to the foot of the right wall."""
        half, turn = self.width_m / 2, np.linspace(0, 1, 2000)
        if self.profile == "arch":
            angle = np.minimum(2 * turn, 1) * np.pi / 2
            u, v = half * np.sin(angle), half * (np.cos(angle) - np.maximum(2 * turn - 1, 0))
        elif self.profile == "horseshoe":
            angle = turn * np.radians(132)
            u, v = half * np.sin(angle), half * np.cos(angle) * np.where(angle > np.pi / 2, 1.7, 1)
        else:
            angle, tall = turn * np.radians(125), 1.25 if self.profile == "ellipse" else 1
            u, v = half * np.sin(angle), half * tall * np.cos(angle)
        return np.concatenate([[0], np.hypot(np.diff(u), np.diff(v)).cumsum()]), u, v

    @property
    def half_girth_m(self) -> float:
        return float(self._section[0][-1])

    @property
    def bulge_at(self) -> tuple[float, float]:
        """It is 30 mm high, 3 m long and 2 m wide."""
        return 0.3 * self.length_m, 0.4 * self.half_girth_m

    @property
    def spall_at(self) -> tuple[float, float]:
        """It is 20 mm deep, and `spall_m` square."""
        return 0.7 * self.length_m, -0.3 * self.half_girth_m

    def relief(self, along: Values, across: Values) -> Values:
        if self.masonry:
            relief = self.on_wall(self.wall.depth_mm, along, across, order=1) / 1000
        else:
            relief = self._plain_blocks(along, across)
        if self.damage:
            out = np.hypot((along - self.bulge_at[0]) / 1.5, across - self.bulge_at[1]).clip(0, 1)
            off = np.maximum(abs(along - self.spall_at[0]), abs(across - self.spall_at[1]))
            relief += 0.03 * np.cos(out * np.pi / 2) ** 2 - 0.02 * (off < self.spall_m / 2)
        return relief

    def on_lining(self, along: Values, across: Values, proud: Values | float) -> Values:
        arc, *sides = self._section
        u, v = (np.interp(abs(across), arc, side) for side in sides)
        du, dv = (np.interp(abs(across), arc, np.gradient(side, arc)) for side in sides)
        u = u * (1 + self.swell * np.sin(2 * np.pi * along / 35 + self.seed))
        return self._placed(along, np.sign(across) * (u + proud * dv), v - proud * du)

    def chunks(self) -> Iterator[Values]:
        """A few metres at a time, in no order."""
        rng, edges = np.random.default_rng(self.seed), np.linspace(0, self.length_m, 24)
        for number in rng.permutation(len(edges) - 1):
            yield rng.permutation(self._stretch(edges[number], edges[number + 1], rng))

    def write(self, path: Path, *, per_metre: float = 1) -> Path:
        header = laspy.LasHeader(point_format=0)
        header.scales, header.offsets = (
            np.full(3, 1e-4 * per_metre),
            np.multiply(self.origin, per_metre),
        )
        with laspy.open(path, "w", header=header) as file:
            for points in self.chunks():
                record = laspy.ScaleAwarePointRecord.zeros(len(points), header=header)
                record.x, record.y, record.z = points.T * per_metre
                file.write_points(record)
        return path

    def _plain_blocks(self, along: Values, across: Values) -> Values:
        course, up = np.divmod(across + 60, COURSE_M)
        block, on = np.divmod(along + course % 2 * BLOCK_M / 2, BLOCK_M)
        faces = np.random.default_rng(self.seed).normal(0, 0.002, (97, 89))
        relief = faces[course.astype(int) % 97, block.astype(int) % 89]
        return np.where((up < JOINT_M) | (on < JOINT_M), -0.008, relief)

    def _stretch(self, start: float, end: float, rng: np.random.Generator) -> Values:
        def scatter(low: float, high: float) -> tuple[Values, Values]:
            count = int((end - start) * (high - low) / self.spacing_m**2)
            return rng.uniform(start, end, count), rng.uniform(low, high, count)

        girth = self.half_girth_m
        along, across = scatter(-girth, girth)
        proud = self.relief(along, across) + rng.normal(0, self.noise_m, len(along))
        if not self.clutter:
            return self.on_lining(along, across, proud)
        for cable in (0.62 * girth, 0.65 * girth, -0.7 * girth):  # Each hides the wall behind it.
            proud[abs(across - cable + 0.02 * np.sin(3 * along)) < 0.025] = 0.12
        proud[(abs(along - 0.5 * self.length_m) < 0.5) & (across < 1.8 - girth)] = -0.6
        seen = np.hypot(along - 0.85 * self.length_m, across - 1) > 0.4
        parts = [self.on_lining(along[seen], across[seen], proud[seen])]
        foot, floor = self._section[1][-1], self._section[2][-1]
        along, u = scatter(-foot, foot)
        rails = 0.17 * (abs(abs(u) - 0.75) < 0.035) + 0.04 * (along % 0.65 < 0.25) * (abs(u) < 1.2)
        parts.append(self._placed(along, u, floor + rails + rng.normal(0, 0.015, len(u))))
        strays = rng.normal(0, 3 * self.width_m, (2, 50))
        parts.append(self._placed(rng.uniform(start, end, 50), *strays))
        if start == 0:
            across, behind = rng.uniform(
                [-girth, -2], [girth, 0], (int(girth / self.spacing_m**2), 2)
            ).T
            parts.append(self.on_lining(0 * across, across, behind))
        return np.concatenate(parts)

    def _placed(self, along: Values, right: Values, up: Values) -> Values:
        first = np.radians(self.heading_deg)
        level = (along - up * self.grade) / np.hypot(1, self.grade)
        heading, radius = first + level / self.curve_radius_m, self.curve_radius_m + right
        x = radius * np.sin(heading) - self.curve_radius_m * np.sin(first)
        y = self.curve_radius_m * np.cos(first) - radius * np.cos(heading)
        z = (along * self.grade + up) / np.hypot(1, self.grade)
        return np.column_stack([x, y, z]) + self.origin


def demonstration() -> Scan:
    """A short stone tunnel for 7.5 mm pixels, with spalls, a bulge and soot.

    Its two repairs are of worn, partly flush-pointed brick, which a model finds hard.
    """
    masonry = replace(
        STYLES["ashlar"],
        course_mm=260,
        block_mm=520,
        joint_mm=18,
        snecked=0.08,
        boss_mm=5,
        facets_mm=1.5,
        flush=0.1,
        crust=0.12,
        spalled=0.08,
        spall_mm=22,
        cracks_per_m2=0.12,
        repair=replace(STYLES["worn-brick"], course_mm=90, joint_mm=13, step_mm=0.8, flush=0.4),
        repaired=0.07,
    )
    return Scan(length_m=8, width_m=3.4, spacing_m=0.0063, spall_m=0, masonry=masonry, seed=3)
