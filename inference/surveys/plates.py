"""The maps of a report, each to scale, with its chainage, its sides and a legend."""

from collections.abc import Iterator, Mapping, Sequence
from math import ceil, floor, log2, log10

import numpy as np
from PIL import Image, ImageColor
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable

from fissura.pdf import FONT, Picture
from inference.segmentation.boxes import PATCH_PX, Box
from inference.surveys import layers
from inference.surveys.layers import Layer
from inference.surveys.models import Survey
from inference.surveys.painting import paint
from inference.tunnels.frames import Frame

PRINTED = (layers.FACE_LOSS, layers.BLOCKS, layers.DEFORMATION, layers.RISK, layers.REVIEW)
SHEET_SHAPE, MOST_SHEETS, PLATE_PX = 3.7, 40, 1500
SCALES = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5, 10)
"""Times a power of ten, so that a map can be measured with a rule."""
AXIS, LEGEND, HALF_PAGE, WHOLE_PAGE = 12 * mm, 11 * mm, 60 * mm, 140 * mm


def plates_of(
    survey: Survey, *, width: float, numbered: Mapping[int, tuple[float, float]]
) -> Iterator[tuple[str, Flowable]]:
    """Each with its caption. The map of face loss names the `numbered` blocks, at their pixels."""
    frame, (rows, columns) = survey.frame, survey.extent.shape
    offered = layers.offered(survey)
    shown = [layer for layer in PRINTED if layer in offered] or [layers.LINING]
    if layers.FACE_LOSS in shown:
        shown.remove(layers.BLOCKS)
    span = PATCH_PX * ceil(max(SHEET_SHAPE * rows, columns / MOST_SHEETS) / PATCH_PX)
    tallest = HALF_PAGE if columns > SHEET_SHAPE * rows else WHOLE_PAGE
    pixel = frame.pixel_m * 1000 * mm
    scale = rounded_up(pixel / min((width - AXIS) / min(span, columns), tallest / rows), SCALES)
    points_a_px = pixel / scale
    step = min(128, 2 ** max(0, floor(log2(max(min(span, columns), rows) / PLATE_PX))))
    for box in survey.extent.pieces(rows, span):
        lining = paint(survey, layers.LINING, box, step).convert("RGBA")
        start_m, end_m = (frame.in_metres(x, 0)[0] for x in (box.left, box.right))
        for layer in shown:
            over = paint(survey, layer, box, step).convert("RGBA")
            picture = Image.blend(lining, Image.alpha_composite(lining, over), 0.75)
            caption = f"{layer.title}, {start_m:,.1f} to {end_m:,.1f} m, at 1:{scale:,g} on A4. "
            labels = numbered if layer is layers.FACE_LOSS else {}
            yield caption + layer.reading, Plate(picture, layer, frame, box, points_a_px, labels)


class Plate(Flowable):
    def __init__(
        self,
        picture: Image.Image,
        layer: Layer,
        frame: Frame,
        box: Box,
        points_a_px: float,
        labels: Mapping[int, tuple[float, float]],
    ) -> None:
        super().__init__()
        self.layer, self.frame, self.box, self.points_a_px = layer, frame, box, points_a_px
        self.labels = labels
        self.map = Picture(picture, box.shape[1] * points_a_px)
        self.map.height = box.shape[0] * points_a_px
        self.width, self.height = AXIS + self.map.width, LEGEND + self.map.height

    def draw(self) -> None:
        self.map.drawOn(self.canv, AXIS, LEGEND)
        self.canv.setFont(FONT, 7)
        self.canv.setLineWidth(0.4)
        self._draw_axes()
        self._draw_labels()
        keys = (*self.layer.keys, ("Not assessed", layers.HOLE))
        sides = f"{self.frame.walls[1]}, at the top.     "
        draw_legend(self.canv, None if self.layer is layers.LINING else self.layer, keys, sides)

    def _draw_labels(self) -> None:
        canvas, box = self.canv, self.box
        for number, (col, row) in self.labels.items():
            if box.left <= col < box.right:
                x = AXIS + (col - box.left) * self.points_a_px
                y = LEGEND + (box.bottom - row) * self.points_a_px
                width = canvas.stringWidth(str(number)) + mm
                middle = y + (3.5 if 2 * row > box.bottom else -3.5) * mm  # Away from the edge.
                canvas.line(x, y, x, middle)
                canvas.setFillGray(1)
                canvas.rect(x - width / 2, middle - 1.5 * mm, width, 3 * mm, fill=True)
                canvas.setFillGray(0)
                canvas.drawCentredString(x, middle - 0.9 * mm, str(number))

    def _draw_axes(self) -> None:
        canvas, frame, box = self.canv, self.frame, self.box
        start_m, top_m = frame.in_metres(box.left, box.top)
        end_m, bottom_m = frame.in_metres(box.right, box.bottom)
        points_a_metre = self.points_a_px / frame.pixel_m
        for chainage_m in ticks(start_m, end_m, 16 * mm / points_a_metre):
            x = AXIS + (chainage_m - start_m) * points_a_metre
            canvas.line(x, LEGEND, x, LEGEND - mm)
            canvas.drawCentredString(x, LEGEND - 3.5 * mm, f"{chainage_m:z,.9g} m")
        for across_m in ticks(bottom_m, top_m, 7 * mm / points_a_metre):
            y = LEGEND + (across_m - bottom_m) * points_a_metre
            canvas.line(AXIS, y, AXIS - mm, y)
            label = f"{abs(across_m):g} m" if across_m else "crown"
            canvas.drawRightString(AXIS - 1.5 * mm, y - 2, label)


def draw_legend(
    canvas: Canvas, scale: Layer | None, keys: Sequence[tuple[str, str]], lead: str = ""
) -> None:
    x = AXIS

    def say(text: str) -> None:
        nonlocal x
        canvas.drawString(x + mm, 1.5 * mm, text)
        x += canvas.stringWidth(text) + 2 * mm

    def swatch(picture: Image.Image, width: float) -> None:
        nonlocal x
        canvas.drawImage(ImageReader(picture.convert("RGB")), x, mm, width, 3 * mm)
        canvas.rect(x, mm, width, 3 * mm)
        x += width

    say(lead)
    if scale and scale.colours:
        say(f"{scale.low:g}")
        swatch(Image.frombytes("RGBA", (layers.SHADES, 1), scale.palette), 35 * mm)
        say(f"{scale.top}     ")
    for name, colour in keys:
        if name:
            swatch(Image.new("RGB", (1, 1), ImageColor.getrgb(colour)), 3 * mm)
            say(f"{name}   ")


def rounded_up(least: float, factors: Sequence[float]) -> float:
    power = 10.0 ** floor(log10(least))
    return next(power * factor for factor in factors if power * factor >= least)


def ticks(low: float, high: float, least: float) -> list[float]:
    step = rounded_up(least, (1, 2, 5, 10))
    return (np.arange(ceil(low / step), floor(high / step) + 1) * step).round(6).tolist()
