"""What an engineer draws in the editor, and the pattern that it amounts to.

Lengths are in metres from the bottom left corner of a rectangle of known size, which may be the
whole facade or any part of it. A tracing is valid at every stage, so that it can always be saved.
"""

from typing import Annotated, Self

import numpy as np
import shapely
from pydantic import Field, ValidationError

from crackgen import Crack, Facade, Pattern
from crackgen.patterns import Floats, Record, distance_along, first_fault
from inference.facades.openings import opening_between
from inference.facades.rectifying import CRACK_PX, UNIT_SQUARE, Perspective, is_upright
from inference.similarity.errors import NotAPattern

OVERSHOOT = 0.04
"""How far past the facade's edge a line may be drawn, as a share of its size."""
NARROWEST_OPENING_M = 0.01
MOST_POINTS = 2000

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
Point = tuple[Coordinate, Coordinate]
Line = Annotated[tuple[Point, ...], Field(min_length=2, max_length=MOST_POINTS)]
Side = Annotated[float, Field(ge=0.05, le=500)]
Reading = Annotated[float, Field(ge=0, le=1000)] | None


class Trace(Record):
    points_m: Line
    widths_mm: tuple[Reading, Reading, Reading] = (None, None, None)
    """At its start, its middle and its end."""

    @classmethod
    def of(cls, crack: Crack) -> Self:
        """Thinned to the corners that matter, so that it can be corrected by hand."""
        whole = shapely.LineString(crack.points_m)
        line = shapely.get_coordinates(whole.simplify(whole.length / 100)).tolist()
        if not (widths := crack.widths_mm):
            return cls(points_m=line)
        middle = max(widths) if max(widths) > max(widths[0], widths[-1]) else None
        return cls(points_m=line, widths_mm=(widths[0], middle, widths[-1]))

    def crack(self, points_m: Floats) -> Crack:
        """An end without a reading is taken to be closed, as long as there is a reading at all."""
        start, middle, end = self.widths_mm
        if not any(self.widths_mm):
            return Crack.through(points_m)
        start, end = start or 0, end or 0
        along = distance_along(points_m) + 1e-9 * np.arange(len(points_m))  # Points may coincide.
        stations = np.union1d(along, [along[-1] / 2] * (middle is not None))
        readings = [start, (start + end) / 2 if middle is None else middle, end]
        widths = np.interp(stations, np.linspace(0, along[-1], 3), readings)
        points = np.column_stack([np.interp(stations, along, axis) for axis in points_m.T])
        return Crack(points_m=points.round(3).tolist(), widths_mm=widths.round(3).tolist())


class Tracing(Record):
    corners: tuple[Point, ...] = Field((), max_length=4)
    """Of the rectangle, as fractions of the photo from its top left."""
    size_m: tuple[Side, Side] | None = None
    """The rectangle's width and height."""
    outline_m: tuple[Point, ...] | None = Field(None, min_length=3, max_length=200)
    """Without one, the rectangle is the facade."""
    openings_m: tuple[tuple[Point, Point], ...] = Field((), max_length=500)
    cracks: tuple[Trace, ...] = Field((), max_length=200)
    proposals_m: tuple[Line, ...] = Field((), max_length=200)
    """Traces that the model has proposed. They do not count until they are accepted."""
    inside: bool = False

    @classmethod
    def of(cls, pattern: Pattern, *, inside: bool = False) -> Self:
        seen = pattern.mirrored() if inside else pattern
        return cls(
            size_m=(seen.facade.width_m, seen.facade.height_m),
            outline_m=seen.facade.outline_m,
            openings_m=tuple((o.bounds[:2], o.bounds[2:]) for o in seen.facade.openings),
            cracks=tuple(map(Trace.of, seen.cracks)),
            inside=inside,
        )

    @property
    def widest_measured_mm(self) -> float | None:
        return max((w for trace in self.cracks for w in trace.widths_mm if w), default=None)

    def bounds(self) -> tuple[Floats, Floats]:
        """The facade's bottom left corner, and its size."""
        if self.size_m is None:
            raise NotAPattern("Mark four corners on the photo, and give the rectangle's size.")
        ring = np.array(self.outline_m or UNIT_SQUARE * self.size_m)
        return ring.min(axis=0), np.ptp(ring, axis=0).round(3)

    def _placed(self, points: tuple[Point, ...], name: str) -> Floats:
        origin, size = self.bounds()
        moved = np.array(points) - origin
        if (abs(moved - size / 2) > (0.5 + OVERSHOOT) * size).any():
            raise NotAPattern(f"{name} lies outside the facade. Draw the outline around it.")
        return moved.clip(0, size).round(3)

    def facade(self) -> Facade:
        width_m, height_m = self.bounds()[1]
        boxes = [self._placed(corners, "An opening") for corners in self.openings_m]
        wide = [box for box in boxes if np.ptp(box, axis=0).min() > NARROWEST_OPENING_M]
        try:
            return Facade(
                width_m=width_m,
                height_m=height_m,
                openings=tuple(map(opening_between, wide)),
                outline_m=self.outline_m and self._placed(self.outline_m, "The outline").tolist(),
            )
        except ValidationError as error:
            raise NotAPattern(f"Check the facade ({first_fault(error)}).") from error

    def as_drawn(self) -> Pattern:
        """From the side on which the engineer stood."""
        cracks = (
            trace.crack(self._placed(trace.points_m, f"Crack {number}"))
            for number, trace in enumerate(self.cracks, 1)
        )
        return Pattern(facade=self.facade(), cracks=tuple(cracks))

    def perspective(self, photo_px: tuple[int, int]) -> Perspective:
        """From the facade's own bottom left corner."""
        (left, bottom), _ = self.bounds()
        if len(self.corners) < 4 or not is_upright(corners := np.array(self.corners) * photo_px):
            raise NotAPattern("The four corners do not enclose a rectangle. Move them.")
        shift = np.array([[1, 0, left], [0, 1, bottom], [0, 0, 1]])
        return Perspective.of_rectangle(corners, np.array(self.size_m)).after(shift)

    def narrowest_mm(self, photo_px: tuple[int, int]) -> tuple[float, float]:
        """The narrowest crack that the photo resolves, at its sharpest place and its coarsest."""
        pixel_mm = self.perspective(photo_px).pixel_mm(self.bounds()[1], photo_px)
        if not pixel_mm.size:
            raise NotAPattern("The outline lies outside the photo. Draw it again.")
        return CRACK_PX * float(pixel_mm.min()), CRACK_PX * float(pixel_mm.max())
