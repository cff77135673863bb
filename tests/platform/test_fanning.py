import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone
from django.utils.module_loading import import_string

from fissura import storage
from fissura.errors import Refused
from fissura.jobs import actions
from fissura.jobs.fanning import fan_out
from fissura.jobs.models import Job
from fissura.jobs.running import run_job, run_waiting

pytestmark = [pytest.mark.django_db, pytest.mark.both_stacks]


@pytest.fixture
def spelling(monkeypatch):
    """A job that has each letter capitalised by a part, which first calls `on_letter`."""

    def spelling(word, on_letter=lambda run, letter: None, **options):
        hooks[word] = on_letter
        return actions.new_job(
            "spell", title=f"Spell {word}", queue="assess", owner=None, subject=word, **options
        )

    def spell(run, stages=1, **options):
        text = run.job.subject
        for stage in range(stages):
            shares = [{"letter": letter} for letter in text]
            keys = fan_out(run, "capitalise", shares, stage=str(stage), **options)
            text = "".join(storage.local_path(key).read_text() for key in keys if key)
        with run.finishing() as job:
            job.message = text

    def capitalise(run, letter):
        hooks[run.job.parent.subject](run, letter)
        return (
            None if letter == " " else (letter * 2 if letter.isupper() else letter.upper()).encode()
        )

    hooks, functions = {}, {"spell": spell, "capitalise": capitalise}
    for module in ("running", "fanning"):
        monkeypatch.setattr(
            f"fissura.jobs.{module}.import_string",
            lambda name: functions.get(name) or import_string(name),
        )
    return spelling


def parked(job):
    run_job(job.pk)
    job.refresh_from_db()
    assert job.state == "parked"
    return list(job.parts.order_by("number"))


def state_of(job):
    job.refresh_from_db()
    return job.state, job.message


def fall_silent():
    Job.objects.update(heard_at=timezone.now() - timedelta(minutes=5))


def test_results_come_in_order_through_stages_however_parts_are_delivered(spelling):
    seen = []
    job = spelling("a bc", lambda run, letter: seen.append(letter), stages=2)
    for part in [*reversed(parked(job))] * 2:
        run_job(part.pk)
    run_waiting("assess")
    assert state_of(job) == ("done", "AABBCC")
    assert "".join(seen) == "cb aABC"
    assert Job.objects.count() == 1


def test_pages_show_one_job_with_its_parts_progress(spelling, admin):
    job = spelling("abcd", lambda run, letter: run.report(f"At {letter}."), progress=(0.2, 0.6))
    first, *_ = parked(job)
    run_job(first.pk)
    fall_silent()
    actions.sweep()
    job.refresh_from_db()
    first.refresh_from_db()
    assert (job.state, job.crashes, job.progress) == ("parked", 0, pytest.approx(0.3))
    assert job.time_left
    assert admin.get("/jobs/").content.decode().count("Spell abcd") == 1
    page = admin.get(job.get_absolute_url()).content.decode()
    assert all(text in page for text in ("Done: 1 of 4", first.worker, "At a."))
    assert admin.post(f"/jobs/{first.pk}/cancel/").status_code == 404


def test_a_part_that_fails_fails_the_job_and_a_retry_keeps_what_was_done(spelling):
    seen = []

    def stumble(run, letter):
        seen.append(letter)
        if seen == ["a", "b"]:
            raise Refused("There is no b. Add one.")

    job = spelling("abc", stumble)
    run_waiting("assess")
    assert state_of(job) == ("failed", "There is no b. Add one.")
    assert [line.text for line in job.whole_log].count(job.message) == 1
    actions.retry(job)
    run_waiting("assess")
    assert (state_of(job), "".join(seen)) == (("done", "ABC"), "abbc")


