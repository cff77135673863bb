"""The blocks that joints enclose, and how well two sets of them match."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from inference.segmentation.rasters import Mask

Values = NDArray[np.float64]

SMALLEST_BLOCK_PX = 24


class Blocks:
    """The 4-connected regions of `faces`. Arrays of blocks leave out number 0, the joints."""

    def __init__(self, faces: Mask) -> None:
        self.numbers, self.count = ndimage.label(faces)
        # Sums are taken over runs of pixels in a row, of which there are far fewer.
        width = faces.shape[1]
        edges = np.flatnonzero(np.diff(faces, axis=1, prepend=False, append=False))
        self.rows, self.starts = np.divmod(edges[::2], width + 1)
        self.lengths = edges[1::2] - edges[::2]
        self.owners = self.numbers[self.rows, self.starts] - 1
        self.areas = self._total(1)

    @cached_property
    def centres(self) -> Values:
        middles = self.starts + (self.lengths - 1) / 2
        return np.column_stack([self._total(self.rows), self._total(middles)]) / self.areas[:, None]

    @cached_property
    def enclosed(self) -> Mask:
        """Which blocks are off the border."""
        rim = np.concatenate([*self.numbers[[0, -1]], *self.numbers[:, [0, -1]].T])
        return np.bincount(rim, minlength=self.count + 1)[1:] == 0

    @cached_property
    def fullness(self) -> Values:
        """Area over that of the parallelogram with the same moments: less for a ragged block."""
        down = self.rows - self.centres[self.owners, 0]
        across = self.starts + (self.lengths - 1) / 2 - self.centres[self.owners, 1]
        yy, xx = self._total(down**2 + 1 / 12), self._total(across**2 + self.lengths**2 / 12)
        return self.areas**2 / (12 * np.sqrt(yy * xx - self._total(down * across) ** 2))

    def overlaps(self, other: Blocks) -> tuple[NDArray[np.intp], NDArray[np.intp], Values]:
        """For each two blocks that overlap: this one, the other's, and their IoU."""
        # An overlap of two runs starts where one of them starts, and ends with the sooner.
        width = self.numbers.shape[1] + 1
        mine, theirs = (blocks.rows * width + blocks.starts for blocks in (self, other))
        starts = np.union1d(mine, theirs)
        a, b = (np.searchsorted(runs, starts, side="right") - 1 for runs in (mine, theirs))
        starts, a, b = (values[(a >= 0) & (b >= 0)] for values in (starts, a, b))
        lengths = np.minimum(mine[a] + self.lengths[a], theirs[b] + other.lengths[b]) - starts
        codes = self.owners[a].astype(np.intp) * other.count + other.owners[b]
        pairs, which = np.unique(codes[lengths > 0], return_inverse=True)
        shared = np.bincount(which, lengths[lengths > 0])
        first, second = np.divmod(pairs, max(other.count, 1))
        return first, second, shared / (self.areas[first] + other.areas[second] - shared)

    def ious_with_nearest(self, other: Blocks) -> Values:
        """Each block's IoU with the one of `other` whose centroid is nearest to its own."""
        ious = np.zeros(self.count)
        if self.count and other.count:
            nearest = KDTree(other.centres).query(self.centres)[1]
            first, second, overlaps = self.overlaps(other)
            chosen = nearest[first] == second
            ious[first[chosen]] = overlaps[chosen]
        return ious

    def _total(self, values: NDArray[np.number] | int) -> Values:
        return np.bincount(self.owners, self.lengths * values, self.count).astype(float)


def without_specks(joints: Mask, *, smallest_px: int = SMALLEST_BLOCK_PX) -> Mask:
    """Fill each hole in the joints that is too small to be a block."""
    numbers, _ = ndimage.label(~joints)
    return joints | (np.bincount(numbers.ravel()) < smallest_px)[numbers] & joints.any()
