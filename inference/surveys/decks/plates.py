"""A deck's maps for print: turned to lie along the page, at a draughtsman's scale."""

from collections.abc import Iterator, Sequence
from math import ceil, floor, log2

import numpy as np
import shapely
from PIL import Image
from rasterio.transform import Affine
from reportlab.lib.units import mm
from reportlab.platypus import Flowable

from fissura.pdf import FONT, Picture
from inference.decks.growth import Growth
from inference.decks.shapes import Shape, moved, parts
from inference.segmentation.boxes import PATCH_PX
from inference.segmentation.zones import bounds
from inference.surveys.decks import layers
from inference.surveys.decks.figures import (
    Figure,
    area_figures,
    growth_figures,
    keys_of,
    place_figures,
    plan_figures,
)
from inference.surveys.decks.records import Record
from inference.surveys.layers import Layer
from inference.surveys.plates import AXIS, LEGEND, draw_legend, ticks

SCALES = {"m": (20, 25, 50, 75, 100, 125, 150), "ft": (24, 48, 60, 96, 120, 192)}
"""Each goes on by tens."""
TALLEST, MOST_SHEETS, DOTS_A_POINT = 62 * mm, 30, 2.5
DOT, LABEL_HEIGHT = 0.7 * mm, 6.5


def plates_of(
    record: Record, growth: Growth | None, *, width: float
) -> Iterator[tuple[str, Flowable]]:
    """Each with its caption."""
    site, axis, room = record.site, record.site.axis, width - AXIS
    most = min(TALLEST / axis.width_px, max(2 * room / axis.length_px, TALLEST / axis.width_px / 2))
    points_a_px, scale = min(most, MOST_SHEETS * room / axis.length_px), "not to scale"
    if site.pixel_m:
        whole = 1000 * mm * site.pixel_m
        offered = sorted(n * 10**power for n in SCALES[site.unit] for power in range(5))
        ratio = next(n for n in offered if whole / n <= points_a_px)
        points_a_px, scale = whole / ratio, f"at 1:{ratio:,} on A4"
    hiding = area_figures(record.deck, [area for area in record.areas if area.kind in area.HIDING])
    places = [*(figure._replace(label="") for figure in hiding), *place_figures(record)]
    shown: list[tuple[str, Layer | None, Sequence[Figure]]] = [
        ("Defects", None, plan_figures(record)),
        (layers.heat_layer(record.deck).title, layers.heat_layer(record.deck), ()),
        ("The model's probability, and places to sound", layers.PROBABILITY, places),
    ]
    if growth:
        shown.append(("Growth", None, growth_figures(growth)))
    sheets = ceil(axis.length_px * points_a_px / room)
    for title, layer, figures in shown:
        for start_px in np.arange(sheets) * axis.length_px / sheets:
            plate = Plate(record, layer, figures, start_px, axis.length_px / sheets, points_a_px)
            first, last = plate.stations
            yield f"{title}, stations {first:z,.1f} to {last:,.1f} {site.unit}, {scale}.", plate


