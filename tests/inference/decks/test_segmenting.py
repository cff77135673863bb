"""The starter model of delamination, through `segment`."""

import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import rasterio
from PIL import Image

from inference.decks.ranges import Share, starter_margins
from inference.decks.simulation.cameras import grain, in_grey
from inference.decks.simulation.conduction import Weather
from inference.decks.simulation.decks import Deck, demonstration, simulate
from inference.decks.simulation.scenes import Camera, Damage, Scene, Surface
from inference.errors import Unusable
from inference.segmentation.cards import Samples, starter_of
from inference.segmentation.files import load_model
from inference.segmentation.rasters import open_raster
from inference.segmentation.segmenting import segment

ROWS, COLUMNS = np.indices((160, 240))
DISCS = np.hypot(ROWS % 80 - 40, COLUMNS % 80 - 40) < 14
NOISE = grain(DISCS.shape, 0, np.random.default_rng(0))
NONE = Samples(mcd=0, tta=0)


@pytest.fixture(scope="module")
def model():
    return load_model(starter_of("delamination"))


@pytest.fixture
def run(model, tmp_path):
    def run(values, samples=NONE, **options):
        Image.fromarray(values.astype("f4") if values.dtype.kind == "f" else values).save(
            tmp_path / "deck.tif"
        )
        with open_raster(tmp_path / "deck.tif") as raster:
            report = segment(raster, model, tmp_path, samples=samples, **options)
        assert json.loads((tmp_path / "report.json").read_text()) == report
        return report, band(tmp_path / "mask.tif") == 1

    return run


def band(path):
    with rasterio.open(path) as file:
        return file.read(1)


def f1(mask, truth):
    return 2 * (mask & truth).sum() / (mask.sum() + truth.sum())


def test_the_starter_is_small_says_it_is_simulated_and_owns_the_range(model):
    assert starter_of("delamination").stat().st_size < 3e6
    assert model.card.simulated
    assert model.card.standing == "not validated on real structures"
    assert starter_margins().fingerprint == model.card.fingerprint


def test_the_range_narrows_on_a_larger_deck_but_never_closes():
    share = Share(assessed_px=10_000, found_px=1500, doubtful_px=300)
    span, deck, bridge, viaduct = (
        np.ptp(starter_margins().around(share, area_m2=area_m2))
        for area_m2 in (15, 70, 700, 70_000)
    )
    assert span > deck > bridge == viaduct > 2
    assert starter_margins().around(Share(assessed_px=10_000))[1] > 0


def test_the_demonstration_deck_gets_a_share_a_range_and_a_second_opinion(run, tmp_path):
    deck = demonstration()
    report, mask = run(deck.celsius, Samples(mcd=2, tta=2), pixel_mm=deck.pixel_mm)
    assert f1(mask, deck.delaminated) > 0.88
    low, high = report["delaminated_percent_range"]
    assert low < deck.delaminated_percent < high < low + 8
    assert (report["verdict"], report["reduction"]) == ("conclusive", 1.6)
    opinions = band(tmp_path / "opinions.tif")
    assessed = opinions != 255
    assert not assessed[~deck.on_deck].any()
    assert assessed[deck.on_deck].mean() > 0.998
    assert np.array_equal(np.isin(opinions, (1, 3)), mask)
    disputed = 100 * np.isin(opinions[assessed], (1, 2)).mean()
    assert report["second_opinion"]["disagreement_percent"] == pytest.approx(disputed)
    assert report["delaminated_percent"] == pytest.approx(100 * mask[assessed].mean())


@pytest.mark.parametrize("contrast_c", [0.5, 4])
@pytest.mark.parametrize(("noise_c", "slope_c"), [(0, 0), (0.1, 0), (0.1, 3)])
def test_plain_discs_are_found(run, contrast_c, noise_c, slope_c):
    _, mask = run(20 + contrast_c * DISCS + noise_c * NOISE + slope_c * COLUMNS / 240)
    assert f1(mask, DISCS) > 0.88


