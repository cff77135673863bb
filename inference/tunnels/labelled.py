"""The scanned points again, in their own coordinates, with what was found at each."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy
import numpy as np

from inference.segmentation.labels import TARGET
from inference.segmentation.maps import Table
from inference.segmentation.rasters import Raster
from inference.tunnels import inventory
from inference.tunnels.clouds import agreed_crs, read_cloud
from inference.tunnels.frames import Frame
from inference.tunnels.lining import Lining
from inference.tunnels.spools import batches

NOT_ASSESSED, BLOCK, JOINT, UNRESOLVED = 1, 64, 65, 66
"""LAS leaves the classes from 64 to the user."""
NEAREST_MM = 40
"""A point further than this from its pixel's depth is of something in front, or behind."""
CELL = np.dtype([("block", np.uint32), ("depth_mm", np.float16), ("kind", np.uint8)])


def write_labelled(
    clouds: Sequence[Path],
    path: Path,
    lining: Lining,
    frame: Frame,
    *,
    depth: Raster,
    mask: Raster,
    numbers: Raster,
    blocks: Table,
    note: str,
    progress: Callable[[int], None] = lambda points: None,
) -> None:
    """A LAZ with every point, in the order in which they came."""
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.add_extra_dims(
        [laspy.ExtraBytesParams("block", "u4"), laspy.ExtraBytesParams("face_loss_mm", "f4")]
    )
    header.offsets = lining.origin.ravel()
    header.scales = 10 ** np.floor(np.log10(1e-4 / lining.metres.ravel()) + 0.01)
    header.vlrs.append(laspy.VLR("Fissura", 1, "The model", note.encode()))
    if crs := agreed_crs(clouds):
        header.add_crs(crs)
    losses, written = np.insert(blocks["face_loss_mm"], 0, np.nan), 0
    with (
        TemporaryDirectory(dir=path.parent) as scratch,
        laspy.open(path, "w", header=header) as file,
    ):
        _spool(cells := Path(scratch, "cells"), depth, mask, numbers)
        for points in (chunk for cloud in clouds for chunk in read_cloud(cloud)):
            held = abs(points - lining.origin) < (2**31 - 1) * header.scales[:, None]
            points = points[:, held.all(axis=0)]  # LAS cannot hold a stray that is 200 km away.
            found = _looked_up(points, cells, lining, frame)
            record = laspy.ScaleAwarePointRecord.zeros(points.shape[1], header=header)
            record.x, record.y, record.z = points
            record.classification, record.block = found["kind"], found["block"]
            record.face_loss_mm = losses[found["block"]]
            record.return_number[:] = record.number_of_returns[:] = 1
            file.write_points(record)
            progress(written := written + len(record))


def _spool(path: Path, depth: Raster, mask: Raster, numbers: Raster) -> None:
    """Column by column and uncompressed, since points come in any order."""
    with path.open("wb") as file:
        for box in depth.extent.pieces(depth.extent.bottom, 384):
            cells, ((joints,), assessed) = np.empty(box.shape, CELL), mask.read(box)
            (block,), cells["depth_mm"] = numbers.read_thinned(box, 1), depth.read(box)[0][0]
            cells["block"] = np.where(block == inventory.UNRESOLVED, 0, block)
            kinds = [~assessed, joints == TARGET, cells["block"] > 0]
            cells["kind"] = np.select(kinds, [NOT_ASSESSED, JOINT, BLOCK], UNRESOLVED)
            np.ascontiguousarray(cells.T).tofile(file)


def _looked_up(points: np.ndarray, path: Path, lining: Lining, frame: Frame) -> Table:
    chainage_m, across_m, depth_mm = np.concatenate([lining.on_map(p) for p in batches(points)], 1)
    x, y = frame.in_pixels(chainage_m - lining.start_chainage_m + frame.start_chainage_m, across_m)
    rows, columns = frame.extent.shape
    inside = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
    cells = np.where(inside, np.floor(x) * rows + np.floor(y), 0).astype(np.intp)
    found = np.asarray(np.memmap(path, CELL, "r")).take(cells)
    found[~inside | (abs(found["depth_mm"] - depth_mm) > NEAREST_MM)] = 0, 0, NOT_ASSESSED
    return found
