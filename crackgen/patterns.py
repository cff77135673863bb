"""What a crack pattern is. Lengths are in metres from the facade's bottom left corner."""

from difflib import get_close_matches
from typing import Annotated, Literal, Self

import numpy as np
import shapely
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

Floats = NDArray[np.float64]
Points = tuple[tuple[float, float], ...]

WIDTH_CATEGORIES_MM = {"A": (5.0, 15.0), "B": (15.0, 25.0), "C": (25.0, 30.0)}
WIDEST_MM = 30.0
FINE_MM = 1.5
TOLERANCE_M = 1e-3
END_SHARE, LOWEST_EAVES, BELOW_GABLE = 0.05, 0.35, 0.9
"""Shares of a facade: of its width, for an end; of its height, for the eaves and under a gable."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def first_fault(error: ValidationError) -> str:
    """One line that says where a record is wrong, and how."""
    fault, *others = error.errors()
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        message = "there is no such key. Check its spelling"
    elif fault["type"] == "missing":
        *record, wanted = fault["loc"]
        unknown = {
            str(other["loc"][-1]).lower(): other
            for other in others
            if other["type"] == "extra_forbidden" and list(other["loc"][:-1]) == record
        }
        if alike := get_close_matches(str(wanted), unknown, n=1):
            fault, message = unknown[alike[0]], f"there is no such key. Write {wanted}"
    place = " ".join(f"no. {p + 1}" if isinstance(p, int) else p for p in fault["loc"])
    return f"{place}: {message}" if place else message


class Opening(Record):
    kind: Literal["window", "door"] = "window"
    x_m: float = Field(ge=0)
    y_m: float = Field(ge=0)
    width_m: float = Field(gt=0)
    height_m: float = Field(gt=0)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, bottom, right and top."""
        return self.x_m, self.y_m, self.x_m + self.width_m, self.y_m + self.height_m


class Facade(Record):
    width_m: float = Field(ge=0.1, le=500)
    height_m: float = Field(ge=0.1, le=500)
    openings: tuple[Opening, ...] = Field((), max_length=500)
    outline_m: Points | None = Field(
        None, min_length=3, max_length=200, exclude_if=lambda outline: outline is None
    )
    """The corners of a facade that does not fill its rectangle, such as a gable."""

    @property
    def size(self) -> Floats:
        return np.array([self.width_m, self.height_m])

    @property
    def eaves_m(self) -> float:
        """The height of the taller of its two ends. A gable rises above that."""
        if self.outline_m is None:
            return self.height_m
        x, y = np.array(self.outline_m).T
        at_an_end = np.minimum(x - x.min(), x.max() - x) < END_SHARE * self.width_m
        return max(float(y[at_an_end].max()), LOWEST_EAVES * self.height_m)

    def squeezed(self, points_m: Floats) -> Floats:
        """With a tall gable pressed into the top, so that its wall compares with any other."""
        if self.eaves_m >= BELOW_GABLE * self.height_m:
            return points_m
        heights = np.array([0, BELOW_GABLE, 1]) * self.height_m
        x, y = points_m.T
        return np.column_stack([x, np.interp(y, [0, self.eaves_m, self.height_m], heights)])

    @model_validator(mode="after")
    def _openings_are_inside(self) -> Self:
        for number, opening in enumerate(self.openings, 1):
            _, _, right, top = opening.bounds
            if right > self.width_m + TOLERANCE_M or top > self.height_m + TOLERANCE_M:
                raise ValueError(f"opening {number} reaches outside the facade")
        return self

    @model_validator(mode="after")
    def _outline_encloses_a_wall(self) -> Self:
        if self.outline_m is None:
            return self
        corners = np.array(self.outline_m)
        if corners.min() < -TOLERANCE_M or (corners > self.size + TOLERANCE_M).any():
            raise ValueError("the outline reaches outside the facade's width and height")
        if not shapely.Polygon(corners).is_valid:
            raise ValueError("the outline crosses itself; give its corners in order around it")
        return self

    def mirrored(self) -> Self:
        openings = tuple(
            opening.model_copy(update={"x_m": max(0.0, round(self.width_m - opening.bounds[2], 3))})
            for opening in self.openings
        )
        outline_m = self.outline_m and _mirror(self.outline_m, self.width_m)
        return self.model_copy(update={"openings": openings, "outline_m": outline_m})


