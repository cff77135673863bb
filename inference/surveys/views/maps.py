"""The dashboard, its tiles, and the pages of blocks and sections."""

from functools import partial
from typing import Any

import numpy as np
from django.db.models import Max, Q
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from fissura.accounts.access import ENGINEERS, UserRequest, allow
from fissura.charts import SERIES, Spec, axis, plot
from fissura.templating import page_of
from inference.segmentation.boxes import patch_box
from inference.surveys import launching, layers, summary, tables
from inference.surveys.models import Survey
from inference.surveys.painting import blocks_of, paint
from inference.surveys.shapes import sections_of
from inference.surveys.standing import standing_of
from inference.surveys.views.pages import progress_of, show, survey_of, waiting
from inference.surveys.views.tiles import picture_response, tile_response

LOSS_ORDERS = {
    "loss": ("Face loss", "face_loss_mm", -1),
    "worst": ("Worst tenth", "deepest_loss_mm", -1),
}
ORDERS = {"chainage": ("Chainage", "x", 1), "size": ("Size", "area_px", -1)}
"""Of the blocks: a title, a column, and whether it rises or falls."""


@allow(ENGINEERS)
def dashboard(request: UserRequest, pk: int) -> HttpResponse:
    survey = survey_of(pk)
    if not survey.facts:
        return waiting(request, survey)
    return show(
        request,
        survey,
        "dashboard",
        overlays=layers.overlays_of(survey),
        rows=summary.findings(survey),
        warnings=summary.warnings(survey),
        standing=survey.assessment and standing_of(survey),
        strip=survey.assessment and _risk_strip(survey),
    )


def _risk_strip(survey: Survey) -> Spec:
    frame, unchecked = survey.frame, ~Q(latest__checked=True)
    columns = survey.patches.assessed().values_list("col").order_by("col")
    found = list(columns.annotate(any=Max("risk"), left=Max("risk", filter=unchecked)))
    boxes = [patch_box(0, col, within=frame.extent) for col, *_ in found]
    bars = {
        "type": "bar",
        "x": [round(frame.in_metres((box.left + box.right) / 2, 0)[0], 3) for box in boxes],
        "width": [box.shape[1] * frame.pixel_m for box in boxes],
        "hovertemplate": "%{y:.2f} at %{x}<extra></extra>",
    }
    traces = [
        bars | {"y": [row[n] for row in found], "name": name, "marker": {"color": colour}}
        for n, name, colour in (
            (1, "Checked", SERIES[-1]),
            (2, "Riskiest unchecked patch", SERIES[0]),
        )
    ]
    along = axis(
        range=[frame.start_chainage_m, frame.end_chainage_m], tickformat=",~f", ticksuffix=" m"
    )
    highest = max(layers.RISK.high, *(row[1] for row in found))
    figure = plot(
        traces,
        x=along,
        y=axis("Risk", range=[0, highest], tickvals=[0.3, 0.6, 0.9]),
    )
    figure["layout"] |= {"barmode": "overlay", "showlegend": False}
    figure["layout"]["margin"] |= {"t": 4, "b": 24}
    return figure


@allow(ENGINEERS)
def tile(request: UserRequest, pk: int, name: str, level: int, col: int, row: int) -> HttpResponse:
    survey = survey_of(pk)
    if not survey.facts or not (layer := layers.layer_named(survey, name)):
        raise Http404
    return tile_response(partial(paint, survey, layer), survey.extent, level, col, row)


@allow(ENGINEERS)
@require_POST
def recount(request: UserRequest, pk: int) -> HttpResponse:
    survey = survey_of(pk)
    launching.recount(survey, by=request.user)
    return render(request, "surveys/progress.html", progress_of(survey))


@allow(ENGINEERS)
def blocks(request: UserRequest, pk: int) -> HttpResponse:
    survey = survey_of(pk)
    if "blocks.npy" not in survey.files:
        return show(request, survey, "blocks")
    found, order = blocks_of(survey), request.GET.get("order", "")
    orders = LOSS_ORDERS | ORDERS if survey.facts["depth_in_mm"] else ORDERS
    _, column, sign = orders.get(order) or next(iter(orders.values()))
    ordered: Any = np.argsort(sign * found[column], stable=True) + 1
    page = page_of(request, ordered)
    numbers = np.asarray(page.object_list)
    shown = found[numbers - 1]
    table = tables.block_table(survey, found, tables.patches_under(survey, shown), numbers)
    rows = table.assign(x=shown["x"], y=shown["y"]).to_dict("records")
    return show(request, survey, "blocks", page=page, rows=rows, orders=orders, order=order)


@allow(ENGINEERS)
def sections(request: UserRequest, pk: int) -> HttpResponse:
    return show(request, _scanned(pk), "sections")


@allow(ENGINEERS)
def sections_picture(request: UserRequest, pk: int) -> HttpResponse:
    return picture_response(sections_of(_scanned(pk)), {})


def _scanned(pk: int) -> Survey:
    if "sections.npy" not in (survey := survey_of(pk)).files:
        raise Http404
    return survey
