"""More rows for every list of a filled installation, and a walk over all that answers a GET."""

from copy import copy
from typing import NamedTuple
from uuid import uuid4

from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from shapely import Point, box

from benchmarks.deferring import UPDATE, asks_again
from fissura.accounts.actions import invite, issue_token
from fissura.accounts.models import User
from fissura.audit.models import Event
from fissura.workers.models import Process
from inference.surveys.views.reviews import SCORE_TITLES
from labelling import raters
from labelling.snapshots import freeze
from tests.filled import client_of
from tests.platform.routes import RANKS
from tests.platform.routes.bodies import QUERIES

SCORES = dict.fromkeys(SCORE_TITLES, 0.5)


def another(row, **changes):
    """Saves a copy, which shares the original's files."""
    twin = copy(row)
    twin.pk = twin.id = None
    twin._state.adding = True
    for name, value in changes.items():
        setattr(twin, name, value)
    twin.save()
    return twin


def another_survey(survey, **changes):
    twin = another(survey, assessment=None, **changes)
    twin.assessment = another(survey.assessment, survey=twin)
    twin.save()
    return twin


def _person(made):
    return another(made.teammate, username=uuid4().hex[:10])


@transaction.atomic
def lengthen_lists(made, count):
    """Those of the whole installation. Each row belongs to a person of its own."""
    for _ in range(count):
        owner = _person(made)
        name = owner.username
        invite("engineer", by=made.admin, note=name)
        another(Event.objects.first(), person=name)
        another(made.job, owner=owner)
        campaign = another(made.draft, slug=name)
        raters.join(campaign, made.rater)
        another(made.table, owner=owner).campaigns.add(campaign)
        another(made.query, owner=owner, job=another(made.query.job))
        case = another(made.listed_case, owner=owner, title=name)
        elevation = another(made.elevation, owner=owner, case=case, job=None)
        another(made.listed_case.entries.first(), case=case, elevation=elevation)
        another(made.experiment, snapshot=made.snapshot)
        another(made.dataset)
        another(made.marking, owner=owner)
        another(made.flight, owner=owner)
        for version in (made.model, made.mortar):
            another(version, active=False)
        for survey in (made.survey, made.deck):
            twin = another_survey(survey, owner=owner)
            another(made.survey_job, subject=twin.subject, owner=owner)


@transaction.atomic
def lengthen_parts(made, count):
    """Those of one campaign, case, data set, tunnel, deck or job."""
    for _ in range(count):
        author, rater = _person(made), User.objects.create(username=uuid4().hex[:10], role="rater")
        name, step = author.username, made.deck.soundings.count()
        issue_token(made.admin, name)
        Process.objects.create(name=name, machine=name, role="assess", device="CPU", version="1")
        made.job.log.create(text=name)
        group = raters.group_named(made.campaign, f"Group {step % 4}")
        raters.join(made.campaign, rater, group=group)
        raters.invite_raters(made.campaign, [name], group=group, by=made.admin)
        last = made.campaign.snapshots.first() or freeze(made.campaign)
        another(made.model, active=False, snapshot=another(last, number=last.number + 1))
        for case in (made.case, made.listed_case):
            another(made.elevation, case=case, name=name, job=another(made.query.job))
            another(case.close_ups.first())
        another(made.dataset.images.first(), name=name)
        another(made.scoring, version=another(made.mortar, active=False))
        another(made.scoring, comparison=another(made.scoring.comparison))
        another(made.zone, survey=made.survey, name=name)
        another(made.mark, survey=made.survey, x=20 + step)
        for survey in (made.survey, made.deck):
            tuned = another(survey.assessment.version, active=False, starter="")
            another(made.tuning, survey=survey, version=tuned, before=SCORES, after=SCORES)
            another(survey.deliveries.first() or made.report, survey=survey, author=author)
        lane = box(20 * step, 0, 20 * step + 20, 80)
        another(made.area, deck=made.deck, kind="span", name=name, shape=lane)
        spot = Point(10 + 20 * step, 50).buffer(4)
        another(made.sounding, deck=made.deck, author=author, shape=spot, source=name)
        number = made.deck.defects.last().number + 1
        defect = another(made.deck.defects.first(), number=number, shape=spot, latest=None)
        defect.latest = defect.rulings.create(
            did="Confirmed", state="confirmed", shape=spot, author=author
        )
        defect.save()


class Page(NamedTuple):
    target: object
    path: str
    session: str
    status: int
    kind: str
    queries: int
    update: bool
    """Whether it is the second request of a page that fetches its figures after it shows."""


def walk(made, targets):
    """Each that takes a GET: as an admin, or else as the rater or a stranger."""
    admin, rater, stranger = client_of(made.admin), client_of(made.rater), Client()
    for target in targets:
        client = admin if "admin" in target.readers else rater
        client = client if RANKS[target.route] else stranger
        path = target.path + QUERIES.get(target.route, "")
        for update in (False, True):
            with CaptureQueriesContext(connection) as queries:
                response = client.get(path, headers=UPDATE if update else {})
                content = response.getvalue()
            count, session = len(queries), client.session.session_key
            kind = response.get("Content-Type", "").partition(";")[0]
            if response.status_code != 405:
                yield Page(target, path, session, response.status_code, kind, count, update)
            if not asks_again(content):
                break
