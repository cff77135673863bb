from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from fissura.charts import plot


def loss_chart(curves: Mapping[str, Sequence[float]]) -> go.Figure:
    traces = [
        go.Scatter(
            x=list(range(1, len(losses) + 1)),
            y=list(losses),
            name=name,
            mode="lines+markers",
            line={"dash": "dot" if number else "solid"},
            marker={"size": 5},
            hovertemplate="Epoch %{x}: %{y:.3f}",
        )
        for number, (name, losses) in enumerate(curves.items())
    ]
    return plot(traces, x={"title": "Epoch", "rangemode": "tozero"}, y={"title": "Loss"})
