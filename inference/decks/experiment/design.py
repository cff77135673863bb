"""What is trained and tested, at each scale. Reading it needs no torch."""

from collections.abc import Collection
from typing import NamedTuple

from pydantic import BaseModel

from inference.errors import Unusable
from inference.experiments.rivals import OURS, READY
from inference.segmentation.kinds import KINDS
from inference.segmentation.recipes import Recipe, recipe_for

DELAMINATION = KINDS["delamination"]
ANNOTATIONS = {
    "RD": "raw: what is off the deck counts as sound",
    "BD": "background: what is off the deck is a third class",
    "MD": "cleaned: tiles that reach off the deck are left out",
}
TREATMENTS = {
    "CM": "the control",
    "AM1": "tiles are shifted",
    "AM2": "tiles are shifted, turned, scaled and sheared",
    "BM": "each class is weighed by its inverse frequency",
    "ABM": "both AM2 and BM",
}
CLASSICAL, EVERYTHING = "Classical method", "Everything delaminated"
TILE_PX, FOLDS = 32, 5
PAPER_WIDTH, PAPER_STEPS = 64, 1320
MOST_BRIDGES, MOST_PX = 12, 400_000_000


class Reduction(BaseModel, frozen=True):
    """What stands in for the paper's network and training, and for our own."""

    width: int
    """The channels of the U-Net's first level."""
    steps: int
    batch: int
    our_crop_px: int
    our_batch: int


class Scale(BaseModel, frozen=True):
    name: str
    reduction: Reduction | None
    our_steps: int
    deck_px: tuple[int, int]
    """The height and width of a simulated bridge's mosaic."""


SCALES = {
    "quick": Scale(
        name="quick",
        reduction=Reduction(width=8, steps=110, batch=24, our_crop_px=96, our_batch=8),
        our_steps=400,
        deck_px=(288, 1024),
    ),
    "full": Scale(name="full", reduction=None, our_steps=3000, deck_px=(416, 3008)),
}


class Variant(NamedTuple):
    """One of the paper's fifteen networks."""

    annotation: str
    treatment: str

    def __str__(self) -> str:
        return f"{self.annotation} {self.treatment}"

    def recipe(self, scale: Scale, *, seed: int) -> Recipe:
        """With fewer steps the rate rises, so that the weights can move as far as the paper's."""
        preset = f"deck-{self.treatment.lower()}"
        recipe = recipe_for(DELAMINATION, preset, minutes=None, seed=seed)
        if not (less := scale.reduction):
            return recipe
        rate = recipe.learning_rate * PAPER_STEPS / less.steps
        changes = {"epochs": None, "steps": less.steps, "batch": less.batch, "learning_rate": rate}
        return recipe.model_copy(update=changes)


VARIANTS = {
    str(variant): variant
    for variant in (Variant(name, treatment) for name in ANNOTATIONS for treatment in TREATMENTS)
}
RIVALS = (OURS, READY, CLASSICAL, EVERYTHING)
METHODS = (*VARIANTS, *RIVALS)


def our_recipe(scale: Scale, *, seed: int) -> Recipe:
    less = scale.reduction
    changes = {"crop_px": less.our_crop_px, "batch": less.our_batch} if less else {}
    return recipe_for(
        DELAMINATION, "compact", steps=scale.our_steps, minutes=None, seed=seed
    ).model_copy(update=changes)


def require_bridges(names: Collection[str]) -> None:
    if not 2 <= len(names) <= MOST_BRIDGES:
        seen = f"{len(names):,} bridges" if len(names) > 1 else "one bridge"
        raise Unusable(
            f"These images seem to be of {seen}, and leaving one out takes 2 to {MOST_BRIDGES}. "
            "Put the images of each bridge in a folder of their own."
        )
