"""Writing a thermal file out: as a map for Fissura and a GIS, or as a frame to be stitched."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf, prod
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from inference.decks.thermal.camera import Tags
from inference.decks.thermal.facts import Facts, Temperatures
from inference.decks.thermal.ground import pixel_m
from inference.decks.thermal.reading import Thermogram, open_thermogram
from inference.decks.thermal.units import Units
from inference.errors import Unusable
from inference.segmentation.rasters import BLOCK_PX, Floats, Raster, open_raster
from inference.segmentation.writing import NO_DATA, new_raster

WINDOW_PX = 4 * BLOCK_PX
LARGEST_FRAME_PIXELS = 2**24
UNIT = "degC"
GDAL_TAGS = {
    42112: f'<GDALMetadata><Item name="UNITTYPE" sample="0" role="unittype">{UNIT}</Item>'
    "</GDALMetadata>",
    42113: "nan",
}
"""The band's unit and its no-data value."""
CAMERA_TAGS = (Base.Make, Base.Model, Base.DateTime)
EXPOSURE_TAGS = (
    *(Base.ExifVersion, Base.DateTimeOriginal, Base.SubsecTime, Base.SubsecTimeOriginal),
    *(Base.OffsetTimeOriginal, Base.ExposureTime, Base.FNumber, Base.DigitalZoomRatio),
    *(Base.FocalLength, Base.FocalLengthIn35mmFilm, Base.BodySerialNumber, Base.LensModel),
    Base.FocalPlaneResolutionUnit,
)


def convert(path: Path, out: Path, *, units: Units | None = None, name: str = "") -> Facts:
    """Writes a tiled GeoTIFF on the file's own grid, with one band.

    That is float32 degrees C with NaN for no data, or for a grey picture bytes with 255 for none.
    """
    with open_thermogram(path, units=units, name=name) as thermogram:
        return _write_map(thermogram, out)


@contextmanager
def converted(
    path: Path, *, units: Units | None = None, name: str = "", scratch: Path | None = None
) -> Iterator[tuple[Raster, Facts]]:
    """As the segmentation engine takes it, by way of a file in the folder `scratch`."""
    with TemporaryDirectory(dir=scratch) as folder:
        facts = convert(path, copy := Path(folder, "thermal.tif"), units=units, name=name)
        with open_raster(copy, name=name or str(path)) as raster:
            yield raster, facts


def export_temperatures(
    path: Path, out: Path, *, units: Units | None = None, name: str = ""
) -> Facts:
    """As `convert`, but only in degrees, and a camera's frame keeps its tags for stitching."""
    with open_thermogram(path, units=units, name=name) as thermogram:
        if thermogram.units == "grey":
            raise Unusable(
                f"{thermogram.name} holds grey levels, not temperatures. Export them as TIFF or "
                "CSV, or use the camera's radiometric JPEG. Or survey the picture as it is."
                + " If its values are linear in temperature, say in what (--units)."
                * thermogram.units_inferred
            )
        tags, place = thermogram.tags, thermogram.place
        mapped = place and ("gcps" in place or not place["transform"].is_identity)
        small = prod(thermogram.extent.shape) <= LARGEST_FRAME_PIXELS
        is_frame = (tags.camera or tags.gps or tags.exif or tags.xmp) and small and not mapped
        return (_write_frame if is_frame else _write_map)(thermogram, out)


class _Tally:
    def __init__(self) -> None:
        self.pixels, self.total, self.lowest, self.highest = 0, 0.0, inf, -inf

    def add(self, values: Floats) -> None:
        seen = values[~np.isnan(values)]
        self.pixels += seen.size
        self.total += float(seen.sum(dtype=np.float64))
        self.lowest = float(seen.min(initial=self.lowest))
        self.highest = float(seen.max(initial=self.highest))

    def facts(self, thermogram: Thermogram) -> Facts:
        (height, width), tags = thermogram.extent.shape, thermogram.tags
        temperatures = Temperatures(self.lowest, self.total / self.pixels, self.highest)
        return Facts(
            width=width,
            height=height,
            units=thermogram.units,
            units_inferred=thermogram.units_inferred,
            temperatures=None if thermogram.units == "grey" else temperatures,
            no_data_percent=100 - 100 * self.pixels / (height * width),
            pixel_m=pixel_m(thermogram.place, (height, width)),
            camera=tags.camera,
            taken=tags.taken,
            position=tags.position,
        )


def _write_map(thermogram: Thermogram, out: Path) -> Facts:
    tally, extent, dtype = _Tally(), thermogram.extent, thermogram.dtype.name
    with new_raster(out, extent.shape, thermogram.place, dtype=dtype, picture=True) as file:
        if thermogram.units != "grey":
            file.units = [UNIT]
        for box in extent.pieces(WINDOW_PX, WINDOW_PX):
            tally.add(values := thermogram.values(box))
            stored = np.where(np.isnan(values), NO_DATA[dtype], values).astype(dtype)
            file.write(stored, 1, window=box.window)
    return tally.facts(thermogram)


def _write_frame(thermogram: Thermogram, out: Path) -> Facts:
    """In plain strips, which every stitching program reads. GDAL cannot write a camera's tags."""
    tally, tags = _Tally(), thermogram.tags
    tally.add(values := thermogram.values(thermogram.extent))
    picture = Image.fromarray(values)
    exposure = {int(tag): tags.exif[tag] for tag in EXPOSURE_TAGS if tag in tags.exif}
    densities = (Base.FocalPlaneXResolution, Base.FocalPlaneYResolution)
    for tag in densities:
        if tag in tags.exif:  # They count the preview's pixels.
            exposure[tag] = float(tags.exif[tag]) * max(picture.size) / max(tags.picture_size)
    kept: Tags = {int(tag): str(tags.main.get(tag, "")).strip("\0 ") for tag in CAMERA_TAGS}
    kept |= {IFD.Exif: exposure, IFD.GPSInfo: tags.gps, Base.XMLPacket: tags.thermal_xmp}
    picture.save(out, "TIFF", tiffinfo=GDAL_TAGS | {tag: it for tag, it in kept.items() if it})
    return tally.facts(thermogram)
