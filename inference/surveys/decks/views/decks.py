"""Listing and adding decks, and their settings, models and reports."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from fissura.accounts.access import ENGINEERS, UserRequest, allow
from fissura.errors import Refused
from fissura.templating import page_of, posted
from inference.surveys import launching
from inference.surveys.decks import changing
from inference.surveys.decks.forms import DeckForm
from inference.surveys.decks.lessons import divide_squares
from inference.surveys.decks.models import Deck
from inference.surveys.decks.records import Record
from inference.surveys.decks.sounding import SCORES
from inference.surveys.decks.views.pages import deck_of, mapped_deck, show
from inference.surveys.forms import RunForm
from inference.surveys.listing import with_work
from inference.surveys.views.reports import listed
from inference.surveys.views.reviews import tunings_of

CONTENTS = {
    "report.pdf": "The report: quantities, maps to scale, defects and places to sound",
    "quantities.csv": "Delamination and condition states of the deck, its spans and its lanes",
    "defects.csv": "Each defect's place, area, contrast, confidence and review",
    "places.csv": "Places to sound, to fill in and import",
    "soundings.csv": "What has been sounded",
    "patches.csv": "Each patch's risk",
    "deck.gpkg": "All the shapes with their tables, for QGIS",
    "defects.geojson": "The defects, in longitude and latitude",
    "deck.dxf": "The shapes, for CAD",
    "delamination.tif": "1 is delaminated and 0 sound, as reviewed and sounded",
    "temperature.tif": "The mosaic, in degrees C",
    "grey.tif": "The mosaic",
    "probability.tif": "The model's chance of a delamination",
    "opinions.tif": "1 is marked by the model alone, 2 by the classical method alone, 3 by both",
    "mcd.tif": "Standard deviation over dropout samples",
    "tta.tif": "Standard deviation over augmented copies",
}


@allow(ENGINEERS)
def decks(request: UserRequest) -> HttpResponse:
    page = page_of(request, with_work(Deck.objects.all()))
    return render(request, "decks/list.html", {"page": page})


@allow(ENGINEERS)
def new(request: UserRequest) -> HttpResponse:
    return render(request, "decks/new.html", {"form": DeckForm()})


@allow(ENGINEERS)
def settings(request: UserRequest, pk: int) -> HttpResponse:
    deck, form = deck_of(pk), DeckForm(*posted(request), instance=deck_of(pk))
    if form.is_valid():
        changing.change_settings(deck, form.cleaned_data, by=request.user)
        messages.success(request, "The settings are saved.")
        return redirect(deck)
    return show(request, deck, "decks/settings", form=form)


@allow(ENGINEERS)
def model(request: UserRequest, pk: int) -> HttpResponse:
    form = RunForm(*posted(request), survey=(deck := mapped_deck(pk)))
    if form.is_valid():
        changing.assess(deck, by=request.user, version=form.cleaned_data["version"])
        messages.success(request, "The defects are being found afresh. Your rulings stay.")
        return redirect(deck)
    context = {"tunings": tunings_of(deck, SCORES), "obstacle": _obstacle_to_tuning(deck)}
    return show(request, deck, "decks/model", form=form, **context)


def _obstacle_to_tuning(deck: Deck) -> str:
    try:
        divide_squares(Record(deck))
    except Refused as error:
        return str(error)
    return ""


@allow(ENGINEERS)
@require_POST
def tune(request: UserRequest, pk: int) -> HttpResponse:
    divide_squares(Record(deck := mapped_deck(pk)))
    launching.launch_tuning(deck, by=request.user)
    return redirect("deck-model", pk)


@allow(ENGINEERS)
def reports(request: UserRequest, pk: int) -> HttpResponse:
    deck = mapped_deck(pk)
    if request.method == "POST":
        launching.deliver(deck, by=request.user, cloud=False)
        return redirect("deck-reports", pk)
    return show(request, deck, "surveys/reports", deliveries=listed(deck, CONTENTS))
