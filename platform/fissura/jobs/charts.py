from collections.abc import Mapping, Sequence

from fissura.charts import Spec, axis, plot


def loss_chart(curves: Mapping[str, Sequence[float]]) -> Spec:
    traces = [
        {
            "x": list(range(1, len(losses) + 1)),
            "y": losses,
            "name": name,
            "mode": "lines+markers",
            "line": {"dash": "dot" if number else "solid"},
            "marker": {"size": 5},
            "hovertemplate": "Round %{x}: %{y:.3f}",
        }
        for number, (name, losses) in enumerate(curves.items())
    ]
    return plot(traces, x=axis("Round of training", rangemode="tozero"), y=axis("Loss"))