def _mirror(points_m: Points, width_m: float) -> Points:
    return tuple((round(width_m - x, 3), y) for x, y in points_m)


class Crack(Record):
    """A polyline with a width at each point, or no widths where none were measured."""

    points_m: Points = Field(min_length=2, max_length=10_000)
    widths_mm: tuple[Annotated[float, Field(ge=0, le=1000)], ...] | None = None

    @classmethod
    def through(cls, points_m: Floats, widths_mm: Floats | None = None) -> Self:
        """To the millimetre, with widths to a tenth of one, or a hundredth in a fine crack."""
        if widths_mm is None:
            return cls(points_m=points_m.round(3).tolist())
        decimals = 1 if widths_mm.max() >= FINE_MM else 2
        return cls(
            points_m=points_m.round(3).tolist(), widths_mm=widths_mm.round(decimals).tolist()
        )

    @property
    def widest_mm(self) -> float | None:
        return max(self.widths_mm) if self.widths_mm else None

    @model_validator(mode="after")
    def _one_width_a_point(self) -> Self:
        if self.widths_mm is not None and len(self.widths_mm) != len(self.points_m):
            raise ValueError("a crack needs one width for each of its points")
        return self


def distance_along(points: Floats) -> Floats:
    """The distance from a polyline's first point to each of its points."""
    return np.concatenate([[0.0], np.hypot(*np.diff(points, axis=0).T).cumsum()])


def taper(points: Floats, width_mm: float) -> Floats:
    """Widths that fall linearly from `width_mm` at the first point to zero at the last."""
    along = distance_along(points)
    return width_mm * (1 - along / max(along[-1], TOLERANCE_M))


class Provenance(Record):
    """How a generated pattern came about. The geometry is the truth; this is only a record."""

    archetype: str
    width_category: str
    seed: int
    mirrored: bool = False


class Pattern(Record):
    format: Literal[1] = 1
    facade: Facade
    cracks: tuple[Crack, ...] = Field(max_length=200)
    provenance: Provenance | None = None

    @model_validator(mode="after")
    def _cracks_are_inside(self) -> Self:
        right, top = self.facade.width_m + TOLERANCE_M, self.facade.height_m + TOLERANCE_M
        for number, crack in enumerate(self.cracks, 1):
            xs, ys = zip(*crack.points_m, strict=True)
            if min(*xs, *ys) < -TOLERANCE_M or max(xs) > right or max(ys) > top:
                raise ValueError(f"crack {number} reaches outside the facade; points are in metres")
        return self

    @property
    def widest_mm(self) -> float | None:
        """The greatest width, or None unless every crack has widths."""
        return self.widest_measured_mm if all(crack.widths_mm for crack in self.cracks) else None

    @property
    def widest_measured_mm(self) -> float | None:
        """The greatest width among the cracks that have any."""
        return max((max(crack.widths_mm) for crack in self.cracks if crack.widths_mm), default=None)

    def assuming(self, width_mm: float) -> Self:
        """Cracks without widths taper from this one. Measured cracks stay as they are."""
        cracks = []
        for crack in self.cracks:
            points = np.array(crack.points_m)
            cracks.append(
                crack if crack.widths_mm else Crack.through(points, taper(points, width_mm))
            )
        return self.model_copy(update={"cracks": tuple(cracks)})

    def with_widest(self, width_mm: float) -> Self:
        """Scale the widths to this maximum. Cracks without any taper from their first point."""
        widest = self.widest_mm
        cracks = []
        for crack in self.cracks:
            points = np.array(crack.points_m)
            if widest:
                cracks.append(Crack.through(points, np.array(crack.widths_mm) * width_mm / widest))
            else:
                cracks.append(Crack.through(points, taper(points, width_mm)))
        return self.model_copy(update={"cracks": tuple(cracks)})

    def mirrored(self) -> Self:
        """Left and right exchanged: this turns a view from inside into the view from outside."""
        cracks = tuple(
            crack.model_copy(update={"points_m": _mirror(crack.points_m, self.facade.width_m)})
            for crack in self.cracks
        )
        made = self.provenance
        return self.model_copy(
            update={
                "facade": self.facade.mirrored(),
                "cracks": cracks,
                "provenance": made and made.model_copy(update={"mirrored": not made.mirrored}),
            }
        )