def test_a_killed_part_resumes_and_is_given_up_on_its_own_count(spelling):
    class Killed(BaseException):
        pass

    def die(run, letter):
        checkpoints.append(run.checkpoint())
        run.save_checkpoint(b"%d" % run.job.attempt)
        raise Killed

    checkpoints, job = [], spelling("ab", die)
    first, second = parked(job)
    for _ in range(actions.MAX_CRASHES):
        assert state_of(job)[0] == "parked"
        with pytest.raises(Killed):
            run_job(first.pk)
        fall_silent()
        actions.sweep()
    assert checkpoints == [None, b"1", b"2"]
    assert (state_of(job)[0], state_of(second)[0], job.crashes) == ("failed", "cancelled", 0)
    assert "stopped answering" in job.message


def test_an_interrupted_command_cancels_every_part(spelling):
    def interrupt(run, letter):
        if letter == "b" and run.job.attempt == 1:
            raise KeyboardInterrupt

    job = spelling("abc", interrupt)
    with pytest.raises(Refused, match="Cancelled"):
        actions.run_inline(job)
    assert not Job.objects.unfinished().exists()
    actions.retry(job)
    assert actions.run_inline(job).message == "ABC"


def test_short_and_pressing_work_overtakes_many_parts(spelling):
    def note(run, letter):
        seen.append(letter)
        if letter == "b":
            spelling("12345", note)
        if letter == "3":
            spelling("xy", note)

    seen = []
    spelling("abcd", note, background=True)
    run_waiting("assess")
    assert "".join(seen) == "ab123xy45cd"


@pytest.mark.parametrize("ending", ["done", "deleted"])
def test_the_files_of_parts_go_with_their_job(
    spelling, django_capture_on_commit_callbacks, woken, ending
):
    job = spelling("abc", lambda run, letter: run.save_checkpoint(b"half way"))
    with django_capture_on_commit_callbacks(execute=True):
        run_job(parked(job)[0].pk)
        assert len(default_storage.listdir("parts")[1]) == 1
        run_waiting("assess") if ending == "done" else job.delete()
    assert [default_storage.listdir(name)[1] for name in ("parts", "checkpoints")] == [[], []]
    assert Job.objects.count() == (ending == "done")


@pytest.fixture
def woken(monkeypatch):
    jobs = []
    for module in ("fanning", "actions"):
        monkeypatch.setattr(f"fissura.jobs.{module}.wake", jobs.append)
    return jobs


def at_once(*actions):
    def in_thread(action):
        try:
            action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        list(pool.map(in_thread, actions))


@pytest.mark.team
@pytest.mark.django_db(transaction=True)
def test_parts_that_end_at_once_queue_their_job_exactly_once(spelling, woken):
    together = threading.Barrier(4, timeout=20)
    for _ in range(5):
        job = spelling("    ", lambda run, letter: together.wait())
        at_once(*[partial(run_job, part.pk) for part in parked(job) * 2])
        assert (state_of(job)[0], woken.count(job)) == ("queued", 1)


@pytest.mark.team
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("stop", [actions.cancel, Job.delete])
def test_a_job_can_be_stopped_just_as_its_parts_end_or_fail(spelling, woken, caplog, stop):
    def end(run, letter):
        together.wait()
        run.report("Ending.")
        if run.job.number == 2:
            raise Refused("No.")

    def interfere(job):
        together.wait()
        stop(job)

    together = threading.Barrier(4, timeout=20)
    for _ in range(5):
        job = spelling("   ", end)
        at_once(partial(interfere, job), *[partial(run_job, part.pk) for part in parked(job)])
        assert not Job.objects.unfinished().exists()
    assert "A job failed" not in caplog.text


@pytest.mark.team
@pytest.mark.django_db(transaction=True)
def test_a_command_waits_for_the_part_that_a_worker_took(spelling, woken):
    def meet(run, letter):
        threads.add(threading.get_ident())
        began.set()
        together.wait()

    def worker():
        began.wait(20)
        run_waiting("assess")

    threads, began, together = set(), threading.Event(), threading.Barrier(2, timeout=20)
    job = spelling("ab", meet)
    at_once(partial(actions.run_inline, job), worker)
    assert (job.message, len(threads)) == ("AB", 2)
