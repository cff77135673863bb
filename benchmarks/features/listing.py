"""Adds rows of every kind to an installation, and lists its pages. It runs in `fissura shell`."""

import json
import re

from django.conf import settings
from django.db import transaction

from inference.surveys.decks.models import Deck
from inference.surveys.models import Survey
from labelling.models import Campaign, Table
from tests import crowded, filled
from tests.platform.routes import routes, targets

PARAMETER = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>")
SMALL = {"api-zooniverse"}
"""It draws every pattern of the campaign, and is timed among the features."""


def print_pages(
    rows: int, parts: int, *, campaign: str, survey: int, deck: int, table: int
) -> None:
    """The things named take the place of the small ones that the tests use."""
    settings.ALLOWED_HOSTS.append("testserver")
    made = filled.refreshed(filled.fill())
    crowded.lengthen_lists(made, rows)
    found = list(targets(made))
    larger: dict[str, Campaign | Survey | Table] = {
        "campaign": Campaign.objects.get(slug=campaign),
        "survey": Survey.objects.get(pk=survey),
        "deck": Deck.objects.get(pk=deck),
        "table": Table.objects.get(pk=table),
    }
    for name, large in larger.items():
        old, new = getattr(made, name).get_absolute_url(), large.get_absolute_url()
        setattr(made, name, large)
        found = [
            each._replace(path=each.path.replace(old, new))
            if "admin" in each.readers and each.route not in SMALL
            else each
            for each in found
        ]
    crowded.lengthen_parts(made, parts)
    _survey_before(made.deck)
    patterns = {name: pattern for name, pattern, *_ in routes()}
    pages = [
        page._replace(target=None)._asdict() | {"address": _address(patterns[page.target.route])}
        for page in crowded.walk(made, found)
    ]
    print(json.dumps(pages))


@transaction.atomic
def _survey_before(deck: Deck) -> None:
    """An earlier survey with every second defect, so that there is growth to show."""
    deck.earlier = earlier = crowded.another_survey(deck)
    for defect in deck.defects.all()[::2]:
        crowded.another(defect, deck=earlier, latest=None)
    deck.save()


def _address(pattern: str) -> str:
    named = PARAMETER.sub(lambda match: (match[1] or match[2]).upper(), pattern)
    return "/" + re.sub(r"[$^]", "", named).replace("PK", "ID")
