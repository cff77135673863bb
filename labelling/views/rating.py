"""A rater's pages."""

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from fissura.accounts.access import SIGNED_IN, UserRequest, allow
from labelling.api import describe
from labelling.images import image_response
from labelling.models import Assignment, Pair, Rater, Rating
from labelling.raters import expected_pairs, set_active

RECENT = 10
"""How many of their latest answers a rater can go back to."""


def _me(request: UserRequest, slug: str) -> Rater:
    return get_object_or_404(
        request.user.raters.select_related("campaign"), campaign__slug=slug, active=True
    )


def _examples(rater: Rater) -> Q:
    return Q(campaign=rater.campaign, answers__isnull=False, role=Pair.Role.EXAMPLE)


@allow(SIGNED_IN)
def introduction(request: UserRequest, slug: str) -> HttpResponse:
    rater = _me(request, slug)
    campaign = rater.campaign
    if request.method == "POST" and campaign.state != campaign.State.DRAFT:
        Rater.objects.filter(pk=rater.pk, started_at=None).update(started_at=timezone.now())
        return redirect("rate", slug)
    examples = [
        (
            pair,
            [
                (q.text, q.labels[level])
                for q in campaign.asked
                if (level := pair.answers.get(q.key)) is not None
            ],
        )
        for pair in Pair.objects.filter(_examples(rater)).order_by("number")
        if pair.answers
    ]
    context = {"campaign": campaign, "rater": rater, "examples": examples}
    return render(request, "labelling/introduction.html", context)


@allow(SIGNED_IN)
def example_image(request: UserRequest, slug: str, number: int, side: str) -> HttpResponse:
    pair = get_object_or_404(Pair, _examples(_me(request, slug)), number=number)
    return image_response(pair.first if side == "left" else pair.second)


@allow(SIGNED_IN)
@never_cache
def rate(request: UserRequest, slug: str) -> HttpResponse:
    rater = _me(request, slug)
    if rater.started_at is None:
        return redirect("introduction", slug)
    answered = rater.assignments.filter(state=Assignment.State.ANSWERED).order_by("-number")[
        :RECENT
    ]
    recent = Rating.objects.filter(assignment__in=answered, current=True).select_related(
        "assignment"
    )
    campaign = rater.campaign
    setup = {
        "next": f"/api/campaigns/{slug}/next/",
        "store": f"fissura-outbox-{request.user.pk}-{rater.pk}",
        "answered": rater.answered,
        "expected": expected_pairs(rater, among=campaign.raters.filter(active=True).count()),
        "kept": RECENT,
        "recent": [
            describe(r.assignment)
            | {"answers": r.answers, "revision": r.revision, "comment": r.comment}
            for r in recent.order_by("assignment__number")
        ],
    }
    return render(request, "labelling/rate.html", {"campaign": campaign, "setup": setup})


@allow(SIGNED_IN)
@require_POST
def finish(request: UserRequest, slug: str) -> HttpResponse:
    rater = _me(request, slug)
    set_active(rater, False)
    return redirect("agreement", slug) if request.user.is_admin else redirect("home")
