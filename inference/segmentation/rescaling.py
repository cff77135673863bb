"""Showing a model each zone of a raster at a scale of its own, and bringing the results back."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from shapely.geometry.base import BaseGeometry

from inference.errors import Unusable
from inference.segmentation.assessing import Finding, assess_tile
from inference.segmentation.boxes import PATCH_PX, Box, Tile, tiles
from inference.segmentation.cards import Samples
from inference.segmentation.kinds import Kind
from inference.segmentation.labels import UNLABELLED
from inference.segmentation.maps import FIGURES, PATCHES, Mapped
from inference.segmentation.networks import Network
from inference.segmentation.rasters import Floats, Mask
from inference.segmentation.resampling import Grid, Resampled, reduced
from inference.segmentation.signals import Source
from inference.segmentation.zones import Within, Zone, covered

OVERLAP_PX = 24
"""The model sees this far past a zone's edge, which is often drawn along a joint."""
MOST_PATCHES_A_SIDE = 6


def source_for(raster: Grid, zone: Zone, kind: Kind) -> Source:
    seen: BaseGeometry = zone.shape.buffer(OVERLAP_PX)
    return Source(reduced(Within(raster, seen, raster.extent), zone.reduction), kind)


class Mapper:
    """Patches are those of the raster's own grid. What lies in no zone is not assessed."""

    def __init__(self, raster: Grid, zones: Sequence[Zone], frozen: Network, kind: Kind) -> None:
        self.raster, self.zones, self.frozen, self.kind = raster, zones, frozen, kind
        self.sources: dict[int, Source] = {}
        for number, zone in enumerate(zones):
            try:
                self.sources[number] = source_for(raster, zone, kind)
            except Unusable:  # A zone may hold no data, as long as another does.
                if not self.sources and number == len(zones) - 1:
                    raise
        side = frozen.patches_a_side * min(zone.reduction for zone in zones)
        self.tiles = tiles(raster.extent, patches_a_side=min(ceil(side), MOST_PATCHES_A_SIDE))

    def map(self, tile: Tile, samples: Samples) -> Mapped:
        box, known = tile.box, self.raster.read(tile.box)[1]
        marks = np.full((2, *box.shape), UNLABELLED, np.uint8)
        spreads = np.full((3, *box.shape), np.nan, np.float32)
        parts = [patch.box.inside(box) for patch in tile.patches]
        areas = np.zeros((len(self.zones), len(parts)), np.int64)
        figures = np.zeros((*areas.shape, len(FIGURES)))
        for number, source in self.sources.items():
            if not (own := known & covered(self.zones[number].shape, box)).any():
                continue
            planes, valid, findings = self._assessed(source, tile, samples)
            own &= valid
            mask, *others = planes[3:] > 0.5
            probability = np.where(mask, planes[0].clip(0.501), planes[0].clip(max=0.5))
            bits = sum((other.view(np.uint8) << n for n, other in enumerate(others)), np.uint8(0))
            for target, plane in zip(
                (*marks, *spreads), (mask, bits, probability, *planes[1:3]), strict=True
            ):
                np.copyto(target, plane, where=own)
            areas[number] = [np.count_nonzero(own[part]) for part in parts]
            figures[number] = [[getattr(found, name) for name in FIGURES] for found in findings]
        rows = []
        for n, (patch, part) in enumerate(zip(tile.patches, parts, strict=True)):
            weights, means = areas[:, n], [np.nan] * len(FIGURES)
            if (held := weights > 0).any():
                means = np.average(figures[held, n], axis=0, weights=weights[held]).tolist()
            target_px = np.count_nonzero(marks[0][part] == 1)
            rows.append((patch.row, patch.col, weights.argmax(), weights.sum(), target_px, *means))
        return Mapped(box, np.array(rows, PATCHES), *marks, *spreads)

    def _assessed(
        self, source: Source, tile: Tile, samples: Samples
    ) -> tuple[Floats, Mask, list[Finding]]:
        """On the raster's grid: the probability, the two spreads, the mask and the samples."""
        extent = self.raster.extent
        seen = tile if source.extent == extent else _carried(tile, extent, source.extent)
        found = assess_tile(source, seen, self.frozen, self.kind, samples)
        # The probability places an edge between pixels. Where it was overruled, the mask does.
        edges = np.where(abs(found.probability - found.mask) < 0.49, found.probability, found.mask)
        planes = np.array(
            [found.probability, found.mcd, found.tta, edges, *found.alternatives], np.float32
        )
        held: Grid = Held(planes, found.valid, seen.judged, source.extent)
        if seen is not tile:
            held = Resampled(held, extent.shape)
        return *held.read(tile.box), found.findings


class Held:
    """A raster of which one box is in memory. Around that, it has no data."""

    name, dtype = "", np.dtype[Any](np.float32)

    def __init__(self, planes: Floats, valid: Mask, box: Box, extent: Box) -> None:
        self.planes, self.valid, self.box, self.extent = planes, valid, box, extent
        planes *= valid

    def read(self, box: Box) -> tuple[Floats, Mask]:
        if (shared := box.grown(0, within=self.box)) == box:
            return self.planes[:, *box.inside(self.box)], self.valid[box.inside(self.box)]
        planes = np.zeros((len(self.planes), *box.shape), np.float32)
        valid = np.zeros(box.shape, bool)
        planes[:, *shared.inside(box)], valid[shared.inside(box)] = self.read(shared)
        return planes, valid


def _carried(tile: Tile, extent: Box, target: Box) -> Tile:
    """A patch that shrinks is judged with its surroundings, so that it holds enough blocks."""
    patches = []
    for patch in tile.patches:
        box = patch.box.carried(extent, target)
        judged = box.at_least(PATCH_PX, within=target)
        patches.append(patch._replace(box=box.grown(2, within=judged), judged=judged))
    hull = Box(*patches[0].judged[:2], *patches[-1].judged[2:])
    return Tile(hull.grown(8, within=target), patches)  # Resampling reads a little further.
