"""What the review page asks for and sends."""

from typing import Any, cast

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from fissura.accounts.access import ENGINEERS
from fissura.accounts.models import User
from fissura.api import RoleView
from inference.surveys import dealing, editing
from inference.surveys.api import PixelSerializer, checked
from inference.surveys.masks import ALTERNATIVES, assessment_of
from inference.surveys.models import Patch, Revision, Survey

SHOWN_REVISIONS, MOST_POINTS = 200, 5000
NEEDS = {"draw": "points", "erase": "points", "adopt": "alternative", "restore": "number"}


class RevisionSerializer(serializers.ModelSerializer[Revision]):
    author = serializers.CharField(allow_null=True)

    class Meta:
        model = Revision
        fields = ["number", "did", "author", "created_at", "corrected", "checked", "before"]


class PatchSerializer(serializers.ModelSerializer[Patch]):
    place = serializers.CharField(source="__str__")
    box = serializers.ListField(
        child=serializers.IntegerField(), help_text="Top, left, bottom, right"
    )
    assessment = serializers.IntegerField(source="survey.assessment_id")
    notes = serializers.SerializerMethodField()
    history = serializers.SerializerMethodField()

    class Meta:
        model = Patch
        fields = [
            "id",
            "place",
            "box",
            "zone",
            "risk",
            "spot_check",
            "assessment",
            "notes",
            "history",
        ]

    def get_notes(self, patch: Patch) -> list[str]:
        return [mark.note for mark in dealing.marks_in(patch)]

    @extend_schema_field(RevisionSerializer(many=True))
    def get_history(self, patch: Patch) -> Any:
        latest = patch.revisions.defer("labels").select_related("author")[:SHOWN_REVISIONS]
        return RevisionSerializer(latest, many=True).data


class WishSerializer(serializers.Serializer[Any]):
    order = serializers.ChoiceField(list(dealing.ORDERS), default="mixed")
    zone = serializers.CharField(default="", allow_blank=True)
    skip = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=2**62), default=list, max_length=500
    )
    at = PixelSerializer(required=False, help_text="The patch at this pixel, and not the next.")


class NextPatch(RoleView):
    roles = ENGINEERS

    @extend_schema(request=WishSerializer, responses={200: PatchSerializer, 204: None})
    def post(self, request: Request, pk: int) -> Response:
        """The next patch to review, or 204 if none is left."""
        survey, wish = (
            get_object_or_404(Survey.objects.linings(), pk=pk),
            checked(WishSerializer, request.data),
        )
        assessment_of(survey)
        user = cast(User, request.user)
        if at := wish.pop("at", None):
            near = all(abs(value) < 2**31 for value in at.values())
            if not near or not (found := dealing.patch_at(survey.patches.assessed(), **at)):
                raise NotFound("Nothing is assessed there.")
            return Response(PatchSerializer(dealing.open_patch(found, by=user)).data)
        patch = dealing.deal(survey, to=user, **wish)
        return Response(PatchSerializer(patch).data) if patch else Response(status=204)


def points_field(fewest: int, most: int) -> serializers.ListField:
    pixels = serializers.FloatField(min_value=-1e8, max_value=1e8)
    point = serializers.ListField(child=pixels, min_length=2, max_length=2)
    return serializers.ListField(child=point, min_length=fewest, max_length=most, required=False)


class EditSerializer(serializers.Serializer[Any]):
    action = serializers.ChoiceField(editing.ACTIONS)
    base = serializers.IntegerField(help_text="The number of the revision that was seen, or 0.")
    assessment = serializers.IntegerField()
    key = serializers.CharField(max_length=64, required=False)
    points = points_field(1, MOST_POINTS)
    width_px = serializers.FloatField(min_value=1, max_value=400, default=5)
    alternative = serializers.ChoiceField(list(ALTERNATIVES), required=False)
    number = serializers.IntegerField(min_value=0, max_value=2**30, required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if (needed := NEEDS.get(attrs["action"])) and needed not in attrs:
            raise serializers.ValidationError({needed: [f"{attrs['action']} needs this."]})
        return attrs


def _patch(pk: int) -> Patch:
    return get_object_or_404(Patch, pk=pk, survey__in=Survey.objects.linings())


class Edits(RoleView):
    roles = ENGINEERS

    @extend_schema(responses=PatchSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A patch, with its history."""
        return Response(PatchSerializer(_patch(pk)).data)

    @extend_schema(request=EditSerializer, responses=PatchSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """One step of a review. 409 says that the patch has changed since it was seen."""
        patch, sent = _patch(pk), checked(EditSerializer, request.data)
        return Response(
            PatchSerializer(editing.edit(patch, by=cast(User, request.user), **sent)).data
        )