@pytest.mark.parametrize(("pixel_mm", "known"), [(10, True), (10, False), (100, True)])
def test_fine_and_coarse_mosaics_are_segmented(run, pixel_mm, known):
    scene = Scene(Damage(share=0.2, width_m=(0.7, 2)), camera=Camera(pixel_mm))
    deck = simulate(scene, (7000 // pixel_mm, 9000 // pixel_mm), seed=5)
    _, mask = run(deck.celsius, pixel_mm=pixel_mm if known else None)
    assert f1(mask, deck.delaminated) > 0.85


def test_by_night_defects_are_the_cool_places(run):
    deck = simulate(Scene(weather=Weather(hour=23)), (180, 240), seed=6)
    assert f1(run(deck.celsius, pixel_mm=40, night=True)[1], deck.delaminated) > 0.85
    assert f1(run(deck.celsius, pixel_mm=40)[1], deck.delaminated) < 0.1


@pytest.mark.parametrize("noise_c", [0, 0.02, 0.2, 1, 30])
def test_noise_never_becomes_defects(run, noise_c):
    for values in (20 + noise_c * NOISE, in_grey(20 + noise_c * NOISE)):
        assert run(values)[1].mean() < 0.001


def test_drift_vignetting_shadows_and_paint_are_not_defects(run):
    surface = Surface(stains=0, patches=0, parapet_shadow_m=1.2, pole_shadows=1)
    camera = Camera(frame_m=6, drift_c=0.4, vignetting_c=0.8, deck_share=0.9)
    deck = simulate(Scene(Damage(share=0), surface=surface, camera=camera), (200, 600), seed=7)
    report, _ = run(deck.celsius, pixel_mm=40)
    assert report["verdict"] == "conclusive"
    assert report["delaminated_percent"] < 0.5
    assert report["delaminated_percent_range"][0] == 0


@pytest.mark.parametrize("pixel_mm", [40, None])
def test_broad_swells_of_warmth_are_not_defects(run, pixel_mm):
    celsius = 20 + 0.5 * np.sin(COLUMNS / 35) * np.cos(ROWS / 35) + 0.05 * NOISE
    for values in (celsius, in_grey(celsius)):
        assert run(values, pixel_mm=pixel_mm)[1].mean() < 0.005


def test_a_vignetted_frame_of_unknown_scale_is_not_one_large_defect(run):
    down, across = np.mgrid[-1:1:256j, -1:1:512j]
    noise = grain(down.shape, 0, np.random.default_rng(0))
    assert run(20 - 1.5 * (down**2 + across**2) + 0.05 * noise)[1].mean() < 0.005


@pytest.mark.parametrize("noise_c", [0.6, 2, 6])
def test_a_damaged_deck_under_noise_is_inconclusive_and_never_sound(run, noise_c):
    faint = Scene(weather=Weather(sun_w_m2=250, wind_m_s=5))
    deck = simulate(replace(faint, camera=Camera(noise_c=noise_c)), (160, 240), seed=8)
    assert deck.delaminated_percent > 5
    report, _ = run(deck.celsius, pixel_mm=40)
    assert report["verdict"] == "inconclusive"
    assert "could hide a contrast of 0.5 °C" in report["verdict_reason"]
    assert report["noise_c"] == pytest.approx(noise_c, rel=0.15)
    assert report["delaminated_percent_range"] is None
    for percent in (report["delaminated_percent"], report["second_opinion"]["delaminated_percent"]):
        assert percent is None or round(percent, 1) > 0
    assert (report["delaminated_m2"] is None) == (report["delaminated_percent"] is None)


def test_a_grey_picture_is_segmented_and_shows_no_degrees(run):
    report, mask = run(in_grey(20 + 1.5 * DISCS + 0.05 * NOISE))
    assert f1(mask, DISCS) > 0.9
    assert "noise_c" not in report
    assert report["noise_levels"] > 0
    assert "°" not in report["verdict_reason"]


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (20, 20)])
def test_a_scrap_of_a_deck_is_answered(run, shape):
    report, _ = run(20 + 0.05 * NOISE[: shape[0], : shape[1]], pixel_mm=2)
    assert report["delaminated_percent"] in (None, 0)


def test_colour_and_empty_rasters_are_refused(run):
    with pytest.raises(Unusable, match="colour picture"):
        run(np.dstack([ROWS, COLUMNS, 0 * ROWS]).astype("u1"))
    with pytest.raises(Unusable, match="holds no data"):
        run(np.full((400, 400), np.nan))


def test_memory_does_not_grow_with_the_deck(model, tmp_path):
    def peak(length_px):
        celsius = np.tile(20 + DISCS.astype("f4"), (1, length_px // 240))
        with open_raster(Deck(celsius, celsius > 20, 10).write(tmp_path / "deck.tif")) as raster:
            tracemalloc.start()
            segment(raster, model, tmp_path, samples=NONE, pixel_mm=10)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        return peak

    assert peak(14_400) < 1.2 * peak(4800)
