"""Simulated campaigns of the paper's size, on which similarity models are measured.

Of 2,587 pairs, 597 are rated by three of 8 experts, and the others by three of 20 less careful
raters. The standard rater is among the experts of 448 pairs, and rates those a second time, which
serves only to estimate the ceiling. Choices are made on DEVELOPMENT_SEEDS.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from crackgen import Pattern, load_catalogue
from crackgen.damage import bre_category
from crackgen.pairs import design_pairs
from crackgen.patterns import Floats
from crackgen.raters import QUESTIONS, TOP_SCORE, SimulatedRater, judge
from inference.similarity.cases import Case, noise_ceiling
from inference.similarity.examples import Examples
from inference.similarity.experiment.material import archetype_of
from inference.similarity.experiment.simulated import (
    CARELESSNESS,
    EXPERT_PAIRS,
    EXPERTS,
    OTHERS,
    PAIRS,
    RATERS_A_PAIR,
    STANDARD_PAIRS,
    votes_of,
)
from inference.similarity.splits import Split

DEVELOPMENT_SEEDS, TEST_SEEDS = (1, 2, 3), (11, 12, 13, 14, 15)
CATALOGUE = load_catalogue()

Judge = Callable[[Pattern, Pattern], Floats]


def judge_by_cause(first: Pattern, second: Pattern) -> Floats:
    """A second opinion, unlike `judge`: it goes by archetype, cause and BRE category alone."""
    a, b = (CATALOGUE.archetypes[archetype_of(pattern) or ""] for pattern in (first, second))
    kinship = [a.id == b.id, a.cause == b.cause, b.id in CATALOGUE.similar_to(a.id), True]
    pattern = (2.9, 2.2, 1.2, 0.2)[kinship.index(True)]
    one, other = (bre_category(p.widest_mm or 0).number for p in (first, second))
    severity = 2.9 - 1.2 * abs(one - other)
    return np.array([pattern, severity, 0.7 * pattern + 0.3 * severity])


@dataclass(frozen=True)
class Campaign:
    examples: dict[str, Examples]
    """By group of raters."""
    second_sights: Examples
    archetypes: list[str | None]

    def case(self, case: Case) -> tuple[Examples, Split, Floats]:
        """With the ceiling on its test pairs."""
        examples = self.examples[case.raters]
        split = case.split(examples, self.archetypes)
        repeated = examples.votes + self.second_sights.votes * (case.raters == "standard")
        ceiling = noise_ceiling(examples.votes[split.test], repeated=repeated)
        return examples, split, np.array(ceiling, float)


def simulate(seed: int, *, opinion: Judge = judge) -> Campaign:
    rng = np.random.default_rng(seed)
    experts = [SimulatedRater.draw(rng) for _ in range(EXPERTS)]
    others = [
        SimulatedRater.draw(rng, carelessness=rng.uniform(*CARELESSNESS)) for _ in range(OTHERS)
    ]
    pairs = [pair[:2] for pair in design_pairs(CATALOGUE, PAIRS, seed=seed)]
    seats = []
    for row, pair in enumerate(pairs):
        pool = experts[1:] if row < EXPERT_PAIRS else others
        panel = [pool[number] for number in rng.choice(len(pool), RATERS_A_PAIR, replace=False)]
        if row < STANDARD_PAIRS:
            panel = [experts[0], *panel[1:], experts[0]]
        seats.append(votes_of(panel, opinion(*pair), rng))
    votes = np.stack(seats, axis=1)
    drawn = Examples.of(((*p, []) for p in pairs), PAIRS, questions=QUESTIONS, levels=TOP_SCORE + 1)
    rows, everyone = np.arange(PAIRS)[:, None, None], votes[:-1].sum(axis=0)
    groups = {
        "all": everyone,
        "experts": everyone * (rows < EXPERT_PAIRS),
        "standard": votes[0] * (rows < STANDARD_PAIRS),
    }
    return Campaign(
        {group: replace(drawn, votes=cast) for group, cast in groups.items()},
        replace(drawn, votes=votes[-1]),
        [archetype_of(pattern) for pair in pairs for pattern in pair],
    )
