"""Where a map's pixels lie on the lining, in the engineer's own terms."""

from dataclasses import dataclass
from typing import Any

from rasterio.transform import Affine

from inference.segmentation.boxes import Box


@dataclass(frozen=True)
class Frame:
    """As seen from the track: chainage rises to the right, and the right wall is at the top."""

    extent: Box
    pixel_m: float
    start_chainage_m: float
    top_m: float
    """How far the top edge lies from the crown, on the right wall."""
    sides: tuple[str, str]
    """The left and the right wall, looking towards rising chainage."""

    @property
    def transform(self) -> Affine:
        return Affine(self.pixel_m, 0, self.start_chainage_m, 0, -self.pixel_m, self.top_m)

    @property
    def length_m(self) -> float:
        return self.extent.right * self.pixel_m

    @property
    def end_chainage_m(self) -> float:
        return self.start_chainage_m + self.length_m

    @property
    def stretch(self) -> str:
        return f"{self.start_chainage_m:,.1f} to {self.end_chainage_m:,.1f} m"

    @property
    def walls(self) -> list[str]:
        """As labels, such as "Left wall: down"."""
        return [
            f"{hand} wall" if name.lower() == hand.lower() else f"{hand} wall: {name}"
            for hand, name in zip(("Left", "Right"), self.sides, strict=True)
        ]

    def in_metres(self, x: Any, y: Any) -> tuple[Any, Any]:
        """The chainage, and the distance from the crown, which is positive on the right wall."""
        return self.transform @ (x, y)

    def in_pixels(self, chainage_m: Any, across_m: Any) -> tuple[Any, Any]:
        return ~self.transform @ (chainage_m, across_m)

    def side(self, across_m: float) -> str:
        return self.sides[bool(across_m > 0)]

    def describe(self, x: float, y: float) -> str:
        chainage_m, across_m = self.in_metres(x, y)
        return f"{chainage_m:,.1f} m, {abs(across_m):.1f} m from the crown, {self.side(across_m)}"
