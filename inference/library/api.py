from typing import Any, cast

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from fissura.accounts.access import ENGINEERS
from fissura.accounts.models import User
from fissura.api import RoleView
from fissura.jobs.actions import wait_for
from fissura.limits import at_most
from inference.facades.orientation import DEGREES
from inference.library.models import Query
from inference.library.queries import MAX_BYTES, MOST_MATCHES, SIDES_M, TOP, WIDTHS_MM, ask

PATIENCE_S = 20


class QuerySerializer(serializers.Serializer[Any]):
    file = serializers.FileField(validators=[at_most(MAX_BYTES)])
    width_mm = serializers.FloatField(default=None, min_value=WIDTHS_MM[0], max_value=WIDTHS_MM[1])
    top = serializers.IntegerField(default=TOP, min_value=1, max_value=MOST_MATCHES)
    inside = serializers.BooleanField(default=False)
    up = serializers.ChoiceField(list(DEGREES), required=False)
    size_m = serializers.ListField(
        child=serializers.FloatField(min_value=SIDES_M[0], max_value=SIDES_M[1]),
        min_length=2,
        max_length=2,
        required=False,
    )


class CauseSerializer(serializers.Serializer[Any]):
    cause = serializers.CharField()
    probability = serializers.FloatField()
    origin = serializers.CharField()


class ScoresSerializer(serializers.Serializer[Any]):
    pattern = serializers.FloatField()
    severity = serializers.FloatField(allow_null=True)
    overall = serializers.FloatField()
    spread = serializers.DictField()


class MatchSerializer(ScoresSerializer):
    id = serializers.IntegerField()
    archetype = serializers.CharField(allow_blank=True)
    case = serializers.IntegerField(allow_null=True)
    name = serializers.CharField()
    cause = serializers.CharField()
    cause_origin = serializers.CharField()


class PendingSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()


class AnswerSerializer(PendingSerializer):
    file = serializers.CharField()
    recognised = serializers.BooleanField()
    reason = serializers.CharField(allow_null=True)
    widest_mm = serializers.FloatField(allow_null=True)
    narrowest_mm = serializers.ListField(child=serializers.FloatField(), allow_null=True)
    inside = serializers.BooleanField()
    damage = serializers.DictField(allow_null=True)
    buildings = serializers.ListField(child=serializers.CharField())
    cracks = serializers.ListField(child=serializers.DictField())
    causes = CauseSerializer(many=True)
    matches = MatchSerializer(many=True)
    model = serializers.DictField()


RESPONSES = {200: AnswerSerializer, 202: PendingSerializer}


def _respond(request: Request, pk: int) -> Response:
    visible = Query.objects.readable_by(cast(User, request.user))
    query = get_object_or_404(visible.select_related("job"), pk=pk)
    if query.answer:
        return Response({"id": pk} | query.answer)
    if query.job and not query.job.unfinished:
        raise ValidationError({"file": [query.job.message]})
    return Response({"id": pk}, 202)


class Queries(RoleView):
    roles = ENGINEERS
    parser_classes = [MultiPartParser]

    @extend_schema(request=QuerySerializer, responses=RESPONSES)
    def post(self, request: Request) -> Response:
        """The nearest library patterns and likely causes, or 202 if no worker has answered yet."""
        sent = QuerySerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        query, job = ask(by=cast(User, request.user), **sent.validated_data)
        wait_for(job, seconds=PATIENCE_S)
        return _respond(request, query.pk)


class QueryAnswer(RoleView):
    roles = ENGINEERS

    @extend_schema(responses=RESPONSES)
    def get(self, request: Request, pk: int) -> Response:
        """The answer to an earlier query."""
        return _respond(request, pk)
