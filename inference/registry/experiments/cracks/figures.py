"""The content of the crack paper's Figures 13 to 17 and 19, as charts."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

from fissura.charts import SERIES, SYMBOLS, Spec, axis, label, plot
from inference.similarity.experiment.results import Measure, Outcome, Results, Side

MEASURES: dict[Measure, str] = {"r2": "R²", "ma_mae": "MA-MAE"}
SIDES: tuple[Side, ...] = ("fit", "test")
COUNTED = {"G-E-5": 16, "G-E-8": 17}
"""The cases whose pairs the paper counts, with the figure's number."""


def figures_of(results: Results) -> dict[str, Any]:
    counted = [outcome for outcome in results.outcomes if outcome.name in COUNTED]
    return {
        "by_case": {
            measure: {q: _by_case(results.outcomes, q, measure) for q in results.questions}
            for measure in MEASURES
        },
        "by_size": {measure: _by_size(results, measure) for measure in MEASURES},
        "couples": [(COUNTED[o.name], o.name, [_couples(o, s) for s in SIDES]) for o in counted],
    }


def _by_case(outcomes: Sequence[Outcome], question: str, measure: Measure) -> Spec:
    fit, test = ([o.spread(question, side, measure) for o in outcomes] for side in SIDES)
    shared = {"x": [outcome.name for outcome in outcomes], "hovertemplate": "%{x}: %{y:.3f}"}

    def marks(name: str, values: list[float | None], colour: str, symbol: str) -> Spec:
        line = {"color": colour, "width": 2.5}
        marker = {"symbol": symbol, "size": 11, "color": colour, "line": line}
        return shared | {"name": name, "mode": "markers", "y": values, "marker": marker}

    bars = {
        **{"type": "bar", "name": "Test", "y": [spread.mean for spread in test]},
        "marker": {"color": SERIES[0], "opacity": 0.6},
        "error_y": {"array": [spread.deviation for spread in test], "color": SERIES[0]},
    }
    traces = [shared | bars, marks("Fit", [s.mean for s in fit], SERIES[1], "line-ew")]
    if measure == "r2":
        ceilings = [outcome.ceilings[question] for outcome in outcomes]
        traces.append(marks("Ceiling", ceilings, SERIES[2], "diamond-open"))
    return plot(traces, x=axis(type="category"), y=axis(MEASURES[measure], rangemode="tozero"))


def _by_size(results: Results, measure: Measure) -> Spec:
    traces = [
        {
            "name": label(question.capitalize()),
            "mode": "markers",
            "x": [outcome.pairs["fit"] for outcome in results.outcomes],
            "y": [outcome.spread(question, "test", measure).mean for outcome in results.outcomes],
            "text": [outcome.name for outcome in results.outcomes],
            "marker": {"color": colour, "symbol": symbol, "size": 8},
            "hovertemplate": "%{text}: %{y:.3f}, from %{x} pairs",
        }
        for question, colour, symbol in zip(results.questions, cycle(SERIES), cycle(SYMBOLS))
    ]
    x = axis("Pairs fitted on", type="log", dtick="D2", minorloglabels="complete")
    return plot(traces, x=x, y=axis(f"{MEASURES[measure]} on the test pairs"))


def _couples(outcome: Outcome, side: Side) -> Spec:
    """Both sides of a case have the same axes."""
    present = {name for found in outcome.couples.values() for row in found for name in row[:2]}
    names = sorted(present, key=lambda name: (len(name), name))
    counts = {frozenset(couple): count for *couple, count in outcome.couples[side]}
    titles = [label(f"p{name}") for name in names]
    triangle = [
        [counts.get(frozenset((a, b))) if column <= row else None for column, b in enumerate(names)]
        for row, a in enumerate(names)
    ]
    cells = {
        **{"type": "heatmap", "x": titles, "y": titles, "xgap": 1, "ygap": 1, "hoverongaps": False},
        **{"colorscale": "Viridis", "zmin": 0, "showscale": False, "texttemplate": "%{text}"},
        "z": triangle,
        "text": [[count or "" for count in row] for row in triangle],
        "hovertemplate": "%{x} with %{y}: %{z} pairs<extra></extra>",
    }
    category = axis(type="category", showgrid=False)
    return plot([cells], x=category, y=category | {"autorange": "reversed"})
