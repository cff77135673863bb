"""What the experiment measured, and the paper's summaries of it. Reading it needs no torch."""

from statistics import fmean
from typing import Literal, NamedTuple

from pydantic import BaseModel

from inference.experiments.rivals import ReadyModel
from inference.segmentation.recipes import Recipe
from inference.tunnels.experiment.design import BLOCK_PX, LETTERS, Entry, Scale

Score = Literal["blockwise_iou", "panoptic_quality"]


class Tunnel(BaseModel):
    name: str
    block_px: float
    """The side of a square with the area of its mean block, before rescaling."""
    patches: int

    @property
    def enlargement(self) -> float:
        return BLOCK_PX / self.block_px


class Measurement(BaseModel):
    """One network on one test patch at one level of noise. Sampling needs a network's dropout."""

    tunnel: str
    image: str
    top: int
    left: int
    """In the rescaled image."""
    noise: float
    blockwise_iou: float
    panoptic_quality: float
    joint_iou: float
    mcd_avc: float | None = None
    mcd_umiou: float | None = None
    tta_avc: float | None = None
    tta_umiou: float | None = None
    risk: float | None = None

    @property
    def patch(self) -> str:
        return f"{self.image} at {self.top}, {self.left}"


class Correlation(NamedTuple):
    """Spearman's, between a measure of doubt and blockwise IoU, with its 95 % interval."""

    value: float | None
    interval: tuple[float, float] | None


class Outcome(BaseModel):
    name: str
    recipe: Recipe
    steps: int
    measurements: list[Measurement] = []
    correlations: dict[str, Correlation] = {}

    @property
    def title(self) -> str:
        return f"Network {self.name}" if self.name in LETTERS else self.name

    @property
    def sampled(self) -> bool:
        return Entry(self.name, self.recipe).sampled

    def mean(self, score: Score, *, tunnel: str, noise: float = 0) -> float | None:
        """Over a tunnel's test patches, as in Tables 3 and 4."""
        found = [m for m in self.measurements if (m.tunnel, m.noise) == (tunnel, noise)]
        return fmean(getattr(m, score) for m in found) if found else None

    def avc_increases(self, noise: float) -> list[float]:
        """How far the noise raises each patch's TTA AVC, as in Figure 6."""
        avcs = [(m, m.tta_avc) for m in self.measurements if m.tta_avc is not None]
        clean = {m.patch: avc for m, avc in avcs if not m.noise}
        return [avc - clean[m.patch] for m, avc in avcs if m.noise == noise]


class Results(BaseModel):
    scale: Scale
    seed: int
    fingerprint: str
    tunnels: list[Tunnel]
    trained_on: str
    ready: ReadyModel | None
    outcomes: list[Outcome] = []

    @property
    def sampled(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.sampled]

    def table(self, *, dropout: bool) -> list[Outcome]:
        """The rows of Table 4 or of Table 3, and then our own."""
        return [o for o in self.outcomes if o.name not in LETTERS or o.sampled == dropout]
