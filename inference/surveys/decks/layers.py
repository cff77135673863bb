"""What can be shown on a deck's map, and its pictures at any scale."""

from dataclasses import replace
from math import floor
from typing import Any

import numpy as np
from PIL import Image

from inference.segmentation.boxes import Box
from inference.segmentation.labels import UNLABELLED
from inference.surveys import painting
from inference.surveys.decks.models import Deck
from inference.surveys.layers import CLEAR, RISK, SHADES, SPREADS, VIRIDIS, Layer
from inference.surveys.masks import assessment_of, patches_in
from inference.surveys.painting import read_map

INFERNO = ("#000004", "#420a68", "#932667", "#dd513a", "#fca50a", "#fcffa4")
"""Points on Matplotlib's scale of that name."""
VISIBLE = Layer("visible", "Visible light", "Look for stains, patches and shadows over a defect.")
PROBABILITY = Layer(
    "probability", "Probability", "Of a delamination, by the model. Over 0.5 is marked.", VIRIDIS
)
PAPER = Layer(
    "paper",
    "Probability, as in the paper",
    "The same values. These colours make some small steps look like edges.",
    ("#0000ff", "#00ff00", "#ff0000"),
)
OPINIONS = Layer(
    "opinions",
    "Second opinion",
    "The classical method marks whatever stands out from its surroundings, stains too.",
    keys=(("Model alone", "#56b4e9"), ("Classical alone", "#f0e442"), ("Both", "#ffffff")),
)
DOUBTS = (
    replace(SPREADS[0], reading="Spread over dropout samples. High on what the model has not met."),
    replace(
        SPREADS[1],
        title="Mosaic's doubt (TTA)",
        reading="Spread over augmented copies. High where noise could hide or mimic a defect.",
    ),
)


def heat_layer(deck: Deck) -> Layer:
    low, high = deck.facts["shown"]
    if deck.in_degrees:
        return Layer("heat", "Temperature", "", INFERNO, low, high, "\u00b0C")
    return Layer("heat", "Grey level", "", ("#000000", "#ffffff"), low, high)


def ground_layer(deck: Deck) -> Layer:
    """The mosaic in grey, to lie under shapes whose colours are what matters."""
    return replace(heat_layer(deck), name="ground", colours=("#303030", "#f0f0f0"))


def overlays_of(deck: Deck) -> list[Layer]:
    """Those that there is something to show for."""
    found = [VISIBLE] if "visible.tif" in deck.files else []
    if deck.assessment:
        found += [PROBABILITY, PAPER, OPINIONS, RISK, *DOUBTS * deck.assessment.sampled]
    return found


def paint(deck: Deck, layer: Layer, box: Box, step: int) -> Image.Image:
    match layer.name:
        case "heat" | "ground":
            return layer.coloured(layer.shades(_heat(deck, box, step)))
        case "visible":
            colours = read_map(deck, "visible.tif", box, step)
            return Image.fromarray(
                np.dstack([*colours, np.uint8(255) * (colours[0] != UNLABELLED)])
            )
        case "probability" | "paper":
            (chances,) = read_map(assessment_of(deck), "probability.tif", box, step)
            return layer.coloured(layer.shades(chances))
        case "opinions":
            (who,) = read_map(assessment_of(deck), "opinions.tif", box, step)
            return layer.coloured(np.where((who > 0) & (who <= 3), SHADES - 1 + who, CLEAR))
    return painting.paint(deck, layer, box, step)


def values_at(deck: Deck, x: float, y: float) -> dict[str, Any]:
    """What is known of one pixel. A value that is not is left out."""
    box, site = Box(floor(y), floor(x), floor(y) + 1, floor(x) + 1), deck.site
    station, offset = site.station_of(x, y)
    found: dict[str, Any] = {"station": station, "offset": offset, "unit": site.unit}
    found["temperature_c" if deck.in_degrees else "grey_level"] = _heat(deck, box, 1).item()
    if assessment := deck.assessment:
        for name in ("probability", *("mcd", "tta") * assessment.sampled):
            found[name] = read_map(assessment, f"{name}.tif", box, 1).item()
    found = {name: value for name, value in found.items() if value == value}
    if assessed := "probability" in found:
        found |= patches_in(deck, box).values("risk")[0]
    return found | {"assessed": assessed}


def _heat(deck: Deck, box: Box, step: int) -> np.ndarray:
    (values,) = read_map(deck, "heat.tif", box, step)
    return values if deck.in_degrees else np.where(values == UNLABELLED, np.nan, values)
