"""An evaluation, as tables and charts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fissura.charts import SERIES, Spec, axis, plot
from inference.segmentation.calibration import Calibration
from inference.segmentation.cards import DOUBT_TITLES, SCORE_TITLES, Evaluation

DASHES = ("solid", "dash", "dot", "dashdot", "longdash")


def score_rows(evaluations: Sequence[Evaluation]) -> list[tuple[str, list[tuple[Any, bool]]]]:
    """For each score: its title, and each evaluation's value with whether it is the best."""
    rows = []
    for name, title in SCORE_TITLES.items():
        if name in evaluations[0].scores:
            values = [evaluation.scores[name] for evaluation in evaluations]
            best = max(values, key=lambda value: -1 if value is None else value)
            rows.append((title, [(v, v == best and len(set(values)) > 1) for v in values]))
    return rows


def evaluation_context(evaluation: Evaluation, calibration: Calibration | None) -> dict[str, Any]:
    rankings = {DOUBT_TITLES.get(name, name): found for name, found in evaluation.rankings.items()}
    return {
        "evaluation": evaluation,
        "rankings": rankings,
        "coverage": _coverage_chart({title: found.found for title, found in rankings.items()}),
        "calibration": calibration,
        "expectation": calibration and _calibration_chart(calibration),
    }


def _coverage_chart(curves: dict[str, list[float]]) -> Spec:
    traces: list[Spec] = [
        {
            "x": np.linspace(0, 100, len(found)).tolist(),
            "y": [round(100 * share, 1) for share in found],
            "name": title,
            "mode": "lines",
            "line": {"dash": dash, "width": 3 if dash == "solid" else 1.5},
            "hovertemplate": "%{y:.0f} % of the error in %{x:.0f} % of the area",
        }
        for (title, found), dash in zip(curves.items(), DASHES, strict=False)
    ]
    chance = {"x": [0, 100], "y": [0, 100], "name": "Random order", "mode": "lines"}
    traces.append(chance | {"line": {"color": SERIES[-1], "width": 1}, "hoverinfo": "skip"})
    return plot(traces, x=axis("Area reviewed, %"), y=axis("Error found, %", range=[0, 101]))


def _calibration_chart(calibration: Calibration) -> Spec:
    risks = np.linspace(0, calibration.highest_risk, 30).tolist()
    quality, low, high = zip(*map(calibration.expect, risks), strict=True)
    band: dict[str, Any] = {
        "fill": "toself",
        "fillcolor": f"{SERIES[0]}33",
        "mode": "none",
        "hoverinfo": "skip",
    }
    line: dict[str, Any] = {
        "mode": "lines",
        "line": {"color": SERIES[0]},
        "hovertemplate": "Risk %{x:.2f}: %{y:.2f}",
    }
    traces = [
        band | {"x": risks + risks[::-1], "y": high + low[::-1], "name": "9 patches in 10"},
        line | {"x": risks, "y": quality, "name": "Expected"},
    ]
    return plot(traces, x=axis("Risk"), y=axis("Quality"))
