"""Changing how a training crop looks, as another scanner, wall or light would."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter, uniform_filter

from inference.segmentation import noise
from inference.segmentation.rasters import Floats
from inference.segmentation.recipes import Augmentation

UNTOUCHED_SHARE = 0.2


def disguise(crop: Floats, limits: Augmentation, rng: Generator) -> None:
    """In place. The crop's last three planes are its labels."""
    image, shape = crop[:-3], crop.shape[1:]
    if rng.random() < UNTOUCHED_SHARE:
        return
    if limits.clutter and rng.random() < 0.2:
        _flatten(image, crop[-3], rng)
    if limits.clutter and rng.random() < 0.3:
        _repaint(image, crop[-3], rng)
    if limits.recolour and rng.random() < 0.7:
        _recolour(image, rng)
    if limits.invert and rng.random() < 0.25:
        image *= -1
    if limits.clutter and rng.random() < 0.35:
        for _ in range(rng.integers(1, 4)):
            _spray(image, rng)
    if limits.clutter and rng.random() < 0.25:
        _hide(crop, rng)
    if limits.clutter and rng.random() < 0.2:
        _stand_in_front(crop, rng)
    if limits.stains and rng.random() < 0.4:
        _stain(crop, rng)
    if limits.contrast:
        mean = image.mean(axis=(1, 2), keepdims=True)
        image -= mean
        image *= (1 - limits.contrast) ** rng.uniform(-0.6, 1)
        image += mean + rng.uniform(-1, 1) * limits.brightness
    if limits.shadows and rng.random() < 0.3:
        _shade(image, rng)
    if limits.blur_px and rng.random() < 0.15:
        image[:] = gaussian_filter(image, rng.uniform(0.4, 1) * limits.blur_px, axes=(1, 2))
    if limits.perlin and rng.random() < 0.4:
        field = noise.perlin(rng.choice([16, 64]), 3)
        image += rng.random() * limits.perlin * noise.anywhere(field, shape, rng)
    if limits.gaussian and rng.random() < 0.4:
        image += rng.random() * limits.gaussian * noise.anywhere(noise.gaussian(), shape, rng)
    if limits.recolour:
        image.clip(-1, 1, out=image)


def transplant(crop: Floats, donor: Floats) -> None:
    """Cut the donor's cracks into the crop, as dark against this wall as against their own."""
    light = donor[:-3].mean(axis=0) + 1.05
    near = uniform_filter(donor[-3], 5)
    wall = (near < 0.01).astype(np.float32)
    beside = (uniform_filter(light * wall, 31) + 1e-3 * light.mean()) / (
        uniform_filter(wall, 31) + 1e-3
    )
    if (donor[-3] * light / beside).sum() < 0.85 * donor[-3].sum():
        crop[:-3] += (crop[:-3] + 1) * (3 * near).clip(0, 1) * (light / beside - 1).clip(-1, 0.4)
        np.maximum(crop[-3:-1], donor[-3:-1], out=crop[-3:-1])


def _colour(rng: Generator) -> Floats:
    colour = rng.uniform(-1, 1) + rng.random() * rng.uniform(-1, 1, (3, 1, 1))
    return colour.clip(-1, 1).astype(np.float32)


def _recolour(image: Floats, rng: Generator) -> None:
    """Brightness stays, while the hue turns and the saturation changes."""
    turn, grey = rng.uniform(-np.pi, np.pi) * rng.choice([0.1, 1]), np.full((3, 3), 1 / 3)
    cross = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / np.sqrt(3)
    hues = np.cos(turn) * (np.eye(3) - grey) + np.sin(turn) * cross
    matrix = (grey + max(0, rng.uniform(-0.3, 1.4)) * hues).astype(np.float32)
    image[:] = np.einsum("ij,jyx->iyx", matrix, image) + rng.normal(0, 0.07, (3, 1, 1)).astype("f4")


def _flatten(image: Floats, joints: Floats, rng: Generator) -> None:
    """Smooth blocks and crisp joints, as on new or glazed brick, or in a drawing."""
    if 0.02 < joints.mean() < 0.98:
        face, joint = (
            (image * part).sum(axis=(1, 2), keepdims=True) / part.sum()
            for part in (1 - joints, joints)
        )
        if rng.random() < 0.5:  # Dark mortar is as common as pale, though not in the photos.
            joint = np.full_like(face, (face.mean() + 1) * rng.uniform(0.1, 0.7) - 1)
        edges = joints.round() if rng.random() < 0.5 else joints
        grain = rng.uniform(0, 0.1) * rng.standard_normal(image.shape, np.float32)
        flat = face + rng.uniform(1, 2) * (joint - face) * edges + grain
        image += min(1, rng.uniform(0.6, 1.5)) * (flat - image)


