"""A deck's dashboard, its tiles, and its growth."""

from functools import partial
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import redirect

from fissura.accounts.access import ENGINEERS, UserRequest, allow
from inference.surveys.decks import comparing, layers, summary
from inference.surveys.decks.figures import HOLLOW, Figure, area_figures, growth_figures
from inference.surveys.decks.listing import DEFECTS_READING, listed_defects
from inference.surveys.decks.records import Record
from inference.surveys.decks.views.pages import deck_of, mapped_deck, show, show_map
from inference.surveys.views.pages import waiting
from inference.surveys.views.tiles import tile_response


@allow(ENGINEERS)
def dashboard(request: UserRequest, pk: int) -> HttpResponse:
    if not (deck := deck_of(pk)).facts:
        return waiting(request, deck)
    if not deck.assessment:
        return show_map(request, deck, "dashboard", [])
    record = Record(deck)
    figures = area_figures(deck, record.areas)
    figures.append(Figure(record.evidence.hollow, "Sounded hollow", line=HOLLOW))
    context: dict[str, Any] = _totals(record) | {"defects_reading": DEFECTS_READING}
    context["defects"] = listed_defects(record, record.defects)
    return show_map(request, deck, "dashboard", figures, **context)


@allow(ENGINEERS)
def quantities(request: UserRequest, pk: int) -> HttpResponse:
    """The parts of the dashboard that a ruling changes."""
    deck = deck_of(pk)
    return show(request, deck, "decks/totals", **_totals(Record(deck)))


def _totals(record: Record) -> dict[str, Any]:
    site, whole = record.site, record.whole
    return {
        "whole": summary.delamination(site, whole),
        "conclusive": whole.conclusive,
        "assessed": summary.area_text(site, whole.assessed_px),
        "assessed_percent": 100 * whole.assessed_px / whole.whole_px,
        "parts": [
            (name, summary.delamination(site, quantity), summary.state_cells(site, quantity))
            for name, quantity in record.quantities
        ],
        "states": summary.STATE_HEADINGS,
        "states_unit": summary.states_unit(site),
        "states_reading": summary.STATES_READING,
        "range_reading": summary.range_reading(record),
        "warnings": list(summary.warnings(record)),
        "rows": summary.findings(record),
    }


@allow(ENGINEERS)
def tile(request: UserRequest, pk: int, name: str, level: int, col: int, row: int) -> HttpResponse:
    if not (deck := deck_of(pk)).facts:
        raise Http404
    offered = [layers.heat_layer(deck), layers.ground_layer(deck), *layers.overlays_of(deck)]
    if not (layer := next((layer for layer in offered if layer.name == name), None)):
        raise Http404
    return tile_response(partial(layers.paint, deck, layer), deck.extent, level, col, row)


@allow(ENGINEERS)
def growth(request: UserRequest, pk: int) -> HttpResponse:
    deck = mapped_deck(pk)
    if request.method == "POST":
        chosen = request.POST.get("earlier", "")
        comparing.choose_earlier(deck, int(chosen) if chosen.isdecimal() else None)
        return redirect("deck-growth", pk)
    found, rows = comparing.growth_of(Record(deck)) or (None, [])
    figures, others = growth_figures(found) if found else [], comparing.earlier_surveys(deck)
    return show_map(request, deck, "growth", figures, in_grey=True, rows=rows, others=others)
