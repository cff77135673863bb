"""The routes through which the rating page, and any script, gets pairs and sends answers."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound, PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from fissura import sql, storage
from fissura.accounts.access import ADMINS, SIGNED_IN
from fissura.accounts.models import User
from fissura.api import FileView, RoleView
from fissura.errors import Refused
from fissura.spreadsheets import download
from labelling import exports
from labelling.assigning import assignment_of, deal, obstacle, record, take_turn
from labelling.images import image_response
from labelling.models import Assignment, Campaign, Item, Rater
from labelling.raters import is_still_rating

MOST_AHEAD = 5
ITEM_SHOWN = """SELECT i.* FROM labelling_assignment a
    JOIN labelling_rater r ON r.id = a.rater_id + 0
    JOIN labelling_pair p ON p.id = a.pair_id
    JOIN labelling_item i ON i.id = CASE WHEN a.swapped = %s THEN p.first_id ELSE p.second_id END
    WHERE a."key" = %s AND r.user_id = %s AND r.active"""
RATER_IN = """SELECT r.id, c.id FROM labelling_rater r
    JOIN labelling_campaign c ON c.id = r.campaign_id WHERE c.slug = %s AND r.user_id = %s"""
RATER_OF = """SELECT r.id, r.campaign_id FROM labelling_rater r
    JOIN labelling_assignment a ON a.rater_id + 0 = r.id WHERE a."key" = %s AND r.user_id = %s"""
AHEAD = OpenApiParameter(
    "ahead", int, description=f"Also lease up to this many further pairs (0 to {MOST_AHEAD})."
)


class PairSerializer(serializers.Serializer[Any]):
    assignment = serializers.CharField()
    left = serializers.CharField(help_text="The path of the left image.")
    right = serializers.CharField()


class HandSerializer(PairSerializer):
    ahead = PairSerializer(many=True)
    answered = serializers.IntegerField(help_text="How many pairs this rater has answered.")


class NextSerializer(serializers.Serializer[Any]):
    next = HandSerializer(allow_null=True)


class LevelField(serializers.IntegerField):
    def to_internal_value(self, data: Any) -> int:
        if type(data) is not int:
            self.fail("invalid")
        return data


class RatingSerializer(serializers.Serializer[Any]):
    answers = serializers.DictField(
        child=LevelField(allow_null=True),
        help_text='A level from 0 for each question, or null for "I cannot say".',
    )
    revision = serializers.IntegerField(default=1, min_value=0, max_value=2**31 - 1)
    seconds = serializers.FloatField(default=None, allow_null=True, min_value=0, max_value=10**8)
    comment = serializers.CharField(default="", allow_blank=True, max_length=2000)


def describe(assignment: Assignment) -> dict[str, Any]:
    """All that a rater may know of an assignment: nothing about its pair, or its kind."""
    path = f"/api/assignments/{assignment.key}"
    return {"assignment": assignment.key, "left": f"{path}/left/", "right": f"{path}/right/"}


def _hand(request: Request, rater: Rater) -> dict[str, Any] | None:
    ahead = request.query_params.get("ahead", "0")
    if ahead not in map(str, range(MOST_AHEAD + 1)):
        raise ValidationError({"ahead": [f"Give a whole number from 0 to {MOST_AHEAD}."]})
    hand = [describe(assignment) for assignment in deal(rater, 1 + int(ahead))]
    return hand[0] | {"ahead": hand[1:], "answered": rater.answered} if hand else None


def _check_answers(answers: dict[str, int | None], campaign: Campaign) -> None:
    scales = {question.key: len(question.labels) for question in campaign.asked}
    faults = {key: "The campaign does not ask this." for key in answers if key not in scales}
    for key, levels in scales.items():
        if key not in answers or answers[key] not in (None, *range(levels)):
            faults[key] = f'Answer 0 to {levels - 1}, or null for "I cannot say".'
    if faults:
        raise ValidationError({"answers": {key: [fault] for key, fault in faults.items()}})


def _is_overtaken(assignment: Assignment, sent: RatingSerializer) -> bool:
    """Whether this is no retry, but a change that comes too late to be stored."""
    revision, answers = sent.validated_data["revision"], sent.validated_data["answers"]
    return revision <= assignment.revision and all(
        rating.answers != answers for rating in assignment.ratings.filter(revision=revision)
    )


def _in_turn(
    ids: tuple[Any, ...] | None, act: Callable[[Rater], Response], *, absent: str
) -> Response:
    if ids:
        with suppress(Rater.DoesNotExist):  # The campaign has just been deleted.
            return take_turn(ids[0], ids[1], act)
    raise NotFound(absent)


class NextPair(RoleView):
    roles = SIGNED_IN

    @extend_schema(request=None, parameters=[AHEAD], responses={200: HandSerializer, 204: None})
    def post(self, request: Request, slug: str) -> Response:
        """The pair to rate now, or 204 when nothing is left for this rater."""

        def lease(rater: Rater) -> Response:
            hand = _hand(request, rater)
            if rater.campaign.state != Campaign.State.CLOSED and (reason := obstacle(rater)):
                raise Refused(reason)
            return Response(hand, 200 if hand else 204)

        ids = sql.first_row(RATER_IN, slug, request.user.pk)
        return _in_turn(ids, lease, absent="You are not a rater in such a campaign. Ask an admin.")


class AssignmentRating(RoleView):
    roles = SIGNED_IN

    @extend_schema(request=RatingSerializer, parameters=[AHEAD], responses=NextSerializer)
    def put(self, request: Request, key: str) -> Response:
        """Store the answers and get the next pair. Sending the same revision again is harmless."""
        sent = RatingSerializer(data=request.data)
        sent.is_valid(raise_exception=True)

        def store(rater: Rater) -> Response:
            _check_answers(sent.validated_data["answers"], rater.campaign)
            assignment = assignment_of(rater, key)
            headers = {"Fissura-Overtaken": "1"} if _is_overtaken(assignment, sent) else {}
            record(rater, assignment, **sent.validated_data)
            return Response({"next": _hand(request, rater)}, headers=headers)

        ids = sql.first_row(RATER_OF, key, request.user.pk)
        return _in_turn(ids, store, absent="You have no such assignment.")


class AssignmentImage(FileView):
    roles = SIGNED_IN

    @extend_schema(responses={(200, "image/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, key: str, side: str) -> HttpResponse:
        """The left or right image of one of this rater's assignments."""
        items = Item.objects.raw(ITEM_SHOWN, [side == "right", key, request.user.pk])
        return image_response(next(iter(items), None))


