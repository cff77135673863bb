"""What the pages of one deck share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from fissura.accounts.access import UserRequest
from fissura.errors import Refused
from inference.decks.shapes import as_one, parts
from inference.surveys.decks import layers
from inference.surveys.decks.figures import Figure, as_text, keys_of
from inference.surveys.decks.models import Deck
from inference.surveys.views.pages import map_of, progress_of

Tool = tuple[Callable[..., Form], Callable[[Any], object]]
"""A form's class, and what to do with it once it is valid."""


def deck_of(pk: int) -> Deck:
    return get_object_or_404(Deck.objects.select_related("assessment"), pk=pk)


def mapped_deck(pk: int) -> Deck:
    (deck := deck_of(pk)).require_map()
    return deck


def show(request: UserRequest, deck: Deck, template: str, **context: Any) -> HttpResponse:
    return render(request, f"{template}.html", context | progress_of(deck))


def show_map(
    request: UserRequest,
    deck: Deck,
    name: str,
    figures: Sequence[Figure],
    *,
    in_grey: bool = False,
    **context: Any,
) -> HttpResponse:
    base = layers.ground_layer(deck) if in_grey else layers.heat_layer(deck)
    site, axis, progress = deck.site, deck.site.axis, progress_of(deck)
    first_length_px = min(axis.length_px, 12 * axis.width_px)
    context["map"] = map_of(deck, progress["stamp"]) | {
        "base": base.name,
        "values": reverse("api-deck-values", args=[deck.pk]),
        "pixel_m": deck.pixel_m,
        "feet": deck.feet,
        "rotation": -axis.angle,
        "first_view": [axis.transform @ xy for xy in ((0, 0), (first_length_px, axis.width_px))],
        "to_stations": (~site.from_stations)[:6],
        "outline": as_text(as_one(parts(site.outline))),
        "figures": [figure.for_viewer() for figure in figures if not figure.shape.is_empty],
    }
    context |= {"site": site, "heat": base, "keys": keys_of(figures)}
    context["overlays"] = layers.overlays_of(deck)
    return render(request, f"decks/{name}.html", context | progress)


def use_tools(
    request: UserRequest, deck: Deck, tools: Mapping[str, Tool]
) -> HttpResponse | dict[str, Any]:
    """For a page of several forms: where to go if one was carried out, or else the forms."""
    used = request.POST.get("tool")
    forms = {
        name: kind(*(request.POST, request.FILES) * (name == used), prefix=name, site=deck.site)
        for name, (kind, _) in tools.items()
    }
    if used in forms and (form := forms[used]).is_valid():
        try:
            found = tools[used][1](form)
        except Refused as error:
            form.add_error(None, str(error))
        else:
            return redirect(found if isinstance(found, str) else f"{request.path}?tool={used}")
    return {"forms": forms, "tool": used or request.GET.get("tool") or next(iter(tools))}
