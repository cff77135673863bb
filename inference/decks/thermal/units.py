"""The units of a thermal file's values: as it states them, or as the values leave no doubt."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from inference.errors import Unusable

if TYPE_CHECKING:  # It brings GDAL, which most commands do not need.
    from inference.segmentation.rasters import Floats

Units = Literal["C", "F", "K", "0.04K", "0.01K", "0.1C", "0.01C", "grey"]
UNITS: tuple[Units, ...] = get_args(Units)

ZERO_K = -273.15
TO_CELSIUS: dict[Units, tuple[float, float]] = {
    "C": (1, 0),
    "F": (5 / 9, -160 / 9),
    "K": (1, ZERO_K),
    "0.04K": (0.04, ZERO_K),
    "0.01K": (0.01, ZERO_K),
    "0.1C": (0.1, 0),
    "0.01C": (0.01, 0),
}
"""Gain and offset."""
COUNTS: tuple[Units, ...] = ("0.04K", "0.01K", "0.1C", "0.01C")
TITLES: dict[Units, str] = {"C": "degrees C", "F": "degrees F", "K": "kelvin"}
TITLES |= {units: f"counts of {units[:-1]} {units[-1]}" for units in COUNTS}
TITLES["grey"] = "grey levels"

OUTDOORS_C = (-60, 100)
"""Nearly all of any scene lies within this."""
HOTTEST_DECK_C = 65
SURE_COUNTS_C, SURE_SPREAD_C = (-20, 50), 50
"""Counts could be grey levels, so they need a more ordinary median and spread. The middle grey of
a 16-bit picture would read as 54.5 C in counts of 0.01 K."""

_STATEMENT = re.compile(
    r"(?:[\u00b0\u00ba\ufffd(\[]|\bdeg(?:rees?)?|\bunits?\W|\btemp(?:erature)?[_ ]|\bin )"
    r"[\W_]*([CFK])\b(?!:)|(?<![a-z])(?=celsius|centigrade|fahrenheit|kelvin)(.)",
    re.IGNORECASE,
)


class UnknownUnits(Unusable):
    """Reading succeeds once the user has picked one of the `choices`."""

    def __init__(self, cause: str, choices: Sequence[Units]) -> None:
        self.choices, titles = choices, " or ".join(TITLES[units] for units in choices)
        self.question = f"{cause} Say whether they are {titles}"
        """For a page, which adds where to say it."""
        options = " or ".join(f"--units {units} for {TITLES[units]}" for units in choices)
        super().__init__(f"{cause} Give {options}.")


def mentioned_in(text: str) -> list[Units]:
    letters = {"".join(groups).upper() for groups in _STATEMENT.findall(text)}
    return [units for units in UNITS if units in letters]


def celsius(values: Floats, units: Units) -> Floats:
    """NaN for what no camera reads, such as a border of 0 K that the file does not declare."""
    gain, offset = TO_CELSIUS[units]
    degrees = values.astype(np.float64) * gain + offset
    return np.where((degrees > ZERO_K + 1) & (degrees < 3000), degrees, np.nan).astype(np.float32)


def infer(sample: Floats, name: str, *, whole: bool, picture: bool) -> Units:
    """`whole` is for a file of integers, and `picture` for a format made to be looked at."""
    marks = np.quantile(sample[sample != 0] if sample.any() else sample, [0.02, 0.5, 0.98])
    scenes = {units: marks * gain + offset for units, (gain, offset) in TO_CELSIUS.items()}
    medians_c = {
        units: median
        for units, (low, median, high) in scenes.items()
        if OUTDOORS_C[0] <= low and high <= OUTDOORS_C[1]
    }
    fractions = marks[0] >= 0 and sample.max() <= 1
    if not whole and "K" in medians_c:
        return "K"
    if not whole and not fractions and medians_c.get("C", np.inf) <= HOTTEST_DECK_C:
        return "C"
    linear = [units for units in COUNTS[:2] if units in medians_c]
    for units in linear:
        low, median, high = scenes[units]
        ordinary = SURE_COUNTS_C[0] <= median <= SURE_COUNTS_C[1] and high - low <= SURE_SPREAD_C
        if ordinary and not picture:
            return units
    if whole and not linear and (picture or not medians_c):
        return "grey"
    raise UnknownUnits(
        f"{name} does not say what its values are, and most lie from {marks[0]:.6g} to "
        f"{marks[2]:.6g}.",
        [*medians_c, "grey"],
    )


def require_plausible(sample: Floats, units: Units, name: str) -> None:
    gain, offset = TO_CELSIUS[units]
    median_c = np.median(sample[sample != 0] if sample.any() else sample) * gain + offset
    if not -80 < median_c < 200:
        raise Unusable(
            f"{name} would be at {median_c:,.0f} \u00b0C if its values were {TITLES[units]}. "
            "Say what they really are (--units)."
        )
