"""The crack experiment's figures: for the page, for a terminal and for a CSV file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from fissura.templating import figure
from inference.registry.experiments.cracks.figures import figures_of
from inference.registry.experiments.reports import aligned, flagged_csv, heading
from inference.registry.models import Experiment
from inference.similarity.cases import CASES
from inference.similarity.experiment.results import Outcome, Results, Spread

RATERS = {"all": "All", "experts": "Experts", "standard": "Standard rater"}


class Row(NamedTuple):
    """Of Table 7."""

    case: str
    question: str
    test_r2: Spread
    ceiling: float | None
    percent_of_ceiling: float | None
    fit_r2: Spread
    test_ma_mae: Spread
    fit_ma_mae: Spread
    pairs: Mapping[Any, int]


def context_of(experiment: Experiment, query: Mapping[str, str]) -> dict[str, Any]:
    results = Results.model_validate(experiment.results)
    outcomes = {outcome.name: outcome for outcome in results.outcomes}
    return figures_of(results) | {
        "results": results,
        "rows": _rows(results),
        "cases": [(c, RATERS[c.raters], outcomes[c.name]) for c in CASES if c.name in outcomes],
        "skipped": _skipped(results),
    }


def as_lines(experiment: Experiment) -> list[str]:
    results = Results.model_validate(experiment.results)
    lines = [heading(experiment), *results.notes, *_skipped(results)]
    if experiment.simulated:
        lines.append("The ratings are simulated, so this says nothing of engineers' judgement.")
    lines.append(f"Table 7: means (standard deviations) over {results.scale.seeds} seeds.")
    titles = ["Test R²", "Fit R²", "Test MA-MAE", "Fit MA-MAE", "Ceiling", "Test", "Fit", "Dropped"]
    table = [
        [
            f"{row.case} {row.question}",
            *map(_text, (row.test_r2, row.fit_r2, row.test_ma_mae, row.fit_ma_mae)),
            figure(row.ceiling, 3),
            *(f"{row.pairs[part]:,}" for part in ("test", "fit", "dropped")),
        ]
        for row in _rows(results)
    ]
    return [*lines, "", *aligned([["", *titles], *table])]


def as_csv(experiment: Experiment) -> Iterator[bytes]:
    """One row for each case, seed, side of the split and question."""
    results = Results.model_validate(experiment.results)
    header = ["case", "question", "seed", "data_set", "r2", "ma_mae", "r2_ceiling", "pairs"]
    rows = (
        [
            *(outcome.name, question, fitting.seed, side, score.r2, score.ma_mae),
            outcome.ceilings[question] if side == "test" else None,
            *(outcome.pairs[side], outcome.pairs["dropped"], results.recipe.preset),
        ]
        for outcome in results.outcomes
        for fitting in outcome.fittings
        for side, scores in fitting.scores.items()
        for question, score in scores.items()
    )
    return flagged_csv(experiment, [*header, "pairs_dropped", "preset"], rows)


def _rows(results: Results) -> list[Row]:
    return [_row(outcome, q) for outcome in results.outcomes for q in results.questions]


def _row(outcome: Outcome, question: str) -> Row:
    return Row(
        case=outcome.name,
        question=question,
        test_r2=outcome.spread(question, "test", "r2"),
        ceiling=outcome.ceilings[question],
        percent_of_ceiling=outcome.percent_of_ceiling(question),
        fit_r2=outcome.spread(question, "fit", "r2"),
        test_ma_mae=outcome.spread(question, "test", "ma_mae"),
        fit_ma_mae=outcome.spread(question, "fit", "ma_mae"),
        pairs=outcome.pairs,
    )


def _skipped(results: Results) -> list[str]:
    cases = defaultdict(list)
    for case in CASES:
        if reason := results.skipped.get(case.name):
            cases[reason].append(case.name)
    return [f"Not run: {', '.join(names)}. {reason}" for reason, names in cases.items()]


def _text(spread: Spread) -> str:
    deviation = "" if spread.deviation is None else f" ({figure(spread.deviation, 3)})"
    return figure(spread.mean, 3) + deviation
