"""Decks without physics: simple warm shapes on a flat or sloping ground, as in a laboratory."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter

from inference.decks.simulation.cameras import frames_c, grain
from inference.decks.simulation.decks import Deck
from inference.decks.simulation.scenes import Camera
from inference.decks.simulation.sheets import Sheet, blot, oblong, sized
from inference.segmentation.rasters import Floats, Mask

PIXEL_MM = 40
FORMS = ("disc", "ellipse", "rectangle", "blot", "bell")


def plain_deck(shape: tuple[int, int], *, seed: int, sound: bool = False) -> Deck:
    """A blurred shape ends where its contrast is half of its peak."""
    rng, sheet = np.random.default_rng(seed), Sheet(shape, PIXEL_MM)
    typical_c = sized(0.45, 4, rng)
    warmth, truth = sheet.blank(), np.zeros(shape, bool)
    if not sound:
        warmth, truth = _shapes(sheet, typical_c, rng)
    ground = _ground(sheet, rng)
    if rng.random() < 0.35:
        ground += _marks(sheet, rng)
    if rng.random() < 0.25:
        ground += sized(0.02, 0.12, rng) * min(typical_c, 2) * sheet.field(sized(0.2, 2, rng), rng)
    if rng.random() < 0.9:
        noise_c = sized(0.02, 4, rng) if sound else sized(0.015, 0.7 * typical_c, rng)
        smear_px = rng.choice([0, 0, sized(0.4, 2.5 if sound else 1.2, rng)])
        ground += noise_c / (1 + smear_px * (not sound)) * grain(shape, smear_px, rng)
    celsius = ground + warmth + np.float32(rng.uniform(5, 40))
    if rng.random() < 0.25:
        offset_m = sheet.across_m + rng.choice([0, rng.normal(0, 0.3)]) * sheet.along_m
        celsius[abs(offset_m) > rng.uniform(0.25, 0.48) * sheet.height_m] = np.nan
    return Deck(celsius, truth & np.isfinite(celsius), PIXEL_MM)


def mottled_deck(shape: tuple[int, int], *, seed: int) -> Deck:
    """Sound, under noise so smeared that it has warm spots, and as many cool ones."""
    rng = np.random.default_rng(seed)
    mottle = grain(shape, sized(1.5, 9, rng), rng) + sized(0.02, 0.7, rng) * grain(shape, 0, rng)
    celsius = (20 + sized(0.15, 2, rng) * mottle).astype(np.float32)
    return Deck(celsius, np.zeros(shape, bool), PIXEL_MM)


def swelling_deck(shape: tuple[int, int], *, seed: int) -> Deck:
    """Broad warm places without edges are sound. Half have shapes too, some large and strong."""
    rng, sheet = np.random.default_rng(seed), Sheet(shape, PIXEL_MM)
    swell_c = sized(0.1, 1.6, rng)
    celsius = 20 + swell_c * sheet.field(sized(2.3, 7, rng), rng)
    celsius += sized(0.02, 0.5, rng) * grain(shape, 0, rng)
    celsius += rng.choice([0, 1]) * sized(0.02, 0.12, rng) * sheet.field(sized(0.2, 1.2, rng), rng)
    warmth, truth = sheet.blank(), np.zeros(shape, bool)
    if rng.random() < 0.5:
        closer, typical_c = Sheet(shape, sized(25, 50, rng)), sized(max(0.6, swell_c), 7, rng)
        warmth, truth = _shapes(closer, typical_c, rng, ("ellipse", "rectangle", "blot"))
    return Deck((celsius + warmth).astype(np.float32), truth, PIXEL_MM)


def with_shapes(sound: Deck, *, seed: int) -> Deck:
    """Simple shapes on a simulated surface, so that a model does not expect them on plain ones
    alone."""
    rng = np.random.default_rng(seed)
    warmth, truth = _shapes(Sheet(sound.celsius.shape, PIXEL_MM), sized(0.6, 3, rng), rng)
    celsius = sound.celsius + gaussian_filter(warmth, 0.6) * (-1 if sound.night else 1)
    return sound._replace(celsius=celsius, delaminated=truth & sound.on_deck)


def _shapes(
    sheet: Sheet, typical_c: float, rng: Generator, forms: tuple[str, ...] = FORMS
) -> tuple[Floats, Mask]:
    warmth, truth = sheet.blank(), np.zeros(sheet.shape, bool)
    typical_m, wanted = sized(0.35, 2.3, rng), sized(0.02, 0.35, rng)
    form = rng.choice(forms)
    blur_px, adding = rng.choice([0, sized(0.5, 5, rng), sized(0.5, 5, rng)]), rng.random() < 0.3
    for _ in range(24):
        width_m, centre = typical_m * sized(0.6, 1.6, rng), sheet.anywhere(rng)
        stretch = 1 if form == "disc" else sized(1, 2.6, rng) ** rng.choice([-1, 1])
        if form == "bell":
            along, across = sheet.along_m - centre.real, sheet.across_m - centre.imag
            shape = 0.5 ** (4 * (along**2 / stretch + across**2 * stretch) / width_m**2)
        else:
            outline = blot(width_m, rng, roughness=0.2 * (form == "blot"), stretch=stretch)
            if form == "rectangle":
                outline = oblong(width_m * stretch**0.5, width_m / stretch**0.5)
                outline *= np.exp(1j * rng.choice([0, rng.uniform(0, np.pi)]))
            cover = (sheet.drawn([centre + outline]) > 0.5).astype(np.float32)
            shape = gaussian_filter(cover, min(blur_px, width_m / sheet.pixel_m / 5))
        truth |= shape > 0.5
        shape = (shape * max(0.4, typical_c * sized(0.6, 1.5, rng))).astype(np.float32)
        warmth = warmth + shape if adding else np.maximum(warmth, shape)
        if truth.mean() > wanted:
            break
    return warmth, truth


def _ground(sheet: Sheet, rng: Generator) -> Floats:
    ground = sheet.blank()
    if rng.random() < 0.6:
        along, across = sized(0.02, 0.4, rng) * rng.standard_normal(2, np.float32)
        ground += along * sheet.along_m + across * sheet.across_m
    if rng.random() < 0.35:
        ground += sized(0.1, 0.9, rng) * sheet.field(sized(4.5, 14, rng), rng)
    if rng.random() < 0.25:
        drift_c, vignetting_c = sized(0.05, 0.5, rng), sized(0.05, 1, rng)
        camera = Camera(frame_m=sized(4, 14, rng), drift_c=drift_c, vignetting_c=vignetting_c)
        ground += frames_c(camera, sheet, rng)
    return ground


def _marks(sheet: Sheet, rng: Generator) -> Floats:
    """Long lines of either sign, and cool shapes."""
    marks = sheet.blank()
    for _ in range(rng.integers(1, 4)):
        outline, contrast_c = oblong(100, sized(0.06, 0.3, rng)), sized(0.4, 3, rng)
        if rng.random() < 0.7:
            contrast_c *= -1
            wide = oblong(100, sized(0.3, 2, rng))
            small = oblong(sized(0.4, 3, rng), sized(0.4, 2, rng))
            round_ = blot(sized(0.4, 2.5, rng), rng, roughness=0.05)
            outline = (outline, wide, small, round_)[rng.integers(4)]
        turn = np.exp(1j * rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)]))
        marks += contrast_c * sheet.drawn([sheet.anywhere(rng) + turn * outline])
    return gaussian_filter(marks, rng.choice([0, sized(0.5, 3, rng)]))
