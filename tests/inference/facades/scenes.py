"""A cracked brick facade, and a photo of it from one side."""

from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw
from skimage.transform import ProjectiveTransform, warp

SIZE_M, PX_A_M, PHOTO_PX = (8, 3), 120, (1100, 700)
WINDOW_M = [(5.0, 1.0), (6.5, 2.2)]
CRACK_M = [(1.1, 3.0), (1.5, 2.65), (1.75, 2.55), (2.2, 2.05), (2.5, 1.9), (2.9, 1.45)]
CORNERS_M = [(0, 0), (8, 0), (8, 3), (0, 3)]
CORNERS_PX = [(70, 630), (1030, 530), (1010, 240), (110, 130)]
TO_PHOTO = ProjectiveTransform.from_estimate(np.array(CORNERS_M), np.array(CORNERS_PX))


def fractions(points_m):
    return (TO_PHOTO(np.array(points_m, float)) / PHOTO_PX).tolist()


def skewed_photo():
    rng = np.random.default_rng(0)
    wall = Image.new("RGB", (8 * PX_A_M, 3 * PX_A_M), (205, 198, 185))
    pen = ImageDraw.Draw(wall)
    for row, top in enumerate(range(0, wall.height, 12)):
        for left in range(-18 * (row % 2), wall.width, 36):
            colour = np.array([178, 106, 84]) + rng.integers(-12, 12)
            pen.rectangle((left, top, left + 33, top + 9), tuple(colour.tolist()))
    for piece, width_px in zip(pairwise(CRACK_M), (6, 5, 4, 3, 3), strict=True):
        pen.line((np.array(piece) * PX_A_M).ravel().tolist(), (30, 26, 24), width_px)
    window = (np.array(WINDOW_M) * PX_A_M).ravel().tolist()
    pen.rectangle(window, (140, 165, 190), (25, 25, 25), 3)
    seen = warp(
        np.asarray(wall),
        lambda px: TO_PHOTO.inverse(px) * PX_A_M,
        output_shape=PHOTO_PX[::-1],
        cval=0.8,
        order=1,
    )
    return Image.fromarray((255 * seen).astype(np.uint8))
