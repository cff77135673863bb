"""Uploading a survey, following it, and reading its values."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.text import slugify
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from fissura.accounts.access import ENGINEERS
from fissura.accounts.models import User
from fissura.api import FileView, RoleView
from fissura.files.cache import deferred
from fissura.jobs.models import Job, State
from fissura.limits import too_large
from inference.surveys import changing, launching, uploads
from inference.surveys.models import LININGS, Delivery, Survey, Upload
from inference.surveys.painting import values_at
from inference.surveys.summary import stated_facts


def checked(kind: type[serializers.Serializer[Any]], sent: Any, **options: Any) -> dict[str, Any]:
    serializer = kind(data=sent, **options)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


class UploadSerializer(serializers.ModelSerializer[Upload]):
    size = serializers.IntegerField(min_value=0, max_value=2**60)

    class Meta:
        model = Upload
        fields = ["id", "name", "size", "stamp", "received"]
        read_only_fields = ["received"]


class StepSerializer(serializers.ModelSerializer[Job]):
    state = serializers.ChoiceField(
        [choice for choice in State.choices if choice[0] != State.PARKED], source="public_state"
    )

    class Meta:
        model = Job
        fields = ["title", "state", "progress", "message"]


class AnySurveySerializer(serializers.ModelSerializer[Any]):
    uploads = UploadSerializer(many=True, allow_empty=False)
    url = serializers.CharField(source="get_absolute_url", read_only=True)
    jobs = StepSerializer(many=True, read_only=True)
    model = serializers.DictField(source="assessment.model", read_only=True, allow_null=True)
    downloads = serializers.SerializerMethodField()

    def get_downloads(self, survey: Survey) -> dict[str, str]:
        """The addresses of the latest report's files."""
        if not (delivery := survey.deliveries.first()):
            return {}
        return {
            name: reverse("survey-download", args=[delivery.pk, name]) for name in delivery.files
        }


class SurveySerializer(AnySurveySerializer):
    source = serializers.ChoiceField(LININGS, required=False)  # type: ignore[assignment]
    facts = serializers.SerializerMethodField()

    class Meta:
        model = Survey
        read_only_fields = ["inventory"]
        fields = [
            *("id", "url", "source", *changing.NAMING, *changing.MAPPING, "uploads"),
            *("jobs", "facts", "inventory", "model", "downloads"),
        ]

    def get_facts(self, survey: Survey) -> dict[str, Any]:
        return stated_facts(survey)


class Surveys(RoleView):
    roles = ENGINEERS

    @extend_schema(request=SurveySerializer, responses={201: SurveySerializer})
    def post(self, request: Request) -> Response:
        """Announce a survey and its files. Work starts when their last byte has been sent."""
        fields = checked(SurveySerializer, request.data)
        files = fields.pop("uploads")
        survey = Survey(owner=cast(User, request.user), **fields)
        changing.require_sound_settings(survey)
        return Response(SurveySerializer(uploads.new_survey(survey, files)).data, 201)


class OneSurvey(RoleView):
    roles = ENGINEERS

    @extend_schema(responses=SurveySerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The survey, with how much of each file has arrived, and its jobs."""
        return Response(SurveySerializer(get_object_or_404(Survey.objects.linings(), pk=pk)).data)


class OffsetSerializer(serializers.Serializer[Any]):
    offset = serializers.IntegerField(min_value=0)


class Pieces(RoleView):
    roles = ENGINEERS

    @extend_schema(
        parameters=[OffsetSerializer],
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses=UploadSerializer,
    )
    def put(self, request: Request, pk: int) -> Response:
        """Send up to 64 MB of a file, from `offset`. Go on from the `received` that comes back."""
        upload = get_object_or_404(Upload, pk=pk)
        offset = checked(OffsetSerializer, request.query_params)["offset"]
        content = request.stream.read(uploads.LARGEST_PIECE + 1) if request.stream else b""
        if len(content) > uploads.LARGEST_PIECE:
            raise ValidationError({"piece": [too_large(uploads.LARGEST_PIECE)]})
        uploads.receive(upload, offset, content, by=cast(User, request.user))
        return Response(UploadSerializer(upload).data)


class PixelSerializer(serializers.Serializer[Any]):
    x = serializers.FloatField()
    y = serializers.FloatField()


def pixel_response(request: Request, survey: Survey, read: Callable[..., Any]) -> HttpResponse:
    """A page asks at every move of the pointer, so it prefers not to wait for the object store."""
    at = checked(PixelSerializer, request.query_params)
    rows, columns = survey.extent.shape if survey.facts else (0, 0)
    if not (0 <= at["x"] < columns and 0 <= at["y"] < rows):
        raise NotFound("That place is off the map.")
    if request.headers.get("Prefer") == "respond-async":
        return deferred(lambda: Response(read(**at)))
    return Response(read(**at))


class Values(RoleView):
    roles = ENGINEERS

    @extend_schema(parameters=[PixelSerializer], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> HttpResponse:
        """What is known of a pixel, counted from the map's top left."""
        survey = get_object_or_404(Survey.objects.linings(), pk=pk)
        return pixel_response(request, survey, partial(values_at, survey))


class DeliverySerializer(serializers.Serializer[Any]):
    cloud = serializers.BooleanField(default=True)


class Reports(RoleView):
    roles = ENGINEERS

    @extend_schema(request=DeliverySerializer, responses={202: StepSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Write the report and the files. The survey then lists them as `downloads`."""
        survey, options = (
            get_object_or_404(Survey.objects.linings(), pk=pk),
            checked(DeliverySerializer, request.data),
        )
        job = launching.deliver(survey, by=cast(User, request.user), **options)
        return Response(StepSerializer(job).data, 202)


class Download(FileView):
    roles = ENGINEERS

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int, name: str) -> FileResponse:
        """One of a report's files."""
        delivery = get_object_or_404(Delivery, pk=pk)
        if name not in delivery.files:
            raise NotFound(f"This report has {', '.join(delivery.files)}.")
        return FileResponse(
            delivery.path(name).open("rb"),
            as_attachment=True,
            filename=f"{slugify(delivery.survey.title)[:60] or 'survey'}-{name}",
            content_type="application/pdf" if name.endswith(".pdf") else "application/octet-stream",
        )
