"""A simulated depth map of a masonry lining, with its true joints, blocks and face loss."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from inference.segmentation.blocks import without_specks
from inference.segmentation.rasters import Floats, Mask
from inference.tunnels.simulation.ageing import age
from inference.tunnels.simulation.layouts import Numbers
from inference.tunnels.simulation.scanner import scanned
from inference.tunnels.simulation.styles import STYLES, Style
from inference.tunnels.simulation.walls import build_wall

__all__ = ["STYLES", "Simulated", "Style", "simulate"]


@dataclass(frozen=True)
class Simulated:
    depth_mm: Floats
    """Positive towards the track, and NaN in holes."""
    joints: Mask
    """At least three pixels wide. They go on behind holes."""
    face_loss_mm: Floats

    @cached_property
    def blocks(self) -> Numbers:
        """Each block's number, from 1, and 0 in the joints."""
        return ndimage.label(~self.joints)[0]


def simulate(style: Style, shape: tuple[int, int], *, seed: int, pixel_mm: float = 5) -> Simulated:
    """The same arguments give the same lining. The tunnel runs along the raster's rows."""
    rng = np.random.default_rng(seed)
    wall = build_wall(style, shape, pixel_mm, rng)
    age(wall, style, pixel_mm, rng)
    depth_mm = scanned(wall.depth_mm, style, pixel_mm, rng).astype(np.float32, copy=False)
    return Simulated(depth_mm, without_specks(wall.joints), wall.face_loss_mm)
