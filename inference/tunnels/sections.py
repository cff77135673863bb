"""A picture of the fitted sections over the scanned ones, by which to check the fit."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from inference.tunnels.lining import Lining
from inference.tunnels.smoothing import Values
from inference.tunnels.surface import ANGLES, RING_M

ACROSS, DOWN, PANEL_PX = 4, 2, 800
SCANNED, FITTED = "#555555", "#2f7fc1"


def chosen_sections(rings: Values) -> Values:
    """Evenly spaced rings. Each row is how far along one lies, and then its scanned radii."""
    chosen = ((np.arange(ACROSS * DOWN) + 0.5) / (ACROSS * DOWN) * len(rings)).astype(int)
    return np.column_stack([(chosen + 0.5) * RING_M, rings[chosen]])


def plot_sections(lining: Lining, sections: Values, sides: Sequence[str]) -> Image.Image:
    """Looking towards rising chainage."""
    picture = Image.new("RGB", (ACROSS * PANEL_PX, DOWN * PANEL_PX + 70), "white")
    pen = ImageDraw.Draw(picture)
    px_a_metre = 0.42 * PANEL_PX / lining.surface.radii[lining.surface.lined].max()
    for number, section in enumerate(sections):
        along = section[:1]
        middle = (np.array(divmod(number, ACROSS))[::-1] + 0.5) * PANEL_PX
        (fitted,), (left, right) = (
            lining.surface.tables(along, ANGLES)[0],
            lining.surface.feet_at(along),
        )
        scanned, smooth = (
            middle
            + px_a_metre * radii[:, None] * np.column_stack([np.sin(ANGLES), -np.cos(ANGLES)])
            for radii in (section[1:], fitted)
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