class Plate(Flowable):
    def __init__(
        self,
        record: Record,
        layer: Layer | None,
        figures: Sequence[Figure],
        start_px: float,
        length_px: float,
        points_a_px: float,
    ) -> None:
        super().__init__()
        self.record, self.layer, self.figures = record, layer, figures
        site, axis = record.site, record.site.axis
        self.stations = [
            site.start_station + px * site.pixel for px in (start_px, start_px + length_px)
        ]
        self.points_a_px = points_a_px
        self.width, self.height = (
            AXIS + length_px * points_a_px,
            LEGEND + axis.width_px * points_a_px,
        )
        sheet = Affine(points_a_px, 0, AXIS - start_px * points_a_px, 0, -points_a_px, self.height)
        self.to_page = sheet @ ~axis.transform
        self.frame = shapely.box(AXIS, LEGEND, self.width, self.height)

    def draw(self) -> None:
        canvas = self.canv
        canvas.setFont(FONT, 6)
        canvas.saveState()
        canvas.clipPath(self._path(self.frame), stroke=0)
        if self.layer:
            self._draw_layer(self.layer)
        seen = moved(self.frame, ~self.to_page)
        figures = [
            figure._replace(shape=moved(figure.shape, self.to_page))
            for figure in self.figures
            if seen.intersects(figure.shape)
        ]
        for figure in figures:
            self._draw_figure(figure)
        self._draw_labels([figure for figure in figures if figure.label])
        canvas.restoreState()
        canvas.setFont(FONT, 7)
        canvas.setLineWidth(0.4)
        self._draw_axes()
        draw_legend(canvas, self.layer, keys_of(self.figures))

    def _draw_layer(self, layer: Layer) -> None:
        deck, canvas = self.record.deck, self.canv
        step = 2 ** max(0, floor(log2(1 / (DOTS_A_POINT * self.points_a_px))))
        box = bounds(moved(self.frame, ~self.to_page), within=deck.extent)
        box = box.aligned(PATCH_PX).grown(0, within=deck.extent)
        picture = layers.paint(deck, layer, box, step).convert("RGBA")
        flat = Picture(Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture), 1)
        flat.height = 1
        unit = Affine(box.shape[1], 0, box.left, 0, -box.shape[0], box.bottom)
        a, b, c, d, e, f = (self.to_page @ unit)[:6]
        canvas.saveState()
        canvas.clipPath(self._path(moved(deck.outline, self.to_page)), stroke=0)
        canvas.transform(a, d, b, e, c, f)
        flat.drawOn(canvas, 0, 0)
        canvas.restoreState()

    def _draw_figure(self, figure: Figure) -> None:
        canvas = self.canv
        shape = figure.shape if figure.shape.area else figure.shape.buffer(DOT, quad_segs=4)
        canvas.setFillColor(figure.fill or "white")
        canvas.setStrokeColor(figure.line or "white")
        canvas.setLineWidth(0.5)
        drawn = {"stroke": bool(figure.line), "fill": bool(figure.fill)}
        canvas.drawPath(self._path(shape), **drawn)

    def _draw_labels(self, figures: Sequence[Figure]) -> None:
        """The largest shapes choose first. A label that would hide another or a dot is left out."""
        canvas = self.canv
        taken: list[Shape] = [shape.buffer(DOT) for shape, *_ in figures if not shape.area]
        for figure in sorted(figures, key=lambda figure: -figure.shape.area):
            places = self._label_places(figure.shape & self.frame, canvas.stringWidth(figure.label))
            free = (place for place in places if not shapely.intersects(place, taken).any())
            if place := next(free, None):
                taken.append(place)
                x, y, right, _ = place.bounds
                if self.layer:
                    canvas.setFillColor("white")
                    canvas.rect(x - 0.5, y, right - x + 1, LABEL_HEIGHT, stroke=0, fill=1)
                canvas.setFillColor("black")
                canvas.drawString(x, y + 1, figure.label)

    def _label_places(self, shape: Shape, width: float) -> Iterator[Shape]:
        """On the shape if it is large enough, then to its right, to its left, above and below."""
        spot, gap = shape.point_on_surface(), 1 if shape.area else 1 + DOT
        left, bottom, right, top = shape.bounds
        x, y = spot.x - width / 2, spot.y - LABEL_HEIGHT / 2
        corners = [(x, y), (x, y + 7), (x, y - 7)] if shape.area > 25 * width else []
        corners += [(right + gap, y), (left - gap - width, y)]
        corners += [(x, top + gap), (x, bottom - gap - LABEL_HEIGHT)]
        limits = (AXIS, LEGEND), (self.width - width, self.height - LABEL_HEIGHT)
        for x, y in np.clip(corners, *limits):
            yield shapely.box(x, y, x + width, y + LABEL_HEIGHT)

    def _path(self, shape: Shape) -> object:
        path = self.canv.beginPath()
        found = parts(shape)
        for ring in shapely.get_rings(found[shapely.intersects(found, self.frame)]):
            first, *others = shapely.get_coordinates(ring).tolist()
            path.moveTo(*first)
            for corner in others:
                path.lineTo(*corner)
            path.close()
        return path

    def _draw_axes(self) -> None:
        canvas, site = self.canv, self.record.site
        points = self.points_a_px / site.pixel
        for station in ticks(self.stations[0], self.stations[1], 16 * mm / points):
            x = AXIS + (station - self.stations[0]) * points
            canvas.line(x, LEGEND, x, LEGEND - mm)
            canvas.drawCentredString(x, LEGEND - 3.5 * mm, f"{station:z,.9g} {site.unit}")
        for offset in ticks(0, site.width, 7 * mm / points):
            y = self.height - offset * points
            canvas.line(AXIS, y, AXIS - mm, y)
            canvas.drawRightString(AXIS - 1.5 * mm, y - 2, f"{offset:g} {site.unit}")
