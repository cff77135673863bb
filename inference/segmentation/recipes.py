"""How a model is built and trained: our default, and the papers' recipes."""

from typing import Literal

from pydantic import BaseModel, Field

from inference.segmentation.kinds import Kind

MOST_MINUTES = 7 * 24 * 60

NetworkName = Literal["compact", "levelled", "relief", "classic", "resnet18", "deck"]


class Augmentation(BaseModel, frozen=True):
    """Each number is the most that is drawn. Intensities are in units of the network's input."""

    flips: bool = False
    shift_px: float = 0
    rotation_deg: float = 0
    quarter_turns: bool = False
    zoom: tuple[float, float] = (1, 1)
    stretch: float = 0
    shear_deg: float = 0
    elastic_px: float = 0
    brightness: float = 0
    contrast: float = 0
    perlin: float = 0
    gaussian: float = 0
    blur_px: float = 0
    recolour: bool = False
    invert: bool = False
    shadows: bool = False
    stains: bool = False
    transplants: float = 0
    """The share of crops that are also given the cracks of another."""
    clutter: bool = False
    """Paint over the wall, and things in front of it."""


class Recipe(BaseModel, frozen=True):
    preset: str = "compact"
    network: NetworkName = "compact"
    dropout: float = Field(0.1, ge=0, lt=1)
    augmentation: Augmentation = Augmentation()
    crop_px: int = 160
    batch: int = 16
    optimiser: Literal["adamw", "sgd"] = "adamw"
    learning_rate: float = 6e-3
    anneal: bool = True
    averaging: float = 0.08
    """The model is the mean of the weights over about this share of the latest steps."""
    weight_decay: float = 0.05
    clip_norm: float | None = None
    balance_classes: bool = False
    """Weigh each class by its inverse frequency."""
    dice: float = 0
    connectivity: float = 0
    """The weight of the loss on the target's centrelines, where a miss is a gap."""
    target_share: float = 0
    """The share of crops that are centred on the target."""
    epochs: int | None = None
    steps: int | None = None
    minutes: float | None = 10
    """Training ends at the first of these three limits."""
    seed: int = 0


_TUNNEL = Recipe(
    network="resnet18",
    dropout=0.5,
    augmentation=Augmentation(flips=True),
    crop_px=384,
    batch=8,
    learning_rate=1e-3,
    anneal=False,
    averaging=0,
    weight_decay=0.002,
)
_TUNNEL_HIGH = Augmentation(
    flips=True,
    zoom=(0.7, 1.4),
    elastic_px=6,
    brightness=0.3,
    contrast=0.4,
    perlin=0.2,
    gaussian=0.2,
)
_DECK = Recipe(
    network="deck",
    dropout=0.5,
    crop_px=32,
    batch=100,
    optimiser="sgd",
    learning_rate=1e-3,
    anneal=False,
    averaging=0,
    weight_decay=1e-4,
    clip_norm=0.05,
    epochs=30,
)
_SHIFTED = Augmentation(shift_px=10)
_AFFINE = Augmentation(shift_px=10, rotation_deg=20, stretch=0.1, shear_deg=10)
_WIDE = Augmentation(
    flips=True,
    rotation_deg=45,
    quarter_turns=True,
    zoom=(0.6, 2.2),
    stretch=0.25,
    shear_deg=20,
    elastic_px=3,
    brightness=0.3,
    contrast=0.6,
    perlin=0.12,
    gaussian=0.1,
    blur_px=1.2,
)
_PHOTO: dict[str, object] = {"recolour": True, "shadows": True}


def _changed(model: Recipe, **changes: object) -> Recipe:
    return model.model_copy(update=changes)


PAPERS = {
    "tunnel-a": _changed(_TUNNEL, augmentation=_TUNNEL_HIGH, epochs=1200),
    "tunnel-b": _changed(_TUNNEL, epochs=1000),
    "tunnel-c": _changed(_TUNNEL, epochs=200),
    "classic": _changed(_TUNNEL, network="classic", augmentation=_TUNNEL_HIGH, epochs=1200),
    "deck-cm": _DECK,
    "deck-am1": _changed(_DECK, augmentation=_SHIFTED),
    "deck-am2": _changed(_DECK, augmentation=_AFFINE),
    "deck-bm": _changed(_DECK, balance_classes=True),
    "deck-abm": _changed(_DECK, augmentation=_AFFINE, balance_classes=True),
}
PRESETS = {
    "compact": "Compact U-Net (recommended)",
    "tunnel-a": "Tunnel paper A: ImageNet encoder, all augmentations",
    "tunnel-b": "Tunnel paper B: ImageNet encoder, flips only",
    "tunnel-c": "Tunnel paper C: as B, stopped early",
    "classic": "Classic U-Net, trained as the tunnel paper's A",
    "deck-cm": "Deck paper CM: control",
    "deck-am1": "Deck paper AM1: shifts",
    "deck-am2": "Deck paper AM2: shifts, rotation, scale and shear",
    "deck-bm": "Deck paper BM: balanced classes",
    "deck-abm": "Deck paper ABM: as AM2, with balanced classes",
}


def recipe_for(kind: Kind, preset: str = "compact", **changes: object) -> Recipe:
    return _changed(PAPERS.get(preset) or _compact(kind), preset=preset, **changes)


def _compact(kind: Kind) -> Recipe:
    if kind.name == "mortar":
        looks = _PHOTO | {"invert": True, "clutter": True, "stretch": 0.35, "zoom": (0.65, 2.3)}
        fine = Recipe(network="levelled", dropout=0.05, dice=1, connectivity=0.5)
        return _changed(fine, augmentation=_wide(**looks))
    if kind.name == "cracks":
        looks = _PHOTO | {"stains": True, "transplants": 0.4, "rotation_deg": 25, "contrast": 0.4}
        small = Recipe(crop_px=128, batch=20, learning_rate=4e-3, dice=1, target_share=0.3)
        return _changed(small, augmentation=_wide(zoom=(0.45, 1.8), **looks), weight_decay=0.15)
    if kind.name == "joints":
        return Recipe(network="relief", dropout=0.05, augmentation=_WIDE, dice=1, connectivity=0.5)
    return Recipe(augmentation=_WIDE, dice=1, target_share=0.3)


def _wide(**changes: object) -> Augmentation:
    return _WIDE.model_copy(update=changes)
