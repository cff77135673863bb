"""Which way up a sketch or a grid lies. Turned, the cracks of one cause can be another's."""

from typing import Literal

import numpy as np
import shapely
from PIL import Image

from crackgen import Facade, Pattern
from crackgen.patterns import Floats

Up = Literal["top", "bottom", "left", "right"]
"""The side of the file at which the facade's top lies."""
DEGREES: dict[Up, int] = {"top": 0, "bottom": 180, "left": -90, "right": 90}
STRAY_DOOR = (
    "Its door is not on the ground, so it seems to lie on its side or upside down. Turn it."
)
UPSIDE_DOWN = "It seems to be upside down, with its door at the top or its gable at the bottom."
NOT_SHOWN = "Nothing in the file shows which way is up, and the cause depends on that."
DOUBTS = (STRAY_DOOR, UPSIDE_DOWN, NOT_SHOWN)
SIDEWAYS = ("left", "right")
BREAK = 0.015
"""Half the widest gap in a door's frame, as a share of the facade's longer side."""
SHALLOWEST_DOOR, LEAST_FILL, RIDGE_OFF_CENTRE = 0.12, 0.85, 0.3


def upright_image(image: Image.Image, up: Up) -> Image.Image:
    return image.rotate(DEGREES[up], expand=True)


def upright_cells(cells: Floats, up: Up) -> Floats:
    """A grid is never mirrored: on its side, its first row is the facade's left end."""
    level = cells.T if up in SIDEWAYS else cells
    return level[::-1] if up in ("bottom", "right") else level


def stands_upright(facade: Facade) -> bool:
    """Whether a door or a gable shows it."""
    x, y = np.array(facade.outline_m or [(0, 0)]).T
    has_gable = (abs(x[y == y.max()] / facade.width_m - 0.5) < RIDGE_OFF_CENTRE).all()
    return bool(has_gable) or any(opening.kind == "door" for opening in facade.openings)


def has_stray_door(pattern: Pattern) -> bool:
    """A door that stands on the top or on a side is read as cracks that frame a rectangle."""
    size = pattern.facade.size
    reach = BREAK * size.max()
    cracks = shapely.MultiLineString([crack.points_m for crack in pattern.cracks])
    wall = shapely.box(reach, reach, *(size - reach))
    for piece in shapely.get_parts(wall - cracks.buffer(reach)):
        low, high = np.reshape(piece.bounds, (2, 2))
        left, ground, right, top = np.isclose(piece.bounds, wall.bounds).tolist()
        depth = ((high - low) / size)[int(top)]
        is_door = depth > SHALLOWEST_DOOR and piece.area > LEAST_FILL * (high - low).prod()
        if is_door and not ground and left + right + top == 1:
            return True
    return False
