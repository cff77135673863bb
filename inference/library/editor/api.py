from typing import Any, cast

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from pydantic import ValidationError
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from crackgen.patterns import first_fault
from fissura.accounts.access import ENGINEERS
from fissura.accounts.models import User
from fissura.api import RoleView
from fissura.jobs.models import Job
from inference.facades.tracings import Tracing
from inference.library.editor import actions
from inference.library.models import Query, Reply


class TracingSerializer(serializers.Serializer[Any]):
    revision = serializers.IntegerField(help_text="The one that the tracing builds on.")
    tracing = serializers.JSONField()

    def validate_tracing(self, sent: object) -> Tracing:
        try:
            return Tracing.model_validate(sent)
        except ValidationError as error:
            raise serializers.ValidationError(first_fault(error)) from error


class ProposalsSerializer(serializers.Serializer[Any]):
    unfinished = serializers.BooleanField()
    progress = serializers.FloatField()
    message = serializers.CharField()
    lines = serializers.JSONField(allow_null=True)


def traced_by(user: User, pk: int) -> Query:
    """With its job, which the next stroke may replace at any moment."""
    traced = Query.objects.visible_to(user).filter(traced__isnull=False)
    return get_object_or_404(traced.select_related("job"), pk=pk)


def as_stored(query: Query) -> dict[str, Any]:
    return {"revision": query.revision, "tracing": query.traced}


class QueryTracing(RoleView):
    roles = ENGINEERS

    @extend_schema(responses=TracingSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """What was drawn in the editor."""
        return Response(as_stored(traced_by(cast(User, request.user), pk)))

    @extend_schema(request=TracingSerializer, responses=TracingSerializer)
    def put(self, request: Request, pk: int) -> Response:
        """Save a tracing and answer it afresh, or 409 if there is a later revision."""
        query = traced_by(user := cast(User, request.user), pk)
        sent = TracingSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        data = sent.validated_data
        actions.save_tracing(query, data["tracing"], base=data["revision"], by=user)
        return Response(as_stored(query))


def _progress_of(job: Job) -> Response:
    lines = Reply.objects.filter(job=job).values_list("content", flat=True).first()
    state = {name: getattr(job, name) for name in ("unfinished", "progress", "message")}
    return Response(state | {"lines": lines})


class Proposals(RoleView):
    roles = ENGINEERS

    @extend_schema(request=None, responses=ProposalsSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Have the crack model look at the photo."""
        user = cast(User, request.user)
        return _progress_of(actions.ask_for_proposals(traced_by(user, pk), by=user))

    @extend_schema(responses=ProposalsSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Its progress and, in the end, its lines as fractions of the photo."""
        query = traced_by(cast(User, request.user), pk)
        return _progress_of(get_object_or_404(Job, subject=query.subject))
