"""Sample predictions: the same few held-out places, whichever model is asked."""

from collections.abc import Sequence

import numpy as np

from inference.segmentation.boxes import Box
from inference.segmentation.examples import CELL_PX, Example
from inference.segmentation.networks import Network
from inference.segmentation.pictures import against_labels, as_jpeg, shown, side_by_side
from inference.segmentation.sampling import Sampler

COUNT, SIDE_PX = 5, 224


def specimen_sheet(examples: Sequence[Example], frozen: Network) -> bytes:
    """A row of images, and under it the predictions against the labels."""
    images, predictions = [], []
    for number in np.linspace(0, len(examples) - 1, min(COUNT, len(examples))).round():
        example = examples[int(number)]
        box = _around_target(example)
        mask = (Sampler(frozen, example, box).plain() > 0.5).cpu().numpy()
        images.append(shown(example, box))
        predictions.append(against_labels(images[-1], mask, example.labels(box)))
    return as_jpeg(np.concatenate([side_by_side(images), side_by_side(predictions)]))


def _around_target(example: Example) -> Box:
    cells = example.census()
    marked = cells[cells[:, 3] > 0, :2]
    middle = marked[len(marked) // 2] + CELL_PX // 2 if len(marked) else np.zeros(2, int)
    room = np.maximum(np.array(example.extent.shape) - SIDE_PX, 0)
    top, left = (middle - SIDE_PX // 2).clip(0, room).tolist()
    return Box(top, left, top + SIDE_PX, left + SIDE_PX).grown(0, within=example.extent)
