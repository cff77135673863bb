"""The deck experiment's figures: for the page, for a terminal and for a CSV file."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from fissura.charts import SERIES, SYMBOLS, Spec, axis, label, plot, threshold
from fissura.templating import figure
from inference.decks.experiment import design
from inference.decks.experiment.design import EVERYTHING, METHODS, VARIANTS
from inference.decks.experiment.results import Results, scores_of
from inference.registry.experiments.reports import aligned, flagged_csv, heading
from inference.registry.models import Experiment
from inference.segmentation.scores import Confusion

SCORES = {
    "dice": "F1",
    "matthews": "Matthews",
    "precision": "Precision",
    "recall": "Recall",
    "specificity": "Specificity",
    "global_accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "mean_iou": "Mean IoU",
}


class Row(NamedTuple):
    method: str
    counts: Confusion | None
    """None if it has learnt from the bridges in question."""

    @property
    def scores(self) -> list[float | None]:
        return [scores_of(self.counts)[name] for name in SCORES] if self.counts else []

    @property
    def percents(self) -> list[float]:
        return [100 * count / sum(self.counts) for count in self.counts] if self.counts else []


def context_of(experiment: Experiment, query: Mapping[str, str]) -> dict[str, Any]:
    results = Results.model_validate(experiment.results)
    bridges = [fold.bridge for fold in results.folds]
    bridge = chosen if (chosen := query.get("bridge", "")) in bridges else ""
    steps = [o.steps for o in results.outcomes if o.method in VARIANTS and o.steps]
    return {
        "results": results,
        "bridge": bridge,
        "scores": SCORES.values(),
        "rows": _rows(results, bridge),
        "by_bridge": {m: [Row(m, results.counts(m, name)) for name in bridges] for m in METHODS},
        "spread": _f1_by_method(results),
        "steps": sorted({min(steps), max(steps)}),
        "annotations": design.ANNOTATIONS,
        "treatments": design.TREATMENTS,
    }


def as_lines(experiment: Experiment) -> list[str]:
    results = Results.model_validate(experiment.results)
    lines = [
        heading(experiment),
        "Standard scores over the deck pixels of all bridges, each tested while it was left out.",
        f"The active model, {results.ready.title}, learnt from {results.ready.trained_on}.",
    ]
    if results.ready.left_out:
        lines.append(f"It is not scored on {', '.join(results.ready.left_out)}.")
    if experiment.simulated:
        lines.append("The bridges are simulated, so this says nothing of real structures.")
    table = [
        [row.method, *(figure(s, 3) for s in row.scores)] for row in _rows(results) if row.counts
    ]
    return [*lines, "", *aligned([["", *SCORES.values()], *table])]


def as_csv(experiment: Experiment) -> Iterator[bytes]:
    """One row for each method and bridge."""
    counts = ["true_positives", "false_positives", "false_negatives", "true_negatives"]
    scores = [title.lower().replace(" ", "_") for title in SCORES.values()]
    rows = (
        [
            o.method,
            o.bridge,
            *o.counts,
            *Row(o.method, o.counts).scores,
            o.steps,
            o.validation_accuracy,
        ]
        for o in Results.model_validate(experiment.results).outcomes
    )
    header = ["method", "bridge", *counts, *scores, "steps", "validation_accuracy"]
    return flagged_csv(experiment, header, rows)


def _rows(results: Results, bridge: str = "") -> list[Row]:
    return [Row(method, results.counts(method, bridge)) for method in METHODS]


def _f1_by_method(results: Results) -> Spec:
    traces = []
    for number, fold in enumerate(results.folds):
        rows = [row for row in _rows(results, fold.bridge) if row.method != EVERYTHING]
        colour, symbol = number % len(SERIES), (number + number // len(SERIES)) % len(SYMBOLS)
        traces.append(
            {
                "name": label(fold.bridge),
                "mode": "markers",
                "x": [row.method.replace(" ", "<br>") for row in rows],
                "y": [row.scores[0] if row.counts else None for row in rows],
                "marker": {"color": SERIES[colour], "symbol": SYMBOLS[symbol], "size": 8},
                "hovertemplate": "%{y:.3f}",
            }
        )
    trivial = Row(EVERYTHING, results.counts(EVERYTHING)).scores[0] or 0
    y = axis("F1", range=[-0.04, 1.04])
    return plot(traces, x=axis(type="category"), y=y, shapes=[threshold(trivial, EVERYTHING)])
