from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from fissura.accounts.access import ADMINS, PUBLIC, SIGNED_IN, UserRequest, allow
from fissura.deleting import confirm
from fissura.jobs.models import Job
from fissura.site import attention, demo
from inference.library.models import Query
from inference.registry.models import SIMILARITY, ModelVersion
from inference.surveys.decks.models import Deck
from inference.surveys.listing import with_progress, with_work
from inference.surveys.models import Survey
from labelling.campaigns import with_totals


@allow(PUBLIC)
def healthz(request: HttpRequest) -> HttpResponse:
    if ModelVersion.objects.filter(kind=SIMILARITY, active=True).exists():
        return HttpResponse("ok\n", "text/plain")
    return HttpResponse("starting\n", "text/plain", status=503)


@allow(SIGNED_IN)
def home(request: UserRequest) -> HttpResponse:
    user = request.user
    raters: list[Any] = attention.rating.raters_of(user)
    context = {
        "lines": attention.lines_for(user, raters),
        "resting": [rater for rater in raters if not rater.wanted],
        "demo": demo.demo_campaign(),
        "campaigns": with_totals()[:5],
        "jobs": Job.objects.visible_to(user).unfinished()[:5],
        "queries": Query.objects.visible_to(user).select_related("job")[:5],
        "surveys": with_progress(Survey.objects.linings())[:5],
        "decks": with_work(Deck.objects.all())[:5],
        "version": ModelVersion.objects.filter(kind=SIMILARITY, active=True).first(),
    }
    return render(request, "home.html", context)


@allow(ADMINS)
def remove_demo(request: UserRequest) -> HttpResponse:
    return confirm(request, demo.deletion())
