from contextlib import suppress
from itertools import islice

import numpy as np
import pytest

from crackgen import CatalogueError, Crack, Facade, Pattern, generate, load_catalogue
from crackgen.rasters import draw_raster
from crackgen.variety import free_archetype, varied
from inference.similarity.cards import STARTER
from inference.similarity.doubt import doubt
from inference.similarity.errors import NotAPattern
from inference.similarity.files import load_network
from inference.similarity.scoring import embed_patterns, score_pair, score_pairs
from inference.similarity.search import Index
from inference.similarity.stock import stock_patterns

CATALOGUE = load_catalogue()
NETWORK = load_network(STARTER)


def make(name, seed=0):
    archetype = CATALOGUE.archetypes[name]
    return generate(archetype, CATALOGUE.families[archetype.family], seed=seed)


def wall(*lines):
    cracks = [Crack(points_m=line) for line in lines]
    return Pattern(facade=Facade(width_m=10, height_m=3), cracks=cracks)


STAR = wall([(7, 0.5), (9, 2.5)], [(7, 2.5), (9, 0.5)], [(1, 1), (1, 2)], [(6, 1.5), (9.5, 1.5)])


@pytest.fixture(scope="module")
def library():
    archetypes = [CATALOGUE.archetypes[name] for name in ("23", "24", "32")]
    stock = [entry for archetype in archetypes for entry in stock_patterns(CATALOGUE, archetype)]
    patterns, causes = zip(*stock, strict=True)
    return embed_patterns(NETWORK, patterns), list(causes)


def test_a_score_is_symmetric_and_highest_for_a_pattern_against_itself():
    first, others = make("23"), [make("23", 1), make("102"), make("23").with_widest(0.2)]
    same = score_pair(first, first, model=STARTER)
    there = score_pairs((first, other) for other in others)
    back = score_pairs((other, first) for other in others)
    for question in ("pattern", "severity", "overall"):
        scores = [getattr(score, question) for score in there]
        assert scores == pytest.approx([getattr(score, question) for score in back], abs=1e-4)
        assert max(scores) <= getattr(same, question)
        assert scores == pytest.approx([np.dot(s.spread[question], range(4)) for s in there])
    assert there[0].pattern > 2 > there[1].pattern
    assert there[2].severity < 1


def test_an_unknown_width_gives_no_severity_and_no_cracks_no_score():
    measured, drawn = make("23"), wall([(5, 0), (5, 1.5)])
    score = score_pair(measured, drawn)
    assert (score.severity, score.spread["severity"]) == (None, None)
    assert score.overall == pytest.approx(
        score_pair(drawn, measured.with_widest(2)).overall, abs=0.05
    )
    with pytest.raises(NotAPattern, match="pair 1 has no cracks"):
        score_pair(measured, wall())


def test_the_model_is_surer_of_twins_and_opposites_than_of_what_lies_between():
    patterns = [make("23"), make("23").with_widest(12), make("18").with_widest(1)]
    rasters = np.stack([draw_raster(pattern) for pattern in patterns])
    twins, between, opposites = doubt(NETWORK, rasters, np.array([[0, 0], [0, 1], [0, 2]]))
    assert 0 <= max(twins, opposites) < between <= 1


def test_an_engineers_single_unmeasured_case_is_found(library):
    embeddings, causes = library
    assert not Index(NETWORK, embeddings, causes).rank(STAR, top=1).recognised
    embeddings = np.concatenate([embeddings, embed_patterns(NETWORK, [STAR])])
    for cause in ("Vehicle impact", causes[0]):
        index = Index(NETWORK, embeddings, [*causes, cause])
        ranking = index.rank(STAR.with_widest(2), top=2)
        assert ranking.causes[0][0] == cause
        own, other = ranking.matches
        assert (own.row, own.severity, own.spread["severity"]) == (len(causes), None, None)
        assert own.overall > 2.7
        assert sum(other.spread["severity"]) == pytest.approx(1)
        assert index.accuracy > 0.95


def test_arbitrary_cracks_are_seldom_recognised(library):
    index, rng, recognised = Index(NETWORK, *library), np.random.default_rng(0), []
    while len(recognised) < 40:
        with suppress(CatalogueError):
            pattern = varied(CATALOGUE, free_archetype(rng), rng)
            recognised.append(index.rank(pattern, top=1).recognised)
    assert sum(recognised) <= 6


def test_a_library_of_one_pattern_answers():
    ranking = Index(NETWORK, embed_patterns(NETWORK, [STAR]), ["Impact"]).rank(STAR, top=6)
    assert (ranking.causes, len(ranking.matches)) == ([("Impact", 1)], 1)


def test_a_pair_of_diagonals_is_sagging_or_hogging_and_a_cross_is_shear():
    names = ("sagging-wall", "hogging-wall", "shear-wall")
    stocks = (stock_patterns(CATALOGUE, CATALOGUE.archetypes[name]) for name in names)
    patterns, causes = zip(*(entry for stock in stocks for entry in islice(stock, 25)), strict=True)
    index = Index(NETWORK, embed_patterns(NETWORK, patterns), causes)
    drawn = [
        wall([(1.5, 0), (3.5, 2)], [(8.5, 0), (6.5, 2)]),
        wall([(1.5, 3), (3.5, 1)], [(8.5, 3), (6.5, 1)]),
        wall([(1.5, 0.3), (8, 2.8)], [(8.5, 0.3), (2, 2.8)]),
    ]
    found = [index.rank(pattern, top=1).causes[0][0] for pattern in drawn]
    assert found == [CATALOGUE.archetypes[name].cause for name in names]


def test_the_crack_that_fits_drives_the_match(library):
    index = Index(NETWORK, *library)
    ranking = index.rank(wall([(8, 2), (8.3, 2.05)], [(5, 0), (5, 1.5)]), top=1)
    assert ranking.causes[0][0] == CATALOGUE.archetypes["23"].cause
    assert sum(ranking.drivers) == pytest.approx(1)
    assert ranking.drivers[1] > 0.9
    assert not index.rank(wall(), top=1).recognised
