"""Traces that a crack segmentation model proposes on a straightened photo."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.measure import approximate_polygon
from skimage.morphology import disk, skeletonize

from crackgen import Facade
from crackgen.patterns import Floats, distance_along
from inference.facades.rectifying import UNIT_SQUARE, Perspective
from inference.segmentation.cards import Samples
from inference.segmentation.files import Model
from inference.segmentation.rasters import Mask, open_raster
from inference.segmentation.rescaling import Mapper
from inference.segmentation.zones import Zone, rectangle
from inference.similarity.tracing import trace_lines

MOST_PIXELS = 6_000_000
MOST_PROPOSALS = 30
SHORTEST = 0.04
"""As a share of the facade's diagonal."""
FRAME = 0.006
"""Likewise: how near to an edge or an opening a dark line is taken for its shadow."""
GAP_PX = 6


def propose_traces(
    photo: Image.Image,
    perspective: Perspective,
    facade: Facade,
    model: Model,
    progress: Callable[[float], None] = lambda share: None,
) -> list[Floats]:
    """Polylines in metres, the longest first. Each starts at its wider end."""
    pixel_mm = np.median(perspective.pixel_mm(facade.size, photo.size))
    px_a_m = min(1000 / pixel_mm, np.sqrt(MOST_PIXELS / facade.size.prod()))
    straight = perspective.rectify(photo, facade.size, px_a_m=px_a_m)
    cracked = _cracked(straight, model, progress) & _masonry(facade, straight.size)
    lines = traces_in(cracked[::-1])
    return [(line + 0.5) * facade.size / straight.size for line in lines]


def traces_in(cracked: Mask) -> list[Floats]:
    """In pixels. Pieces that nearly meet are joined."""
    bridged = ndimage.binary_dilation(cracked, disk(GAP_PX // 2))
    points = np.argwhere(skeletonize(bridged))[:, ::-1].astype(float)
    lines = trace_lines(points, shortest_px=SHORTEST * np.hypot(*cracked.shape))
    lines.sort(key=lambda line: -distance_along(line)[-1])
    thickness = ndimage.uniform_filter(cracked.astype(np.float32), 15)
    traces = []
    for line in lines[:MOST_PROPOSALS]:
        first, last = np.array_split(thickness[*line[:, ::-1].astype(int).T], 2)
        ordered = line if first.mean() >= last.mean() else line[::-1]
        traces.append(approximate_polygon(ordered, max(1.5, max(cracked.shape) / 500)))
    return traces


def _cracked(image: Image.Image, model: Model, progress: Callable[[float], None]) -> Mask:
    cracked = np.zeros(image.size[::-1], bool)
    with TemporaryDirectory() as folder:
        image.save(path := Path(folder, "facade.tif"))
        with open_raster(path) as raster:
            whole = Zone(rectangle(raster.extent), 1)
            mapper = Mapper(raster, [whole], model.network.frozen(), model.kind)
            for number, tile in enumerate(mapper.tiles, 1):
                mask = mapper.map(tile, Samples(mcd=0, tta=0)).mask
                cracked[tile.box.inside(raster.extent)] = mask == 1
                progress(number / len(mapper.tiles))
    return cracked


def _masonry(facade: Facade, size_px: tuple[int, int]) -> Mask:
    image, scale = Image.new("1", size_px), size_px / facade.size
    pen, frame_px = ImageDraw.Draw(image), round(FRAME * np.hypot(*size_px))
    ring = (np.array(facade.outline_m or UNIT_SQUARE * facade.size) * scale).ravel().tolist()
    pen.polygon(ring, 1, 0, frame_px)
    for opening in facade.openings:
        box = opening.bounds * np.tile(scale, 2) + frame_px * np.array([-1, -1, 1, 1])
        pen.rectangle(box.tolist(), 0)
    return np.asarray(image)[::-1]
