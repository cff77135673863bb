"""The picture that people see: the facade to scale, its cracks, and a legend of widths.

A change to what this draws changes what raters judged, so it needs a new `DRAWING_VERSION`, with
the old drawing kept for the patterns that name it.
"""

from functools import cache
from io import BytesIO
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from crackgen.patterns import WIDEST_MM, WIDTH_CATEGORIES_MM, Crack, Floats, Pattern, distance_along

DRAWING_VERSION = 1
SIZE_PX = (1200, 590)
FACADE_BOX_PX = (1140, 480)
BASELINE_PX = 500
"""Every facade stands on this row, centred, so that the legend is always in the same place."""
LEGEND_PX = (390, 524, 810, 542)

# The dark three quarters of the perceptually uniform inferno map, in steps of 6 mm.
_STOPS = np.array(
    [(237, 105, 37), (202, 64, 74), (152, 39, 102), (99, 20, 110), (43, 11, 87), (0, 0, 4)]
)
RAMP_MM = np.linspace(0, WIDEST_MM, 61)
RAMP = np.column_stack(
    [np.interp(RAMP_MM, np.linspace(0, WIDEST_MM, len(_STOPS)), channel) for channel in _STOPS.T]
).round()
"""The colour of each width in `RAMP_MM`."""
UNMEASURED_COLOUR = (21, 84, 168)

_GREYS = [(level,) * 3 for level in range(255, -1, -17)]
_PALETTE = np.vstack([_GREYS, [(246, 241, 233), (222, 233, 241), UNMEASURED_COLOUR], RAMP])
_PAPER, _OUTLINE, _MASONRY, _GLASS, _UNMEASURED, _FIRST_WIDTH = 0, 10, 16, 17, 18, 19


def _ink(width_mm: float) -> int:
    return _FIRST_WIDTH + round(min(width_mm / WIDEST_MM, 1) * (len(RAMP) - 1))


@cache
def _blank(*, legend: bool) -> Image.Image:
    text = Image.new("L", SIZE_PX)
    left, top, right, bottom = LEGEND_PX
    font = ImageFont.load_default(28)
    write = ImageDraw.Draw(text).text
    if legend:
        write((left - 18, (top + bottom) / 2), "Crack width", 200, font, "rm")
        write((right + 18, (top + bottom) / 2), "mm", 200, font, "lm")
        for width_mm in (0, 5, 15, 25, 30):
            x = left + (right - left) * width_mm / WIDEST_MM
            write((x, bottom + 10), str(width_mm), 200, font, "mt")
    else:
        write(((left + right) / 2, bottom), "Crack widths not known", 200, font, "mm")
    pixels = np.asarray(text) // 17
    if legend:
        pixels[top:bottom, left:right] = [_ink(w) for w in np.linspace(0, WIDEST_MM, right - left)]
    image = Image.fromarray(pixels)
    image.putpalette(_PALETTE.astype(np.uint8).tobytes())
    return image


def draw_picture(pattern: Pattern) -> Image.Image:
    """The wider a crack, the darker and thicker its line."""
    facade = pattern.facade
    scale = min(FACADE_BOX_PX / facade.size)
    origin = np.array([(SIZE_PX[0] - facade.width_m * scale) / 2, BASELINE_PX])

    def to_pixels(points_m: Floats) -> Floats:
        return (origin + points_m * (scale, -scale)).round()

    def rectangle(left: float, bottom: float, right: float, top: float, fill: int) -> None:
        box = to_pixels(np.array([[left, top], [right, bottom]])) + np.array([[-1], [1]])
        canvas.rectangle(box.ravel().tolist(), fill, _OUTLINE, width=3)

    image = _blank(legend=pattern.widest_measured_mm is not None).copy()
    _extend_legend(image, pattern)
    canvas = ImageDraw.Draw(image)
    if facade.outline_m:
        ring = to_pixels(np.array([*facade.outline_m, *facade.outline_m[:2]])).ravel().tolist()
        canvas.polygon(ring, _MASONRY)
        canvas.line(ring, _OUTLINE, 3, joint="curve")
    else:
        rectangle(0, 0, facade.width_m, facade.height_m, _MASONRY)
    for opening in facade.openings:
        rectangle(*opening.bounds, _GLASS)
    for crack in pattern.cracks:
        _draw_crack(canvas, crack, to_pixels(np.array(crack.points_m)))
    return image


def _extend_legend(image: Image.Image, pattern: Pattern) -> None:
    """Say what the colours cannot. Their scale never changes, so that any two pictures compare."""
    if (widest_mm := pattern.widest_measured_mm) is None:
        return
    off_scale = not WIDTH_CATEGORIES_MM["A"][0] <= widest_mm <= WIDEST_MM
    if not off_scale and pattern.widest_mm is not None:
        return
    text, row = Image.new("L", SIZE_PX), (LEGEND_PX[1] + LEGEND_PX[3]) / 2
    write, font = ImageDraw.Draw(text).text, ImageFont.load_default(24)
    if off_scale:
        write((SIZE_PX[0] - 30, row), f"Widest: {widest_mm:.4g} mm", 200, font, "rm")
    if pattern.widest_mm is None:
        write((76, row + 36), "Not measured", 200, font, "lm")
        ImageDraw.Draw(image).line([(30, row + 36), (66, row + 36)], _UNMEASURED, 5)
    image.paste(Image.fromarray(np.maximum(np.asarray(text) // 17, np.asarray(image))))


def _draw_crack(canvas: ImageDraw.ImageDraw, crack: Crack, points: Floats) -> None:
    if crack.widths_mm is None:
        canvas.line(points.ravel().tolist(), _UNMEASURED, 5, joint="curve")
        return
    # Long straight runs are cut up, so that colour and thickness change along them too.
    along = distance_along(points)
    stations = np.union1d(along, np.linspace(0, along[-1], 25))
    columns = (*points.T, np.array(crack.widths_mm))
    xs, ys, widths = (np.interp(stations, along, column).tolist() for column in columns)
    pieces = zip(pairwise(zip(xs, ys, strict=True)), widths, strict=False)
    for (start, end), width_mm in sorted(pieces, key=lambda piece: piece[1]):
        half = 1 + round(4 * min(width_mm / WIDEST_MM, 1))
        canvas.line([start, end], _ink(width_mm), 2 * half + 1)
        canvas.circle(start, half, _ink(width_mm))


def picture_png(pattern: Pattern) -> bytes:
    buffer = BytesIO()
    draw_picture(pattern).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()
