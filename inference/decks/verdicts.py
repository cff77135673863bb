"""Whether a survey could have shown a delamination at all. If not, it never reports 0 %."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import isnan
from typing import Literal, NamedTuple

from inference.decks.simulation.conduction import Conduction, Slab, Weather

Sun = Literal["clear", "hazy", "overcast"]
Wetness = Literal["dry", "damp", "wet"]

LEAST_CONTRAST_C = 0.5
MOST_NOISE_C = 0.35
"""At this, the starter misses about half of a defect of that contrast that is 0.4 m across."""
COVER_MM, GAP_MM = 50, 0.7
"""Of the delamination that a survey must be able to show: one at the top bars."""
SKIES: dict[Sun, tuple[float, float, float]] = {
    "clear": (850, 12, 70),
    "hazy": (500, 8, 45),
    "overcast": (150, 4, 15),
}
"""Assumed: the sun at noon in W/m², the air's daily swing in degrees, and the loss to the sky."""
USUAL_WIND_M_S = 2
COARSEST_MM = 150
NOTHING_PERCENT = 0.05
"""Less would be shown as 0.0 %."""


class Verdict(NamedTuple):
    conclusive: bool
    reason: str

    @property
    def word(self) -> str:
        return "conclusive" if self.conclusive else "inconclusive"


@dataclass(frozen=True)
class Conditions:
    """What was not recorded is None, and is taken to have been favourable."""

    night: bool = False
    solar_hour: float | None = None
    """12 is when the sun is highest."""
    sun: Sun | None = None
    """For a survey by night, the sky since the morning."""
    wind_m_s: float | None = None
    wetness: Wetness | None = None
    overlay_mm: float | None = None

    def __post_init__(self) -> None:
        for name, most in (("solar_hour", 24), ("wind_m_s", 60), ("overlay_mm", 1000)):
            if not 0 <= (getattr(self, name) or 0) <= most:
                raise ValueError(f"{name} must be from 0 to {most}.")


@lru_cache
def expected_contrast_c(conditions: Conditions) -> float:
    """Of a wide delamination in a dry deck. It is negative if its sign is not the one sought."""
    sun_w_m2, swing_c, sky_w_m2 = SKIES[conditions.sun or "clear"]
    wind_m_s = USUAL_WIND_M_S if conditions.wind_m_s is None else conditions.wind_m_s
    overlay_mm = conditions.overlay_mm or 0
    slab = Slab(thickness_mm=Slab.thickness_mm + overlay_mm)

    def at(hour: float) -> float:
        weather = Weather(hour, sun_w_m2, swing_c=swing_c, wind_m_s=wind_m_s, sky_w_m2=sky_w_m2)
        contrast_c = float(Conduction(slab, weather).to_gap(COVER_MM + overlay_mm, GAP_MM)[0])
        return -contrast_c if conditions.night else contrast_c

    return max(map(at, range(24))) if conditions.solar_hour is None else at(conditions.solar_hour)


def by_conditions(conditions: Conditions, *, in_degrees: bool = True) -> Verdict:
    """Of a grey picture nothing is said in degrees."""
    if conditions.wetness in ("damp", "wet"):
        return Verdict(
            False,
            f"The deck was {conditions.wetness}. Drying cools it unevenly, and water in a gap "
            "carries heat across it. Survey again after a dry day.",
        )
    contrast_c = expected_contrast_c(conditions)
    if contrast_c <= -LEAST_CONTRAST_C:
        sign, other = ("warm", "day") if conditions.night else ("cool", "night")
        return Verdict(
            False, f"At that hour a delamination shows {sign}. Set the survey to {other}."
        )
    clear, depth_mm = contrast_c >= LEAST_CONTRAST_C, COVER_MM + (conditions.overlay_mm or 0)
    how = "clearly" if clear else "too faintly"
    if in_degrees:
        how = f"about {max(0, contrast_c):.1f} °C" + f", and {LEAST_CONTRAST_C} °C is needed" * (
            not clear
        )
    shown = f"In these conditions a delamination {depth_mm:g} mm down would show {how}."
    remedy = " Survey again near noon on a clear, calm day, or sound the deck."
    return Verdict(clear, shown if clear else shown + remedy)


def by_noise(noise: float, *, per_degree: float | None = None) -> Verdict:
    """`noise` is in degrees, or else in levels of which `per_degree` are taken to make one."""
    if isnan(noise):
        return Verdict(
            False, "Too few pixels hold data to measure the noise. Give more of the deck."
        )
    said, hidden = f"The noise of {noise:.2f} °C", f"a contrast of {LEAST_CONTRAST_C} °C"
    if per_degree:
        said, hidden = f"The noise of {noise:.1f} levels", "a faint delamination"
    if noise > MOST_NOISE_C * (per_degree or 1):
        remedy = "Export temperatures" if per_degree else "Survey again with less noise"
        return Verdict(False, f"{said} could hide {hidden}. {remedy}, or sound the deck.")
    caveat = " The picture holds no temperatures, so this is judged by its levels alone."
    return Verdict(True, f"{said} would not hide {hidden}.{caveat if per_degree else ''}")


def by_scale(pixel_mm: float | None) -> Iterator[Verdict]:
    if pixel_mm and pixel_mm > COARSEST_MM:
        yield Verdict(
            False,
            f"Pixels of {pixel_mm / 10:,.0f} cm would hide a small delamination. Check the scale, "
            f"or survey again with pixels under {COARSEST_MM / 10:g} cm.",
        )


def stated(percent: float, verdict: Verdict) -> float | None:
    """Finding nothing means nothing if the survey could not have shown it."""
    return percent if verdict.conclusive or percent >= NOTHING_PERCENT else None


def together(*verdicts: Verdict) -> Verdict:
    """Inconclusive if any is, and then for those reasons alone."""
    against = [verdict for verdict in verdicts if not verdict.conclusive]
    return Verdict(not against, " ".join(verdict.reason for verdict in against or verdicts))
