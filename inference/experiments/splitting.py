"""A structure's images, laid end to end and cut by their labelled area."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.errors import Unusable
from inference.segmentation.boxes import Box
from inference.segmentation.examples import CELL_PX, Example


class Part(NamedTuple):
    example: Example
    box: Box


def stretches(
    examples: Sequence[Example], *, cut_at: Sequence[float], thinnest_px: int = 2 * CELL_PX
) -> list[list[Part]]:
    """Each share is one stretch of the structure, so that little lies in two of them.

    An image is not cut so as to leave less than `thinnest_px`.
    """
    strips = [_labelled_px_by_strip(example) for example in examples]
    total_px, before_px = sum(strip.sum() for strip in strips), 0
    split: list[list[Part]] = [[] for _ in range(len(cut_at) + 1)]
    for example, labelled_px in zip(examples, strips, strict=True):
        middles = before_px + labelled_px.cumsum() - labelled_px / 2
        before_px += int(labelled_px.sum())
        length = max(example.extent.shape)
        cuts = CELL_PX * np.searchsorted(middles, np.multiply(cut_at, total_px))
        cuts = np.select([cuts < thinnest_px, cuts > length - thinnest_px], [0, length], cuts)
        for parts, (start, end) in zip(split, pairwise([0, *cuts.tolist(), length]), strict=True):
            if end > start and labelled_px[start // CELL_PX : -(-end // CELL_PX)].any():
                parts.append(Part(example, _stretch(example.extent, start, end)))
    if not all(split):
        raise Unusable(
            f"{examples[0].structure} has too few labels to split into parts to learn from and "
            "to check on. Label more of it, or take it out."
        )
    return split


def _labelled_px_by_strip(example: Example) -> NDArray[np.float64]:
    """Along the image's longer side."""
    census, axis = example.census(), int(np.argmax(example.extent.shape))
    strips = -(-example.extent.shape[axis] // CELL_PX)
    return np.bincount(census[:, axis] // CELL_PX, census[:, 2], strips).astype(float)


def _stretch(extent: Box, start: int, end: int) -> Box:
    if extent.bottom >= extent.right:
        return extent._replace(top=start, bottom=end)
    return extent._replace(left=start, right=end)
