"""From a user's file to a pattern.

In a drawing, the outer rectangle is the facade, inner rectangles are openings, and other lines are
cracks.
"""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from pydantic import ValidationError
from scipy import ndimage
from skimage.morphology import skeletonize

from crackgen import Crack, Facade, Opening, Pattern
from crackgen.images import UnreadableFile, open_image
from crackgen.patterns import Floats, first_fault
from inference.similarity.clutter import is_clutter
from inference.similarity.errors import NotAPattern
from inference.similarity.ink import Mask, find_ink, is_textured, working_copy
from inference.similarity.legends import read_widths
from inference.similarity.outlines import EDGE, GAPS, TOO_BUSY, Outline, find_facade, find_openings
from inference.similarity.tracing import extended, trace_lines

NOMINAL_HEIGHT_M = 3.0
"""A drawing has no scale. The network needs none: it sees every facade as the unit square."""
SHORTEST_CRACK = 0.02
"""As a share of the facade's diagonal."""
SMALLEST_IN_BORDER = 0.4
MOST_INK = 0.35
MOST_CRACKS = 30


def read_pattern(path: Path) -> Pattern:
    """A pattern from its JSON, from one of Fissura's pictures, or from a line drawing."""
    if path.suffix.lower() == ".json":
        return _cracked(_read_json(path))
    return read_drawing(open_image(path))


def _cracked(pattern: Pattern) -> Pattern:
    if not pattern.cracks:
        raise NotAPattern("The facade has no cracks on it. Draw each crack as a dark line.")
    return pattern


def _read_json(path: Path) -> Pattern:
    try:
        return Pattern.model_validate_json(path.read_text("utf-8-sig"))
    except UnicodeError as error:
        raise UnreadableFile("It is not UTF-8 text. Save it as UTF-8.") from error
    except ValidationError as error:
        raise UnreadableFile(
            f"It is not a pattern ({first_fault(error)}). `fissura patterns` writes examples."
        ) from error


class _Reading(NamedTuple):
    outline: Outline
    boxes: list[Floats]
    traces: list[Floats]

    @property
    def longest_px(self) -> float:
        return max((np.hypot(*np.ptp(trace, axis=0)) for trace in self.traces), default=0)


def _read_lines(ink: Mask) -> _Reading:
    outline = find_facade(ink)
    if (ink & outline.inside).sum() > MOST_INK * outline.inside.sum():
        raise NotAPattern(TOO_BUSY)
    boxes, open_regions = find_openings(outline)
    masonry = outline.inside & ~np.isin(outline.regions, open_regions)
    clearance = 2 + int(0.002 * max(ink.shape))
    skeleton = skeletonize(outline.lines) & ndimage.minimum_filter(masonry, 2 * clearance + 1)
    points, to_unit = np.argwhere(skeleton)[:, ::-1].astype(float), outline.to_unit
    points = points[to_unit(points)[:, 1] < outline.top - EDGE / 2]  # Not the eaves or the roof.
    points = points[~is_clutter(to_unit(points), boxes)]
    diagonal = np.hypot(*(outline.corners[2] - outline.corners[0]))
    traces = [
        extended(trace, outline.lines, masonry)
        for trace in trace_lines(points, shortest_px=SHORTEST_CRACK * diagonal)
        if _is_on_facade(to_unit(trace) / (1, outline.top))
    ]
    traces = [t if _starts_at_an_edge(to_unit(t), boxes) else t[::-1] for t in traces]
    return _Reading(outline, boxes, traces)


def _read_within_border(ink: Mask) -> _Reading:
    """The outer rectangle may be the sheet's border. The cracks then lie in one of its boxes."""
    outer = _read_lines(ink)
    for left, bottom, right, top in outer.boxes:
        if right - left > SMALLEST_IN_BORDER:
            ring = [(left, bottom), (right, bottom), (right, top), (left, top)]
            x, y = outer.outline.to_unit.inverse(ring).astype(int).T
            reach, inner_ink = int(GAPS[-1] * max(ink.shape)), np.zeros_like(ink)
            window = np.s_[y.min() - reach : y.max() + reach, x.min() - reach : x.max() + reach]
            inner_ink[window] = ink[window]
            with suppress(NotAPattern):
                if (inner := _read_lines(inner_ink)).longest_px > outer.longest_px:
                    return inner
    return outer


def read_drawing(image: Image.Image) -> Pattern:
    pixels = working_copy(image)
    if is_textured(pixels):
        raise NotAPattern(TOO_BUSY)
    margin = int(1.1 * GAPS[-1] * max(pixels.shape)) + 4
    outline, boxes, traces = _read_within_border(np.pad(find_ink(pixels), margin))
    if len(traces) > MOST_CRACKS:
        raise NotAPattern(TOO_BUSY)
    sides = np.hypot(*(outline.corners - np.roll(outline.corners, -1, axis=0)).T)
    aspect = np.clip(sides[::2].sum() / sides[1::2].sum(), 0.05, 100)
    size = NOMINAL_HEIGHT_M * np.array([round(aspect, 2), 1])
    corners, bounds = np.vstack([outline.corners, outline.ridge]), (1, outline.top)
    widths = read_widths(pixels, corners - margin, [trace - margin for trace in traces])
    facade = _facade(outline, [box.clip(0, np.tile(bounds, 2)) for box in boxes], size)
    cracks = tuple(
        Crack.through(outline.to_unit(trace).clip(0, bounds) * size, widths_mm)
        for trace, widths_mm in zip(traces, widths, strict=True)
    )
    return _cracked(Pattern(facade=facade, cracks=cracks))


def _facade(outline: Outline, boxes: list[Floats], size: Floats) -> Facade:
    """`size` is that of the wall below its eaves."""
    ridge = outline.to_unit(outline.ridge).clip(0, (1, outline.top))
    ring = (np.vstack([(0, 0), (1, 0), (1, 1), ridge, (0, 1)]) * size).round(3)
    return Facade(
        width_m=size[0],
        height_m=ring[:, 1].max(),
        openings=tuple(_opening(box, size) for box in boxes),
        outline_m=ring.tolist() if outline.top > 1 else None,
    )


def _opening(box: Floats, size: Floats) -> Opening:
    is_door = box[1] < EDGE
    left, bottom, right, top = (box * np.tile(size, 2)).round(3)
    bottom = 0 if is_door else bottom
    return Opening(
        kind="door" if is_door else "window",
        x_m=left,
        y_m=bottom,
        width_m=round(right - left, 3),
        height_m=round(top - bottom, 3),
    )


def _is_on_facade(points: Floats) -> bool:
    """False for a line that only follows the outline, as eaves under a roof do."""
    return bool((abs(points - 0.5) < 0.5 - EDGE).all(axis=1).mean() > 0.3)


def _starts_at_an_edge(points: Floats, boxes: list[Floats]) -> bool:
    """Cracks open from an edge or an opening, so that end is taken to be the wide one."""
    ends = points[[0, -1]]
    gaps = [np.minimum(ends, 1 - ends).min(axis=1)]
    gaps += [np.maximum(box[:2] - ends, ends - box[2:]).max(axis=1) - EDGE for box in boxes]
    first, last = np.min(gaps, axis=0)
    return bool(first <= last)
