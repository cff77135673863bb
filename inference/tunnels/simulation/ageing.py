"""What befalls a wall once it is built: repairs, cracks, coatings and movement."""

from math import prod, sqrt

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw
from scipy.ndimage import distance_transform_edt, uniform_filter

from inference.segmentation.rasters import Floats
from inference.tunnels.simulation.fields import Shape, patches, rough, smooth
from inference.tunnels.simulation.styles import Style
from inference.tunnels.simulation.walls import NARROWEST_LABEL_PX, Wall, build_wall

REPAIRS_EVERY_M = 5


def age(wall: Wall, style: Style, pixel_mm: float, rng: Generator) -> None:
    """In place."""
    depth, course_px = wall.depth_mm, style.course_mm / pixel_mm
    shape = depth.shape[0], depth.shape[1]
    if style.repair:
        count = max(1, round(shape[1] * pixel_mm / 1000 / REPAIRS_EVERY_M))
        for _ in range(count):
            _rebuild_part(wall, style.repair, style.repaired / count, pixel_mm, rng)
    if cracks := rng.poisson(style.cracks_per_m2 * prod(shape) * (pixel_mm / 1000) ** 2):
        depth -= _cracks(shape, cracks, pixel_mm, rng)
    if style.crust:
        cover = 0.85 * patches(shape, style.crust, 4 * course_px, rng, edge=2)
        softened = uniform_filter(depth, 2 * round(style.joint_mm / pixel_mm / 2) + 3)
        depth += cover * (softened - depth + 0.6 * rough(shape, 15 / pixel_mm, rng))
    if style.rendered:
        cover = patches(shape, style.rendered, 1200 / pixel_mm, rng, edge=40)
        coat = rng.uniform(0, 1.5) ** 2 * rough(shape, rng.uniform(8, 60) / pixel_mm, rng)
        depth += cover * (coat + style.boss_mm + rng.uniform(0, 15) - depth)
        wall.joints[cover > 0.5], wall.face_loss_mm[cover > 0.5] = False, 0
    if style.scaled:
        loss_mm = rng.uniform(0.3, 1.3) * style.spall_mm * _scales(shape, style, pixel_mm, rng)
        depth -= loss_mm
        wall.face_loss_mm[:] += loss_mm * ~wall.joints
    if style.undulation_mm:
        depth += style.undulation_mm * rough(shape, course_px * rng.uniform(0.25, 0.6), rng)
    if style.fittings_per_m2:
        count = rng.poisson(style.fittings_per_m2 * prod(shape) * (pixel_mm / 1000) ** 2)
        proud = _fittings(shape, count, rng)
        np.copyto(depth, proud + style.boss_mm, where=proud > 0)
    if style.deformation_mm:
        depth += style.deformation_mm * smooth(shape, 500 * style.deformation_m / pixel_mm, rng)


def _rebuild_part(wall: Wall, style: Style, share: float, pixel_mm: float, rng: Generator) -> None:
    """Whole blocks are cut out, so the new work is toothed into the old."""
    shape = np.array(wall.owners.shape)
    oblong = rng.uniform(0.7, 1.4) ** np.array([1, -1])
    size = (sqrt(share * shape.prod()) * oblong).astype(int).clip(1, shape)
    top, left = rng.integers(shape - size + 1)
    areas = np.bincount(wall.owners.ravel())
    chosen = wall.owners[top : top + size[0], left : left + size[1]]
    removed = (2 * np.bincount(chosen.ravel(), minlength=len(areas)) > areas)[wall.owners]
    if not removed.any():
        return
    rows, columns = (np.flatnonzero(removed.any(axis=axis)) for axis in (1, 0))
    window = np.s_[max(rows[0] - 1, 0) : rows[-1] + 2, max(columns[0] - 1, 0) : columns[-1] + 2]
    inside = removed[window]
    new = build_wall(style, inside.shape, pixel_mm, rng)
    seam_px = max(style.joint_mm / pixel_mm, NARROWEST_LABEL_PX) / 2
    seam = (distance_transform_edt(inside) <= seam_px + 0.5) & ~inside.all()
    new.depth_mm[seam], new.joints[seam], new.face_loss_mm[seam] = -style.recess_mm, True, 0
    new.depth_mm[:] += rng.normal(0, 3)
    new.owners[:] += len(areas)
    for old_plane, new_plane in zip(wall, new, strict=True):
        np.copyto(old_plane[window], new_plane, where=inside)


def _scales(shape: Shape, style: Style, pixel_mm: float, rng: Generator) -> Floats:
    """Where a layer is gone: in ragged patches, or in a piece that was cut out."""
    if rng.random() < 0.8:
        width_px = rng.uniform(80, 600) / pixel_mm
        return patches(shape, style.scaled, width_px, rng, edge=np.float64(rng.choice([2, 8, 40])))
    cut, size = np.zeros(shape, np.float32), (sqrt(style.scaled) * np.array(shape)).astype(int)
    top, left = rng.integers(shape - size + 1)
    cut[top : top + size[0], left : left + size[1]] = 1
    return cut


def _fittings(shape: Shape, count: int, rng: Generator) -> Floats:
    """How far they stand out."""
    sheet = Image.new("F", shape[::-1])
    for _ in range(count):
        heading = np.exp(1j * (rng.choice([0, np.pi / 2]) + rng.normal(0, 0.05)))
        middle, half = complex(*rng.uniform(0, shape[::-1])), heading * rng.choice([6, 20, 400])
        line = [(end.real, end.imag) for end in (middle - half, middle + half)]
        ImageDraw.Draw(sheet).line(line, rng.uniform(15, 60), int(rng.integers(3, 10)))
    return np.asarray(sheet)


def _cracks(shape: Shape, count: int, pixel_mm: float, rng: Generator) -> Floats:
    """Their depths. They wander across blocks and joints alike, and are not joints."""
    sheet = Image.new("F", shape[::-1])
    for _ in range(count):
        steps = int(rng.integers(10, 80))
        headings = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.15, steps).cumsum()
        path = (np.exp(1j * (headings + rng.normal(0, 0.6, steps))) * 20 / pixel_mm).cumsum()
        path += complex(*rng.uniform(0, shape[::-1])) - path.mean()
        line = [(place.real, place.imag) for place in path]
        ImageDraw.Draw(sheet).line(line, rng.uniform(2, 9), int(rng.choice([1, 1, 2])))
    return np.asarray(sheet) * (1 + 0.4 * smooth(shape, 8, rng)).clip(0)
