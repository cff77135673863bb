"""Training a similarity model, and having one choose or score pairs."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.features.costs import Contest, of_command, of_python
from benchmarks.features.installations import Installation
from benchmarks.features.timings import Timing
from crackgen import Pattern, load_catalogue
from crackgen.pairs import design_pairs
from crackgen.raters import QUESTIONS, TOP_SCORE, SimulatedRater, judge
from inference.similarity.cards import Recipe
from inference.similarity.examples import Examples
from inference.similarity.fitting import Training
from inference.similarity.scoring import score_pairs

RATED_PAIRS, CHOSEN_PAIRS, SCORED_PAIRS = 200, 10, 100


def _pairs(count: int, seed: int) -> list[tuple[Pattern, Pattern]]:
    return [pair[:2] for pair in design_pairs(load_catalogue(), count, seed=seed)]


def train(site: Installation) -> Iterator[Timing]:
    pairs = RATED_PAIRS * site.scale
    site.server.fill("learnt", pairs, complete=pairs, seed=site.seed)
    what = "Training similarity", f"{pairs:,} rated pairs"
    start = partial(site.submit, "/campaigns/learnt/train/", {"epochs": Recipe().epochs, "seed": 0})
    yield Timing(*what, "Page", site.cost_with_jobs(start))
    command = "train", "similarity", "--campaign", "learnt"
    yield Timing(*what, "Command", of_command(site.server, *command))
    yield Timing(*what, "Python", of_python(_training, pairs, site.seed))


def _training(count: int, seed: int) -> Contest:
    rng = np.random.default_rng(seed)
    panel = [SimulatedRater.draw(rng) for _ in range(3)]
    rated = [(*p, [rater.rate(judge(*p), rng) for rater in panel]) for p in _pairs(count, seed)]

    def fit() -> None:
        examples = Examples.of(rated, count, questions=QUESTIONS, levels=TOP_SCORE + 1)
        training = Training(examples, Recipe())
        while not training.done:
            training.run_epoch()

    return fit, None


def choose(site: Installation) -> Iterator[Timing]:
    site.server.fill("doubted", RATED_PAIRS, seed=site.seed)
    page, count = "/campaigns/doubted/train/choose/", CHOSEN_PAIRS * site.scale
    form = {"version": site.active_model("similarity"), "count": count}
    cost = site.cost_with_jobs(partial(site.submit, page, form))
    yield Timing("Adding doubtful pairs", f"{count} pairs", "Page", cost)


def score(site: Installation) -> Iterator[Timing]:
    pairs = _pairs(SCORED_PAIRS * site.scale, site.seed)
    what = "Scoring pairs", f"{len(pairs):,} pairs"
    sides = [
        {"first": first.model_dump(), "second": second.model_dump()} for first, second in pairs
    ]
    send = partial(site.request, "POST", "/api/scores/", json={"pairs": sides})
    yield Timing(*what, "API", site.cost(send, times=3))
    yield Timing(*what, "Python", of_python(_scoring, pairs))


def _scoring(pairs: list[tuple[Pattern, Pattern]]) -> Contest:
    return lambda: score_pairs(pairs), None
