from typing import IO, Any, cast

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import BaseParser
from rest_framework.request import Request
from rest_framework.response import Response

from fissura import storage
from fissura.accounts.access import ENGINEERS
from fissura.accounts.models import User
from fissura.api import RoleView
from fissura.jobs.actions import new_job, wait_for, wake
from fissura.jobs.models import Queue
from fissura.limits import too_large
from inference.library.api import ScoresSerializer
from inference.library.models import Reply

MAX_BYTES = 20 * 2**20
PATIENCE_S = 60
NO_WORKER = f"No worker answered within {PATIENCE_S} s. Try again, or send fewer pairs."


class PairSerializer(serializers.Serializer[Any]):
    first = serializers.JSONField(required=False, help_text='Pattern JSON, or {"grid", "size_m"}.')
    second = serializers.JSONField(required=False)


class PairsSerializer(PairSerializer):
    pairs = PairSerializer(many=True, required=False)


class ScoredSerializer(ScoresSerializer):
    scores = ScoresSerializer(many=True, required=False, help_text="For a batch, and then alone.")
    model = serializers.DictField()


class Unparsed(BaseParser):
    """The worker parses the request, so that a large batch does not hold up the pages."""

    media_type = "application/json"

    def parse(self, stream: IO[bytes], *args: Any, **options: Any) -> Any:
        return stream.read(MAX_BYTES + 1)


class Scores(RoleView):
    roles = ENGINEERS
    parser_classes = [Unparsed]

    @extend_schema(request=PairsSerializer, responses=ScoredSerializer)
    def post(self, request: Request) -> Response:
        """The three scores of `first` against `second`, or of each of `pairs`. Nothing is kept."""
        body = cast(bytes, request.data) or b""
        if len(body) > MAX_BYTES:
            return Response({"detail": too_large(MAX_BYTES)}, 413)
        job = new_job(
            "inference.library.scoring.jobs.score",
            title="Score pairs",
            queue=Queue.SERVE,
            owner=cast(User, request.user),
            file=storage.store("uploads", body),
        )
        try:
            wait_for(wake(job), seconds=PATIENCE_S)
            if reply := Reply.objects.filter(job=job).first():
                return Response(reply.content)
            return Response({"detail": job.message or NO_WORKER}, 503 if job.unfinished else 400)
        finally:
            job.delete()
