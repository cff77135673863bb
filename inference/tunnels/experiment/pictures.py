"""What the networks are tested on, as a picture."""

import numpy as np

from inference.segmentation.boxes import PATCH_PX
from inference.segmentation.examples import Example
from inference.segmentation.labels import TARGET
from inference.segmentation.pictures import Pixels, against_labels, as_jpeg, shown, side_by_side
from inference.tunnels.experiment.design import NOISE_LEVELS
from inference.tunnels.experiment.preparing import Material


def noise_sheet(material: Material) -> bytes:
    """A row for each tunnel: a test patch under its labels, and then at each level of noise."""
    rows = []
    for tunnel in material.tunnels:
        specimen = max(material.specimens_of(tunnel.name), key=lambda s: s.example.planes.size)
        images = [_whole(specimen.with_noise(level)) for level in NOISE_LEVELS]
        labels = specimen.example.labels(specimen.example.extent)
        images.insert(0, against_labels(images[0], labels == TARGET, labels))
        rows.append(side_by_side([_framed(image) for image in images]))
    return as_jpeg(np.concatenate(rows))


def _whole(example: Example) -> Pixels:
    return shown(example, example.extent)


def _framed(image: Pixels) -> Pixels:
    spare = [(0, 6), (0, PATCH_PX - image.shape[1]), (0, 0)]
    return np.pad(image, spare, constant_values=128)
