"""Undoing a photo's perspective, from the corners of one rectangle on the facade."""

from typing import Self

import numpy as np
from PIL import Image

from crackgen.patterns import Floats

UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
"""Corners run from the bottom left, by the bottom right, to the top left."""
CRACK_PX = 2
"""A crack that covers fewer pixels across is no longer resolved."""


def is_upright(corners_px: Floats) -> bool:
    """Whether a rectangle can look like this from the front: convex, and not mirrored."""
    sides = np.roll(corners_px, -1, axis=0) - corners_px
    following = np.roll(sides, -1, axis=0)
    turns = sides[:, 1] * following[:, 0] - sides[:, 0] * following[:, 1]
    return bool((turns > 1e-9).all())


class Perspective:
    """The homography from metres on the facade, y up, to pixels in the photo, y down."""

    def __init__(self, matrix: Floats) -> None:
        self.matrix = matrix

    @classmethod
    def of_rectangle(cls, corners_px: Floats, size_m: Floats) -> Self:
        """Metres then count from the rectangle's bottom left corner."""
        equations = []
        for (x, y), (u, v) in zip(UNIT_SQUARE * size_m, corners_px, strict=True):
            equations += [[x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y]]
        return cls(np.append(np.linalg.solve(equations, corners_px.ravel()), 1).reshape(3, 3))

    def after(self, matrix: Floats) -> Self:
        return type(self)(self.matrix @ matrix)

    def to_pixels(self, points_m: Floats) -> Floats:
        """NaN for a point behind the camera."""
        projected = np.column_stack([points_m, np.ones(len(points_m))]) @ self.matrix.T
        return projected[:, :2] / np.where(projected[:, 2:] > 0, projected[:, 2:], np.nan)

    def pixel_mm(self, size_m: Floats, photo_px: tuple[int, int]) -> Floats:
        """What one pixel covers, in its coarsest direction, at places on the facade that show."""
        places = np.mgrid[0:1:21j, 0:1:21j].reshape(2, -1).T * size_m
        pixels = self.to_pixels(places)
        shown = ((pixels > -1) & (pixels < np.add(photo_px, 1))).all(axis=1)
        a_mm = [self.to_pixels(places[shown] + step) - pixels[shown] for step in np.eye(2) / 1000]
        return 1 / np.linalg.svd(np.stack(a_mm, axis=2), compute_uv=False)[:, -1]

    def rectify(self, photo: Image.Image, size_m: Floats, *, px_a_m: float) -> Image.Image:
        """The facade seen square on. What the photo does not show is grey."""
        width, height = np.maximum(1, (size_m * px_a_m).round()).astype(int).tolist()
        from_image = np.array(
            [[size_m[0] / width, 0, 0], [0, -size_m[1] / height, size_m[1]], [0, 0, 1]]
        )
        # The transform samples without averaging, which would drop thin cracks from a large photo.
        coarsest_mm = self.pixel_mm(size_m, photo.size).max(initial=1e-3)
        factor = int(np.clip(1000 / px_a_m / coarsest_mm, 1, 8))
        matrix = np.diag([1, 1, factor]) @ self.matrix @ from_image
        return (photo.reduce(factor) if factor > 1 else photo).transform(
            (width, height),
            Image.Transform.PERSPECTIVE,
            (matrix / matrix[2, 2]).ravel()[:8].tolist(),
            Image.Resampling.BICUBIC,
            fillcolor=(200, 200, 200),
        )
