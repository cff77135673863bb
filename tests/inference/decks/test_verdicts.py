"""The parts that need no model: noise, verdicts, the range and the classical method."""

import numpy as np
import pytest

from inference.decks.classical import LocalContrast
from inference.decks.contrasts import Contrast
from inference.decks.grids import InMemory
from inference.decks.noise import measure_noise
from inference.decks.ranges import Share, calibrated
from inference.decks.simulation.cameras import grain
from inference.decks.simulation.decks import simulate
from inference.decks.simulation.scenes import Scene
from inference.decks.verdicts import Conditions, by_conditions, by_noise, together

ROWS, COLUMNS = np.indices((200, 300))
DISCS = np.hypot(ROWS % 100 - 50, COLUMNS % 100 - 50) < 16


@pytest.mark.parametrize("smear_px", [0, 1])
def test_noise_is_measured_past_slopes_and_holes_and_little_raised_by_defects(smear_px):
    celsius = 0.02 * COLUMNS + 0.2 * grain(DISCS.shape, smear_px, np.random.default_rng(0))
    celsius[:30] = np.nan
    assert measure_noise(InMemory(celsius), lag_px=4) == pytest.approx(0.2, rel=0.05)
    assert measure_noise(InMemory(celsius + 3 * DISCS), lag_px=4) == pytest.approx(0.2, rel=0.12)
    assert not by_noise(measure_noise(InMemory(celsius[40:44, :4]), lag_px=4)).conclusive


@pytest.mark.parametrize(
    ("conditions", "said"),
    [
        (Conditions(wetness="wet"), "was wet"),
        (Conditions(sun="overcast"), "0.5 °C is needed"),
        (Conditions(wind_m_s=14), "0.5 °C is needed"),
        (Conditions(overlay_mm=120), "170 mm down"),
        (Conditions(solar_hour=7), "about 0.0 °C"),
        (Conditions(solar_hour=23), "Set the survey to night"),
        (Conditions(solar_hour=12, night=True), "Set the survey to day"),
        (Conditions(sun="hazy", overlay_mm=50, wind_m_s=5), "0.5 °C is needed"),
    ],
)
def test_conditions_that_would_hide_a_defect_are_inconclusive(conditions, said):
    verdict = together(by_noise(0.05), by_conditions(conditions))
    assert verdict.word == "inconclusive"
    assert said in verdict.reason
    assert "noise" not in verdict.reason


def test_fair_or_unrecorded_conditions_are_conclusive_and_impossible_ones_refused():
    fair = Conditions(solar_hour=12, sun="clear", wind_m_s=3, wetness="dry", overlay_mm=10)
    for conditions in (fair, Conditions(), Conditions(night=True, solar_hour=22)):
        assert by_conditions(conditions).conclusive
    for wind_m_s in (-1, np.nan):
        with pytest.raises(ValueError, match="wind_m_s"):
            Conditions(wind_m_s=wind_m_s)


def test_a_range_covers_nine_in_ten_of_other_decks():
    rng = np.random.default_rng(0)
    shares = [Share(1000, 300, doubt) for doubt in rng.uniform(0, 50, 2000)]
    truths = [share.percent + rng.normal(0.3, 1) * share.doubt_percent for share in shares]
    margins = calibrated(shares[:1000], truths[:1000], fingerprint="")
    ends = np.array([margins.around(share) for share in shares[1000:]]).T
    assert 0.87 < np.mean((ends[0] <= truths[1000:]) & (truths[1000:] <= ends[1])) < 0.93
    with pytest.raises(ValueError, match="at least 39 decks"):
        calibrated(shares[:10], truths[:10], fingerprint="")


def test_the_classical_method_finds_discs_and_neither_a_line_nor_noise():
    noise = grain(DISCS.shape, 0, np.random.default_rng(0))

    def found(celsius):
        contrast = Contrast(InMemory(celsius), reduction=1, pixel_mm=40)
        return LocalContrast(contrast).mask(contrast.extent)

    mask = found(20 + 0.005 * COLUMNS + 0.05 * noise + 1.5 * (DISCS | (abs(ROWS - 100) < 2)))
    assert (mask & DISCS).sum() / (mask | DISCS).sum() > 0.85
    assert not found(20 + 3 * noise).any()


def test_contrast_and_second_opinion_do_not_depend_on_the_window():
    deck = simulate(Scene(), (200, 500), seed=3)
    contrast = Contrast(InMemory(deck.celsius), reduction=1.6, pixel_mm=25)
    classical, extent = LocalContrast(contrast), contrast.extent
    values, mask = contrast.read(extent)[0], classical.mask(extent)
    for box in extent.pieces(130, 170):
        assert abs(contrast.read(box)[0] - values[:, *box.inside(extent)]).max() < 1e-3
        assert (classical.mask(box) != mask[box.inside(extent)]).mean() < 1e-3
