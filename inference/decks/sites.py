"""From a mosaic's pixels to lengths, stations and map coordinates, and back."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import atan2, degrees
from typing import Any

import numpy as np
import shapely
from pyproj import CRS, Transformer
from rasterio.transform import Affine

from inference.decks.axes import Axis
from inference.decks.contrasts import SEEN_MM
from inference.decks.shapes import Shape, moved

FOOT_M, LONGITUDE_LATITUDE = 0.3048, "OGC:CRS84"
COMPASS = (
    *("north", "north-east", "east", "south-east"),
    *("south", "south-west", "west", "north-west"),
)


@lru_cache
def _transformer(source: str, target: str) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)


def reprojected(shape: Any, source: str, target: str) -> Any:
    change = _transformer(source, target)
    return shapely.transform(shape, lambda xy: np.column_stack(change.transform(*xy.T)))


@dataclass(frozen=True)
class Site:
    outline: Shape
    pixel_m: float | None = None
    feet: bool = False
    start_station: float = 0
    reverse: bool = False
    own_transform: Affine | None = None
    crs: str | None = None
    direction_deg: float | None = None

    @cached_property
    def axis(self) -> Axis:
        return Axis.of(self.outline, self.direction_deg, reverse=self.reverse)

    @property
    def unit(self) -> str:
        """Of length. Without a scale it is the pixel."""
        return ("ft" if self.feet else "m") if self.pixel_m else "px"

    @property
    def pixel(self) -> float:
        """A pixel's side, in that unit."""
        return self.pixel_m / (FOOT_M if self.feet else 1) if self.pixel_m else 1

    @property
    def metre_px(self) -> float:
        """For tolerances. Without a scale, it is a usual one."""
        return 1 / (self.pixel_m or SEEN_MM / 1000)

    def area(self, area_px: float) -> float | None:
        return area_px * self.pixel**2 if self.pixel_m else None

    @cached_property
    def from_stations(self) -> Affine:
        start = Affine.translation(-self.start_station, 0)
        return self.axis.transform @ Affine.scale(1 / self.pixel) @ start

    @property
    def stations(self) -> tuple[float, float]:
        return self.start_station, self.start_station + self.axis.length_px * self.pixel

    @property
    def width(self) -> float:
        return self.axis.width_px * self.pixel

    def station_of(self, x: float, y: float) -> tuple[float, float]:
        """And the offset from the left edge."""
        return ~self.from_stations @ (x, y)

    def describe(self, station: float, offset: float) -> str:
        return f"station {station:z,.1f}, offset {offset:z.1f} {self.unit}"

    def strip(
        self,
        start: float | None = None,
        end: float | None = None,
        left: float | None = None,
        right: float | None = None,
    ) -> Shape:
        """Between two stations and two offsets. Where one is missing, it runs off the deck."""
        (first, last), beyond = self.stations, self.width
        usual = first - beyond, -beyond, last + beyond, 2 * beyond
        given = zip((start, left, end, right), usual, strict=True)
        west, north, east, south = (edge if own is None else own for own, edge in given)
        return moved(shapely.box(west, north, east, south), self.from_stations)

    @property
    def transform(self) -> Affine:
        """To the file's own coordinates, or else to lengths from the mosaic's top left."""
        return self.own_transform or Affine.scale(self.pixel, -self.pixel)

    @cached_property
    def on_earth(self) -> bool:
        return bool(self.crs and CRS.from_user_input(self.crs).geodetic_crs)

    @property
    def map_crs(self) -> str | None:
        if self.own_transform or not self.pixel_m:
            return self.crs
        unit = f'"foot",{FOOT_M}' if self.feet else '"metre",1'
        return f'LOCAL_CS["From the top left of the mosaic",UNIT[{unit}]]'

    def on_map(self, shape: Any, crs: str | None = None) -> Any:
        """In another coordinate system, if the site is on the earth."""
        shape = moved(shape, self.transform)
        return reprojected(shape, self.crs, crs) if crs and self.crs else shape

    def from_map(self, shape: Any, crs: str | None = None) -> Any:
        shape = reprojected(shape, crs, self.crs) if crs and self.crs else shape
        return moved(shape, ~self.transform)

    @property
    def heading(self) -> str:
        """The way that stations rise, by the grid's north or else on the mosaic."""
        east, _, _, north, *_ = self.transform @ self.axis.transform
        bearing = degrees(atan2(east, north))
        if self.on_earth:
            return f"the {COMPASS[round(bearing / 45) % 8]}"
        return f"the mosaic's {('top', 'right', 'bottom', 'left')[round(bearing / 90) % 4]}"
