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
    whole_rounds = {"dtick": 1} if max(map(len, curves.values()), default=0) < 10 else {}
    return plot(
        traces, x=axis("Round of training", rangemode="tozero", **whole_rounds), y=axis("Loss")
    )
