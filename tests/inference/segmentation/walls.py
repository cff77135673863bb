"""Small walls with known joints, and tiny trainings on them."""

import numpy as np
import rasterio
import torch
from PIL import Image

from inference.segmentation.assessing import assess_tile
from inference.segmentation.boxes import tiles
from inference.segmentation.examples import Example
from inference.segmentation.networks import build


def joints(height, width, *, course=24, brick=56, joint=5):
    rows, columns = np.indices((height, width)) + 9
    return (rows % course < joint) | ((columns + rows // course % 2 * brick // 2) % brick < joint)


def photo(mask, seed=0):
    colours = np.where(mask[..., None], [205, 200, 190], [150, 75, 60])
    noise = np.random.default_rng(seed).normal(0, 8, colours.shape)
    return (colours + noise).clip(0, 255).astype(np.uint8)


def write_walls(folder, count=4, *, size=(128, 160), first=0):
    for name in ("images", "masks"):
        (folder / name).mkdir(parents=True)
    for number in range(first, first + count):
        mask = joints(*size, course=20 + 2 * number)
        Image.fromarray(photo(mask, number)).save(folder / "images" / f"wall{number}.png")
        Image.fromarray(mask).save(folder / "masks" / f"wall{number}.png")
    return ["--images", folder / "images", "--masks", folder / "masks"]


def write_tiff(path, bands, **profile):
    bands = bands.reshape(-1, *bands.shape[-2:])
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, count, dtype=bands.dtype, **profile
    ) as out:
        out.write(bands)
    return path


def read_tiff(path):
    with rasterio.open(path) as dataset:
        return dataset.read(1)


def example(pixels, mask=None, **fields):
    mask = np.zeros(pixels.shape[:2]) if mask is None else mask
    inputs = np.moveaxis(pixels / 127.5 - 1, -1, 0) * 4096
    planes = np.stack([*inputs, mask, mask == 1, np.ones_like(mask)]).astype(np.int16)
    return Example(**{"name": "wall", "structure": "wall", "planes": planes} | fields)


def untrained(name="levelled", dropout=0.3):
    """With batch statistics that are not the identity, so that a mistake with them shows."""
    torch.manual_seed(0)
    network = build(name, channels=3, dropout=dropout)
    with torch.no_grad():
        for _ in range(3):
            network(torch.randn(2, 3, 64, 64) + 0.5)
    return network.eval().requires_grad_(False)


def assess(source, frozen, kind, samples, patches_a_side=3):
    for tile in tiles(source.extent, patches_a_side=patches_a_side):
        yield assess_tile(source, tile, frozen, kind, samples)
