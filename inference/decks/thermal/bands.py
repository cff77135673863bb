"""The one band of a file that holds its readings, with NaN where it holds none."""

import re
from collections.abc import Callable
from math import ceil, prod, sqrt

import numpy as np
from rasterio.enums import ColorInterp
from scipy.ndimage import binary_dilation, binary_propagation

from inference.decks.thermal.units import UNITS, Units, mentioned_in
from inference.errors import Unusable
from inference.segmentation.boxes import Box
from inference.segmentation.rasters import Floats, Mask, Raster

SAMPLE_PX, SAMPLE_WINDOWS = 256, 48
OVERVIEW_PIXELS = 4_000_000
LOWEST_READING, HIGHEST_READING = -9000, 1e6
"""Beyond these lie the numbers that programs fill gaps with, such as -9999, often undeclared."""
THERMAL_BAND = re.compile(r"lwir|therm|temp|\btir\b", re.IGNORECASE)
UNIT_TAG = re.compile(r"(temperature_?)?units?(type)?", re.IGNORECASE)


class Band:
    """The values as they are stored."""

    def __init__(self, raster: Raster) -> None:
        self.raster, dataset = raster, raster.dataset
        if raster.dtype.itemsize > 1:
            raster.take_by_value()
        raster.alpha = _alpha(raster)
        self.whole = raster.dtype.kind in "iu"
        others = [band for band in dataset.indexes if band != raster.alpha]
        named = [b for b in others if THERMAL_BAND.search(dataset.descriptions[b - 1] or "")]
        if len(named) == 1:
            raster.bands = named
        elif len(others) not in (1, 3) or raster.dtype.kind == "c":
            raise Unusable(
                f"{raster.name} has {dataset.count} bands of {raster.dtype}, and none is named as "
                "thermal. Export the temperatures alone, as one band."
            )
        self.number = raster.bands[0]
        self.scale, self.offset = dataset.scales[self.number - 1], dataset.offsets[self.number - 1]
        self._find_surround()

    @property
    def stated(self) -> list[Units]:
        dataset = self.raster.dataset
        tags = dataset.tags() | dataset.tags(self.number)
        said = [text for key, text in tags.items() if UNIT_TAG.fullmatch(key)]
        said = [text for text in (dataset.units[self.number - 1], *said) if text]
        description = dataset.descriptions[self.number - 1] or ""
        return [units for units in UNITS if units in said] or mentioned_in(
            " ".join([*(f"({text})" for text in said), description])
        )

    def read(self, box: Box) -> Floats:
        bands, valid = self._read(box)
        values = bands[len(bands) // 2]
        valid &= (values > LOWEST_READING) & (values < HIGHEST_READING)
        if self.surround is not None:
            rows, columns = (
                (np.arange(*span) + 0.5) * coarse // fine
                for span, coarse, fine in zip(
                    box.window, self.surround.shape, self.raster.extent.shape, strict=True
                )
            )
            around = self.surround[np.ix_(rows.astype(int), columns.astype(int))]
            valid &= ~around | (values != self.blank)
        return np.where(valid, values, np.nan)

    def require_no_palette(self) -> None:
        """JPEG leaves a trace of colour in grey, and a logo or a marker may have more."""
        if len(self.raster.bands) == 1 and self.raster.palette is None:
            return

        def colourfulness(box: Box) -> Floats:
            return np.where(np.isnan(self.read(box)), np.nan, np.ptp(self._read(box)[0], axis=0))

        level = 257 if self.raster.dtype.itemsize == 2 else 1
        spread = np.concatenate(sample(colourfulness, self.raster.extent, self.raster.name), None)
        if np.nanquantile(spread, 0.9) > 10 * level:
            raise Unusable(
                f"{self.raster.name} is a colour picture, whose palette holds no temperatures. "
                "Export the temperatures as TIFF or CSV, or use the camera's radiometric JPEG. "
                "Failing that, export it in a white-hot grey palette."
            )

    @np.errstate(over="ignore")  # A float64 file may fill its gaps with its lowest number.
    def _read(self, box: Box) -> tuple[Floats, Mask]:
        return self.raster.read(box)

    def _find_surround(self) -> None:
        """Stitching leaves black or white around a mosaic, and need not declare it.

        It shows in the corners. Only what joins the edge goes, as a warm defect may be white too.
        """
        raster, (height, width) = self.raster, self.raster.extent.shape
        self.surround: Mask | None = None
        corners = [
            self._read(Box(top, left, top + 1, left + 1))
            for top in (0, height - 1)
            for left in (0, width - 1)
        ]
        shown = [float(np.median(bands)) for bands, valid in corners if valid.all()]
        self.blank = max([0, np.iinfo(raster.dtype).max] if self.whole else [0], key=shown.count)
        if shown.count(self.blank) < 2:
            return
        step = ceil(sqrt(prod(raster.extent.shape) / OVERVIEW_PIXELS))
        coarse = raster.read_thinned(raster.extent, step)
        if raster.palette is not None:
            coarse = raster.palette.take(coarse[0], axis=1, mode="clip")
        blank = coarse[len(coarse) // 2] == self.blank
        if self.whole:
            blank = binary_propagation(np.zeros_like(blank), mask=blank, border_value=1)
        self.surround = binary_dilation(blank, np.ones((3, 3)), iterations=2)


def sample(read: Callable[[Box], Floats], extent: Box, name: str) -> list[Floats]:
    """Windows that hold data, scattered over the file."""
    boxes, windows = list(extent.pieces(SAMPLE_PX, SAMPLE_PX)), []
    for number in np.random.default_rng(0).permutation(len(boxes)):
        if not np.isnan(window := read(boxes[number])).all():
            windows.append(window)
        if len(windows) == SAMPLE_WINDOWS:
            break
    if not windows:
        raise Unusable(f"{name} holds no data. Check its no-data value or alpha.")
    return windows


def _alpha(raster: Raster) -> int | None:
    """Some programs do not mark theirs. It is then the last band, and only on or off."""
    dataset = raster.dataset
    if ColorInterp.alpha in dataset.colorinterp[1:]:
        return dataset.colorinterp.index(ColorInterp.alpha, 1) + 1
    if dataset.count in (2, 4):
        last = Raster(dataset, raster.name)
        last.bands = [dataset.count]
        seen = last.read_thinned(raster.extent, ceil(max(raster.extent.shape) / SAMPLE_PX))
        if np.isin(seen[seen > 0], [1, 255, 65535]).mean() > 0.9:
            return dataset.count
    return None
