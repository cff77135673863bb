"""Reading any raster by window."""

import os
import re
import shutil
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pillow_heif
import rasterio
import rasterio.shutil
from numpy.typing import NDArray
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NodataShadowWarning, NotGeoreferencedWarning, RasterioError

from crackgen import images
from inference.errors import Unusable
from inference.references import geotiff_definition, require_no_reference
from inference.segmentation.boxes import Box
from inference.segmentation.turning import orientation_of, write_upright

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

DRIVERS = ["GTiff", "PNG", "JPEG", "WEBP", "BMP", "GIF"]
"""GDAL's other formats include some that name further files and hosts to read."""
SUFFIXES = (
    ".tif",
    ".tiff",
    ".png",
    ".jpg",
    ".jpeg",
    ".webp",
    ".bmp",
    ".gif",
    *images.HEIF_SUFFIXES,
)
MAX_PIXELS, LONGEST_SIDE_PX, MOST_BANDS = 20_000_000_000, 20_000_000, 100
SMALL_PIXELS, MOST_PIXELS_A_BYTE = 1_000_000_000, 2000
"""Deflate packs 1,000 pixels into a byte at best. A large file with more has left tiles out."""
LARGEST_BLOCK_BYTES = 2**30
"""A tile or a strip is decoded whole, however little of it is asked for."""
SIDECARS = (".ovr", ".OVR", ".msk", ".MSK")
"""GDAL opens these with any of its drivers. It is told to seek no other spelling of them."""
SETTINGS = {"GDAL_DISABLE_READDIR_ON_OPEN": True}
CACHE_BYTES = 128 * 2**20
BLOCK_PX = 384
"""Of the rasters that we write. Tiles are made of whole blocks, so none is compressed twice."""

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)
warnings.filterwarnings("ignore", category=NodataShadowWarning)


