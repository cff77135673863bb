"""The tunnel experiment's figures as rows: for the page, for a terminal and for a CSV file."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from fissura.templating import figure
from inference.registry.experiments.reports import aligned, flagged_csv, heading
from inference.registry.experiments.tunnels.figures import SMALLEST_AVC, figures_of
from inference.registry.models import Experiment
from inference.tunnels.experiment.results import Measurement, Results


class Cell(NamedTuple):
    blockwise_iou: float | None
    panoptic_quality: float | None
    best: bool


class ScoreTable(NamedTuple):
    title: str
    rows: dict[str, list[Cell]]


def score_tables(results: Results) -> list[ScoreTable]:
    return [
        ScoreTable("Table 3: A, B and C without dropout", _rows(results, dropout=False)),
        ScoreTable("Table 4: A, B and C with dropout", _rows(results, dropout=True)),
    ]


def context_of(experiment: Experiment, query: Mapping[str, str]) -> dict[str, Any]:
    results = Results.model_validate(experiment.results)
    context = {"results": results, "tables": score_tables(results), "smallest_avc": SMALLEST_AVC}
    return context | figures_of(results)


def as_lines(experiment: Experiment) -> list[str]:
    results = Results.model_validate(experiment.results)
    lines = [
        heading(experiment),
        "Blockwise IoU (panoptic quality) on each tunnel's test patches, without added noise.",
        f"The networks learnt from {results.trained_on}.",
    ]
    if experiment.simulated:
        lines.append("The tunnels are simulated, so this says nothing of real structures.")
    if ready := results.ready:
        lines.append(f"The active model, {ready.title}, learnt from {ready.trained_on}.")
    for table in score_tables(results):
        rows = [[title, *map(_text, cells)] for title, cells in table.rows.items()]
        lines += ["", table.title, *aligned([["", *(t.name for t in results.tunnels)], *rows])]
    return lines


def as_csv(experiment: Experiment) -> Iterator[bytes]:
    """One row for each network, test patch and level of noise."""
    rows = (
        [outcome.title, outcome.recipe.dropout, *found.model_dump().values()]
        for outcome in Results.model_validate(experiment.results).outcomes
        for found in outcome.measurements
    )
    return flagged_csv(experiment, ["network", "dropout", *Measurement.model_fields], rows)


def _rows(results: Results, *, dropout: bool) -> dict[str, list[Cell]]:
    """The best is among the networks that were trained here, on the same data."""
    outcomes = results.table(dropout=dropout)
    rows: dict[str, list[Cell]] = {outcome.title: [] for outcome in outcomes}
    for tunnel in results.tunnels:
        ious = [outcome.mean("blockwise_iou", tunnel=tunnel.name) for outcome in outcomes]
        rivals = [round(iou or 0, 2) for iou in ious[: len(ious) - bool(results.ready)]]
        for number, (outcome, iou) in enumerate(zip(outcomes, ious, strict=True)):
            best = number < len(rivals) and rivals[number] == max(rivals) > min(rivals)
            panoptic = outcome.mean("panoptic_quality", tunnel=tunnel.name)
            rows[outcome.title].append(Cell(iou, panoptic, best))
    return rows


def _text(cell: Cell) -> str:
    if cell.blockwise_iou is None:
        return "learnt"
    return f"{figure(cell.blockwise_iou)} ({figure(cell.panoptic_quality)})"
