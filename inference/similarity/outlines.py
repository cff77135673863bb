"""The facade and its openings in a line drawing.

The lines cut the page into regions, and each region is grown to the middle of the lines around it.
The result therefore does not depend on the pen's width, and a crack may touch any outline.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from skimage.transform import ProjectiveTransform

from crackgen.patterns import Floats
from inference.similarity.errors import NotAPattern
from inference.similarity.ink import Mask

GAPS = (0.002, 0.006, 0.015)
"""The half-widths, as shares of the image, of the breaks in a line that are bridged, in turn."""
SMALLEST_FACADE = 0.03
SMALLEST_OPENING = (0.015, 0.05)
MOST_REGIONS = 300
EDGE = 0.02
TOO_BUSY = "This looks like a photo or a hatched drawing. Draw only the outlines and the cracks."


class Outline(NamedTuple):
    regions: NDArray[np.int32]
    lines: Mask
    """The ink, with its breaks bridged."""
    inside: Mask
    corners: Floats
    ridge: Floats
    """The top of a gable that no line parts from its wall: one point, or none."""

    @property
    def top(self) -> float:
        """Its height, as a share of the height of its eaves."""
        return float(self.to_unit(self.ridge)[:, 1].max(initial=1))

    @property
    def to_unit(self) -> ProjectiveTransform:
        """From pixels to the facade's unit square, whose origin is at the bottom left."""
        return ProjectiveTransform.from_estimate(self.corners, [(0, 0), (1, 0), (1, 1), (0, 1)])


def find_facade(ink: Mask) -> Outline:
    """The largest four-cornered shape that the lines enclose. `ink` needs a blank margin."""
    found = []
    for gap in GAPS:
        lines = ndimage.maximum_filter(ink, 2 * round(gap * max(ink.shape)) + 1)
        regions, _ = ndimage.label(~lines)
        nearest = ndimage.distance_transform_edt(lines, return_distances=False, return_indices=True)
        regions = regions[tuple(nearest)]
        shapes, count = ndimage.label(regions != regions[0, 0])
        if count == 0:
            continue
        inside = shapes == 1 + np.bincount(shapes.ravel())[1:].argmax()
        inside = _without_roof(inside, regions)
        corners = _corners(inside)
        area = _area(corners)
        is_filled = area > SMALLEST_FACADE * ink.size and 0.7 < inside.sum() / area < 1.6
        if not is_filled or not _is_rectangular(corners):
            continue
        top = inside.any(axis=1).argmax()
        for ridge in (np.empty((0, 2)), np.array([[np.flatnonzero(inside[top]).mean(), top]])):
            if _is_drawn(np.vstack([corners[:3], ridge, corners[3]]), lines):
                found.append((area, Outline(regions, lines, inside, corners, ridge)))
                break
        if found and _spans_its_lines(found[-1][1], lines):
            break
    if not found:
        raise NotAPattern("No facade was found. Draw it as a closed rectangle around the cracks.")
    return max(found, key=lambda candidate: candidate[0])[1]


def _area(corners: Floats) -> float:
    x, y = corners.T
    return max(1, abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)