class Raster:
    def __init__(self, dataset: Any, name: str, *, original: Any = None) -> None:
        """A dataset may be a working copy, which lacks the colour table of its `original`."""
        self.dataset, self.name, original = dataset, name, original or dataset
        self.extent = Box(0, 0, dataset.height, dataset.width)
        meanings = list(dataset.colorinterp)
        colours = [ColorInterp.red, ColorInterp.green, ColorInterp.blue]
        if set(colours) <= set(meanings):
            self.bands = [meanings.index(colour) + 1 for colour in colours]
        else:
            self.bands = [1, 2, 3] if dataset.count >= 3 else [1]
        self.driver: str = original.driver
        self.alpha: int | None = None
        """One that GDAL ignores: of floats, beside a no-data value, or among further bands."""
        if ColorInterp.alpha in meanings[1:] and MaskFlags.alpha not in dataset.mask_flag_enums[0]:
            self.alpha = meanings.index(ColorInterp.alpha, 1) + 1
        self.palette = self.opaque = None
        self.bits = int(original.get_tag_item("NBITS", "IMAGE_STRUCTURE", 1) or 8)
        self.negative = _is_negative(original)
        if original.colorinterp[0] == ColorInterp.palette:
            table = np.array(list(original.colormap(1).values()), np.uint8).T
            self.palette, self.opaque = table[:3], table[3] > 0
        elif self.bits < 8 and dataset.count == 1:  # As programs that shrink a PNG leave it.
            self.palette = np.linspace([0], [255], 2**self.bits, dtype=np.uint8).T
        elif self.negative:
            top = 2**self.bits - 1 if self.bits > 8 else np.iinfo(dataset.dtypes[0]).max
            self.palette = np.arange(top + 1, dtype=dataset.dtypes[0])[None]
        if self.negative and self.palette is not None:
            self.palette = self.palette[:, ::-1]
        self.dtype = np.dtype(dataset.dtypes[0] if self.palette is None else self.palette.dtype)

    def take_by_value(self) -> None:
        """For labels and counts, whose meaning does not change where 0 is shown as white."""
        if self.negative and self.palette is not None:
            self.palette, self.negative = self.palette[:, ::-1], False

    @property
    def place(self) -> dict[str, Any]:
        """What puts another raster where this one is, as rasterio takes it."""
        points, crs = self.dataset.gcps
        if points:
            return {"gcps": points, "crs": crs}
        return {"crs": self.dataset.crs, "transform": self.dataset.transform}

    @property
    def too_sparse(self) -> bool:
        """Whether it was unrolled from a scan that cannot show joints."""
        return bool(self.dataset.tags().get("SHOWS_JOINTS") == "no")

    def read(self, box: Box) -> tuple[Floats, Mask]:
        """One band or three, and which pixels hold data. The others read as 0."""
        with _naming(self.name):
            values = self.dataset.read(self.bands, window=box.window)
            valid = self.dataset.read_masks(self.bands, window=box.window).any(axis=0)
            if self.alpha:
                valid &= self.dataset.read(self.alpha, window=box.window) > 0
        if self.opaque is not None:  # GDAL heeds a palette's transparency only if one entry has it.
            valid &= self.opaque.take(values[0], mode="clip")
        if self.palette is not None:
            values = self.palette.take(values[0], axis=1, mode="clip")
        if self.dtype.kind == "f":
            valid &= np.isfinite(values).all(axis=0)
        return np.where(valid, values, 0).astype(np.float32), valid

    def read_thinned(self, box: Box, step: int) -> NDArray[Any]:
        """The values as they are stored, one for each `step` pixels, from an overview."""
        shape = [-(-side // step) for side in box.shape]
        with _naming(self.name):
            return self.dataset.read(
                self.bands, window=box.window, out_shape=(len(self.bands), *shape)
            )


@contextmanager
def open_raster(path: Path, *, name: str = "") -> Iterator[Raster]:
    """A photo is turned upright. `name` is what messages call the file."""
    name = name or str(path)
    with ExitStack() as stack:
        stack.enter_context(rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES, **SETTINGS))
        with _naming(name):
            if _is_heif(path):  # GDAL has no driver for it.
                photo = images.open_image(path)
                path = Path(stack.enter_context(TemporaryDirectory()), "photo.tif")
                photo.save(path, exif=b"")
            dataset = original = stack.enter_context(_dataset(path, name))
            in_strips = dataset.block_shapes[0][1] == dataset.width
            if in_strips and dataset.height * dataset.width > 2**22:
                # Each window would decode whole rows, and in a PNG all rows above them.
                copy = stack.enter_context(_room_for(dataset, name))
                rasterio.shutil.copy(dataset, copy, driver="GTiff", tiled=True)
                dataset = stack.enter_context(_dataset(copy, name))
            ours = original.driver == "GTiff" and original.block_shapes[0] == (BLOCK_PX, BLOCK_PX)
            if not ours and (orientation := orientation_of(path, original)):
                copy = stack.enter_context(_room_for(dataset, name))
                if _is_converted_tiff(original):
                    images.open_image(path).save(copy)
                else:
                    write_upright(dataset, orientation, copy)
                dataset = stack.enter_context(_dataset(copy, name))
            raster = Raster(dataset, name, original=original)
        yield raster


def require_raster(path: Path) -> None:
    """A quick look at the header."""
    with rasterio.Env(**SETTINGS), _naming(str(path)):
        if not _is_heif(path):
            _dataset(path, str(path)).close()


def _is_heif(path: Path) -> bool:
    return path.is_file() and pillow_heif.is_supported(path)


def _dataset(path: Path, name: str) -> Any:
    if not path.is_file():
        raise Unusable(f"{name} is not a file. Check the path.")
    path = path.resolve()
    for sidecar in (Path(f"{path}{ending}") for ending in SIDECARS):
        if os.path.isfile(sidecar):  # noqa: PTH113  Path.is_file raises if the name is too long.
            _dataset(sidecar, f"{name}{sidecar.suffix}").close()
    require_no_reference(geotiff_definition(path), name)
    with ExitStack() as stack:
        dataset = stack.enter_context(rasterio.DatasetReader(path, driver=DRIVERS))
        if objection := _objection(dataset, path.stat().st_size):
            raise Unusable(f"{name} {objection}")
        images.require_one_page((dataset.width, dataset.height), _further_pages(dataset))
        stack.pop_all()
    return dataset


def _objection(dataset: Any, size: int) -> str:
    if dataset.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):
        return "refers to another file, which Fissura will not open. Export it as a plain GeoTIFF."
    if prod(dataset.shape) > MAX_PIXELS or max(dataset.shape) > LONGEST_SIDE_PX:
        return f"has over {MAX_PIXELS:,} pixels, or {LONGEST_SIDE_PX:,} a side. Cut it into parts."
    if prod(dataset.shape) > max(SMALL_PIXELS, MOST_PIXELS_A_BYTE * size):
        return "is vast, and nearly all of it is empty. Crop it to the structure."
    if dataset.count > MOST_BANDS:
        return f"has over {MOST_BANDS} bands. Export only those that show the structure."
    if ColorInterp.cyan in dataset.colorinterp:  # GDAL converts only those of 8 bits.
        return "holds CMYK inks in a form that cannot be read. Save it as RGB."
    if prod(dataset.block_shapes[0]) * _pixel_bytes(dataset) > LARGEST_BLOCK_BYTES:
        return f"is stored in pieces of over {LARGEST_BLOCK_BYTES // 2**30} GB. Export it in tiles."
    return ""


