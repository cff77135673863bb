"""A simulated campaign, with the paper's pair mix and its shares of experts' pairs."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image

from crackgen import load_catalogue
from crackgen.pairs import design_pairs
from crackgen.patterns import Floats
from crackgen.pictures import draw_picture
from crackgen.rasters import draw_raster
from crackgen.raters import QUESTIONS, TOP_SCORE, SimulatedRater, judge
from inference.similarity.examples import Examples
from inference.similarity.experiment.material import Material, Votes, archetype_of

EXPERTS, OTHERS, RATERS_A_PAIR = 8, 20, 3
PAIRS, EXPERT_PAIRS, STANDARD_PAIRS = 2587, 597, 448
"""The paper's pairs, and those of them in its cases A-E and A-S."""
EXPERT_SHARE, STANDARD_SHARE = EXPERT_PAIRS / PAIRS, STANDARD_PAIRS / PAIRS
REPEATS = 0.25
"""The share of the standard rater's pairs that they see again."""
CARELESSNESS = (1.3, 2)


def votes_of(panel: Sequence[SimulatedRater], truth: Floats, rng: np.random.Generator) -> Votes:
    """On one pair, by seat, question and level. The last seat is for a second sight, if any."""
    seats = np.zeros((RATERS_A_PAIR + 1, len(QUESTIONS), TOP_SCORE + 1), np.float32)
    for votes, rater in zip(seats, panel, strict=False):
        votes[:] = [np.arange(TOP_SCORE + 1) == level for level in rater.rate(truth, rng).values()]
    return seats


def simulate(count: int, *, seed: int) -> Material:
    """Experts rate the first pairs, with the standard rater among them at first."""
    rng = np.random.default_rng([seed, 1])
    standard, *experts = (SimulatedRater.draw(rng) for _ in range(EXPERTS))
    others = [SimulatedRater.draw(rng, carelessness=c) for c in rng.uniform(*CARELESSNESS, OTHERS)]
    pairs = list(design_pairs(load_catalogue(), count, seed=seed))
    shares = EXPERT_SHARE, STANDARD_SHARE, REPEATS * STANDARD_SHARE
    by_experts, by_standard, seen_again = (np.arange(count) < round(s * count) for s in shares)
    votes = []
    for row, (first, second, _) in enumerate(pairs):
        pool, truth = experts if by_experts[row] else others, judge(first, second)
        panel = [pool[n] for n in rng.permutation(len(pool))[:RATERS_A_PAIR]]
        if by_standard[row]:
            panel = [standard, *panel[1:], *[standard] * int(seen_again[row])]
        votes.append(votes_of(panel, truth, rng))
    seats = np.stack(votes, axis=1)
    patterns = [pattern for pair in pairs for pattern in pair[:2]]
    everyone = seats[:RATERS_A_PAIR].sum(axis=0)
    rasters = np.stack([draw_raster(pattern) for pattern in patterns])
    return Material(
        Examples(QUESTIONS, rasters, np.arange(2 * count).reshape(-1, 2), everyone),
        experts=everyone * by_experts[:, None, None],
        standard=seats[0] * by_standard[:, None, None],
        standard_repeats=seats[-1],
        archetypes=[archetype_of(pattern) for pattern in patterns],
        numbers=list(range(1, count + 1)),
    )


def pictures_of(count: int, *, seed: int) -> Callable[[int], Image.Image]:
    """Of the images of the campaign that `simulate` makes from the same arguments."""
    pairs = list(design_pairs(load_catalogue(), count, seed=seed))
    return lambda image: draw_picture(pairs[image // 2][:2][image % 2])
