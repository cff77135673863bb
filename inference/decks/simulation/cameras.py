"""What an uncooled camera, and the stitching of its frames, add to a deck's temperatures."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter, uniform_filter

from inference.decks.simulation.scenes import Camera
from inference.decks.simulation.sheets import Sheet
from inference.segmentation.rasters import Floats


def photographed(surface_c: Floats, camera: Camera, sheet: Sheet, rng: Generator) -> Floats:
    """NaN beside the deck."""
    mosaic = gaussian_filter(surface_c, camera.blur_px) + frames_c(camera, sheet, rng)
    mosaic += camera.noise_c * grain(sheet.shape, rng.choice([0, rng.uniform(0.3, 0.9)]), rng)
    for stripes in ((sheet.shape[0], 1), (1, sheet.shape[1])):
        mosaic += camera.stripes_c * rng.standard_normal(stripes, np.float32)
    if camera.deck_share < 1:
        edge_m = camera.deck_share * sheet.height_m / 2 + 0.04 * sheet.field(1, rng)
        mosaic[abs(sheet.across_m) > edge_m] = np.nan
    return mosaic


def frames_c(camera: Camera, sheet: Sheet, rng: Generator) -> Floats:
    """Each frame has an offset of its own, and reads colder toward its corners."""
    down, across = (
        np.arange(side, dtype=np.float32) * sheet.pixel_m / (camera.frame_m * aspect) + rng.random()
        for side, aspect in zip(sheet.shape, (rng.uniform(0.8, 2), 1), strict=True)
    )
    rows, columns = down.astype(int), across.astype(int)
    offsets = rng.normal(0, camera.drift_c, (rows[-1] + 1, columns[-1] + 1)).astype(np.float32)
    corners = 2 * ((down % 1 - 0.5)[:, None] ** 2 + (across % 1 - 0.5) ** 2)
    errors = offsets[rows][:, columns] - camera.vignetting_c * corners
    return uniform_filter(errors, max(1, round(camera.blend_m / sheet.pixel_m)))


def grain(shape: tuple[int, int], blur_px: float, rng: Generator) -> Floats:
    """Noise with a standard deviation of 1, which resampling may have smeared."""
    noise = gaussian_filter(rng.standard_normal(shape, np.float32), blur_px, mode="wrap")
    return noise / noise.std()


def in_grey(celsius: Floats, *, least_span_c: float = 0) -> NDArray[np.uint8]:
    """As a viewer exports it: stretched over the grey levels, with 0 for no data."""
    low, high = np.nanquantile(celsius, [0.002, 0.998])
    shares = 0.5 + (celsius - (low + high) / 2) / max(high - low, least_span_c, 1e-3)
    return np.nan_to_num(1 + 254 * shares.clip(0, 1)).round().astype(np.uint8)
