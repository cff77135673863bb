"""Campaigns that will go no further until an admin acts."""

from typing import Any

from django.db.models import CharField, Exists, F, OuterRef, Q, Value
from django.db.models.functions import Cast, Concat
from django.urls import reverse

from fissura.counting import count_of
from fissura.jobs.models import Job
from fissura.site.attention.lines import MOST, Line, capped
from inference.registry.models import ModelVersion
from labelling.models import Assignment, Campaign, Places, Rater

State = Campaign.State


def stalled() -> list[Line]:
    # Few leases are out at any time. Without the sum, it would walk the campaign's ratings.
    leases = Assignment.objects.alias(of=F("places__campaign") + 0).filter(
        of=OuterRef("pk"), expires_at__isnull=False
    )
    free = Places.objects.filter(campaign=OuterRef("pk"), free__gt=0)
    raters = Rater.objects.filter(campaign=OuterRef("pk"))
    subject = Concat(Value("campaign:"), Cast(OuterRef("pk"), CharField()))
    short = Q(active=0) | Q(taking_part__lt=F("ratings_per_pair"))
    found = Campaign.objects.annotate(
        rated=~Exists(free) & ~Exists(leases),
        active=count_of(raters.filter(active=True)),
        taking_part=count_of(raters.filter(Q(active=True) | Q(answered__gt=0))),
        trained=Exists(ModelVersion.objects.filter(snapshot__campaign=OuterRef("pk"))),
    ).filter(
        Q(state=State.DRAFT, ready=True) | (Q(state=State.OPEN) & (Q(rated=True) | short)),
        ~Exists(Job.objects.unfinished().filter(subject=subject)),
        simulated=False,
    )
    return capped(map(_line, found[: MOST + 1]), "campaigns", "campaigns")


def _line(campaign: Any) -> Line:
    overview, slug = campaign.get_absolute_url(), [campaign.slug]
    if campaign.state == State.DRAFT:
        text = "It is a draft, so nobody can rate it yet."
        return Line(campaign, text, "Check and open", overview)
    if not campaign.rated:
        text = (
            f"Each pair needs {campaign.ratings_per_pair} raters, and it has {campaign.active}."
            if campaign.active
            else "Nobody is rating it."
        )
        return Line(campaign, text, "Invite raters", reverse("raters", args=slug))
    if campaign.trained:
        text = "Every pair is rated, and it has a model. Train again, add pairs, or close it."
        return Line(campaign, text, "See the campaign", overview)
    text = "Every pair is rated. Train a model on it, or close it."
    return Line(campaign, text, "Train a model", reverse("train", args=slug))
