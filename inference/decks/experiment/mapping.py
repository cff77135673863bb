"""The masks of our own methods, on a mosaic's own pixels."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from inference.decks.classical import LocalContrast
from inference.decks.contrasts import Contrast
from inference.decks.experiment.design import DELAMINATION
from inference.decks.experiment.preparing import Material, Mosaic
from inference.decks.readings import Reading
from inference.segmentation.boxes import Box
from inference.segmentation.cards import Samples
from inference.segmentation.files import Model
from inference.segmentation.labels import TARGET
from inference.segmentation.networks import Network
from inference.segmentation.rasters import Mask, open_raster
from inference.segmentation.rescaling import Mapper
from inference.segmentation.zones import Zone, rectangle

PIECE_PX = 1536


class Surveyor:
    """It sees a mosaic as `fissura segment` does with the `ready` model."""

    def __init__(self, material: Material, ready: Model) -> None:
        self.material, self.ready = material, ready

    def by_ready(self, mosaic: Mosaic) -> Mask:
        with self._seen(mosaic) as contrast:
            return _mapped(contrast, self.ready.network.frozen())

    def by_classical(self, mosaic: Mosaic) -> Mask:
        with self._seen(mosaic) as contrast:
            return _pieced(contrast.extent, LocalContrast(contrast).mask)

    def by_trained(self, frozen: Network, mosaic: Mosaic) -> Mask:
        """Where the pixel size is unknown, it learnt from the mosaics as they came."""
        with self._seen(mosaic, if_unknown=1) as contrast:
            return _mapped(contrast, frozen)

    @contextmanager
    def _seen(self, mosaic: Mosaic, if_unknown: float | None = None) -> Iterator[Contrast]:
        pixel_mm, night = mosaic.pixel_mm, self.material.night
        reduction = None if pixel_mm else if_unknown
        with mosaic.thermal.as_file() as path, open_raster(path, name=mosaic.example.name) as image:
            yield Reading(
                image, self.ready, reduction=reduction, pixel_mm=pixel_mm, night=night
            ).contrast


def _mapped(contrast: Contrast, frozen: Network) -> Mask:
    zone = Zone(rectangle(contrast.extent), contrast.reduction)
    mapper, mask = (
        Mapper(contrast, [zone], frozen, DELAMINATION),
        np.zeros(contrast.extent.shape, bool),
    )
    for tile in mapper.tiles:
        mask[tile.box.inside(contrast.extent)] = (
            mapper.map(tile, Samples(mcd=0, tta=0)).mask == TARGET
        )
    return mask


def _pieced(extent: Box, mask_of: Callable[[Box], Mask]) -> Mask:
    mask = np.zeros(extent.shape, bool)
    for box in extent.pieces(PIECE_PX, PIECE_PX):
        mask[box.inside(extent)] = mask_of(box)
    return mask