class Export(FileView):
    roles = ADMINS

    def campaign(self, slug: str) -> Campaign:
        campaign = get_object_or_404(Campaign, slug=slug)
        if is_still_rating(campaign, cast(User, self.request.user)):
            raise PermissionDenied("Results are hidden while you are a rater. Finish rating first.")
        return campaign


class RatingsExport(Export):
    @extend_schema(responses={(200, "text/csv"): str})
    def get(self, request: Request, slug: str) -> StreamingHttpResponse:
        """One row for each rating, in its latest revision."""
        return download(exports.ratings_csv(self.campaign(slug)), f"{slug}-ratings.csv")


class MeansExport(Export):
    @extend_schema(responses={(200, "text/csv"): str})
    def get(self, request: Request, slug: str) -> StreamingHttpResponse:
        """One row for each rated pair, with its mean answers."""
        return download(exports.means_csv(self.campaign(slug)), f"{slug}-means.csv")


class ZooniverseExport(Export):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, slug: str) -> StreamingHttpResponse:
        """The pairs' images with a manifest, to upload as a Zooniverse subject set."""
        return download(exports.zooniverse_zip(self.campaign(slug)), f"{slug}-zooniverse.zip")


class SnapshotExport(Export):
    @extend_schema(responses={(200, "text/csv"): str})
    def get(self, request: Request, slug: str, number: int) -> FileResponse:
        """A snapshot's file, whose SHA-256 is the one that reports and models cite."""
        snapshot = get_object_or_404(self.campaign(slug).snapshots, number=number)
        file = storage.local_path(snapshot.file).open("rb")
        return FileResponse(file, as_attachment=True, filename=f"{slug}-snapshot-{number}.csv")
