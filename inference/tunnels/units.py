"""Units and scales, and telling what unit a cloud is in."""

from inference.errors import Unusable

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048}
PIXELS_MM = (0.1, 500)
USUAL_PIXEL_MM, FINEST_UNROLLING_MM = 5, 2
SPARSEST_MM = 15
"""Points or pixels further apart than this miss the joints."""
TELLING_WIDTHS = {"m": (1.2, 13), "ft": (21, 70), "mm": (1200, 20_000)}
"""Widths that, for a masonry tunnel, can be in only one unit."""


def unit_of(width: float) -> str:
    for unit, (least, most) in TELLING_WIDTHS.items():
        if least <= width <= most:
            return unit
    raise Unusable(
        f"The cloud is {width:,.3g} units wide, and its file does not say what they are. "
        f"If it is a tunnel, give its units (--units): {', '.join(UNITS)}."
    )


def require_likely(width_m: float) -> None:
    if not 0.5 <= width_m <= 30:
        raise Unusable(
            f"The cloud is {width_m:,.3g} m wide, which is no tunnel's width. If it is a tunnel, "
            "give its right units (--units)."
        )
