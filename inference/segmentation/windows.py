"""Reading a window so that a network gives what it would give for the whole raster."""

from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from inference.segmentation.boxes import Box
from inference.segmentation.rasters import Floats, Mask


class Readable(Protocol):
    @property
    def extent(self) -> Box: ...

    def read(self, box: Box) -> tuple[Floats, Mask]: ...


class Window(NamedTuple):
    box: Box
    image: Tensor
    """A batch of one."""
    valid: Mask


def read_window(source: Readable, box: Box, *, stride: int, margin: int) -> Window:
    """Its edges lie on the stride's grid, flipped or not. The raster is mirrored out to that."""
    held = box.grown(margin, within=source.extent).aligned(stride).grown(0, within=source.extent)
    whole = held.aligned(stride)
    values, valid = source.read(held)
    beyond = [(0, whole.bottom - held.bottom), (0, whole.right - held.right)]
    image = torch.from_numpy(np.pad(values, [(0, 0), *beyond], "symmetric"))[None]
    return Window(whole, image, np.pad(valid, beyond, "symmetric"))
