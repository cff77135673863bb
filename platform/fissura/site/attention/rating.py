"""The campaigns in which a user has pairs to rate."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Case, Exists, F, OuterRef, Q, When
from django.urls import reverse
from django.utils import timezone

from fissura.accounts.models import User
from fissura.counting import count_of
from fissura.site.attention.lines import Line
from labelling.models import Assignment, Campaign, Places, Rater
from labelling.raters import expected_pairs


def raters_of(user: User) -> list[Rater]:
    """Each with its campaign's `staff`, and whether it is `wanted`: it would be dealt a pair."""
    given = Assignment.objects.alias(to=F("rater") + 0).filter(  # So as to use the pair's index.
        pair=OuterRef("pair"), to=OuterRef(OuterRef("pk"))
    )
    new = ~Exists(given.exclude(state=Assignment.State.EXPIRED))
    ahead = Places.objects.filter(
        new, campaign=OuterRef("campaign"), free__gt=0, position__gte=OuterRef("cursor")
    )
    # Their places are freed only when somebody next asks for a pair.
    abandoned = Assignment.objects.alias(of=F("places__campaign") + 0).filter(
        new, of=OuterRef("campaign"), expires_at__lt=timezone.now()
    )
    staff = Rater.objects.filter(campaign=OuterRef("campaign"), active=True)
    raters: list[Any] = list(
        user.raters.filter(~Q(campaign__state=Campaign.State.CLOSED), active=True)
        .select_related("campaign")
        .annotate(
            staff=count_of(staff),
            in_hand=Exists(
                Assignment.objects.filter(rater=OuterRef("pk"), state=Assignment.State.LEASED)
            ),
            has_place=Case(
                When(
                    group__reserved__gt=0,
                    then=Exists(ahead.filter(pool=OuterRef("group")))
                    | Exists(abandoned.filter(places__pool=OuterRef("group"))),
                ),
                default=Exists(ahead.filter(pool=None))
                | Exists(abandoned.filter(places__pool=None)),
            ),
        )
        .order_by("-campaign_id")
    )
    for rater in raters:
        rater.wanted = rater.campaign.state == Campaign.State.OPEN and (
            rater.in_hand
            or rater.check_cursor < rater.campaign.check_count
            or (rater.has_place and rater.placed < rater.most_pairs)
        )
    return raters


def to_rate(raters: Sequence[Any]) -> list[Line]:
    return [_line(rater) for rater in raters if rater.wanted]


def _line(rater: Any) -> Line:
    campaign = rater.campaign
    left = expected_pairs(rater, among=rater.staff) - rater.answered
    text = f"About {left:,} pairs are left for you." if left > 1 else "Pairs are left for you."
    if rater.answered:
        text += f" You have rated {rater.answered:,}."
    elif rater.started_at is None:
        text += f" First read the instructions{' and give your consent' * bool(campaign.consent)}."
    action = "Continue rating" if rater.answered else "Start rating"
    return Line(campaign, text, action, reverse("rate", args=[campaign.slug]))
