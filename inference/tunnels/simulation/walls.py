"""Giving blocks their faces, and filling the joints between them."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter, minimum_filter, uniform_filter

from inference.segmentation.rasters import Floats, Mask
from inference.tunnels.simulation.fields import Shape, facets, patches, rough, smooth
from inference.tunnels.simulation.layouts import Layout, Numbers, set_out
from inference.tunnels.simulation.styles import Style

NARROWEST_LABEL_PX = 3
SHUFFLE_PX = 48
"""Each block takes its texture from up to this far away, so that none runs on across a joint."""


class Wall(NamedTuple):
    depth_mm: Floats
    joints: Mask
    owners: Numbers
    face_loss_mm: Floats


def build_wall(style: Style, shape: Shape, pixel_mm: float, rng: Generator) -> Wall:
    mason = _Mason(style, set_out(style, shape, pixel_mm, rng), pixel_mm, rng)
    half_mm = mason.half_joints()
    inset_mm = mason.layout.inset_mm
    within_mm = inset_mm - half_mm
    levels, loss_mm = mason.levels(), mason.face_loss()
    mortar = mason.mortar(levels, loss_mm, (inset_mm / half_mm).clip(0, 1))
    faces = levels - loss_mm + mason.dressing(within_mm.clip(0))
    # The share of a pixel that a joint covers, even one that is narrower than the pixel.
    edge_mm = max(min(style.footprint_px, 1), 0.01) * pixel_mm
    share = 1 - (0.5 - within_mm / edge_mm).clip(0, 1)
    share += (0.5 - (inset_mm + half_mm) / edge_mm).clip(0, 1)
    if style.buttered:
        spread_px = 0.5 * style.joint_mm / pixel_mm + 0.5
        edges = gaussian_filter(
            np.array([share * faces, share], np.float32), spread_px, axes=(1, 2)
        )
        beside = edges[0] / edges[1].clip(1e-3)
        smeared = style.buttered * (0.7 + 0.4 * smooth(shape, mason.course_px / 1.5, rng))
        mortar += (
            (smeared * (0.6 + 0.8 * edges[1])).clip(0, 1) * (beside - mortar) * (edges[1] > 1e-3)
        )
    if style.arris_mm:
        rounded = 1 - (within_mm / (style.arris_mm * mason.each(0.5, 1.5))).clip(0, 1)
        faces -= 0.7 * (faces - mortar).clip(0, 3 * style.arris_mm) * rounded**2
    joints = inset_mm < np.maximum(half_mm, NARROWEST_LABEL_PX / 2 * pixel_mm)
    return Wall(mortar + share * (faces - mortar), joints, mason.layout.owners, loss_mm * ~joints)


class _Mason:
    def __init__(self, style: Style, layout: Layout, pixel_mm: float, rng: Generator) -> None:
        self.style, self.layout, self.pixel_mm, self.rng = style, layout, pixel_mm, rng
        self.count, self.course_px = int(layout.owners.max()) + 1, style.course_mm / pixel_mm
        self.shape = height, width = layout.owners.shape[0], layout.owners.shape[1]
        self.quarry = height + SHUFFLE_PX, width + SHUFFLE_PX
        down, across = rng.integers(SHUFFLE_PX, size=(2, self.count))
        self.sources = np.arange(height)[:, None] * self.quarry[1] + np.arange(width)
        self.sources += self._spread(down * self.quarry[1] + across)

    def each(self, low: float, high: float) -> Floats:
        """One random number for each block."""
        return self._spread(self.rng.uniform(low, high, self.count).astype(np.float32))

    def half_joints(self) -> Floats:
        style, half_mm = self.style, np.full(self.shape, self.style.joint_mm / 2, np.float32)
        if style.joint_spread:
            uneven = self.each(-1.2, 1.2) + 0.7 * smooth(self.shape, self.course_px, self.rng)
            half_mm *= (1 + style.joint_spread * uneven).clip(0.4)
        if style.chips_mm:
            chips = self._quarried(rough(self.quarry, 1.5 + self.course_px / 25, self.rng))
            half_mm += style.chips_mm * (0.6 * chips + 1.5 * (chips - 1).clip(0))
        return half_mm.clip(0.2 * style.joint_mm)

    def levels(self) -> Floats:
        stand, lean, tilt = self.rng.standard_normal((3, self.count), np.float32)
        leaning = self._spread(lean) * self.layout.along + self._spread(tilt) * self.layout.up
        return self.style.step_mm * (self._spread(stand) + 0.5 * leaning)

    def dressing(self, within_mm: Floats) -> Floats:
        """The relief of each face, over its own plane."""
        style, rng, quarry = self.style, self.rng, self.quarry
        grain_px, texture = style.grain_mm / self.pixel_mm, np.zeros(quarry, np.float32)
        if style.roughness_mm:
            texture += style.roughness_mm * rough(quarry, grain_px, rng)
        if style.tooling_mm:
            stroke = float(rng.choice([1 / 8, 8]))
            cell_px = max(grain_px / 2, 1.5) / min(stroke, 1)
            texture += style.tooling_mm * smooth(quarry, cell_px, rng, stretch=stroke)
        if style.pits_mm:
            texture -= 2 * style.pits_mm * (smooth(quarry, 1.5 * grain_px, rng) - 1.8).clip(0)
        relief = self._quarried(texture) * self.each(0.4, 1.6)
        if style.boss_mm or style.facets_mm:
            rise_mm = style.course_mm * self.each(0.08, 0.4)
            rise = 1 - np.exp(-(within_mm - style.margin_mm).clip(0) / rise_mm)
            lumps = 1 + 0.35 * self._quarried(smooth(quarry, self.course_px / 2, rng))
            boss = style.boss_mm * self.each(0.1, 1.7) * lumps
            stretch = style.facet_stretch
            if style.hollows_mm:
                hollows = smooth(quarry, self.course_px / 3.5, rng, stretch=stretch) - 0.8
                boss -= style.hollows_mm * np.tanh(self._quarried(hollows).clip(0))
            if style.facets_mm:
                scar_px = self.course_px * rng.uniform(0.3, 0.8)
                scars = facets(quarry, scar_px, rng, stretch=stretch)
                scars += 0.3 * facets(quarry, self.course_px * rng.uniform(0.12, 0.25), rng)
                boss += style.facets_mm * self._quarried(scars) * self.each(0.3, 1.5)
            relief += rise * boss
        return relief

    def face_loss(self) -> Floats:
        """Spalls gather in groups. Half take the whole face, and the others a part."""
        style, rng = self.style, self.rng
        if not style.spalled:
            return np.zeros(self.shape, np.float32)
        exposure = np.ones(self.count, np.float32)
        weather = smooth(self.shape, 5 * self.course_px, rng)[::3, ::3]
        exposure[self.layout.owners[::3, ::3]] = np.exp(weather - 0.5)
        spalled = rng.random(self.count) < style.spalled * exposure
        depths = spalled * style.spall_mm * rng.lognormal(-0.25, 0.7, self.count).clip(0, 5)
        ragged = self._quarried(rough(self.quarry, self.course_px / 7, rng))
        side = self.each(-1.5, 1.5) * self.layout.along + self.each(-1, 1) * self.layout.up
        extent = ((0.5 * ragged + side + self.each(-0.5, 3.5)) * self.each(0.5, 5)).clip(0, 1)
        return self._spread(depths.astype(np.float32)) * extent * (1 + 0.12 * ragged)

    def mortar(self, levels: Floats, loss_mm: Floats, sideways: Floats) -> Floats:
        """`sideways` is 0 in the middle of a joint, and 1 at its sides."""
        style, rng, shape = self.style, self.rng, self.shape
        width_px, patch_px = 2 * round(style.joint_mm / self.pixel_mm / 2) + 3, 3 * self.course_px
        recess = np.full(shape, style.recess_mm, np.float32)
        if style.recess_spread:
            recess *= np.exp(style.recess_spread * rough(shape, self.course_px / 2, rng))
            recess *= 1 - rng.uniform(0, 0.5) * sideways**2
        if style.lost:
            gone = patches(shape, style.lost, 0.5 * patch_px, rng, edge=5)
            recess += style.lost_mm * gone * (1 + 0.25 * smooth(shape, width_px, rng))
        # Where it is flush, mortar is struck from face to face. Elsewhere it lies behind both.
        behind = np.where(patches(shape, 0.6, patch_px, rng, edge=1) > 0.5, loss_mm, 0.3 * loss_mm)
        struck = uniform_filter(levels - 0.3 * loss_mm, width_px)
        recessed = uniform_filter(minimum_filter(levels - behind, width_px), width_px) - recess
        if style.level_mortar:
            recessed = -recess
        flush = 0.9 * patches(shape, style.flush, patch_px, rng, edge=2)
        sand = 0.4 * style.roughness_mm * smooth(shape, style.grain_mm / self.pixel_mm, rng)
        return recessed + flush * (struck - recessed) + rng.uniform(0.2, 1.5) * sand

    def _spread(self, of_blocks: np.ndarray) -> np.ndarray:
        return of_blocks.take(self.layout.owners)

    def _quarried(self, field: Floats) -> Floats:
        return field.take(self.sources)
