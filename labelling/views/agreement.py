"""The agreement report of a campaign, and its exports."""

import pickle
from functools import partial
from hashlib import sha256
from typing import Any, cast

from django.contrib import messages
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from fissura.accounts.access import ADMINS, UserRequest, allow
from fissura.jobs.actions import wake
from fissura.templating import is_update
from labelling import charts
from labelling.agreement.alpha import LEVELS, Level
from labelling.agreement.findings import Report
from labelling.agreement.ratings import Ratings
from labelling.agreement.report import report_on
from labelling.conduct import conduct_of
from labelling.frames import (
    as_ratings,
    fair_sample,
    is_large,
    latest_comments,
    live_frame,
    snapshot_frame,
)
from labelling.models import Campaign, Snapshot
from labelling.raters import is_still_rating
from labelling.snapshots import freeze, new_freezing

COMMENTS = 50


def hidden_from(request: UserRequest, campaign: Campaign) -> HttpResponse | None:
    """The page that stands in for results while the admin is one of the raters."""
    if is_still_rating(campaign, request.user):
        return render(request, "labelling/hidden.html", {"campaign": campaign}, status=403)
    return None


def _remembered_report(ratings: Ratings, standard: str | None, level: Level) -> Report:
    """It is kept under a digest of all that it is made from, so it is never out of date."""
    digest = sha256(pickle.dumps((ratings, standard, level))).hexdigest()
    work_out = partial(report_on, ratings, standard=standard, level=level)
    return cast(Report, cache.get_or_set(f"agreement:{digest}", work_out))


def report_context(
    request: HttpRequest, ratings: Ratings, *, standard: str | None = None
) -> dict[str, Any]:
    """What labelling/report.html needs. The query may choose another standard rater and level."""
    level = next((level for level in LEVELS if level == request.GET.get("level")), LEVELS[1])
    standard = request.GET.get("standard", standard)
    if not any((question.answers["rater"] == standard).any() for question in ratings.questions):
        standard = None
    report = _remembered_report(ratings, standard, level)
    sections = [
        {
            "question": question,
            "alpha": charts.alpha_chart(question),
            "ccc": charts.ccc_chart(question),
            "matrix": charts.matrix_chart(question),
            "repeats": charts.repeats_chart(question),
            "standard": next((r for r in question.raters if r.name == report.standard), None),
        }
        for question in report.questions
    ]
    return {
        **{"report": report, "sections": sections, "levels": LEVELS},
        "level": level,
        "effort": charts.effort_chart(max(report.questions, key=lambda q: len(q.raters))),
    }


@allow(ADMINS)
def agreement(request: UserRequest, slug: str) -> HttpResponse:
    campaign = get_object_or_404(Campaign.objects.select_related("standard_rater"), slug=slug)
    if hidden := hidden_from(request, campaign):
        return hidden
    number = request.GET.get("snapshot", "")
    snapshot = (
        get_object_or_404(campaign.snapshots, number=number[:9]) if number.isdecimal() else None
    )
    context: dict[str, Any] = {"campaign": campaign, "snapshot": snapshot}
    context["later"] = not is_update(request) and is_large(campaign)
    if not context["later"]:
        context |= _findings(request, campaign, snapshot)
    return render(request, "labelling/agreement.html", context)


def _findings(
    request: HttpRequest, campaign: Campaign, snapshot: Snapshot | None
) -> dict[str, Any]:
    frame = snapshot_frame(snapshot) if snapshot else live_frame(campaign)
    counted = len(fair_sample(frame))
    context: dict[str, Any] = {"ratings": counted, "left_out": len(frame) - counted}
    if counted:
        standard = snapshot.standard if snapshot else str(campaign.standard_rater or "")
        context |= report_context(request, as_ratings(frame, campaign.asked), standard=standard)
        context["conduct"] = conduct_of(campaign, frame)
        if not snapshot:
            context["comments"] = latest_comments(campaign, COMMENTS)
        disputed = {
            int(dispute.item) for q in context["report"].questions for dispute in q.disputes
        }
        pairs = {pair.number: pair for pair in campaign.pairs.filter(number__in=disputed)}
        for section, asked in zip(context["sections"], campaign.asked, strict=True):
            section["text"] = asked.text
            section["disputes"] = [(pairs[d.item], d.answers) for d in section["question"].disputes]
    return context


@allow(ADMINS)
def exports(request: UserRequest, slug: str) -> HttpResponse:
    campaign = get_object_or_404(Campaign, slug=slug)
    context = {"campaign": campaign, "has_images": campaign.items.exists()}
    return hidden_from(request, campaign) or render(request, "labelling/exports.html", context)


@allow(ADMINS)
@require_POST
def take_snapshot(request: UserRequest, slug: str) -> HttpResponse:
    campaign = get_object_or_404(Campaign, slug=slug)
    if is_large(campaign):
        return redirect(wake(new_freezing(campaign, by=request.user)))
    messages.success(request, f"The ratings as they stand are {freeze(campaign)}.")
    return redirect("exports", slug)
