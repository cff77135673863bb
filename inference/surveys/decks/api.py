"""Uploading a deck's mosaic, reading its quantities, and ruling on its defects."""

import json
from functools import partial
from typing import Any, cast

import pandas as pd
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from fissura.accounts.access import ENGINEERS
from fissura.accounts.models import User
from fissura.api import RoleView
from inference.decks.shapes import enclosed
from inference.surveys import launching, uploads
from inference.surveys.api import (
    AnySurveySerializer,
    PixelSerializer,
    StepSerializer,
    checked,
    pixel_response,
)
from inference.surveys.decks import changing, layers, ruling, tables
from inference.surveys.decks.forms import MOST_CORNERS
from inference.surveys.decks.listing import listed_defects
from inference.surveys.decks.models import Deck
from inference.surveys.decks.records import Record
from inference.surveys.decks.views.pages import deck_of
from inference.surveys.review_api import points_field


def _rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(table.to_json(orient="records"))


class DeckSettingsSerializer(serializers.ModelSerializer[Deck]):
    night = serializers.BooleanField(help_text="Whether delaminations show cool, and not warm.")

    class Meta:
        model = Deck
        fields = changing.SETTINGS


class DeckSerializer(AnySurveySerializer, DeckSettingsSerializer):
    findings = serializers.SerializerMethodField()

    class Meta:
        model = Deck
        fields = [
            *("id", "url", *changing.SETTINGS, "uploads"),
            *("jobs", "findings", "model", "downloads"),
        ]

    def get_findings(self, deck: Deck) -> dict[str, Any] | None:
        """Null until the model has been over the deck."""
        if not deck.assessment:
            return None
        record = Record(deck)
        return {
            "verdict": record.verdict.word,
            "verdict_reason": record.verdict.reason,
            "out_of_date": record.stale,
            "sampled": record.assessment.sampled,
            "quantities": _rows(tables.quantity_table(record)),
        }


class Decks(RoleView):
    roles = ENGINEERS

    @extend_schema(request=DeckSerializer, responses={201: DeckSerializer})
    def post(self, request: Request) -> Response:
        """Announce a deck and its mosaic. Work starts when the last byte has been sent."""
        fields = checked(DeckSerializer, request.data)
        files = fields.pop("uploads")
        deck = uploads.new_survey(Deck(owner=cast(User, request.user), **fields), files)
        return Response(DeckSerializer(deck).data, 201)


class OneDeck(RoleView):
    roles = ENGINEERS

    @extend_schema(responses=DeckSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The deck, with its jobs and its quantities."""
        return Response(DeckSerializer(deck_of(pk)).data)

    @extend_schema(request=DeckSettingsSerializer, responses=DeckSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Change its settings. The model goes over it again, if it must."""
        deck, values = deck_of(pk), checked(DeckSettingsSerializer, request.data, partial=True)
        changing.change_settings(deck, values, by=cast(User, request.user))
        return Response(DeckSerializer(deck).data)


class Values(RoleView):
    roles = ENGINEERS

    @extend_schema(parameters=[PixelSerializer], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> HttpResponse:
        """What is known of a pixel, counted from the mosaic's top left."""
        deck = deck_of(pk)
        return pixel_response(request, deck, partial(layers.values_at, deck))


class RulingSerializer(serializers.Serializer[Any]):
    action = serializers.ChoiceField(list(ruling.ACTIONS))
    defect = serializers.IntegerField(min_value=1, max_value=2**62, required=False)
    base = serializers.IntegerField(
        default=None, allow_null=True, help_text="As the defect gave it."
    )
    key = serializers.CharField(max_length=64, required=False)
    outline = points_field(3, MOST_CORNERS)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        needed = "outline" if attrs["action"] in ("draw", "redraw") else "defect"
        if needed not in attrs:
            raise serializers.ValidationError({needed: [f"{attrs['action']} needs this."]})
        return attrs | ({"outline": enclosed(attrs["outline"])} if "outline" in attrs else {})


class Defects(RoleView):
    roles = ENGINEERS

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """The rows of defects.csv, each with its `id` and the `base` for a ruling."""
        record = Record(deck_of(pk))
        rows = zip(record.defects, _rows(tables.defect_table(record, record.defects)), strict=True)
        return Response({"defects": [{"id": d.pk, "base": d.latest_id} | row for d, row in rows]})

    @extend_schema(request=RulingSerializer, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request, pk: int) -> Response:
        """Confirm, reject, redraw or draw a defect, or undo that. 409 says that it has changed."""
        deck, sent = deck_of(pk), checked(RulingSerializer, request.data)
        defect = ruling.rule(deck, by=cast(User, request.user), **sent)
        return Response(listed_defects(Record(deck), [defect])[0])


class Reports(RoleView):
    roles = ENGINEERS

    @extend_schema(request=None, responses={202: StepSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Write the report and the files. The deck then lists them as `downloads`."""
        job = launching.deliver(deck_of(pk), by=cast(User, request.user), cloud=False)
        return Response(StepSerializer(job).data, 202)