def _further_pages(dataset: Any) -> list[tuple[int, int]]:
    """GDAL describes each of a TIFF's as in "Page 2 (640P x 512L x 1B)"."""
    described = "\n".join(dataset.tags(ns="SUBDATASETS").values())
    sizes = re.findall(r"^Page (?!1 )\d+ \((\d+)P x (\d+)L", described, re.MULTILINE)
    return [(int(width), int(height)) for width, height in sizes]


def _is_negative(dataset: Any) -> bool:
    """Whether it is a grey picture with 0 for white. GDAL heeds that only in one of 1 bit."""
    measured = dataset.units[0] or dataset.scales[0] != 1
    return (
        dataset.get_tag_item("MINISWHITE", "IMAGE_STRUCTURE") == "YES"
        and dataset.colorinterp[0] != ColorInterp.palette
        and dataset.dtypes[0] in ("uint8", "uint16")
        and not measured
    )


def _pixel_bytes(dataset: Any) -> int:
    return dataset.count * np.dtype(dataset.dtypes[0]).itemsize


@contextmanager
def _room_for(dataset: Any, name: str) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        if prod(dataset.shape) * _pixel_bytes(dataset) > shutil.disk_usage(folder).free / 2:
            raise Unusable(f"{name} is too large to unpack here. Export it as a tiled GeoTIFF.")
        yield Path(folder, "copy.tif")


def _is_converted_tiff(dataset: Any) -> bool:
    """In making RGB of such as CMYK, libtiff mirrors each strip by itself if the file is turned."""
    return dataset.driver == "GTiff" and "SOURCE_COLOR_SPACE" in dataset.tags(ns="IMAGE_STRUCTURE")


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError as error:
        raise Unusable(f"The name {name!a} is not UTF-8. Rename the file.") from error
    except PermissionError as error:
        raise Unusable(f"{name} cannot be read: {error.strerror}. Check its rights.") from error
    except images.UnreadableFile as error:
        raise Unusable(f"{name}: {error}") from error
    except Unusable:
        raise
    except (RasterioError, rasterio._err.CPLE_BaseError, ValueError, TypeError) as error:
        raise Unusable(
            f"{name} is not a raster that can be read, or it is cut short. "
            "Save it as GeoTIFF, PNG or JPEG."
        ) from error
