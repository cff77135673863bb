"""Segmenting a depth map, with the default samples."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks.features.costs import Contest, of_command, of_python
from benchmarks.features.installations import Installation
from benchmarks.features.timings import Timing
from benchmarks.sampling import plain_mcd, plain_tta
from inference.segmentation.boxes import PATCH_PX, tiles
from inference.segmentation.cards import USUAL, starter_of
from inference.segmentation.files import load_model
from inference.segmentation.rasters import open_raster
from inference.segmentation.sampling import Sampler
from inference.segmentation.segmenting import segment
from inference.segmentation.signals import Source
from inference.segmentation.writing import new_raster
from inference.tunnels.simulation.linings import STYLES, simulate

SIDE_PX = 2 * PATCH_PX


def segment_map(site: Installation) -> Iterator[Timing]:
    """The map is not rescaled, so that the baseline sees the same pixels."""
    squares = [
        simulate(STYLES["brick"], (SIDE_PX, SIDE_PX), seed=100 * site.seed + number).depth_mm
        for number in range(site.scale)
    ]
    with new_raster(path := site.folder / "map.tif", (SIDE_PX, SIDE_PX * site.scale), {}) as file:
        file.write(np.hstack(squares), 1)
    what = "Segmenting", f"A depth map of {SIDE_PX} x {SIDE_PX * site.scale} px"
    command = "segment", path, "--kind", "joints", "--reduce", 1, "--out", "segmented"
    yield Timing(*what, "Command", of_command(site.server, *command))
    if site.scale == 1:
        yield Timing(*what, "Python", of_python(_segmenting, path), "a plain loop over the samples")


def _segmenting(path: Path) -> Contest:
    model = load_model(starter_of("joints"))
    (folder := path.with_suffix("")).mkdir()

    def ours() -> None:
        with open_raster(path) as raster:
            segment(raster, model, folder, reduction=1)

    @torch.no_grad()
    def plain_loop() -> None:
        frozen = model.network.frozen()
        with open_raster(path) as raster:
            source = Source(raster, model.kind)
            for tile in tiles(source.extent, patches_a_side=SIDE_PX // PATCH_PX):
                sampler = Sampler(frozen, source, tile.box)
                plain_mcd(model.network, sampler.image, USUAL.mcd)
                plain_tta(model.network, sampler, USUAL.tta)

    return ours, plain_loop
