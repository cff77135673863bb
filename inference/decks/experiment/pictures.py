"""The content of the paper's Figure 17: several methods' maps of one stretch of deck."""

from collections.abc import Mapping
from io import BytesIO
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from inference.decks.experiment.design import CLASSICAL
from inference.decks.experiment.preparing import DELAMINATED, OFF_DECK, Mosaic
from inference.experiments.rivals import OURS, READY
from inference.experiments.sheets import captioned, in_two_columns
from inference.segmentation.labels import UNLABELLED
from inference.segmentation.pictures import against_labels
from inference.segmentation.rasters import Mask

PICTURED = ("RD CM", "RD BM", "RD ABM", "BD BM", "MD BM", OURS, READY, CLASSICAL)
HEIGHT_PX, WIDTH_PX = 300, 600


def glimpse(mask: Mask) -> bytes:
    """What the picture needs of a mask."""
    buffer = BytesIO()
    Image.fromarray(_stretch(mask)).save(buffer, "PNG")
    return buffer.getvalue()


def map_sheet(mosaic: Mosaic, glimpses: Mapping[str, bytes]) -> bytes:
    classes, image = _stretch(mosaic.classes), np.dstack([_stretch(mosaic.grey)] * 3)
    labels = np.where(classes == OFF_DECK, UNLABELLED, classes)
    masks = {"Labels": classes == DELAMINATED} | {
        name: np.array(Image.open(BytesIO(glimpses[name]))) for name in PICTURED if name in glimpses
    }
    panels = [captioned(image, "Thermal image")]
    panels += [captioned(against_labels(image, mask, labels), n) for n, mask in masks.items()]
    return in_two_columns(panels)


def _stretch(plane: NDArray[Any]) -> NDArray[Any]:
    """The middle of the deck, laid from left to right."""
    plane = plane.T if plane.shape[0] > plane.shape[1] else plane
    plane = plane[:: (step := ceil(len(plane) / HEIGHT_PX)), ::step]
    return plane[:, max(0, (plane.shape[1] - WIDTH_PX) // 2) :][:, :WIDTH_PX]
