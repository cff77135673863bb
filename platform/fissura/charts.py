"""The look that all charts share. The browser adds the colours of the light or dark theme."""

from collections.abc import Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go

SERIES = ("#2f7fc1", "#d9772b", "#3a9d77", "#a868b8", "#8a8f98")
"""Colours that differ in both themes, and to most kinds of colour blindness."""
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross")


def label(text: str) -> str:
    """Plotly reads tags in labels, so users' text is escaped."""
    return escape(text, quote=False)


def plot(
    traces: Sequence[Any], *, x: dict[str, Any], y: dict[str, Any], **layout: Any
) -> go.Figure:
    axis = {"automargin": True, "zeroline": False, "fixedrange": True}
    return go.Figure(
        traces,
        {
            "template": "none",
            "colorway": SERIES,
            "margin": {"l": 8, "r": 8, "t": 32, "b": 8},
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
            "xaxis": axis | {"showgrid": False} | x,
            "yaxis": axis | y,
            **layout,
        },
    )


def threshold(value: float, text: str, *, dash: str = "dash") -> dict[str, Any]:
    """A horizontal line that the legend names, for a layout's `shapes`."""
    return {
        **{"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": value, "y1": value},
        "line": {"color": SERIES[-1], "dash": dash, "width": 1.5},
        "name": text,
        "showlegend": True,
    }
