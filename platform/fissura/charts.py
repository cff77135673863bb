"""Plotly figures, in the look that all charts share. The browser adds the theme's colours."""

from collections.abc import Sequence
from html import escape
from typing import Any

Spec = dict[str, Any]
"""Part of a figure, as Plotly's reference has it. Its Python classes take 0.4 s to load."""

SERIES = ("#2f7fc1", "#d9772b", "#3a9d77", "#a868b8", "#8a8f98")
"""Colours that differ in both themes, and to most kinds of colour blindness."""
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross")


def label(text: str) -> str:
    """Plotly reads tags in labels, so users' text is escaped."""
    return escape(text, quote=False)


def axis(title: str = "", **options: Any) -> Spec:
    return {
        "title": {"text": title},
        "automargin": True,
        "zeroline": False,
        "fixedrange": True,
    } | options


def plot(traces: Sequence[Spec], *, x: Spec, y: Spec, shapes: Sequence[Spec] = ()) -> Spec:
    layout = {
        "colorway": SERIES,
        "margin": {"l": 8, "r": 8, "t": 32, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "showlegend": len(traces) + len(shapes) > 1,
        "xaxis": {"showgrid": False} | x,
        "yaxis": y,
        "shapes": shapes,
    }
    return {"data": traces, "layout": layout}


def threshold(value: float, text: str, *, dash: str = "dash") -> Spec:
    """A horizontal line that the legend names."""
    line = {"color": SERIES[-1], "dash": dash, "width": 1.5}
    across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": value, "y1": value}
    return across | {"line": line, "name": text, "showlegend": True}
