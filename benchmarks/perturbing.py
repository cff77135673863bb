"""Perturbed copies of labelled wall photos, on which choices for shifted photos are made.

They follow the six shifts that the mortar data set names, and share no code with the training
augmentations.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps
from skimage import data
from skimage.transform import ProjectiveTransform

Picture = Image.Image
SEED = 2027


def _colour(rng: Generator) -> tuple[int, ...]:
    return tuple(rng.integers(0, 256, 3).tolist())


def _points(rng: Generator, count: int, side: int) -> list[float]:
    return list(rng.uniform(-0.1, 1.1, 2 * count) * side)


def angle(image: Picture, mask: Picture, rng: Generator) -> tuple[Picture, Picture]:
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * image.width
    turns = rng.uniform(0, np.pi / 2) + np.pi / 2 * np.arange(4) + rng.uniform(-0.35, 0.35, 4)
    inside = image.width * (0.5 + 0.49 * np.column_stack([np.cos(turns), np.sin(turns)]))
    matrix = ProjectiveTransform.from_estimate(corners, inside).params
    terms = (matrix / matrix[2, 2]).ravel()[:8].tolist()
    image, mask = (
        picture.transform(image.size, Image.Transform.PERSPECTIVE, terms, Image.Resampling.BICUBIC)
        for picture in (image, mask)
    )
    return image, mask.point(lambda level: 255 * (level > 127))


def colour(image: Picture, mask: Picture, rng: Generator) -> tuple[Picture, Picture]:
    grey = ImageOps.autocontrast(image.convert("L"))
    dark, light = np.array(_colour(rng)) // 3, 255 - np.array(_colour(rng)) // 3
    black, white = (tuple(end.tolist()) for end in rng.permutation([dark, light]))
    return ImageEnhance.Contrast(ImageOps.colorize(grey, black, white)).enhance(
        rng.uniform(0.3, 1)
    ), mask


def graffiti(image: Picture, mask: Picture, rng: Generator) -> tuple[Picture, Picture]:
    painted = image.copy()
    for _ in range(rng.integers(2, 7)):
        width = int(rng.integers(4, 50))
        ImageDraw.Draw(painted).line(_points(rng, 4, image.width), _colour(rng), width, "curve")
    return Image.blend(image, painted, rng.uniform(0.7, 0.95)), mask


def objects(image: Picture, mask: Picture, rng: Generator) -> tuple[Picture, Picture]:
    photos: list[Callable[[], Any]] = [
        data.astronaut,
        data.coffee,
        data.chelsea,
        data.grass,
        data.gravel,
        data.rocket,
    ]
    thing = Image.fromarray(photos[rng.integers(len(photos))]()).convert("RGB").resize(image.size)
    cover = Image.new("L", image.size)
    corner, size = rng.uniform(-50, 350, 2), rng.uniform(120, 320, 2)
    pen = ImageDraw.Draw(cover)
    (pen.ellipse if rng.random() < 0.5 else pen.rectangle)([*corner, *(corner + size)], 255)
    return Image.composite(thing, image, cover), Image.composite(
        Image.new("L", mask.size), mask, cover
    )


def shadow(image: Picture, mask: Picture, rng: Generator) -> tuple[Picture, Picture]:
    cover = Image.new("L", image.size)
    ImageDraw.Draw(cover).polygon(_points(rng, 9, image.width), 255)
    cover = cover.filter(ImageFilter.GaussianBlur(rng.uniform(1, 8)))
    dark = ImageEnhance.Brightness(image).enhance(rng.uniform(0.15, 0.5))
    return Image.composite(dark, image, cover), mask


def occlusion(image: Picture, mask: Picture, rng: Generator) -> tuple[Picture, Picture]:
    image = image.copy()
    for _ in range(rng.integers(3, 12)):
        x, y = rng.uniform(0, image.width, 2)
        ImageDraw.Draw(image).regular_polygon(
            (x, y, rng.uniform(8, 40)), int(rng.integers(3, 9)), rng.uniform(0, 90), _colour(rng)
        )
    return image, mask


SHIFTS: list[Callable[[Picture, Picture, Generator], tuple[Picture, Picture]]] = [
    *(angle, colour, graffiti, objects, shadow, occlusion)
]


def perturb(source: Path, out: Path) -> Path:
    """Each photo of `source`, under each shift."""
    for folder in ("images", "masks"):
        (out / folder).mkdir(parents=True)
    rng = np.random.default_rng(SEED)
    for photo in sorted((source / "images").iterdir()):
        mask = Image.open(source / "masks" / f"{photo.stem}.png").convert("L")
        for shift in SHIFTS:
            image, moved = shift(Image.open(photo).convert("RGB"), mask, rng)
            image.save(out / "images" / f"{shift.__name__}-{photo.name}", quality=90)
            moved.save(out / "masks" / f"{shift.__name__}-{photo.stem}.png")
    return out
