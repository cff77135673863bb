from crackgen import Opening
from crackgen.patterns import Floats

DOORSTEP_M = 0.25


def opening_between(corners_m: Floats) -> Opening:
    """From two opposite corners. One that reaches down to a doorstep's height is a door."""
    (left, bottom), (right, top) = corners_m.min(axis=0).round(3), corners_m.max(axis=0).round(3)
    return Opening(
        kind="door" if bottom < DOORSTEP_M else "window",
        x_m=left,
        y_m=bottom,
        width_m=round(right - left, 3),
        height_m=round(top - bottom, 3),
    )
