"""The charts of an agreement report: the content of the paper's Figures 9 to 12, and a matrix."""

from collections.abc import Sequence
from itertools import cycle, groupby

import plotly.graph_objects as go

from fissura.charts import SERIES, SYMBOLS, label, plot, threshold
from labelling.agreement.findings import (
    RELIABLE_ALPHA,
    SUFFICIENT_CCC,
    TENTATIVE_ALPHA,
    QuestionAgreement,
    RaterAgreement,
)

NAMES = {"type": "category"}
Estimate = tuple[str, float | None, float | None, float | None, int]
"""A name, a value, its interval, and the number of items behind it."""


def _points(estimates: Sequence[Estimate], name: str, colour: str, symbol: str) -> go.Scatter:
    names, values, lows, highs, counts = zip(*estimates, strict=True)

    def reach(bounds: Sequence[float | None]) -> list[float]:
        return [
            0 if b is None or v is None else abs(b - v) for b, v in zip(bounds, values, strict=True)
        ]

    return go.Scatter(
        x=[label(name) for name in names],
        y=values,
        customdata=counts,
        name=label(name),
        mode="markers",
        marker={"size": 10, "color": colour, "symbol": symbol},
        error_y={
            "array": reach(highs),
            "arrayminus": reach(lows),
            "color": colour,
            "thickness": 1.5,
        },
        hovertemplate="%{x}: %{y:.2f}, from %{customdata} items<extra></extra>",
    )


def _scale(title: str, estimates: Sequence[Estimate]) -> dict[str, object]:
    lowest = min((v for _, *values, _ in estimates for v in values if v is not None), default=0)
    return {"title": title, "range": [min(0, lowest) - 0.05, 1.05]}


def _by_group(question: QuestionAgreement) -> list[tuple[str, list[RaterAgreement], str, str]]:
    """Each group's name and raters, with its colour and symbol."""
    groups = groupby(question.raters, lambda rater: rater.group or "No group")
    looks = cycle(zip(SERIES, SYMBOLS, strict=True))
    return [(name, list(raters), *next(looks)) for name, raters in groups]


def alpha_chart(question: QuestionAgreement) -> go.Figure | None:
    estimates: list[Estimate] = [
        (group.name, group.value, low, high, group.shared_items)
        for group in question.groups
        for low, high in [group.interval or (None, None)]
    ]
    if question.groups[0].value is None:
        return None
    return plot(
        [_points(estimates, "Alpha", SERIES[0], SYMBOLS[0])],
        x=NAMES,
        y=_scale(f"Alpha ({question.groups[0].level})", estimates),
        shapes=[
            threshold(RELIABLE_ALPHA, "0.80 reliable"),
            threshold(TENTATIVE_ALPHA, "0.67 tentative", dash="dot"),
        ],
    )


def ccc_chart(question: QuestionAgreement) -> go.Figure | None:
    traces, everyone = [], []
    for name, raters, colour, symbol in _by_group(question):
        estimates: list[Estimate] = [
            (r.name, r.ccc.value, r.ccc.low, r.ccc.high, r.ccc.n) for r in raters if r.ccc
        ]
        traces += [_points(estimates, name, colour, symbol)] if estimates else []
        everyone += estimates
    if all(value is None for _, value, *_ in everyone):
        return None
    return plot(
        traces,
        x=NAMES,
        y=_scale("CCC", everyone),
        shapes=[threshold(SUFFICIENT_CCC, "0.70 sufficient")],
    )


def effort_chart(question: QuestionAgreement) -> go.Figure:
    bars = [
        go.Bar(x=[label(r.name) for r in raters], y=[r.ratings for r in raters], name=label(name))
        for name, raters, *_ in _by_group(question)
    ]
    return plot(bars, x=NAMES, y={"title": "Items rated"})


def matrix_chart(question: QuestionAgreement) -> go.Figure | None:
    if question.matrix.isna().to_numpy().all():
        return None
    names = [label(name) for name in question.matrix.columns]
    cells = go.Heatmap(
        x=names,
        y=names,
        z=question.matrix.round(3)
        .astype(object)
        .where(question.matrix.notna(), None)
        .to_numpy()
        .tolist(),
        customdata=question.in_common.to_numpy().tolist(),
        **{
            "zmin": 0,
            "zmax": 1,
            "colorscale": "Viridis",
            "xgap": 1,
            "ygap": 1,
            "hoverongaps": False,
        },
        colorbar={"title": "CCC", "thickness": 12, "outlinewidth": 0},
        hovertemplate="%{x} and %{y}: %{z:.2f}, from %{customdata} items<extra></extra>",
    )
    return plot([cells], x=NAMES, y=NAMES | {"autorange": "reversed", "showgrid": False})


def repeats_chart(question: QuestionAgreement) -> go.Figure | None:
    if question.standard_repeats.empty:
        return None
    counts = question.standard_repeats.value_counts().reset_index()
    bubbles = go.Scatter(
        x=counts["first"].tolist(),
        y=counts["second"].tolist(),
        text=counts["count"].tolist(),
        mode="markers+text",
        textfont={"color": "white"},
        marker={
            "size": (20 + 26 * (counts["count"] / counts["count"].max()) ** 0.5).tolist(),
            "opacity": 1,
        },
        cliponaxis=False,
        hovertemplate="First %{x}, then %{y}: %{text} times<extra></extra>",
    )
    values = sorted({*counts["first"], *counts["second"]})
    axis = {"tickvals": values, "range": [values[0] - 0.5, values[-1] + 0.5], "showgrid": True}
    return plot([bubbles], x=axis | {"title": "First answer"}, y=axis | {"title": "Second answer"})
