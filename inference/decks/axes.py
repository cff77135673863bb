"""Places on a deck as an engineer tapes them: a station along it, and an offset across."""

from dataclasses import dataclass
from functools import cached_property
from math import atan2, degrees, pi, radians

import numpy as np
import shapely
from rasterio.transform import Affine

from inference.decks.shapes import Shape


@dataclass(frozen=True)
class Axis:
    """A rectangle around the deck. Its corner at 0, 0 is on the left, looking along it."""

    corner: tuple[float, float]
    angle: float
    """From the mosaic's x towards its y, in radians."""
    length_px: float
    width_px: float

    @classmethod
    def of(
        cls, outline: Shape, direction_deg: float | None = None, *, reverse: bool = False
    ) -> Axis:
        """Without a direction, stations follow the longer side: to the right, or else down."""
        corners = shapely.get_coordinates(shapely.oriented_envelope(outline))
        across, down = max(np.diff(corners, axis=0), key=np.linalg.norm)
        angle = (atan2(down, across) + 0.45 * pi) % pi - 0.45 * pi
        angle = (angle if direction_deg is None else radians(direction_deg)) + pi * reverse
        turn = Affine.rotation(degrees(angle))
        turned = np.array(~turn @ tuple(corners.T))
        length_px, width_px = np.ptp(turned, axis=1).tolist()
        return cls(turn @ tuple(turned.min(axis=1).tolist()), angle, length_px, width_px)

    @cached_property
    def transform(self) -> Affine:
        """From pixels along and across the deck to the mosaic's."""
        return Affine.translation(*self.corner) @ Affine.rotation(degrees(self.angle))
