"""Choosing windows: the fixed grid of patches, and the tiles that hold them."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

PATCH_PX = 384
NARROWEST_PX = 96
"""A strip left over at the raster's edge is judged with enough of its neighbour to be this wide."""


class Box(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    @property
    def window(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """As rasterio takes it."""
        return (self.top, self.bottom), (self.left, self.right)

    def inside(self, outer: Box) -> tuple[slice, slice]:
        """Where this lies in an array that holds `outer`."""
        return (
            slice(self.top - outer.top, self.bottom - outer.top),
            slice(self.left - outer.left, self.right - outer.left),
        )

    def grown(self, margin: int, *, within: Box) -> Box:
        return Box(
            max(self.top - margin, within.top),
            max(self.left - margin, within.left),
            min(self.bottom + margin, within.bottom),
            min(self.right + margin, within.right),
        )

    def at_least(self, side: int, *, within: Box) -> Box:
        """Grown evenly to this size, and moved to stay inside a box that starts at 0."""
        spans = []
        for start, length, room in zip(self[:2], self.shape, within.shape, strict=True):
            wanted = min(max(length, side), room)
            first = max(0, min(start - (wanted - length) // 2, room - wanted))
            spans.append((first, first + wanted))
        (top, bottom), (left, right) = spans
        return Box(top, left, bottom, right)

    def aligned(self, stride: int) -> Box:
        """The least box around this whose edges are multiples of the stride."""
        return Box(
            self.top - self.top % stride,
            self.left - self.left % stride,
            self.bottom + -self.bottom % stride,
            self.right + -self.right % stride,
        )

    def carried(self, source: Box, target: Box) -> Box:
        """The same place in another size of the raster."""
        down, across = target.bottom / source.bottom, target.right / source.right
        return Box(
            *(round(edge * step) for edge, step in zip(self, (down, across) * 2, strict=True))
        )

    def pieces(self, height: int, width: int) -> Iterator[Box]:
        for top, left in product(
            range(self.top, self.bottom, height), range(self.left, self.right, width)
        ):
            yield Box(top, left, min(top + height, self.bottom), min(left + width, self.right))


class Patch(NamedTuple):
    row: int
    col: int
    box: Box
    judged: Box


class Tile(NamedTuple):
    box: Box
    patches: list[Patch]

    @property
    def judged(self) -> Box:
        return _widened(self.box)


def tiles(extent: Box, *, patches_a_side: int) -> list[Tile]:
    side = patches_a_side * PATCH_PX
    return [
        Tile(box, [_patch(part) for part in box.pieces(PATCH_PX, PATCH_PX)])
        for box in extent.pieces(side, side)
    ]


def patch_box(row: int, col: int, *, within: Box) -> Box:
    top, left = row * PATCH_PX, col * PATCH_PX
    return Box(top, left, top + PATCH_PX, left + PATCH_PX).grown(0, within=within)


def _patch(box: Box) -> Patch:
    return Patch(box.top // PATCH_PX, box.left // PATCH_PX, box, _widened(box))


def _widened(box: Box) -> Box:
    return box._replace(
        top=max(0, min(box.top, box.bottom - NARROWEST_PX)),
        left=max(0, min(box.left, box.right - NARROWEST_PX)),
    )
