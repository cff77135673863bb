from functools import partial

import pytest
from django.db import DataError, OperationalError, transaction

from fissura import sql, storage
from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.files.publishing import discarding_on_failure
from fissura.jobs.actions import new_job
from fissura.jobs.models import Job
from fissura.jobs.running import Run
from inference.library import stock
from inference.library.cases.actions import list_case
from inference.library.models import Case, CloseUp, Query
from inference.library.queries import ask_again, forget
from inference.registry.models import ModelVersion
from inference.registry.versions import switch_to
from inference.surveys import changing, dealing, uploads
from inference.surveys.models import Patch, Survey
from tests.support import stored_keys

pytestmark = pytest.mark.team


def test_a_survey_is_deleted_after_its_job_has_written_and_not_in_deadlock_with_it(meanwhile):
    survey = Survey.objects.create(title="Tunnel")
    job = new_job("", title="", queue="assess", owner=None, subject=survey.subject)
    survey.jobs.update(state="running")
    with Run(job, print).writing():
        deleting = meanwhile(changing.delete_survey, Survey.objects.get())
        Survey.objects.update(files={"depth.tif": storage.store("maps", b"map")})
        dealing.deal(survey, to=None, order="random")
    deleting.result(30)
    assert (Survey.objects.count(), Job.objects.count()) == (0, 0)
    assert not stored_keys("maps")


def test_the_last_pieces_of_two_files_start_the_work_once(overlapping):
    files = [{"name": name, "size": 1} for name in ("a.laz", "b.laz")]
    survey = uploads.new_survey(Survey(title="Tunnel"), files)
    overlapping(*(partial(uploads.receive, u, 0, b"x", by=None) for u in survey.uploads.all()))
    assert survey.jobs.count() == 1


def test_two_reviewers_are_dealt_different_patches(overlapping):
    survey = Survey.objects.create(title="Tunnel")
    for col in range(2):
        Patch.objects.create(survey=survey, row=0, col=col, assessed_px=1, risk=0.5, lot=1)
    users = [User.objects.create(username=name, role="engineer") for name in "ab"]
    dealt = overlapping(*(partial(dealing.deal, Survey.objects.get(), to=user) for user in users))
    assert [patch.col for patch in dealt] == [0, 1]


def test_of_two_models_that_are_activated_at_once_the_later_is_active(overlapping):
    versions = [ModelVersion.objects.create(kind="joints", metadata={}) for _ in range(2)]
    overlapping(*(partial(switch_to, version) for version in versions))
    assert ModelVersion.objects.get(active=True) == versions[1]


def test_entries_are_committed_in_the_order_of_their_ids(meanwhile):
    cases = [Case.objects.create(title=title, cause="Heave") for title in "ab"]
    first, second = (Query.objects.create(case=case, top=1, geometry="{}") for case in cases)
    with transaction.atomic():
        list_case(first.case, [first])
        later = meanwhile(list_case, second.case, [second])
        assert stock.entries().count() == 1  # A worker would take a later id for all there is.
    later.result(30)
    assert [entry.elevation for entry in stock.entries()] == [first, second]


def test_a_query_is_deleted_though_its_job_has_just_been_replaced_but_not_once_listed(overlapping):
    query = Query(name="Front", top=1)
    ask_again(query, by=None)
    overlapping(partial(ask_again, query, by=None), partial(forget, Query.objects.get()))
    assert not Query.objects.exists()
    case = Case.objects.create(title="Mill", cause="Heave")
    query = Query.objects.create(case=case, top=1, geometry="{}")
    with pytest.raises(Refused, match="is in the library"):
        overlapping(partial(list_case, case, [query]), partial(forget, Query.objects.get()))


def test_files_stay_if_a_commit_may_have_gone_through(transactional_db):
    def fail_with(error, statement):
        row = CloseUp(file=storage.store("uploads", b"photo"))
        with pytest.raises(error), discarding_on_failure(lambda: [row]), transaction.atomic():
            sql.first_row(statement)
        return row.file in stored_keys("uploads")

    assert not fail_with(DataError, "SELECT 1 / 0")
    assert fail_with(OperationalError, "SELECT pg_terminate_backend(pg_backend_pid())")
