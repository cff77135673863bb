"""What is known of a thermal file."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from inference.decks.thermal.units import Units


class Position(NamedTuple):
    latitude: float
    longitude: float
    altitude_m: float | None


class Temperatures(NamedTuple):
    lowest_c: float
    mean_c: float
    highest_c: float


@dataclass(frozen=True)
class Facts:
    width: int
    height: int
    units: Units
    """Those of the file's own values."""
    units_inferred: bool
    """Whether they were told from the values, for want of a statement by the file or the user."""
    temperatures: Temperatures | None
    """None for a grey picture."""
    no_data_percent: float
    pixel_m: float | None
    """The side of a square with a pixel's area on the ground."""
    camera: str
    taken: datetime | None
    """By the camera's clock, which has no time zone."""
    position: Position | None
    """The camera's."""

    @property
    def in_degrees(self) -> bool:
        return self.temperatures is not None
