"""A picture of the fitted sections over the scanned ones, by which to check the fit."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from inference.tunnels.lining import Lining
from inference.tunnels.smoothing import Values
from inference.tunnels.surface import ANGLES, RING_M

ACROSS, DOWN, PANEL_PX = 4, 2, 800
SCANNED, FITTED = "#555555", "#2f7fc1"


def plot_sections(lining: Lining, rings: Values, sides: Sequence[str]) -> Image.Image:
    """Evenly spaced sections, looking towards rising chainage."""
    picture = Image.new("RGB", (ACROSS * PANEL_PX, DOWN * PANEL_PX + 70), "white")
    pen, count = ImageDraw.Draw(picture), ACROSS * DOWN
    px_a_metre = 0.42 * PANEL_PX / lining.surface.radii[lining.surface.lined].max()
    for number in range(count):
        ring = int((number + 0.5) / count * len(rings))
        along = np.array([(ring + 0.5) * RING_M])
        middle = (np.array(divmod(number, ACROSS))[::-1] + 0.5) * PANEL_PX
        (fitted,), (left, right) = (
            lining.surface.tables(along, ANGLES)[0],
            lining.surface.feet_at(along),
        )
        scanned, smooth = (
            middle
            + px_a_metre * radii[:, None] * np.column_stack([np.sin(ANGLES), -np.cos(ANGLES)])
            for radii in (rings[ring], fitted)
        )
        pen.line(smooth[(left <= ANGLES) & (right >= ANGLES)].ravel().tolist(), FITTED, 7)
        for point in scanned[abs(scanned - middle).max(axis=1) < PANEL_PX / 2].tolist():
            pen.circle(point, 2, SCANNED)
        label = f"{lining.start_chainage_m + along[0]:,.1f} m"
        pen.text(middle.tolist(), label, "black", anchor="mm", font_size=40)
    legend = (
        f"Dots: the scan. Blue: the fitted lining, which should follow the arch and walls only. "
        f"Walls, from left to right: {sides[0]}, {sides[1]}."
    )
    pen.text((30, picture.height - 35), legend, "black", anchor="lm", font_size=36)
    return picture.reduce(2)
