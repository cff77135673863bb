"""The charts of an agreement report: the content of the paper's Figures 9 to 12, and a matrix."""

from collections.abc import Sequence
from itertools import cycle, groupby
from typing import NamedTuple

from fissura.charts import SERIES, SYMBOLS, Spec, axis, label, plot, threshold
from labelling.agreement.findings import (
    FEW_ITEMS,
    RELIABLE_ALPHA,
    SUFFICIENT_CCC,
    TENTATIVE_ALPHA,
    QuestionAgreement,
    RaterAgreement,
)

NAMES = axis(type="category")


class Estimate(NamedTuple):
    name: str
    items: int
    value: float | None
    low: float | None = None
    high: float | None = None

    def reach(self, bound: float | None) -> float:
        return 0 if bound is None or self.value is None else abs(bound - self.value)


def _points(estimates: Sequence[Estimate], name: str, colour: str, symbol: str) -> Spec:
    return {
        "x": [label(estimate.name) for estimate in estimates],
        "y": [estimate.value for estimate in estimates],
        "customdata": [estimate.items for estimate in estimates],
        "name": label(name),
        "mode": "markers",
        "marker": {"size": 10, "color": colour, "symbol": symbol},
        "error_y": {
            "array": [estimate.reach(estimate.high) for estimate in estimates],
            "arrayminus": [estimate.reach(estimate.low) for estimate in estimates],
            "color": colour,
        },
        "hovertemplate": "%{x}: %{y:.2f}, from %{customdata} items<extra></extra>",
    }


def _scale(title: str, estimates: Sequence[Estimate]) -> Spec:
    lowest = min(0, *(estimate.low or estimate.value or 0 for estimate in estimates))
    return axis(title, range=[lowest - 0.05, 1.05])


def _by_group(question: QuestionAgreement) -> list[tuple[str, list[RaterAgreement], str, str]]:
    """Each group's name and raters, with its colour and symbol."""
    others = "No group" if question.groups[1:] else "Raters"
    groups = groupby(question.raters, lambda rater: rater.group or others)
    looks = cycle(zip(SERIES, SYMBOLS, strict=True))
    return [(name, list(raters), *next(looks)) for name, raters in groups]


def alpha_chart(question: QuestionAgreement) -> Spec | None:
    if question.groups[0].value is None:
        return None
    estimates = [
        Estimate(g.name, g.shared_items, g.value, *g.interval or ()) for g in question.groups
    ]
    return plot(
        [_points(estimates, "Alpha", SERIES[0], SYMBOLS[0])],
        x=NAMES,
        y=_scale(f"Alpha ({question.groups[0].level})", estimates),
        shapes=[
            threshold(RELIABLE_ALPHA, "0.80 reliable"),
            threshold(TENTATIVE_ALPHA, "0.67 tentative", dash="dot"),
        ],
    )


def ccc_chart(question: QuestionAgreement) -> Spec | None:
    traces, everyone = [], []
    for name, raters, colour, symbol in _by_group(question):
        estimates = [
            Estimate(r.name, r.ccc.n, r.ccc.value, r.ccc.low, r.ccc.high) for r in raters if r.ccc
        ]
        traces += [_points(estimates, name, colour, symbol)] if estimates else []
        everyone += estimates
    if all(estimate.value is None for estimate in everyone):
        return None
    line = threshold(SUFFICIENT_CCC, "0.70 sufficient")
    return plot(traces, x=NAMES, y=_scale("CCC", everyone), shapes=[line])


def effort_chart(question: QuestionAgreement) -> Spec:
    bars = [
        {
            "type": "bar",
            "x": [label(rater.name) for rater in raters],
            "y": [rater.ratings for rater in raters],
            "name": label(name),
        }
        for name, raters, *_ in _by_group(question)
    ]
    return plot(bars, x=NAMES, y=axis("Items rated"))


def matrix_chart(question: QuestionAgreement) -> Spec | None:
    matrix = question.matrix.where(question.in_common >= FEW_ITEMS)
    if matrix.isna().to_numpy().all():
        return None
    names = [label(name) for name in matrix.columns]
    cells = {
        **{"type": "heatmap", "x": names, "y": names, "xgap": 1, "ygap": 1, "hoverongaps": False},
        **{"zmin": 0, "zmax": 1, "colorscale": "Viridis"},
        "z": matrix.round(3).astype(object).where(matrix.notna(), None).to_numpy().tolist(),
        "customdata": question.in_common.to_numpy().tolist(),
        "colorbar": {"title": {"text": "CCC"}, "thickness": 12, "outlinewidth": 0},
        "hovertemplate": "%{x} and %{y}: %{z:.2f}, from %{customdata} items<extra></extra>",
    }
    return plot([cells], x=NAMES, y=NAMES | {"autorange": "reversed", "showgrid": False})


def repeats_chart(question: QuestionAgreement) -> Spec | None:
    if len(question.standard_repeats) < 2:
        return None
    counts = question.standard_repeats.value_counts().reset_index()
    sizes = 20 + 26 * (counts["count"] / counts["count"].max()) ** 0.5
    bubbles = {
        "x": counts["first"].tolist(),
        "y": counts["second"].tolist(),
        "text": counts["count"].tolist(),
        "mode": "markers+text",
        "textfont": {"color": "white"},
        "marker": {"size": sizes.tolist(), "opacity": 1},
        "cliponaxis": False,
        "hovertemplate": "First %{x}, then %{y}: %{text} times<extra></extra>",
    }
    values = sorted({*counts["first"], *counts["second"]})
    scale = {"tickvals": values, "range": [values[0] - 0.5, values[-1] + 0.5], "showgrid": True}
    return plot([bubbles], x=axis("First answer") | scale, y=axis("Second answer") | scale)
