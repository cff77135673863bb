from django.urls import include, path

from inference.surveys.decks import api
from inference.surveys.decks.flights import views as flights
from inference.surveys.decks.views import decks, maps, preparing, soundings

one_deck = [
    path("", maps.dashboard, name="deck"),
    path("tiles/<slug:name>/<int:level>/<int:col>/<int:row>", maps.tile, name="deck-tile"),
    path("quantities/", maps.quantities, name="deck-quantities"),
    path("prepare/", preparing.prepare, name="deck-prepare"),
    path("soundings/", soundings.soundings, name="deck-soundings"),
    path("places.csv", soundings.places, name="deck-places"),
    path("growth/", maps.growth, name="deck-growth"),
    path("model/", decks.model, name="deck-model"),
    path("tune/", decks.tune, name="deck-tune"),
    path("reports/", decks.reports, name="deck-reports"),
    path("settings/", decks.settings, name="deck-settings"),
]
urlpatterns = [
    path("decks/", decks.decks, name="decks"),
    path("decks/new/", decks.new, name="new-deck"),
    path("decks/frames/", flights.flights, name="flights"),
    path("decks/frames/<int:pk>/", flights.download, name="flight-download"),
    path("decks/frames/<int:pk>/delete/", flights.delete, name="delete-flight"),
    path("decks/<int:pk>/", include(one_deck)),
    path("decks/areas/<int:pk>/remove/", preparing.remove_area, name="remove-area"),
    path("decks/soundings/<int:pk>/remove/", soundings.remove, name="remove-sounding"),
    path("api/decks/", api.Decks.as_view(), name="api-decks"),
    path("api/decks/<int:pk>/", api.OneDeck.as_view(), name="api-deck"),
    path("api/decks/<int:pk>/values/", api.Values.as_view(), name="api-deck-values"),
    path("api/decks/<int:pk>/defects/", api.Defects.as_view(), name="api-defects"),
    path("api/decks/<int:pk>/reports/", api.Reports.as_view(), name="api-deck-reports"),
]
