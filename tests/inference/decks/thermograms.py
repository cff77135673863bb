"""Thermal files in the forms that cameras and programs save."""

import numpy as np
import rasterio
from PIL import Image
from rasterio.transform import Affine


def north_up(west, north, step):
    return Affine(step, 0, west, 0, -step, north)


UTM = {"crs": "EPSG:32614", "transform": north_up(500_000, 5_300_000, 0.05)}


def deck(seed=0, shape=(96, 160)):
    """Degrees C in steps of 0.04 K, and where it is delaminated."""
    rng = np.random.default_rng(seed)
    rows, columns = np.indices(shape)
    delaminated = np.hypot(rows - shape[0] / 2, columns - rng.uniform(0.3, 0.7) * shape[1]) < 20
    kelvin = 297 + 1.5 * delaminated + rng.normal(0, 0.06, shape)
    return (kelvin / 0.04).round() * 0.04 - 273.15, delaminated


def grey_of(celsius):
    return ((celsius - 21) * 32).round().astype(np.uint8)


def save_tiff(path, *bands, dtype="float32", described=(), tags=(), **profile):
    """`described` holds attributes of the file, such as its bands' scales."""
    height, width = bands[0].shape
    with rasterio.open(
        path, "w", "GTiff", width, height, len(bands), dtype=dtype, **profile
    ) as file:
        for name, value in dict(described).items():
            setattr(file, name, value)
        file.update_tags(**dict(tags))
        file.write(np.stack(bands).astype(dtype))
    return path


def save_picture(path, pixels, mode=None):
    Image.fromarray(pixels).convert(mode).save(path)
    return path


def save_sdnet(folder):
    """Returns each bridge's labels: 0 for sound, 1 for delaminated and 255 for off the deck."""
    bridges = {}
    for seed, (bridge, prefix, annotated, surround) in enumerate(
        [
            ("1.Forest River NB", "FR_NB", "Annotated", 255),
            ("2.Forest River SB", "FR_SB", "Annotaed", 0),
            ("3.Park River NB", "PR_NB", "Annotated", 255),
        ]
    ):
        celsius, delaminated = deck(seed)
        grey, labels = grey_of(celsius), delaminated.astype(np.uint8)
        grey[:10], labels[:10] = surround, 255
        painted = np.dstack([grey] * 3)
        painted[delaminated] = 0, 255, 0
        painted[48:][delaminated[48:]] = 255, 0, 0
        if seed == 2:
            grey, painted, labels = (np.rot90(plane) for plane in (grey, painted, labels))
        (folder / bridge).mkdir(parents=True)
        save_picture(folder / bridge / f"{prefix}_Original.png", grey)
        save_picture(folder / bridge / f"{prefix}_{annotated}.png", painted)
        bridges[bridge] = labels
    (folder / "read me.csv").write_text("Bridge,Year\n")
    return bridges