def _repaint(image: Floats, joints: Floats, rng: Generator) -> None:
    """Bring the joints' colour close to the blocks', as on a painted wall or with tinted mortar."""
    if 0.02 < (share := joints.mean()) < 0.98:
        step = (image * (joints - share)).mean(axis=(1, 2), keepdims=True) / (share * (1 - share))
        depth, evened = gaussian_filter(joints, 1), rng.uniform(0.3, 1.1)
        image -= evened * step * (depth - share)
        if evened > 0.7 or rng.random() < 0.3:  # What then shows is the recess, lit from one side.
            lit = np.roll(depth, rng.integers(-3, 4, 2).tolist(), axis=(0, 1))
            image += rng.uniform(0, 0.5) * (lit - depth) * depth - rng.uniform(0, 0.15) * depth


def _blot(shape: tuple[int, ...], rng: Generator, *, sharpness: float) -> Floats:
    field = noise.anywhere(noise.perlin(rng.choice([64, 128, 256]), rng.choice([1, 4])), shape, rng)
    return ((field - rng.uniform(-0.2, 1.2)) * sharpness).clip(0, 1)


def _spray(image: Floats, rng: Generator) -> None:
    """A stroke or a blot of paint, through which the wall's relief still shows."""
    if rng.random() < 0.6:
        field = noise.anywhere(noise.perlin(rng.choice([64, 128])), image.shape[1:], rng)
        cover = ((rng.uniform(0.05, 0.3) - abs(field - rng.uniform(-1.5, 1.5))) * 15).clip(0, 1)
    else:
        cover = _blot(image.shape[1:], rng, sharpness=20)
    grey = image.mean(axis=0)
    paint = _colour(rng) + rng.uniform(-0.35, 0.35) * (grey - grey.mean())
    image += rng.uniform(0.7, 1) * cover * (paint - image)


def _shade(image: Floats, rng: Generator) -> None:
    shadow = _blot(image.shape[1:], rng, sharpness=rng.uniform(3, 30))
    depth = (rng.uniform(0.35, 0.85) + rng.normal(0, 0.03, (3, 1, 1))).astype(np.float32)
    image -= (image + 1) * shadow * depth


def _stain(crop: Floats, rng: Generator) -> None:
    """Dark things that are not cracks: a soft stain, or the straight shadow under a ledge."""
    rows, columns = crop.shape[1:]
    if rng.random() < 0.5:
        field = noise.anywhere(noise.perlin(rng.choice([32, 64]), 3), (rows, columns), rng)
        cover = ((field - rng.uniform(1, 2)) * rng.uniform(1, 2)).clip(0, 1)
    else:
        down = np.arange(rows)[:, None] - rng.normal(0, 0.1) * np.arange(columns)
        below = (down - rng.uniform(0, rows)) * rng.choice([-1, 1])
        edge, fading = below / rng.uniform(1, 4), 1 - (below / rng.uniform(6, 40)) ** 2
        cover = np.minimum(edge, fading).clip(0, 1).astype(np.float32)
    crop[:-3] -= (crop[:-3] + 1) * cover * rng.uniform(0.3, 0.85)


def _hide(crop: Floats, rng: Generator) -> None:
    """Small things hide the wall, and the joints go on behind them."""
    colour = _colour(rng) if rng.random() < 0.6 else -1
    for _ in range(rng.integers(1, 5)):
        (top, left), (height, width) = rng.integers(crop.shape[1:]), rng.integers(6, 60, 2)
        crop[:-3, top : top + height, left : left + width] = colour


def _stand_in_front(crop: Floats, rng: Generator) -> None:
    """Something large, such as a door, a sign or a bush, which has no joints."""
    shape = crop.shape[1:]
    if rng.random() < 0.5:
        cover = _blot(shape, rng, sharpness=50)
    else:
        cover = np.zeros(shape, np.float32)
        (top, left), size = rng.integers(-40, shape[0] - 40, 2), rng.integers(64, 200, 2)
        cover[max(top, 0) : top + size[0], max(left, 0) : left + size[1]] = 1
    texture = noise.anywhere(noise.perlin(rng.choice([8, 16, 64]), 3), shape, rng)
    thing = _colour(rng) + 0.4 * rng.random() ** 2 * texture
    for _ in range(rng.choice([0, 0, 2, 6])):  # Frames, bars and pipes.
        start, width = rng.integers(shape[0]), rng.integers(2, 14)
        (thing if rng.random() < 0.5 else thing.mT)[:, start : start + width] = _colour(rng)
    if rng.random() < 0.3:  # Leaves, gravel.
        grain = noise.anywhere(noise.perlin(rng.choice([8, 16, 32]), 2), shape, rng)
        thing += (2 * grain).clip(0, 1) * (_colour(rng) - thing)
    if rng.random() < 0.4:
        _spray(thing, rng)
    crop[:-3] += cover * (thing - crop[:-3])
    crop[-3:-1] *= 1 - cover
