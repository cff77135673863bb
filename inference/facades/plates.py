"""A facade with its cracks numbered, on its own photo or under a library pattern."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from crackgen import Facade, Pattern
from crackgen.patterns import Floats
from inference.facades.rectifying import UNIT_SQUARE

BOX_PX = (2280, 1400)
MARGIN_PX = 86
"""Plates are drawn at twice their size, which smooths their lines."""
PALING = 0.35
"""How far a photo is faded to white. A trace would be lost on brick of its own colour."""
OWN, OTHER, EDGE, MASONRY, GLASS = "#c24a00", "#1b5e9b", "#555555", "#f6f1e9", "#dee9f1"


def px_a_m(pattern: Pattern) -> float:
    return float(min(BOX_PX / pattern.facade.size))


def laid_over(other: Pattern, facade: Facade) -> list[Floats]:
    """Its cracks, stretched to this facade. A plain wall ends at the eaves of a gabled one."""
    height_m = facade.height_m if other.facade.outline_m else facade.eaves_m
    stretch = (facade.width_m, height_m) / other.facade.size
    return [np.array(crack.points_m) * stretch for crack in other.cracks]


def draw_plate(
    pattern: Pattern,
    *,
    photo: Image.Image | None = None,
    shares: Sequence[float] = (),
    other: Pattern | None = None,
) -> Image.Image:
    """A crack is drawn the thicker, the greater its share."""
    facade, scale = pattern.facade, px_a_m(pattern)
    size_px = np.maximum(1, (facade.size * scale).round().astype(int))
    image = Image.new("RGB", tuple((size_px + 2 * MARGIN_PX).tolist()), "white")
    pen = ImageDraw.Draw(image)

    def placed(points_m: object) -> Floats:
        unit = np.reshape(np.array(points_m), (-1, 2)) / facade.size
        return MARGIN_PX + (unit * (1, -1) + (0, 1)) * size_px

    def shape(ring: Floats, fill: str) -> None:
        pen.polygon(ring.ravel().tolist(), None if photo else fill)
        stroke(np.concatenate([ring, ring[:2]]), EDGE, 5)

    def stroke(line: Floats, colour: str, width: int) -> None:
        pen.line(line.ravel().tolist(), colour, width, joint="curve")

    if photo:
        paled = photo.point(lambda level: level + PALING * (255 - level))
        image.paste(
            paled.resize(tuple(size_px.tolist()), Image.Resampling.NEAREST), (MARGIN_PX, MARGIN_PX)
        )
    shape(placed(facade.outline_m or UNIT_SQUARE * facade.size), MASONRY)
    for o in facade.openings:
        shape(placed(UNIT_SQUARE * (o.width_m, o.height_m) + (o.x_m, o.y_m)), GLASS)
    for points_m in laid_over(other, facade) if other else ():
        stroke(placed(points_m), OTHER, 30)
    lines = [placed(crack.points_m) for crack in pattern.cracks]
    for line, share in zip(lines, shares or [0.5] * len(lines), strict=True):
        stroke(line, "white", round(22 + 14 * share))
        stroke(line, OWN, round(11 + 14 * share))
    font = ImageFont.load_default(56)
    for number, line in enumerate(() if other else lines, 1):
        away = line[0] - line[-1]
        centre = (line[0] + 44 * away / max(np.hypot(*away), 1)).tolist()
        pen.circle(centre, 39, "white", OWN, 5)
        pen.text(centre, str(number), "black", font, "mm")
    return image.reduce(2)
