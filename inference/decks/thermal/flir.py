"""FLIR's radiometric JPEG: the sensor's counts and calibration, which lie beside the preview."""

import struct
from collections.abc import Iterable
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL.PngImagePlugin import PngImageFile

from inference.decks.thermal.units import ZERO_K
from inference.errors import Unusable
from inference.segmentation.rasters import Floats

COUNTS_RECORD, CAMERA_RECORD = 1, 32
RECORD_HEADER_BYTES = 32
MOST_PIXELS = 2**24


class Calibration(NamedTuple):
    """In the order of the camera's record."""

    emissivity: float
    distance_m: float
    reflected_k: float
    air_k: float
    window_k: float
    window_transmission: float
    humidity: float
    r1: float
    b: float
    f: float
    alpha1: float
    alpha2: float
    beta1: float
    beta2: float
    x: float
    o: int
    r2: float

    def signal(self, kelvin: float) -> float:
        """Of a black body, by Planck's law."""
        return self.r1 / (self.r2 * (np.exp(self.b / kelvin) - self.f)) - self.o

    def air_transmission(self) -> float:
        t, share = self.air_k + ZERO_K, self.humidity / (100 if self.humidity > 2 else 1)
        water = share * np.exp(1.5587 + 0.06939 * t - 0.00027816 * t**2 + 6.8455e-7 * t**3)
        first, second = (
            np.exp(-np.sqrt(self.distance_m) * (alpha + beta * np.sqrt(water)))
            for alpha, beta in [(self.alpha1, self.beta1), (self.alpha2, self.beta2)]
        )
        return self.x * first + (1 - self.x) * second

    def celsius(self, counts: NDArray[Any]) -> Floats:
        """Takes off in turn what a window, the air and reflections add, and inverts `signal`."""
        signal = counts.astype(np.float64)
        for passed, source_k in [
            (self.window_transmission or 1, self.window_k),
            (self.air_transmission(), self.air_k),
            (self.emissivity, self.reflected_k),
        ]:
            if passed != 1:
                signal = (signal - (1 - passed) * self.signal(source_k)) / passed
        kelvin = self.b / np.log(self.r1 / (self.r2 * (signal + self.o)) + self.f)
        return (kelvin + ZERO_K).astype(np.float32)


CALIBRATION_LAYOUT = "32x 6f 4x f 24x 3f 12x 5f 644x i f"


def block_in(segments: Iterable[tuple[str, bytes]]) -> bytes:
    """Joined from a JPEG's application segments. It is empty for an ordinary JPEG."""
    parts = [part for marker, part in segments if marker == "APP1" and part[:5] == b"FLIR\0"]
    return b"".join(part[8:] for part in parts)


def temperatures_c(block: bytes, name: str) -> Floats:
    """With the emissivity, distance and weather that the camera was set to."""
    try:
        records = _records(block)
        camera = records[CAMERA_RECORD]
        calibration = Calibration(*struct.unpack_from(_order(camera) + CALIBRATION_LAYOUT, camera))
        with np.errstate(all="ignore"):
            degrees = calibration.celsius(_counts(records[COUNTS_RECORD]))
        if not (np.isfinite(degrees) & (degrees > ZERO_K + 1)).any():
            raise ValueError("The calibration is blank.")
    except (struct.error, KeyError, ValueError, OSError, SyntaxError, ArithmeticError) as error:
        raise Unusable(
            f"{name} is a FLIR picture whose temperatures are missing or damaged. Copy it from "
            "the camera again, or export its temperatures as CSV with FLIR's software."
        ) from error
    return degrees


def _records(block: bytes) -> dict[int, bytes]:
    """The first of each kind. The format's version, about 100, shows the directory's byte order."""
    order = ">" if block[20:22] == b"\0\0" else "<"
    start, count = struct.unpack_from(order + "2I", block, 24)
    entries = struct.iter_unpack(order + "H 10x 2I 12x", block[start : start + 32 * count])
    spans = {kind: slice(at, at + length) for kind, at, length in reversed(list(entries))}
    return {kind: block[spans[kind]] for kind in (COUNTS_RECORD, CAMERA_RECORD)}


def _order(record: bytes) -> str:
    """Each record has a byte order of its own, and begins with a 2 in it."""
    return ">" if record[:1] == b"\0" else "<"


def _counts(record: bytes) -> NDArray[Any]:
    order, body = _order(record), record[RECORD_HEADER_BYTES:]
    width, height = struct.unpack_from(order + "2H", record, 2)
    if not body.startswith(b"\x89PNG"):
        return np.frombuffer(body, order + "u2", width * height).reshape(height, width)
    if (png := PngImageFile(BytesIO(body))).size != (width, height) or width * height > MOST_PIXELS:
        raise ValueError("The PNG is not of a sensor's size.")
    counts = np.asarray(png, np.uint16).reshape(height, width)
    # Most cameras put the bytes in a PNG the wrong way round, and nothing says which do.
    return min(
        counts,
        counts.byteswap(),
        key=lambda reading: np.abs(np.diff(reading.astype(float))).sum(),
    )
