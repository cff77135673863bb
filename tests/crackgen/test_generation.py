from collections import Counter
from hashlib import sha256

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from crackgen import Pattern, generate, load_catalogue
from crackgen.pairs import PAPER_MIX, design_pairs
from crackgen.patterns import distance_along
from crackgen.variety import any_width, varied
from crackgen.walks import CELL_M, walk

CATALOGUE = load_catalogue()
archetypes, seeds = st.sampled_from(CATALOGUE.built_in), st.integers(0, 2**53)


def make(name, seed, **options):
    archetype = CATALOGUE.archetypes[name]
    return generate(archetype, CATALOGUE.families[archetype.family], seed=seed, **options)


def test_the_catalogue_is_the_papers():
    assert ",".join(CATALOGUE.built_in) == "18,20,21,23,24,30,31,32,101,102,103,201"
    (wall,), dwellings = CATALOGUE.families["wall"], CATALOGUE.families["dwelling"]
    assert (wall.width_m, wall.height_m, wall.openings) == (10, 3, ())
    assert len(set(dwellings)) == 4
    assert len({tuple(facade.size) for facade in dwellings}) == 1


@given(archetypes, seeds)
def test_a_seed_gives_one_pattern_which_survives_json(name, seed):
    pattern = make(name, seed)
    assert pattern == make(name, seed) == Pattern.model_validate_json(pattern.model_dump_json())
    assert pattern.mirrored().mirrored() == pattern
    assert len(pattern.cracks) == (2 if name in ("102", "201") else 1)


@given(archetypes, seeds)
def test_cracks_step_along_the_grid_taper_to_nothing_and_avoid_openings(name, seed):
    pattern = make(name, seed)
    for crack in pattern.cracks:
        points = np.array(crack.points_m)
        assert (abs(np.diff(points, axis=0)).min(axis=1) < 1e-9).all()
        along = distance_along(points)
        assert crack.widths_mm == pytest.approx(
            crack.widths_mm[0] * (1 - along / along[-1]), abs=0.11
        )
        for left, bottom, right, top in (opening.bounds for opening in pattern.facade.openings):
            x, y = np.vstack([points, (points[1:] + points[:-1]) / 2]).T
            assert not (
                (x > left + 0.01) & (x < right - 0.01) & (y > bottom + 0.01) & (y < top - 0.01)
            ).any()


@given(archetypes, seeds, st.sampled_from([("A", 5, 15), ("B", 15, 25), ("C", 25, 30)]))
def test_width_categories(name, seed, category):
    assert category[1] <= make(name, seed, width_category=category[0]).widest_mm <= category[2]


@pytest.mark.parametrize(
    ("name", "x", "y", "angle", "length", "width"),
    [
        ("23", 0.5, 0, 90, 0.5, 20),
        ("30", 0.125, 0, 45, 0.4, 20),
        ("31", 0, 0.7, 45, None, 10),
    ],
)
def test_means_are_those_of_table_2(name, x, y, angle, length, width):
    patterns = [make(name, seed) for seed in range(300)]
    ends = np.array([np.array(p.cracks[0].points_m)[[0, -1]] / p.facade.size for p in patterns])
    runs = ends[:, 1] - ends[:, 0]
    assert ends[:, 0].mean(axis=0) == pytest.approx([x, y], abs=0.015)
    assert np.degrees(np.arctan2(runs[:, 1], runs[:, 0])).mean() == pytest.approx(angle, abs=3)
    assert np.mean([p.widest_mm for p in patterns]) == pytest.approx(width, abs=0.6)
    if length:
        assert np.hypot(*runs.T).mean() == pytest.approx(length, abs=0.02)
    else:
        assert (ends[:, 1].max(axis=1) == 1).all()


@pytest.mark.parametrize(
    ("name", "rises_to_the_right"), [("32", False), ("101", False), ("30", True)]
)
def test_a_diagonal_rises_toward_the_ground_that_settles(name, rises_to_the_right):
    for seed in range(200):
        start, *_, end = np.array(make(name, seed).cracks[0].points_m)
        across, up = end - start
        assert abs(up) > 0.05 * abs(across)
        assert abs(across) < 0.3 or (across * up > 0) == rises_to_the_right


def test_a_walk_keeps_its_expected_course_and_strays_with_jaggedness():
    rng, start, run = np.random.default_rng(0), np.zeros(2), np.array([3.0, 1.0])
    ends = {
        j: np.array([walk(start, run, jaggedness=j, rng=rng)[-1] for _ in range(300)])
        for j in (0, 0.2, 0.5)
    }
    assert ends[0.5].mean(axis=0) == pytest.approx(run, abs=0.02)
    assert ends[0][:, 1].std() < 1e-9 < ends[0.2][:, 1].std() < ends[0.5][:, 1].std()
    steps = abs(np.diff(walk(start, run, jaggedness=0.5, rng=rng), axis=0)).sum(axis=1)
    assert steps == pytest.approx(CELL_M)


def test_a_seeds_campaign_stays_what_it_was():
    made = "".join(
        p.model_dump_json() for pair in design_pairs(CATALOGUE, 40, seed=5) for p in pair[:2]
    )
    assert sha256(made.encode()).hexdigest()[:12] == "65b50975f984"


@pytest.mark.parametrize("name", CATALOGUE.archetypes)
def test_on_any_facade_cracks_stay_on_the_masonry(name):
    rng = np.random.default_rng(0)
    for _ in range(8):
        pattern = any_width(varied(CATALOGUE, CATALOGUE.archetypes[name], rng), rng)
        facade = pattern.facade
        wall = shapely.Polygon(facade.outline_m or shapely.box(0, 0, *facade.size))
        masonry = wall - shapely.union_all([shapely.box(*o.bounds) for o in facade.openings])
        cracks = shapely.MultiLineString([crack.points_m for crack in pattern.cracks])
        assert masonry.buffer(CELL_M).contains(cracks)
        assert pattern.widest_mm >= 0.1


def test_pairs_follow_table_5():
    pairs = list(design_pairs(CATALOGUE, 400, seed=0))
    assert [Counter(pair.stratum for pair in pairs)[s] for s in PAPER_MIX] == [80, 100, 80, 100, 40]
    assert len({pattern for pair in pairs for pattern in pair[:2]}) == 800
    for first, second, stratum in pairs:
        a, b = first.provenance, second.provenance
        assert stratum.widths == "any" or a.width_category == b.width_category
        assert stratum.archetypes != "same" or a.archetype == b.archetype
        assert stratum.archetypes != "similar" or b.archetype in CATALOGUE.similar_to(a.archetype)


def test_chosen_archetypes_and_mix():
    pairs = list(
        design_pairs(CATALOGUE, 20, seed=0, archetypes=["18", "102"], mix=[0, 0, 50, 0, 50])
    )
    assert {pattern.provenance.archetype for pair in pairs for pattern in pair[:2]} == {"18", "102"}
    assert {pair.stratum.archetypes for pair in pairs} == {"similar", "any"}
