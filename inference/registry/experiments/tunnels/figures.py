"""The content of the tunnel paper's Figures 4, 6, 7 and 9, as charts."""

from collections.abc import Sequence
from math import floor
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fissura.charts import SERIES, SYMBOLS, Spec, axis, label, plot
from inference.segmentation.cards import DOUBT_TITLES
from inference.tunnels.experiment.design import NOISE_LEVELS
from inference.tunnels.experiment.results import Outcome, Results

SMALLEST_AVC = 0.001
"""The left end of a logarithmic axis, on which 0 has no place."""
BINS = 16
QUALITY = axis("Blockwise IoU", range=[-0.03, 1.03])
NOISE_COLOURS = dict(zip(NOISE_LEVELS, (SERIES[-1], *SERIES), strict=False))


def figures_of(results: Results) -> dict[str, Any]:
    outcomes = [outcome for outcome in results.sampled if outcome.measurements]
    edges = _bin_edges([x for o in outcomes for n in NOISE_LEVELS for x in o.avc_increases(n)])
    return {
        "noise": _quality_by_noise(outcomes),
        "increases": [(outcome.title, *_avc_increases(outcome, edges)) for outcome in outcomes],
        "scatters": {name: _doubt_against_quality(outcomes, name) for name in DOUBT_TITLES},
        "doubts": DOUBT_TITLES.values(),
        "correlations": {o.title: [o.correlations[n] for n in DOUBT_TITLES] for o in outcomes},
    }


def _noise_title(level: float) -> str:
    return f"Noise {level:g}" if level else "No added noise"


def _quality_by_noise(outcomes: Sequence[Outcome]) -> Spec:
    traces = []
    for level, colour in NOISE_COLOURS.items():
        found = [(o.title, m) for o in outcomes for m in o.measurements if m.noise == level]
        traces.append(
            {
                "type": "box",
                "name": _noise_title(level),
                "x": [title for title, _ in found],
                "y": [round(measurement.blockwise_iou, 3) for _, measurement in found],
                "marker": {"color": colour, "size": 4},
                "line": {"width": 1.5},
            }
        )
    chart = plot(traces, x=axis(type="category"), y=QUALITY)
    chart["layout"]["boxmode"] = "group"
    return chart


def _bin_edges(values: Sequence[float]) -> NDArray[np.float64]:
    """The same for all networks, and with one at 0."""
    width = float(np.ptp(values)) / BINS or SMALLEST_AVC
    return width * np.arange(floor(min(values) / width) - 1, floor(max(values) / width) + 2.0)


def _avc_increases(outcome: Outcome, edges: NDArray[np.float64]) -> tuple[Spec, dict[float, float]]:
    """The histogram, and the mean at each level of noise."""
    increases = {level: outcome.avc_increases(level) for level in NOISE_LEVELS[1:]}
    traces = [
        {
            "type": "bar",
            "name": _noise_title(level),
            "x": ((edges[:-1] + edges[1:]) / 2).tolist(),
            "y": np.histogram(values, edges)[0].tolist(),
            "marker": {"color": NOISE_COLOURS[level]},
            "hovertemplate": "About %{x:.3f}: %{y} patches",
        }
        for level, values in increases.items()
    ]
    chart = plot(traces, x=axis("Increase in TTA AVC"), y=axis("Patches"))
    return chart, {level: fmean(values) for level, values in increases.items()}


def _doubt_against_quality(outcomes: Sequence[Outcome], name: str) -> Spec:
    is_avc = name.endswith("avc")
    traces = [
        {
            "name": outcome.title,
            "mode": "markers",
            "x": [
                round(max(getattr(m, name), SMALLEST_AVC * is_avc), 4) for m in outcome.measurements
            ],
            "y": [round(m.blockwise_iou, 3) for m in outcome.measurements],
            "text": [f"{label(m.tunnel)}, noise {m.noise:g}" for m in outcome.measurements],
            "marker": {"color": colour, "symbol": symbol, "size": 6, "opacity": 0.7},
            "hovertemplate": "%{text}<br>%{x:.3f}, blockwise IoU %{y:.2f}",
        }
        for outcome, colour, symbol in zip(outcomes, SERIES, SYMBOLS, strict=False)
    ]
    options = {"type": "log", "dtick": 1} if is_avc else {}
    return plot(traces, x=axis(DOUBT_TITLES[name], **options), y=QUALITY)
