import numpy as np
import pytest
import shapely
from shapely import affinity

from inference.decks.grids import InMemory
from inference.decks.outlines import find_outline
from inference.decks.sites import Site

SIDE, PIXEL_M = 400, 0.05


def scene(degrees_across, turn_deg):
    """Bands of temperature by the metres from a line through the middle, with some texture."""
    rows, columns = np.indices((SIDE, SIDE)) + 0.5 - SIDE / 2
    turn = np.radians(turn_deg)
    across_m = (rows * np.cos(turn) - columns * np.sin(turn)) * PIXEL_M
    edges, levels = zip(*degrees_across, strict=True)
    noise = np.random.default_rng(0).normal(0, 0.2, across_m.shape)
    return InMemory(np.array(levels)[np.searchsorted(edges, across_m)] + noise)


def band(first_m, last_m, turn_deg):
    strip = shapely.box(-SIDE, SIDE / 2 + first_m / PIXEL_M, 2 * SIDE, SIDE / 2 + last_m / PIXEL_M)
    return affinity.rotate(strip, turn_deg, (SIDE / 2, SIDE / 2)) & shapely.box(0, 0, SIDE, SIDE)


@pytest.mark.parametrize("turn_deg", [0, 33, 90, 152])
@pytest.mark.parametrize(
    ("bands", "night"),
    [
        ([(-4, 15), (3, 30), (99, 22)], False),
        ([(-4, 15), (-3, 24), (3, 30), (99, 18)], False),
        ([(-4, 14), (3, 8), (99, 13)], True),
        ([(-4, np.nan), (3, 30), (99, np.nan)], False),
    ],
    ids=["between water and grass", "with a parapet's shadow", "cooler by night", "cut out"],
)
def test_a_deck_is_told_from_what_lies_beside_it(bands, night, turn_deg):
    found = find_outline(scene(bands, turn_deg), pixel_m=PIXEL_M, night=night).shape
    assert (found ^ band(-4, 3, turn_deg)).area < 0.025 * found.area
    assert shapely.get_num_coordinates(found) < 30


@pytest.mark.parametrize(
    "bands",
    [[(99, 30)], [(-6, 24), (99, 30)], [(-2, 30), (3, 24), (99, 30)], [(0, 30), (1, 34), (99, 30)]],
    ids=["even", "a shadow along one side", "a shadow down the middle", "a warm strip"],
)
def test_none_of_a_mosaic_that_is_all_deck_is_cut_off(bands):
    found = find_outline(scene(bands, 5), pixel_m=PIXEL_M, night=False)
    assert (found.shape.area, found.trimmed_percent) == (pytest.approx(SIDE**2), 0)


@pytest.mark.parametrize("ground_c", [29.1, 36])
def test_a_deck_that_crosses_its_mosaic_aslant_is_found_on_any_ground(ground_c):
    mosaic = scene([(-4, ground_c), (3, 30), (99, ground_c)], 40)
    found = find_outline(mosaic, pixel_m=PIXEL_M, night=False).shape
    assert (found ^ band(-4, 3, 40)).area < 0.025 * found.area


@pytest.mark.parametrize(("reverse", "place"), [(False, (104, 1)), (True, (116, 5))])
def test_stations_follow_a_deck_that_lies_aslant(reverse, place):
    deck, spot = (
        affinity.rotate(shape, -40, (0, 0))
        for shape in (shapely.box(0, 0, 400, 120), shapely.Point(80, 20))
    )
    site = Site(deck, PIXEL_M, start_station=100, reverse=reverse)
    assert (*site.stations, site.width) == pytest.approx((100, 120, 6))
    assert site.station_of(spot.x, spot.y) == pytest.approx(place)
