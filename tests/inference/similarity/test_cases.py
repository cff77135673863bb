from itertools import combinations

import numpy as np
import pytest

from crackgen.raters import QUESTIONS
from inference.similarity.cases import CASES, DWELLINGS, WALLS, TooFewPairs, noise_ceiling
from inference.similarity.examples import Examples, mean_ratings
from inference.similarity.scores import r_squared

ARCHETYPES = np.tile(WALLS + DWELLINGS, 10)
WEB = np.array(list(combinations(range(120), 2)))
APART = np.random.default_rng(0).permutation(1200).reshape(-1, 2)


def rated(pairs, chosen=None):
    return Examples(QUESTIONS, None, pairs, np.ones((len(pairs), 3, 4), np.float32), chosen)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
@pytest.mark.parametrize("pairs", [WEB, APART], ids=["shared images", "own images"])
def test_a_case_keeps_images_archetypes_and_chosen_pairs_from_the_test(case, pairs):
    archetypes, chosen = np.resize(ARCHETYPES, pairs.max() + 1), np.arange(len(pairs)) % 5 == 0
    split = case.split(rated(pairs, chosen), archetypes)
    learnt, tested = pairs[np.r_[split.fit, split.validation]], pairs[split.test]
    assert set(learnt.flat).isdisjoint(tested.flat)
    assert not chosen[split.test].any()
    assert (split.dropped > 0) == (pairs is WEB)
    if case.held_out:
        assert set(archetypes[learnt].flat) == set(
            case.fitted or set(ARCHETYPES) - {*case.held_out}
        )
        assert np.isin(archetypes[tested], case.held_out).any(axis=1).all()
        assert set(archetypes[tested].flat) <= set(case.tested or ARCHETYPES)
    else:
        assert len(learnt) + len(tested) + split.dropped == len(pairs)


def test_images_without_archetypes_furnish_only_the_a_cases():
    assert len(CASES[0].split(rated(APART), [None] * 1200).test) == 150
    with pytest.raises(TooFewPairs, match="G-E-2 has 0 pairs"):
        CASES[4].split(rated(APART), [None] * 1200)


def test_the_ceiling_is_what_a_model_that_knows_the_truth_scores():
    rng = np.random.default_rng(0)
    chances = rng.dirichlet([0.3] * 4, (20_000, 1))
    votes = rng.multinomial(rng.integers(1, 4, (20_000, 1)), chances).astype(np.float32)
    best = r_squared(mean_ratings(votes)[:, 0], chances[:, 0] @ np.arange(4))
    assert noise_ceiling(votes) == pytest.approx([best], abs=0.015)
    lone = rng.multinomial(1, chances).astype(np.float32)
    assert noise_ceiling(lone) == [None]
    best = r_squared(mean_ratings(lone)[:, 0], chances[:, 0] @ np.arange(4))
    assert noise_ceiling(lone, repeated=votes) == pytest.approx([best], abs=0.015)