def _without_roof(shape: Mask, regions: NDArray[np.int32]) -> Mask:
    """The shape less its topmost region, if that is what keeps it from having four corners."""

    def misfit(mask: Mask) -> float:
        return abs(mask.sum() / _area(_corners(mask)) - 1)

    if misfit(shape) < 0.04:
        return shape
    rows = np.flatnonzero(shape.any(axis=1))
    near_top = rows[len(rows) // 20]
    walls = shape & (regions != np.bincount(regions[near_top][shape[near_top]]).argmax())
    return walls if walls.sum() > 0.35 * shape.sum() and misfit(walls) < 0.04 else shape


def _is_rectangular(corners: Floats) -> bool:
    sides = np.roll(corners, -1, axis=0) - corners
    lengths = np.hypot(*sides.T)
    cosines = (sides * np.roll(sides, 1, axis=0)).sum(axis=1) / (lengths * np.roll(lengths, 1) + 1)
    return bool(abs(cosines).max() < 0.4)


def _is_drawn(corners: Floats, lines: Mask) -> bool:
    """Whether lines run along most of each side."""
    ends = np.roll(corners, -1, axis=0)
    x, y = np.linspace(corners, ends, 40).round().astype(int).T
    near_line = ndimage.maximum_filter(lines, 3 + int(0.03 * np.hypot(*(ends - corners).T).max()))
    return bool(near_line[y, x].mean(axis=1).min() > 0.7)


def _spans_its_lines(outline: Outline, lines: Mask) -> bool:
    """False where the shape may be only a window, in a facade whose outline has a break."""
    corners = np.vstack([outline.corners, outline.ridge])
    (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
    spread = np.ptp(np.flatnonzero(lines.any(axis=0))), np.ptp(np.flatnonzero(lines.any(axis=1)))
    return bool(right - left > 0.8 * spread[0] or bottom - top > 0.8 * spread[1])


def _corners(shape: Mask) -> Floats:
    """Bottom left, bottom right, top right and top left, as x and y in pixels."""
    rows = np.flatnonzero(shape.any(axis=1))
    lefts, rights = (
        shape[rows].argmax(axis=1),
        shape.shape[1] - 1 - shape[rows, ::-1].argmax(axis=1),
    )
    points = np.column_stack([np.r_[lefts, rights], np.r_[rows, rows]]).astype(float)
    unit = points / (np.ptp(points, axis=0) + 1)
    ways = [(-1, 1), (1, 1), (2, -1), (-2, -1)]  # The eaves, and not the ridge of a gable.
    return points[[(unit @ way).argmax() for way in ways]]


def find_openings(outline: Outline) -> tuple[list[Floats], list[int]]:
    """Boxes in the unit square, as left, bottom, right and top, and the regions that they cover."""
    regions, area = np.where(outline.inside, outline.regions, 0), _area(outline.corners)
    to_unit, top = outline.to_unit, outline.top
    windows = ndimage.find_objects(regions)
    if sum(window is not None for window in windows) > MOST_REGIONS:
        raise NotAPattern(TOO_BUSY)
    pieces = {}
    for label, window in enumerate(windows, 1):
        if window is not None:
            rows, columns = np.nonzero(regions[window][::2, ::2] == label)
            if len(rows):
                points = to_unit(2.0 * np.c_[columns, rows] + (window[1].start, window[0].start))
                box = np.r_[points.min(axis=0), points.max(axis=0)]
                if (box[:2] > (EDGE, -2 * EDGE)).all() and (box[2:] < (1 - EDGE, top - EDGE)).all():
                    pieces[label] = box, len(rows) * 4 / area
    boxes: list[Floats] = []
    covered: list[int] = []
    # Two pieces make one opening where a crack has been drawn straight through it.
    for group in [*combinations(pieces, 1), *combinations(pieces, 2)]:
        if any(label in covered for label in group):
            continue
        box = _around([pieces[label][0] for label in group])
        extent = box[2:] - box[:2]
        within = [label for label, (other, _) in pieces.items() if _contains(box, other)]
        if (extent > SMALLEST_OPENING).all() and (
            sum(pieces[label][1] for label in within) > 0.85 * extent.prod()
        ):
            covered += within
            touching = [other for other in boxes if _touch(box, other)]  # Panes of one window.
            boxes = [other for other in boxes if not _touch(box, other)]
            boxes.append(_around([box, *touching]))
    return boxes, covered


def _around(boxes: list[Floats]) -> Floats:
    return np.concatenate([np.min(boxes, axis=0)[:2], np.max(boxes, axis=0)[2:]])


def _contains(box: Floats, other: Floats) -> bool:
    return bool((other[:2] > box[:2] - EDGE / 2).all() and (other[2:] < box[2:] + EDGE / 2).all())


def _touch(box: Floats, other: Floats) -> bool:
    return bool((other[:2] < box[2:] + EDGE / 2).all() and (box[:2] < other[2:] + EDGE / 2).all())
