"""From a raster's own values to the network's input, which lies mostly between -1 and 1.

A pixel's input depends on the raster and the pixel's place, never on the window that reads it.
"""

import numpy as np
from scipy.ndimage import uniform_filter

from crackgen.levels import white_level
from inference.errors import Unusable
from inference.segmentation.boxes import Box
from inference.segmentation.kinds import Kind
from inference.segmentation.rasters import Floats, Mask
from inference.segmentation.resampling import Grid

RELIEF_REACH_PX = 32
SURVEY_PX, SURVEY_WINDOWS = 256, 48
HEAT_UNIT = {"float": 2.0, "byte": 64.0, "counts": 50.0}
"""Two degrees, or about as much in grey levels and in counts. It is fixed, so that the noise of a
sound deck is never stretched."""


class Source:
    """A raster, as a model of one kind sees it. Pixels without data read as 0."""

    def __init__(self, raster: Grid, kind: Kind) -> None:
        self.raster, self.kind, self.extent = raster, kind, raster.extent
        self._unscaled = self._relief if kind.signal == "relief" else self._bands
        seen = self._survey()
        if kind.signal == "photo":
            white = white_level(float(np.quantile(seen, 0.999)), floats=raster.dtype.kind == "f")
            self.level = self.unit = white / 2
        elif kind.signal == "relief":
            self.level, self.unit = 0.0, 4 * float(np.abs(seen).mean()) or 1.0
        else:
            whole = "byte" if raster.dtype.itemsize == 1 else "counts"
            self.level = float(np.median(seen))
            self.unit = HEAT_UNIT["float" if raster.dtype.kind == "f" else whole]

    def read(self, box: Box) -> tuple[Floats, Mask]:
        values, valid = self._unscaled(box)
        values = np.divide(values - self.level, self.unit, dtype=np.float32)
        if self.kind.signal == "relief":  # Joints must still show at the bottom of a deep spall.
            values = np.arcsinh(values)
        return values.clip(-4, 4) * valid, valid

    def _bands(self, box: Box) -> tuple[Floats, Mask]:
        values, valid = self.raster.read(box)
        if len(values) > self.kind.channels and np.ptp(values, axis=0).mean() > 8:
            raise Unusable(
                f"{self.raster.name} is a colour picture, and the kind {self.kind.name} needs one "
                "band of measurements. Export those, or say that it is a photo of a wall."
            )
        return np.broadcast_to(
            values[: self.kind.channels], (self.kind.channels, *box.shape)
        ), valid

    def _relief(self, box: Box) -> tuple[Floats, Mask]:
        """Height over the surroundings, which takes out the shape of the wall."""
        around = box.grown(RELIEF_REACH_PX, within=self.extent)
        (heights,), valid = self._bands(around)
        total, count = (
            uniform_filter(plane.astype(float), 2 * RELIEF_REACH_PX + 1, mode="constant")
            for plane in (heights, valid)
        )
        relief = (heights - total / count.clip(1e-6)).astype(np.float32)
        return relief[box.inside(around)][None], valid[box.inside(around)]

    def _survey(self) -> Floats:
        """Values from windows scattered over the raster."""
        boxes = list(self.extent.pieces(SURVEY_PX, SURVEY_PX))
        seen: list[Floats] = []
        for number in np.random.default_rng(0).permutation(len(boxes)):
            values, valid = self._unscaled(boxes[number])
            if valid.any():
                seen.append(values[:, valid].ravel())
            if len(seen) == SURVEY_WINDOWS:
                break
        if not seen:
            raise Unusable(f"{self.raster.name} holds no data. Check its no-data value or alpha.")
        return np.concatenate(seen)
