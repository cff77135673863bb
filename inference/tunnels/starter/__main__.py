"""Fit the starter model of joints to simulated linings. docs/linings.md is its card."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from inference.segmentation.cards import STARTERS
from inference.segmentation.examples import Example, load
from inference.segmentation.files import Model
from inference.segmentation.kinds import KINDS
from inference.segmentation.learning import Lesson
from inference.segmentation.pairing import Pair
from inference.segmentation.recipes import Augmentation, recipe_for
from inference.tunnels.simulation.linings import simulate
from inference.tunnels.simulation.variety import any_style

JOINTS = KINDS["joints"]
FITTED, HELD_OUT, SHAPE = range(3000), range(10_000, 10_100), (320, 320)
# The simulator varies sizes and angles itself. Resampling its output would only blur thin joints.
LOOKS = Augmentation(
    flips=True, quarter_turns=True, brightness=0.2, contrast=0.7, perlin=0.1, gaussian=0.08
)
RECIPE = recipe_for(
    JOINTS, augmentation=LOOKS, connectivity=0.35, batch=10, steps=12_000, minutes=None
)


def simulated_examples(seeds: range) -> list[Example]:
    """Each of a style of its own, and read as an engineer's labelled depth maps are."""
    with TemporaryDirectory() as folder:
        pairs = []
        for seed in seeds:
            lining = simulate(any_style(np.random.default_rng([seed, 1])), SHAPE, seed=seed)
            name = f"lining {seed}"
            pair = Pair(name, Path(folder, f"{seed}.tif"), Path(folder, f"{seed}.png"), name)
            Image.fromarray(lining.depth_mm).save(pair.image)
            Image.fromarray(lining.joints).save(pair.mask)
            pairs.append(pair)
        return load(pairs, JOINTS, ones=False)


def fitted(lesson: Lesson) -> Model:
    """It is left uncalibrated, since simulated linings say little of the quality on real ones."""
    for news in lesson.follow():
        print(news, file=sys.stderr)
    model = lesson.finish(data=f"{len(lesson.fit):,} simulated linings", simulated=True)
    model.card.calibration = None
    return model


def main() -> None:
    examples, validation = simulated_examples(FITTED), simulated_examples(HELD_OUT)
    model = fitted(Lesson(JOINTS, RECIPE, examples, validation=validation))
    (STARTERS / "joints.safetensors").write_bytes(model.as_bytes())
    print(model.card.validation.model_dump_json(include={"scores"}, indent=2))


if __name__ == "__main__":
    main()
