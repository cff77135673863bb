"""What a model file says about itself. Reading it needs no torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from inference.errors import Unusable
from inference.segmentation.calibration import Calibration
from inference.segmentation.kinds import KindName
from inference.segmentation.recipes import Recipe

STARTERS = Path(__file__).parent / "starter"
MOST_SAMPLES = 1000
SCORE_TITLES = {
    "dice": "Dice (F1)",
    "iou": "IoU",
    "precision": "Precision",
    "recall": "Recall",
    "specificity": "Specificity",
    "global_accuracy": "Global accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "mean_iou": "Mean IoU",
    "matthews": "Matthews correlation",
    "blockwise_iou": "Blockwise IoU",
    "panoptic_quality": "Panoptic quality",
}
DOUBT_TITLES = {
    "risk": "Risk",
    "mcd_avc": "MCD AVC",
    "tta_avc": "TTA AVC",
    "mcd_umiou": "MCD UMIOU",
    "tta_umiou": "TTA UMIOU",
}


class Samples(BaseModel, frozen=True):
    mcd: int = Field(16, ge=0, le=MOST_SAMPLES)
    tta: int = Field(16, ge=0, le=MOST_SAMPLES)
    seed: int = 0

    @property
    def sampled(self) -> tuple[bool, bool]:
        return self.mcd > 0, self.tta > 0


USUAL = Samples()


class Round(BaseModel):
    step: int
    fit_loss: float
    validation_loss: float


class Ranking(BaseModel):
    """How well one measure of doubt orders the patches."""

    spearman: float | None
    """With true quality: -1 is perfect."""
    interval: tuple[float, float] | None
    found: list[float]
    """The share of the error found after reviewing each twentieth of the area."""

    @property
    def found_in_a_fifth(self) -> float:
        return self.found[len(self.found) // 5]


class Evaluation(BaseModel):
    data: str
    simulated: bool = False
    telling: bool = True
    """Whether it had enough independent labels to count as a validation."""
    images: int
    patches: int
    scores: dict[str, float | None]
    rankings: dict[str, Ranking]
    calibration: Calibration | None


class Card(BaseModel):
    format: Literal[1] = 1
    kind: KindName
    trained_on: str
    started_from: str = ""
    credit: str = ""
    simulated: bool = False
    """Whether simulated data shaped it, directly or through the model that it started from."""
    fingerprint: str
    recipe: Recipe
    images: dict[Literal["fit", "validation"], int]
    fitted_on: list[str]
    """Digests of the images that shaped it, so that it is never scored on them."""
    seconds: float
    history: list[Round]
    validation: Evaluation
    calibration: Calibration | None

    @property
    def validated_on(self) -> str:
        """The real labels that it was last scored against, if any."""
        scorings = (self.calibration, self.validation if self.validation.telling else None)
        return next((found.data for found in scorings if found and not found.simulated), "")

    @property
    def standing(self) -> str:
        if self.validated_on:
            return f"scored on {self.validated_on}"
        return "not validated on real structures"


def read_card(path: Path, *, name: str = "") -> Card:
    name = name or str(path)
    try:
        with safe_open(path, "numpy") as file:
            return Card.model_validate_json((file.metadata() or {}).get("fissura", ""))
    except OSError as error:
        raise Unusable(f"{name} is not a file that can be read. Check the path.") from error
    except (SafetensorError, ValidationError) as error:
        raise Unusable(
            f"{name} is not a segmentation model of this version of Fissura. "
            "Give a .safetensors file that Fissura trained."
        ) from error


def round_curves(history: Sequence[Round]) -> dict[str, list[float]]:
    return {
        "Fitted images, augmented": [past.fit_loss for past in history],
        "Held-out images": [past.validation_loss for past in history],
    }


def recalibrated(path: Path, calibration: Calibration) -> bytes:
    """The same model, expecting the quality that it showed on other images."""
    card = read_card(path)
    if calibration.simulated and card.validated_on:
        raise Unusable("Simulated images cannot calibrate a model that was scored on real ones.")
    card.calibration = calibration
    return save(load_file(path), metadata={"fissura": card.model_dump_json()})


def starter_of(kind: str) -> Path:
    return STARTERS / f"{kind}.safetensors"
