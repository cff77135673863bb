"""The content of the paper's Figure 18: pairs that a model predicts well, and poorly."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image, ImageOps

from inference.experiments.sheets import captioned, in_two_columns
from inference.similarity.experiment.results import Prediction

SIZE_PX = (440, 216)


def prediction_sheet(
    predictions: Sequence[Prediction], picture_of: Callable[[int], Image.Image]
) -> bytes:
    """`picture_of` gives an image as the raters saw it."""
    panels = []
    for found in predictions:
        pictures = (picture_of(image).convert("RGB") for image in found.images)
        fitted = (ImageOps.pad(picture, SIZE_PX, color="white") for picture in pictures)
        couple = np.hstack([np.asarray(picture) for picture in fitted])
        caption = f"Pair {found.number}: rated {found.rated:.2f}, predicted {found.predicted:.2f}"
        panels.append(captioned(couple, caption, size_px=26))
    return in_two_columns(panels)
