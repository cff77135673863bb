"""Finding a deck in its mosaic: within the data, and between two straight steps in temperature."""

from math import ceil, prod, sqrt
from typing import NamedTuple

import numpy as np
import shapely
from rasterio.transform import Affine
from scipy import ndimage

from inference.decks.axes import Axis
from inference.decks.shapes import Shape, as_one, both, joined, moved, parts, traced
from inference.errors import Unusable
from inference.segmentation.kinds import KINDS
from inference.segmentation.rasters import Floats
from inference.segmentation.resampling import Grid, reduced
from inference.segmentation.signals import HEAT_UNIT, Source

MOST_PIXELS, MOST_CORNERS, PROBES = 1_000_000, 200, 20_000
LEAST_STEP_C, FAINTEST_STEP_C = 2, 0.6
"""Between the deck and the ground or water beside it."""
NARROWEST_M, NARROWEST_SHARE = 3.5, 0.15
WIDEST_M, ASLANT_M, ASLANT_DEG = 25, 12, 10
"""A wider mosaic is not all deck, nor is a fairly wide one that a long band crosses aslant."""
STEP_PX = 3
"""Of the overview, to either side of an edge."""


class Outline(NamedTuple):
    shape: Shape
    trimmed_percent: float
    """Of the data, which was taken for the ground beside the deck."""


def find_outline(mosaic: Grid, *, pixel_m: float | None, night: bool) -> Outline:
    step = ceil(sqrt(prod(mosaic.extent.shape) / MOST_PIXELS))
    source = Source(reduced(mosaic, step), KINDS["delamination"])
    (values,), valid = source.raster.read(source.extent)
    degrees = np.where(valid, values * HEAT_UNIT["float"] / source.unit, np.nan)
    (found,) = traced(ndimage.binary_fill_holes(valid).view(np.uint8), 1)
    largest = max(part.area for part in found)
    if largest < 64:
        raise Unusable(f"{mosaic.name} has too few pixels that hold data to be a deck's mosaic.")
    data = joined(part for part in found if part.area > 0.02 * largest)
    band = _deck_band(degrees, Axis.of(data), (pixel_m or 0) * step, night=night)
    deck = both(data, band) if band else data
    down, across = np.divide(mosaic.extent.shape, valid.shape)
    outline = moved(_in_few_corners(deck), Affine.scale(across, down))
    return Outline(outline, 100 - 100 * deck.area / data.area)


def _in_few_corners(shape: Shape) -> Shape:
    """So that it can be edited."""
    for doubling in range(10):
        simple = shape.simplify(1.6 * 2**doubling)
        if shapely.get_num_coordinates(simple) <= MOST_CORNERS:
            break
    return as_one(parts(simple))


def _deck_band(degrees: Floats, data: Axis, pixel_m: float, *, night: bool) -> Shape | None:
    """Between the outermost steps. A shadow alone has one step, or is cooler than both sides."""
    angle, narrowest_px = _straightest(degrees), NARROWEST_M / pixel_m if pixel_m else 0
    aslant = abs(np.sin(2 * (angle - data.angle))) > np.sin(np.radians(2 * ASLANT_DEG))
    has_ground = data.width_px * pixel_m > (ASLANT_M if aslant else WIDEST_M)
    least_c = FAINTEST_STEP_C if has_ground else LEAST_STEP_C
    rows, columns = np.nonzero(~np.isnan(degrees))
    across = (rows + 0.5) * np.cos(angle) - (columns + 0.5) * np.sin(angle)
    bins = (across - across.min()).astype(int)
    counts = np.bincount(bins)
    long = np.flatnonzero(counts >= 0.3 * counts.max())
    profile = np.asarray(ndimage.median(degrees[rows, columns], bins, long))
    rises = profile[2 * STEP_PX :] - profile[: -2 * STEP_PX]
    for sign in (1, -1) if night or has_ground else (1,):
        ups, downs = (np.flatnonzero(way * sign * rises > least_c) for way in (1, -1))
        if not len(ups) or not len(downs):
            continue
        first = _steepest(sign * profile, int(ups[0]))
        last = _steepest(-sign * profile, max(0, int(downs[-1]) - 2 * STEP_PX))
        if (
            not max(narrowest_px, NARROWEST_SHARE * len(profile))
            < last - first
            < counts.max() / 1.5
        ):
            continue
        left, deck, right = (sign * np.median(part) for part in np.split(profile, [first, last]))
        if deck - max(left, right) > least_c:
            reach, (top, bottom) = sum(degrees.shape), long[[first, last]] + across.min()
            return moved(
                shapely.box(-reach, top, reach, bottom), Affine.rotation(np.degrees(angle))
            )
    return None


def _steepest(profile: Floats, start: int) -> int:
    """The first bin past the greatest rise near `start`."""
    return start + 1 + int(np.diff(profile[start : start + 4 * STEP_PX + 1]).argmax())


def _straightest(degrees: Floats) -> float:
    """The direction in which the steepest places line up best, as in a Hough transform."""
    down, across = np.nan_to_num(np.gradient(ndimage.uniform_filter(np.nan_to_num(degrees), 3)))
    inner = ndimage.binary_erosion(~np.isnan(degrees), iterations=3)
    slopes = np.hypot(down, across) * inner
    steepest = np.argsort(slopes, axis=None)[-PROBES:]
    rows, columns = np.unravel_index(steepest, slopes.shape)
    down, across = (part[rows, columns] * inner[rows, columns] for part in (down, across))

    def sharpness(angle: float) -> float:
        offsets = rows * np.cos(angle) - columns * np.sin(angle)
        rises = down * np.cos(angle) - across * np.sin(angle)
        sums = np.bincount((offsets - offsets.min()).astype(int), rises)
        return float(np.square(sums).sum())

    rough = max(np.radians(np.arange(0, 180, 0.5)), key=sharpness)
    return float(max(rough + np.radians(np.linspace(-0.5, 0.5, 41)), key=sharpness))
