"""What is trained and tested, at each scale. Reading it needs no torch."""

from collections.abc import Collection
from typing import NamedTuple

from pydantic import BaseModel

from inference.errors import Unusable
from inference.experiments.rivals import OURS
from inference.segmentation.boxes import PATCH_PX
from inference.segmentation.cards import Samples
from inference.segmentation.kinds import KINDS
from inference.segmentation.recipes import PAPERS, NetworkName, Recipe, recipe_for

JOINTS = KINDS["joints"]
NOISE_LEVELS = (0.0, 0.15, 0.3)
LETTERS = ("A", "B", "C")
CUTS = (0.6, 0.8)
"""A tunnel is cut 3:1:1, to learn from, to validate on and to test on."""
MOST_TUNNELS = 12
BLOCK_PX = 64
"""Once a tunnel is rescaled, its mean block has the area of a square with this side."""
JOINT_PX = 9


class Reduction(BaseModel, frozen=True):
    """What stands in for the paper's network and training."""

    network: NetworkName
    crop_px: int
    batch: int
    steps_an_epoch: float


class Scale(BaseModel, frozen=True):
    name: str
    reduction: Reduction | None
    samples: Samples
    patches: int | None
    """The most that are tested in each tunnel."""
    sections: int
    section_px: int = 3 * PATCH_PX
    """A simulated tunnel is so many squares, with about this side once they are rescaled."""


SCALES = {
    "quick": Scale(
        name="quick",
        reduction=Reduction(network="compact", crop_px=96, batch=8, steps_an_epoch=1),
        samples=Samples(mcd=12, tta=8),
        patches=9,
        sections=5,
    ),
    "full": Scale(
        name="full",
        reduction=None,
        samples=Samples(mcd=100, tta=50),
        patches=None,
        sections=20,
    ),
}


class Entry(NamedTuple):
    name: str
    recipe: Recipe

    def __str__(self) -> str:
        if self.name not in LETTERS:
            return self.name
        return f"Network {self.name} {'with' if self.sampled else 'without'} dropout"

    @property
    def sampled(self) -> bool:
        """The paper measures the doubts only of networks that were trained with dropout."""
        return self.name not in LETTERS or self.recipe.dropout > 0


def entries(scale: Scale, *, seed: int = 0) -> list[Entry]:
    """A, B and C without dropout and with it. Then ours, which sees as many pixels as A."""
    recipes = {letter: PAPERS[f"tunnel-{letter.lower()}"] for letter in LETTERS}
    found = [Entry(name, r.model_copy(update={"dropout": 0})) for name, r in recipes.items()]
    found += [Entry(name, recipe) for name, recipe in recipes.items()]
    found.append(Entry(OURS, recipe_for(JOINTS, epochs=recipes["A"].epochs)))
    return [Entry(entry.name, _scaled(entry, scale.reduction, seed)) for entry in found]


def training_tunnel(names: Collection[str], chosen: str = "") -> str:
    """The first by name, unless one is chosen."""
    if len(names) > MOST_TUNNELS:
        raise Unusable(
            f"These images seem to be of {len(names):,} tunnels, and the experiment takes at most "
            f"{MOST_TUNNELS}. Put the images of each tunnel in a folder of their own."
        )
    if chosen and chosen not in names:
        raise Unusable(f"No tunnel is named {chosen}. Choose from: {', '.join(sorted(names))}.")
    return chosen or min(names)


def _scaled(entry: Entry, reduction: Reduction | None, seed: int) -> Recipe:
    changes: dict[str, object] = {"seed": seed, "minutes": None}
    if reduction:
        steps = max(1, round((entry.recipe.epochs or 0) * reduction.steps_an_epoch))
        changes |= {"epochs": None, "steps": steps}
        changes |= {"crop_px": reduction.crop_px, "batch": reduction.batch}
        if entry.name != OURS:
            changes["network"] = reduction.network
    return entry.recipe.model_copy(update=changes)
