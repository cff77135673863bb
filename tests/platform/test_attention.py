"""The home page's list of what needs a user's attention."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from fissura.jobs.actions import run_inline
from fissura.jobs.models import Job
from inference.registry import versions
from inference.registry.models import ModelVersion
from inference.surveys import launching
from inference.surveys.decks.models import Deck
from inference.surveys.models import Survey
from labelling import campaigns, raters
from labelling.models import Assignment, Campaign
from tests import support
from tests.filled import client_of
from tests.inference.surveys import steps
from tests.inference.surveys.decks import steps as deck_steps


@pytest.fixture(autouse=True)
def roomy_disk(monkeypatch):
    monkeypatch.setattr("fissura.site.attention.installation.LITTLE_ROOM_BYTES", 0)


def lines(client):
    return {str(line.subject): line for line in client.get("/").context["lines"]}


def actions(client):
    return {subject: line.action for subject, line in lines(client).items()}


def fail(title, owner, **fields):
    fields = {"queue": "assess", "ended_at": timezone.now(), "message": "Bad <file>."} | fields
    return Job.objects.create(title=title, owner=owner, state="failed", **fields)


def test_with_nothing_to_do_it_says_so(admin, engineer, rater):
    assert "Nothing needs your attention" in admin.get("/").text
    assert "Nothing needs your attention" in engineer.get("/").text
    assert "nothing for you to rate" in rater.get("/").text


def test_each_role_sees_its_own_and_every_link_opens(filled):
    assert actions(client_of(filled.rater)) == {"Walls": "Continue rating"}
    assert actions(client_of(filled.owner)) == {
        "Half sent": "Resume",
        "Park River": "Check the outline",
    }
    assert actions(client_of(filled.teammate)) == actions(client_of(filled.outsider)) == {}
    assert actions(client_of(filled.admin)) == {
        "Draft": "Check and open",
        "Photos": "Check and open",
        "Walls": "Invite raters",
        str(filled.model): "See its scores",
        str(filled.mortar): "See its scores",
    }
    for client in map(client_of, (filled.rater, filled.owner, filled.admin)):
        assert {client.get(line.url).status_code for line in lines(client).values()} == {200}
    versions.switch_to(filled.mortar)
    ModelVersion.objects.update(created_at=timezone.now() - timedelta(days=15))
    assert "See its scores" not in actions(client_of(filled.admin)).values()


def test_a_survey_asks_for_review_then_a_report_and_another_after_an_edit(filled):
    owner, survey, deck = client_of(filled.owner), filled.survey, filled.deck
    deck_steps.change(owner, deck, title=deck.title)
    Deck.objects.update(outline_checked=True)
    assert actions(owner)[deck.title] == "Review"  # Its report does not settle its defects.
    deck.defects.update(state="confirmed")
    assert list(lines(owner)) == ["Half sent"]

    owner.post(f"/surveys/marks/{filled.mark.pk}/remove/")
    owner.post(f"/decks/soundings/{filled.sounding.pk}/remove/")
    for changed in (survey, deck):
        assert "changed since" in lines(owner)[changed.title].text
        assert "Out of date" in owner.get(changed.page("reports")).text
    writing = launching.deliver(deck, by=filled.owner, cloud=False)
    assert deck.title not in lines(owner)
    run_inline(writing)
    assert deck.title not in lines(owner)

    for unreported in (survey, deck):
        unreported.deliveries.all().delete()
    deck.defects.update(state="proposed")
    assert actions(owner)[deck.title] == "Review"
    assert "no report" in lines(owner)[survey.title].text
    steps.edit(owner, steps.open_at(owner, survey, 9, 9), "undo")
    assert "0 of 1" in lines(owner)[survey.title].text
    run_inline(launching.deliver(survey, by=filled.owner, cloud=False))
    assert "0 of 1" in lines(owner)[survey.title].text
    assert "Review not complete" in owner.get(survey.page("reports")).text
    Survey.objects.update(owner=None)
    assert survey.title in lines(client_of(filled.teammate))
    Survey.objects.update(demo=True)
    assert not lines(owner)


@pytest.mark.both_stacks
def test_a_rater_is_called_only_while_a_pair_would_be_dealt(admin, rater):
    campaign = support.make_draft(3, ratings_per_pair=1, consent="May we?")
    me, (other,) = raters.join(campaign, rater.user), support.add_raters(campaign, 1)
    assert "has not opened yet" in rater.get("/").text
    campaigns.change_state(campaign, "open")
    assert "give your consent" in lines(rater)["Walls"].text
    assert not lines(admin)

    rater.post("/campaigns/walls/start/")
    Campaign.objects.update(consent="")
    support.take(other)
    support.rate(me)
    assert "no pairs left for you" in rater.get("/").text
    assert not lines(rater)
    assert not lines(admin)

    Assignment.objects.filter(rater=other).update(expires_at=timezone.now())
    assert "You have rated 2" in lines(rater)["Walls"].text
    assert len(support.rate(me)) == 1
    assert not lines(rater)
    assert actions(admin) == {"Walls": "Train a model"}
    campaigns.change_state(campaign, "closed")
    assert not lines(admin)


def test_failed_jobs_and_a_full_disk_come_first(admin, engineer, sign_in, monkeypatch):
    support.make_draft(1)
    fail("Import", engineer.user)
    fail("Old", engineer.user, ended_at=timezone.now() - timedelta(days=15))
    fail("Query", engineer.user, queue="serve")
    fail("Tried again", engineer.user)
    Job.objects.create(title="Tried again", state="done")
    assert list(lines(engineer)) == ["Import"]
    assert not lines(sign_in("teammate", "engineer"))
    assert "It failed (asked for by engineer). Bad &lt;file&gt;." in admin.get("/").text
    monkeypatch.setattr("fissura.site.attention.installation.LITTLE_ROOM_BYTES", 2**60)
    assert list(lines(admin)) == ["The web server's disk is nearly full", "Import", "Walls"]
    assert list(lines(engineer)) == ["Import"]


@pytest.mark.both_stacks
def test_neither_the_queries_nor_the_list_grow_with_the_rows(admin):
    def add(numbers):
        for n in numbers:
            fail(f"Job {n}", admin.user)
            campaign = Campaign.objects.create(slug=f"c{n}", title=f"Campaign {n}", ready=True)
            raters.join(campaign, admin.user)
            for survey in (Survey(title=f"Tunnel {n}"), Deck(title=f"Deck {n}", night=False)):
                survey.save()
                survey.uploads.create(name="map.tif", size=1)
        with CaptureQueriesContext(connection) as queries:
            found = lines(admin)
        return len(queries), len(found)

    (few_queries, few), (many_queries, many) = add([0]), add(range(1, 9))
    assert (few, many, many_queries) == (4, 4 * 6, few_queries)
