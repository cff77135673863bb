from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import spsolve

from benchmarks.decks import CONDITIONS
from inference.decks.simulation import conduction, variety
from inference.decks.simulation.conduction import HOURS, Conduction, Slab, Weather, spread
from inference.decks.simulation.decks import demonstration, simulate
from inference.decks.simulation.plain import plain_deck
from inference.decks.simulation.scenes import Camera, Damage, Scene, Surface

DAILY = 2 * np.pi / 86_400


@pytest.mark.parametrize("hour", [3, 12, 15.3])
def test_a_thick_slab_follows_the_analytic_solution_for_a_half_space(hour):
    slab, weather = Slab(thickness_mm=3000), Weather(hour=hour)
    admittance = np.sqrt(DAILY * slab.conductivity_w_mk * slab.capacity_j_m3k / 2)
    real = weather.film_w_m2k + admittance
    amplitude, lag = 300 / np.hypot(real, admittance), np.arctan(admittance / real)
    found = Conduction(slab, weather).to_heating(300 * np.cos(2 * np.pi * HOURS / 24))[0]
    assert found == pytest.approx(amplitude * np.cos(2 * np.pi * hour / 24 - lag), rel=1e-6)


def by_finite_volumes(slab, weather, over_gap, *, depth_mm, gap_mm, cell_m):
    """A section's surface under a daily wave of 300 W/m², at the weather's hour."""
    rows, columns, k = round(slab.thickness_mm / 1000 / cell_m), len(over_gap), 1.8
    down = np.full((rows - 1, columns), k)
    down[round(depth_mm / 1000 / cell_m) - 1, over_gap] = 1 / (
        1 / k + gap_mm / 1000 / conduction.AIR_W_MK / cell_m
    )

    def steps(count):
        return sparse.diags([-1.0, 1.0], [0, 1], (count - 1, count))

    vertical = sparse.kron(steps(rows), sparse.eye(columns))
    sideways = sparse.kron(sparse.eye(rows), steps(columns))
    own = np.full((rows, columns), 1j * DAILY * slab.capacity_j_m3k * cell_m**2)
    film, half = weather.film_w_m2k, cell_m / 2 / k
    own[0] += cell_m / (1 / film + half)
    own[-1] += cell_m / (1 / conduction.SOFFIT_W_M2K + half)
    matrix = vertical.T @ sparse.diags(down.ravel()) @ vertical + k * sideways.T @ sideways
    heat = np.zeros((rows, columns))
    heat[0] = 300 * cell_m / (1 + film * half)
    top = spsolve((matrix + sparse.diags(own.ravel())).tocsc(), heat.ravel())[:columns]
    return ((top + 300 * half) / (1 + film * half) * np.exp(3600j * DAILY * weather.hour)).real


@pytest.mark.parametrize(("width_m", "tolerance"), [(2, 0.002), (0.5, 0.15)])
def test_a_gap_shows_as_in_a_numerical_section(width_m, tolerance):
    slab, weather, gap = Slab(), Weather(hour=1), {"depth_mm": 50, "gap_mm": 1}
    over_gap = abs(np.arange(300) - 149.5) * 0.005 < width_m / 2
    damaged, sound = (
        by_finite_volumes(slab, weather, where, **gap, cell_m=0.005)
        for where in (over_gap, np.zeros(300, bool))
    )
    wave = 300 * np.cos(2 * np.pi * HOURS / 24)
    response = Conduction(slab, weather).to_gap(**gap, load_w_m2=wave)
    (found,) = spread(over_gap[None].astype("f4"), response, 5)
    assert abs(found - (damaged - sound)).max() < tolerance * (damaged - sound).max()


def test_a_defect_is_warm_by_day_cool_by_night_and_fainter_when_deep_or_small():
    day, night = (Conduction(Slab(), Weather(hour=hour)) for hour in (12, 23))
    assert day.to_gap(30, 1)[0] > day.to_gap(90, 1)[0] > 0.5 > -0.5 > night.to_gap(30, 1)[0]
    distances = np.hypot(*np.indices((101, 101)) - 50)
    small, large = (
        spread((distances < radius).astype("f4"), day.to_gap(60, 1), 20).max() for radius in (4, 40)
    )
    assert small < 0.7 * large


def test_a_seed_gives_one_deck_whose_warmth_lies_over_its_defects():
    scene = Scene(surface=Surface(parapet_shadow_m=1), camera=Camera(deck_share=0.8))
    deck, again = (simulate(scene, (150, 200), seed=1) for _ in range(2))
    assert np.array_equal(deck.celsius, again.celsius, equal_nan=True)
    assert deck.celsius.dtype == np.float32
    assert 0.15 < 1 - deck.on_deck.mean() < 0.25
    sound = simulate(replace(scene, damage=Damage(share=0)), (150, 200), seed=1)
    assert sound.delaminated_percent == 0
    warmth = deck.celsius - sound.celsius
    assert warmth[deck.delaminated].mean() > 0.8
    assert warmth[deck.on_deck & ~deck.delaminated].mean() < 0.1


def test_plain_and_demonstration_decks_hold_what_they_say():
    assert not plain_deck((64, 64), seed=0, sound=True).delaminated.any()
    assert plain_deck((160, 160), seed=0).delaminated.any()
    assert 5 < demonstration().delaminated_percent < 15


def test_training_never_draws_the_benchmarks_hours_or_chained_defects():
    assert "chained" not in variety.PLANS
    for scene in CONDITIONS.values():
        assert not any(first <= scene.weather.hour <= last for first, last in variety.HOURS)
