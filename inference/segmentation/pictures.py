"""Pictures for people: labels over an image, and predictions against labels."""

from collections.abc import Sequence
from io import BytesIO
from math import ceil

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from inference.segmentation.boxes import Box
from inference.segmentation.examples import LABEL, STEPS_A_UNIT, Example
from inference.segmentation.kinds import Kind
from inference.segmentation.labels import TARGET, UNLABELLED, Labels
from inference.segmentation.rasters import Floats, Mask
from inference.segmentation.resampling import PIECE_PX, Grid, reduced
from inference.segmentation.signals import Source

Pixels = NDArray[np.uint8]

# Colours that differ from masonry's, and from each other to most kinds of colour blindness.
LABELLED, RIGHT, FALSE, MISSED, UNKNOWN = "#00d9a3", "#ffffff", "#e69f00", "#56b4e9", "#cc79a7"
PREVIEW_PX = 640


def preview(example: Example) -> tuple[bytes, bytes]:
    """The image, and the image under its labels."""
    step = ceil(max(example.extent.shape) / (2 * PREVIEW_PX))
    planes = example.planes[:, ::step, ::step]
    plain, labels = _pixels(planes), planes[LABEL]
    marked = _tinted(plain, {LABELLED: labels == TARGET, UNKNOWN: labels == UNLABELLED}, 0.65)
    return as_jpeg(plain, longest_px=PREVIEW_PX), as_jpeg(marked, longest_px=PREVIEW_PX)


def under_mask(photo: Grid, mask: Grid, kind: Kind, *, longest_px: int) -> tuple[Pixels, Pixels]:
    """The photo, and the photo under a model's mask. A hairline stays in view at any size."""
    reduction = max(1, max(photo.extent.shape) / longest_px)
    source, small_mask = Source(reduced(photo, reduction), kind), reduced(mask, reduction)
    plain, marked = np.empty((2, *source.extent.shape, 3), np.uint8)
    for box in source.extent.pieces(PIECE_PX, PIECE_PX):
        (share,), assessed = small_mask.read(box)
        tints = {LABELLED: share > 0.5 / reduction, UNKNOWN: ~assessed}
        plain[at := box.inside(source.extent)] = _levels(source.read(box)[0])
        marked[at] = _tinted(plain[at], tints, 0.65)
    return plain, marked


def shown(example: Example, box: Box) -> Pixels:
    return _pixels(example.planes[:, *box.inside(example.extent)])


def against_labels(image: Pixels, mask: Mask, labels: Labels) -> Pixels:
    truth = labels == TARGET
    tints = {RIGHT: mask & truth, FALSE: mask & ~truth, MISSED: truth & ~mask}
    return _tinted(image // 2, tints | {UNKNOWN: labels == UNLABELLED}, 0.9)


def side_by_side(pictures: Sequence[Pixels]) -> Pixels:
    height = max(len(picture) for picture in pictures)
    spaced = [
        np.pad(p, [(0, height - len(p)), (0, 6), (0, 0)], constant_values=128) for p in pictures
    ]
    return np.concatenate(spaced, axis=1)[:, :-6]


def as_jpeg(pixels: Pixels, *, longest_px: int = 2000) -> bytes:
    picture, buffer = Image.fromarray(pixels), BytesIO()
    picture.thumbnail((longest_px, longest_px))
    picture.save(buffer, "JPEG", quality=85, subsampling=0)
    return buffer.getvalue()


def _pixels(planes: NDArray[np.int16]) -> Pixels:
    return _levels(np.divide(planes[:LABEL], STEPS_A_UNIT, dtype=np.float32))


def _levels(signal: Floats) -> Pixels:
    levels = (127.5 + 127.5 * signal).clip(0, 255)
    return np.broadcast_to(np.moveaxis(levels, 0, -1), (*signal.shape[1:], 3)).astype(np.uint8)


def _tinted(image: Pixels, tints: dict[str, Mask], strength: float) -> Pixels:
    tinted = image.copy()
    for colour, where in tints.items():
        paint = np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)
        tinted[where] = (1 - strength) * image[where] + strength * paint
    return tinted
