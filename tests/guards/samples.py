"""Small, sound files of each kind, and the ways in which the guards' tests spoil them."""

import io
import json
import sqlite3
import struct
import zipfile
from contextlib import closing

import laspy
import numpy as np
import pandas as pd
import pye57
import shapely
from PIL import Image

from inference.decks.thermal.flir import CALIBRATION_LAYOUT
from inference.tunnels.clouds import read_cloud
from inference.vectors import write_layer
from tests.support import encode

POINTS = np.random.default_rng(0).uniform(0, 9, (3, 40)).round(3)
LINE = shapely.LineString([(1, 1), (9, 5)])


def saved(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def patched(path, offset, layout, *values):
    content = bytearray(path.read_bytes())
    struct.pack_into("<" + layout, content, offset, *values)
    return saved(path, content)


def count_points(path):
    return sum(points.shape[1] for points in read_cloud(path))


def packed(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def workbook_parts():
    pd.DataFrame({"ann": [1, 2, 3], "bob": [1, 3, 3]}).to_excel(file := io.BytesIO(), index=False)
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def las(path, point_format=0):
    cloud = laspy.LasData(laspy.LasHeader(point_format=point_format))
    cloud.x, cloud.y, cloud.z = POINTS
    cloud.write(path)
    return path


def _crc32c(content):
    crc = 2**32 - 1
    for byte in content:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 2**32 - 1


def e57(path, edit=lambda xml: xml):
    """With its XML edited, and its checksums right again."""
    with pye57.E57(str(path), "w") as file:
        file.write_scan_raw(
            {f"cartesian{axis}": row for axis, row in zip("XYZ", POINTS, strict=True)}
        )
    whole = path.read_bytes()
    logical = b"".join(whole[at : at + 1020] for at in range(0, len(whole), 1024))
    offset, length = struct.unpack_from("<QQ", logical, 24)
    start = offset // 1024 * 1020 + offset % 1024
    xml = edit(logical[start : start + length].decode()).encode()
    logical = bytearray(logical[:start] + xml + bytes(-(start + len(xml)) % 1020))
    struct.pack_into("<QQQ", logical, 16, len(logical) // 1020 * 1024, offset, len(xml))
    pages = (logical[at : at + 1020] for at in range(0, len(logical), 1020))
    return saved(path, b"".join(page + struct.pack(">I", _crc32c(page)) for page in pages))


def geopackage(path, script=""):
    table = pd.DataFrame({"result": ["hollow"]}, dtype=object)
    options = {"crs": "EPSG:32614", "geometry_type": "LineString"}
    write_layer(path, "joints", np.array([LINE]), table, note="", **options)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


def geojson(features=None, **more):
    line = {"type": "Feature", "geometry": LINE.__geo_interface__, "properties": {"result": "ok"}}
    return json.dumps({"type": "FeatureCollection", "features": features or [line]} | more)


def flir_jpeg(more_entries=0):
    """A radiometric JPEG of 8 by 8 pixels. Each further entry claims the whole block as its own."""
    counts = struct.pack("<3H26x", 2, 8, 8) + np.arange(15000, 15064, dtype="<u2").tobytes()
    weather = (0.95, 1, 293, 293, 293, 1, 0.5)
    planck = (16556, 1428, 1, 0.0066, 0.0126, -0.0023, -0.0067, 1.9, -342, 0.046)
    camera = b"\2" + struct.pack("<" + CALIBRATION_LAYOUT, *weather, *planck)[1:]
    start = 32 + 32 * (2 + more_entries)
    entries = [(1, start, len(counts)), (32, start + len(counts), len(camera))]
    entries += [(100 + n, 0, 2**30) for n in range(more_entries)]
    block = struct.pack(">20x3I", 100, 32, len(entries))
    block += b"".join(struct.pack(">H10x2I12x", *entry) for entry in entries) + counts + camera
    parts = (b"FLIR\0\1\0\0" + block[at : at + 60000] for at in range(0, len(block), 60000))
    segments = b"".join(b"\xff\xe1" + struct.pack(">H", len(part) + 2) + part for part in parts)
    preview = encode(Image.new("L", (8, 8)), "JPEG")
    return preview[:2] + segments + preview[2:]
