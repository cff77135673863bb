"""What can be shown on a survey's map, and in which colours."""

from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
from django.db.models import Max
from PIL import Image, ImageColor

from inference.surveys.masks import alternatives_of
from inference.surveys.models import Survey

# Points on Matplotlib's viridis, and on ColorBrewer's Blues, YlOrBr and PuOr.
VIRIDIS = ("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725")
BLUES = ("#f7fbff", "#c6dbef", "#6baed6", "#2171b5", "#08306b")
BROWNS = ("#ffffe5", "#fee391", "#fe9929", "#cc4c02", "#662506")
TWO_WAYS = ("#542788", "#998ec3", "#f7f7f7", "#f1a340", "#b35806")
PATCHWORK = ("#e69f00", "#56b4e9", "#009e73", "#f0e442", "#0072b2", "#d55e00", "#ffffff")
HOLE, JOINT, SAMPLE = "#cc79a7", "#00d9a3", "#ffb000"
UNRESOLVED = "#332288"
STATES = {"Checked": "#009e73", "Being corrected": "#e69f00", "Not checked": "#8a8f98"}
SHADES = 240
"""Of a scale. In the palette a layer's keys follow them, and then these two."""
UNKNOWN, CLEAR = 254, 255


@dataclass(frozen=True)
class Layer:
    name: str
    title: str
    reading: str = ""
    """One sentence on how to read it."""
    colours: tuple[str, ...] = ()
    low: float = 0
    high: float = 1
    unit: str = ""
    keys: tuple[tuple[str, str], ...] = ()
    """Names and colours, besides the scale."""
    on_joints: bool = False
    """What it shows lies on the joints, which would hide it."""

    @property
    def top(self) -> str:
        """What the scale's last colour stands for."""
        value = f"{self.high:g} {self.unit}".strip()
        return value if value == "1" else f"{value} or more"

    @property
    def gradient(self) -> str:
        return f"linear-gradient(to right, {', '.join(self.colours)})"

    def shades(self, values: np.ndarray) -> np.ndarray:
        share = ((values - self.low) / (self.high - self.low)).clip(0, 1)
        return np.nan_to_num(share * (SHADES - 1), nan=CLEAR).astype(np.uint8)

    def coloured(self, shades: np.ndarray) -> Image.Image:
        picture = Image.fromarray(shades.astype(np.uint8))
        picture.putpalette(self.palette, "RGBA")
        return picture

    @property
    def palette(self) -> bytes:
        return _palette(self.colours, tuple(colour for _, colour in self.keys))


@cache
def _palette(scale: tuple[str, ...], keys: tuple[str, ...]) -> bytes:
    entries = np.full((256, 4), 255, np.uint8)
    if scale:
        stops = np.array([ImageColor.getrgb(colour) for colour in scale])
        places = np.linspace(0, len(stops) - 1, SHADES)
        entries[:SHADES, :3] = np.array(
            [np.interp(places, range(len(stops)), c) for c in stops.T]
        ).T
    for number, colour in (*enumerate(keys, SHADES), (UNKNOWN, HOLE)):
        entries[number, :3] = ImageColor.getrgb(colour)
    entries[CLEAR] = 0
    return entries.tobytes()


LINING = Layer("lining", "Lining", colours=("#000000", "#ffffff"), high=254)
JOINTS = Layer("joints", "Joints", keys=(("Joint", JOINT),))
DEPTH = Layer(
    "depth",
    "Depth",
    "From the fitted lining. Orange is towards the track.",
    TWO_WAYS,
    -30,
    30,
    "mm",
)
DEFORMATION = Layer(
    "deformation",
    "Deformation",
    "Depth without joints and single blocks. A bulge is orange, and a wide spall purple.",
    TWO_WAYS,
    -40,
    40,
    "mm",
)
FACE_LOSS = Layer(
    "loss",
    "Face loss",
    "How far each block's face lies behind its neighbours'.",
    BROWNS,
    0,
    30,
    "mm",
    keys=(("Without blocks", UNRESOLVED),),
)
BLOCKS = Layer(
    "blocks",
    "Blocks",
    "Each block has one colour, so two that the model merged show as one.",
    keys=(("Without blocks", UNRESOLVED), *(("", colour) for colour in PATCHWORK)),
)
RISK = Layer(
    "risk",
    "Risk",
    "Of the model being wrong in each patch, and not of the structure. Check the darkest first.",
    BLUES,
    high=0.6,
)
REVIEW = Layer("review", "Review", "What has been checked so far.", keys=tuple(STATES.items()))
SPREADS = (
    Layer(
        "mcd",
        "Model's doubt (MCD)",
        "How much the answer varies as parts of the model are switched off. "
        "It is high on unfamiliar masonry.",
        VIRIDIS,
        high=0.3,
        on_joints=True,
    ),
    Layer(
        "tta",
        "Scan's doubt (TTA)",
        "How much the answer varies as the map is disturbed. "
        "It is high where noise could hide a joint.",
        VIRIDIS,
        high=0.3,
        on_joints=True,
    ),
)


def overlays_of(survey: Survey) -> dict[str, list[Layer]]:
    """Those that there is something to show for, under headings."""
    groups = {
        "Checking": [RISK, REVIEW] if survey.assessment else [],
        "The lining": _lining_layers(survey),
        "Uncertainty": _uncertainty_layers(survey),
        "Alternative joints": alternative_layers(survey),
    }
    return {heading: found for heading, found in groups.items() if found}


def offered(survey: Survey) -> list[Layer]:
    return list(chain(*overlays_of(survey).values()))


def _lining_layers(survey: Survey) -> list[Layer]:
    found = []
    if "blocks.tif" in survey.files:
        found += [BLOCKS, FACE_LOSS] if survey.facts["depth_in_mm"] else [BLOCKS]
    if "deformation.tif" in survey.files:
        found += [DEFORMATION, DEPTH]
    return found


def _uncertainty_layers(survey: Survey) -> list[Layer]:
    found: list[Layer] = []
    if survey.assessment and survey.assessment.sampled:
        found += SPREADS
        most = survey.patches.aggregate(mcd=Max("mcd_avc"), tta=Max("tta_avc"))
        reading = "The paper's measure: how much the joints' area varies between samples."
        found += [
            Layer(
                f"{name}_avc",
                f"{name.upper()} AVC",
                reading,
                BLUES,
                high=round(top + 0.005, 2) or 1,
            )
            for name, top in most.items()
        ]
    return found


def alternative_layers(survey: Survey) -> list[Layer]:
    names = alternatives_of(survey.assessment) if survey.assessment else {}
    reading = "Another reading of the joints, which a reviewer can adopt."
    keys = (("Its joints", SAMPLE),)
    return [Layer(name, title, reading, keys=keys, on_joints=True) for name, title in names.items()]


def layer_named(survey: Survey, name: str) -> Layer | None:
    if name == LINING.name or (name == JOINTS.name and survey.assessment):
        return LINING if name == LINING.name else JOINTS
    return next((layer for layer in offered(survey) if layer.name == name), None)
