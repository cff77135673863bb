"""Every route, with the least role that may use it, and the real things that it can be asked about.

The TOML files list the routes. One with parameters also needs its start in `things`.
"""

import tomllib
from pathlib import Path
from typing import NamedTuple

from django.contrib.auth.tokens import default_token_generator
from django.urls import URLResolver, get_resolver, reverse
from django.utils.http import urlsafe_base64_encode

from tests.filled import CAST

ROLES = ["anyone", "rater", "engineer", "admin"]
RANKS = {
    name: ROLES.index(role)
    for file in Path(__file__).parent.glob("*.toml")
    for role, names in tomllib.loads(file.read_text()).items()
    for name in names.split()
}
ALL, OWNER, RATER = {*CAST, None}, {"owner", "admin"}, {"rater"}
RATING = ["introduction", "example", "rate", "finish", "api-next"]
READING = [
    *("query", "query-upload", "query-json", "query-plate", "query-overlay"),
    *("api-query", "case", "case-report", "close-up"),
]
"""What any engineer may open of a case that is in the library."""


class Target(NamedTuple):
    route: str
    path: str
    is_api: bool
    readers: set
    """Of those who have the role."""
    writers: set

    def has_role(self, who):
        return ROLES.index(CAST.get(who, "anyone")) >= RANKS[self.route]


def routes(patterns=None, start="", parameters=()):
    """Each one's name, pattern and parameters, and whether it is of the API."""
    for route in get_resolver().url_patterns if patterns is None else patterns:
        pattern, named = start + str(route.pattern), (*parameters, *route.pattern.regex.groupindex)
        if isinstance(route, URLResolver):
            yield from routes(route.url_patterns, pattern, named)
        else:
            yield route.name, pattern, named, hasattr(route.callback, "cls")


def things(made):
    """By a route's name or the start of its pattern: the parameters, and who may use them."""

    def one(row, allowed=ALL, /, **others):
        return [({"pk": row.pk, "case_id": row.pk} | others, allowed)]

    def campaign(row, allowed=ALL, number=1):
        return [({"slug": row.slug, "number": number, "state": "paused", "side": "left"}, allowed)]

    tile = {"level": 0, "col": 0, "row": 0}
    reset = {"uidb64": urlsafe_base64_encode(str(made.outsider.pk).encode())}
    scanned = getattr(made, "scanned", made.survey)
    drawn = {"entry_id": made.entry.pk}
    return {
        "invitation/": [({"secret": made.invitation_path.split("/")[2]}, ALL)],
        "password/": [(reset | {"token": default_token_generator.make_token(made.outsider)}, ALL)],
        "account/tokens/": one(made.owner.tokens.get(), OWNER),
        "people/": one(made.teammate),
        "people/invitations/": one(made.invitation),
        "jobs/": one(made.job, OWNER),
        "campaigns/": campaign(made.campaign),
        "pair": campaign(made.draft),
        "delete-campaign": campaign(made.draft),
        **dict.fromkeys(RATING, campaign(made.campaign, RATER, made.example.number)),
        "assignments/": [({"key": made.assignment.key, "side": "left"}, RATER)],
        "items/": one(made.photos.items.first()),
        "agreement/": one(made.table, OWNER),
        "queries/": one(made.tracing, OWNER, **drawn),
        **{
            name: one(made.query, OWNER, **drawn) + one(made.elevation, READING, **drawn)
            for name in [*READING[:6], "delete-query", "file-query", "take-to-editor"]
            if name != "query-upload"
        },
        "library/": one(made.entry),
        "library/archetypes/": [({"name": made.entry.archetype}, ALL)],
        "library/catalogue/": [({"name": "shops.toml"}, ALL)],
        "library/cases/": one(made.case, OWNER) + one(made.listed_case, READING),
        "library/cases/close-ups/": one(made.case.close_ups.first(), OWNER)
        + one(made.listed_case.close_ups.first(), READING),
        "photos/": one(made.marking, OWNER, name="marked.jpg"),
        "models/": one(made.mortar),
        "model": one(made.mortar) + one(made.model),
        "models/of/": [({"kind": "mortar"}, ALL)],
        "models/data/": one(made.dataset),
        "models/images/": one(made.dataset.images.first()),
        "models/comparisons/": one(made.scoring.comparison),
        "models/scorings/": one(made.scoring),
        "models/experiments/": one(made.experiment),
        "surveys/": one(made.survey, name="lining", job=made.survey_job.pk, **tile),
        "delete-survey": one(made.survey, OWNER) + one(made.deck, OWNER),
        **dict.fromkeys(["survey-sections", "survey-sections-picture"], one(scanned)),
        "surveys/zones/": one(made.zone),
        "surveys/marks/": one(made.mark),
        "surveys/tunings/": one(made.tuning, name="before.jpg"),
        "surveys/reports/": one(made.report),
        "reports/": one(made.report, name="report.pdf"),
        "uploads/": one(made.arriving.uploads.get()),
        "patches/": one(made.survey.patches.get()),
        "decks/": one(made.deck, name="heat", **tile),
        "decks/frames/": one(made.flight, OWNER),
        "decks/areas/": one(made.area),
        "decks/soundings/": one(made.sounding),
    }


def targets(made):
    known, found = things(made), list(routes())
    assert sorted(name for name, *_ in found) == sorted(RANKS), "List it in a TOML file here."
    for name, pattern, parameters, is_api in found:
        start = pattern.lstrip("^").removeprefix("api/").partition("<")[0].removesuffix("(?P")
        for given, allowed in (known.get(name) or known[start]) if parameters else [({}, ALL)]:
            path = reverse(name, kwargs={each: given[each] for each in parameters})
            if allowed is READING:
                yield Target(name, path, is_api, ALL if name in READING else OWNER, OWNER)
            else:
                yield Target(name, path, is_api, allowed, allowed)
