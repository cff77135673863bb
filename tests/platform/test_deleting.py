"""Each deletion says what it takes, takes just that, and frees just its files."""

import json
import re

import pytest
from django.db import transaction

from fissura.files.models import Tombstone
from fissura.files.purging import purge
from fissura.jobs.actions import retry
from fissura.jobs.models import Job
from fissura.site.wording import WORDING
from inference.library.models import Case, Marking, Query
from inference.registry.masks.actions import new_comparison
from inference.registry.models import ModelVersion
from inference.surveys.decks.models import Flight
from inference.surveys.models import Survey
from labelling.models import Campaign, Table
from tests.copies import tables
from tests.filled import client_of
from tests.platform.routes import targets
from tests.support import stored_keys

pytestmark = pytest.mark.both_stacks

UNSAID = {
    *("LogLine", "Reply", "Embedding", "Group", "Seat", "Item", "Places", "Assignment"),
    *("Table_campaigns", "Piece", "Assessment", "Part", "Patch", "Tuning", "Scoring", "Deck"),
}
"""Rows that a user does not know as things of their own."""


def rows():
    kept = [model for model in tables() if model._meta.app_label not in ("files", "sessions")]
    return {model: set(model._base_manager.values_list("pk", flat=True)) for model in kept}


def named_keys():
    """Whatever looks like a key, in any column of any row."""
    columns = [list(m._base_manager.values_list()) for m in tables() if m is not Tombstone]
    return set(re.findall(r"\w+/[0-9a-f]{32}(?:\.\w+)?", json.dumps(columns, default=str)))


def as_demonstration(made):
    Campaign.objects.filter(pk=made.campaign.pk).update(simulated=True)
    Query.objects.filter(pk=made.query.pk).update(demo=True)
    Survey.objects.filter(pk__in=[made.survey.pk, made.deck.pk]).update(demo=True)


def delete(client, address):
    page = client.get(address)
    return client.post(address, {"confirm": page.context["deletion"].typed})


def test_each_says_what_goes_and_stays_and_frees_only_its_own_files(filled):
    as_demonstration(filled)
    Job.objects.filter(subject="library").delete()  # Any change to the library replaces this one.
    admin, files = client_of(filled.admin), stored_keys()
    deleting = {name for name, wording in WORDING.items() if wording and wording.kind == "deletion"}
    deleting -= {"survey-dismiss", "delete-from-catalogue"}  # The second is a file, with no row.
    addresses = [t.path for t in targets(filled) if t.route in deleting]
    addresses += ["/campaigns/walls/delete/", "/campaigns/photos/delete/"]
    addresses += [f"/models/{filled.tuning.version_id}/delete/"]
    addresses += [
        "/campaigns/imported/raters/1/anonymise/",
        f"/surveys/{filled.arriving.pk}/delete/",
    ]
    before, blocked = rows(), []
    for address in addresses:
        context = admin.get(address).context
        deletion = context["deletion"]
        goes, stays = (
            [(found.model, {row.pk for row in found}) for found in stated.values()]
            for stated in (deletion.goes, deletion.stays)
        )
        with transaction.atomic():
            status = admin.post(address, {"confirm": deletion.typed}).status_code
            gone = {model: before[model] - left for model, left in rows().items()}
            freed = set(Tombstone.objects.values_list("key", flat=True))
            assert freed & files == files - named_keys(), address
            transaction.set_rollback(True)
        if "obstacle" in context:
            assert (status, any(gone.values())) == (409, False), address
            blocked.append(address)
            continue
        assert status == 302, address
        assert not any(pks & gone[model] for model, pks in stays), address
        for model, pks in goes:
            assert pks <= gone[model], address
            gone[model] -= pks
        unsaid = [m for m, pks in gone.items() for _ in pks if m.__name__ not in UNSAID]
        assert len(unsaid) <= 1, (address, unsaid)  # The thing itself.
    assert blocked == [f"/queries/{filled.elevation.pk}/delete/"]


def test_after_deleting_everything_only_the_starter_models_are_stored(filled):
    admin = client_of(filled.admin)
    pages = {
        "/campaigns/{0.slug}/delete/": Campaign.objects,
        "/agreement/{0.pk}/delete/": Table.objects,
        "/library/cases/{0.pk}/delete/": Case.objects,
        "/queries/{0.pk}/delete/": Query.objects,
        "/photos/{0.pk}/delete/": Marking.objects,
        "/decks/frames/{0.pk}/delete/": Flight.objects,
        "/surveys/{0.pk}/delete/": Survey.objects,
        "/models/data/{0.pk}/delete/": type(filled.dataset).objects,
        "/models/experiments/{0.pk}/delete/": type(filled.experiment).objects,
        "/models/{0.pk}/delete/": ModelVersion.objects.filter(starter=""),
        "/jobs/{0.pk}/delete/": Job.objects.filter(state="cancelled"),
    }
    assert len(stored_keys()) > 80
    for address, found in pages.items():
        for row in found.all():
            assert delete(admin, address.format(row)).status_code == 302
    purge()
    assert stored_keys() == set(ModelVersion.objects.values_list("file", flat=True))
    assert not ModelVersion.objects.filter(starter="").exists()


def test_the_page_counts_in_words_and_says_what_is_in_the_way(filled):
    admin = client_of(filled.admin)
    page = admin.get("/campaigns/walls/delete/").text
    assert "6 ratings, 5 pairs, 3 worked examples, 2 raters, 1 unused invitation, " in page
    assert "1 unused invitation, 1 snapshot, 1 job." in page
    assert "1 account." in page
    page = admin.get(f"/surveys/{filled.survey.pk}/delete/").text
    assert "1 uploaded file, 2 steps of review, 1 zone, 1 mark, 1 report" in page
    assert "1 model tuned on it." in page

    starter = ModelVersion.objects.get(kind="mortar", active=True)
    job = new_comparison(filled.dataset, by=filled.admin, versions=[filled.mortar])
    retry(filled.survey_job)
    filled.survey.assessments.update(version=filled.tuning.version)
    ModelVersion.objects.filter(kind="similarity").update(active=False)
    ModelVersion.objects.filter(pk=filled.model.pk).update(active=True)
    for address, reason in {
        f"/models/{starter.pk}/delete/": "came with Fissura",
        f"/models/{filled.model.pk}/delete/": "is active",
        f"/models/{filled.mortar.pk}/delete/": job.title,
        f"/models/{filled.tuning.version_id}/delete/": filled.survey_job.title,
        f"/models/data/{filled.dataset.pk}/delete/": job.title,
    }.items():
        page, refusal = admin.get(address).text, admin.post(address)
        assert (reason in page, "Delete for good" in page) == (True, False)
        assert (refusal.status_code, reason in refusal.text) == (409, True)


def test_a_job_that_would_take_its_query_or_is_still_at_work_cannot_be_deleted(filled):
    Job.objects.filter(pk=filled.query.job_id).update(state="failed")
    retry(filled.job)
    for pk in (filled.query.job_id, filled.job.pk, filled.survey_job.pk):
        assert client_of(filled.owner).post(f"/jobs/{pk}/delete/").status_code == 404
