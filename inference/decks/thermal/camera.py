"""What a camera wrote beside its picture."""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from math import isfinite
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from inference.decks.thermal.facts import Position
from inference.decks.thermal.units import Units

Tags = dict[int, Any]

EMPTY_XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"></rdf:RDF></x:xmpmeta>'
)
BAND_NAME = (
    b'<rdf:Description rdf:about="" xmlns:Camera="http://pix4d.com/camera/1.0/" '
    b'Camera:BandName="LWIR"/>'
)


@dataclass(frozen=True)
class CameraTags:
    main: Tags = field(default_factory=dict)
    exif: Tags = field(default_factory=dict)
    gps: Tags = field(default_factory=dict)
    xmp: bytes = b""
    segments: list[tuple[str, bytes]] = field(default_factory=list)
    """A JPEG's application segments, where makers keep the sensor's data."""
    picture_size: tuple[int, int] = (0, 0)

    @property
    def camera(self) -> str:
        make, model = (str(self.main.get(tag, "")).strip("\0 ") for tag in (Base.Make, Base.Model))
        if make and model.startswith(make.split()[0]):
            return model
        return f"{make} {model}".strip() or self._in_xmp("cameraModel")

    @property
    def orientation(self) -> object:
        return self.main.get(Base.Orientation)

    @property
    def taken(self) -> datetime | None:
        with suppress(KeyError, ValueError):
            return datetime.strptime(str(self.exif[Base.DateTimeOriginal])[:19], "%Y:%m:%d %X")
        return None

    @property
    def position(self) -> Position | None:
        """A camera without a fix writes zeros."""
        with suppress(KeyError, TypeError, ValueError):
            latitude = self._angle(GPS.GPSLatitude, GPS.GPSLatitudeRef)
            longitude = self._angle(GPS.GPSLongitude, GPS.GPSLongitudeRef)
            altitude_m = float(self.gps.get(GPS.GPSAltitude, "nan"))
            if self.gps.get(GPS.GPSAltitudeRef) in (1, b"\1"):
                altitude_m = -altitude_m
            if (latitude or longitude) and isfinite(latitude + longitude):
                return Position(latitude, longitude, altitude_m if isfinite(altitude_m) else None)
        return None

    @property
    def count_units(self) -> Units | None:
        """FLIR's drone cameras state their kelvin a count, or 0 if counts are not linear in it."""
        gains: dict[float, Units] = {0: "grey", 0.04: "0.04K", 0.01: "0.01K"}
        with suppress(ValueError):
            return gains.get(round(float(self._in_xmp("TlinearGain")), 4))
        return None

    @property
    def holds_dji_counts(self) -> bool:
        stored = sum(len(part) for marker, part in self.segments if marker == "APP3")
        return self.camera.startswith("DJI") and stored > 2**16

    @property
    def thermal_xmp(self) -> bytes:
        """With the name of the band, by which stitching programs know a thermal frame."""
        if b":BandName" in self.xmp:
            return self.xmp
        return (self.xmp or EMPTY_XMP).replace(b"</rdf:RDF>", BAND_NAME + b"</rdf:RDF>", 1)

    def _angle(self, tag: int, side_tag: int) -> float:
        degrees = sum(float(part) / 60**place for place, part in enumerate(self.gps[tag]))
        return -degrees if str(self.gps.get(side_tag)).startswith(("S", "W")) else degrees

    def _in_xmp(self, name: str) -> str:
        found = re.search(rf":{name}(?:=[\"']|>)([^\"'<]*)", self.xmp.decode(errors="replace"))
        return found[1].strip() if found else ""


def read_tags(path: Path) -> CameraTags:
    """There are none in a file that no camera could have written, such as a huge mosaic."""
    with (
        warnings.catch_warnings(action="ignore"),
        suppress(OSError, ValueError, SyntaxError, Image.DecompressionBombError),
        Image.open(path, formats=["JPEG", "TIFF", "PNG"]) as picture,
    ):
        tags = Image.Image.getexif(picture)  # The PNG class's own would decode the whole image.
        xmp = picture.info.get("xmp", b"")
        return CameraTags(
            dict(tags),
            tags.get_ifd(IFD.Exif),
            # A camera without GPS may point this at its other tags.
            {tag: value for tag, value in tags.get_ifd(IFD.GPSInfo).items() if tag in GPS},
            xmp if isinstance(xmp, bytes) else str(xmp).encode(),
            getattr(picture, "applist", []),
            picture.size,
        )
    return CameraTags()
