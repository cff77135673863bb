from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from queue import Empty

import pytest
from django.utils import timezone
from kombu import Connection

from fissura.celery import app
from fissura.errors import Refused
from fissura.jobs import actions
from fissura.jobs.broker import Transport
from fissura.jobs.models import Job
from fissura.jobs.running import run_job

pytestmark = [pytest.mark.django_db, pytest.mark.both_stacks]


@pytest.fixture
def job_of(monkeypatch):
    def job_of(function, owner=None):
        monkeypatch.setattr("fissura.jobs.running.import_string", lambda name: function)
        return actions.new_job("anything", title="Work", queue="assess", owner=owner)

    return job_of


def test_another_programs_broker_is_not_used(monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "redis://other.invalid/0")
    assert "other" not in app.conf.broker_read_url + app.conf.broker_write_url


def fall_silent():
    Job.objects.update(heard_at=timezone.now() - timedelta(minutes=5))


def finish(run, message="Finished"):
    with run.finishing() as job:
        job.message = message


def test_a_second_delivery_does_nothing(job_of):
    attempts = []

    def work(run):
        attempts.append(run.job.attempt)
        run_job(run.job.pk)
        finish(run)

    job = job_of(work)
    run_job(job.pk)
    run_job(job.pk)
    assert (attempts, Job.objects.get().state) == ([1], "done")


def test_an_attempt_that_was_given_up_for_dead_can_write_nothing(job_of, home):
    def work(run):
        if run.job.attempt == 1:
            run.save_checkpoint(b"half way")
            fall_silent()
            actions.sweep()
            run_job(run.job.pk)
        finish(
            run,
            f"Attempt {run.job.attempt} began {run.job.attempt > 1 and run.checkpoint().decode()}",
        )

    run_job(job_of(work).pk)
    assert Job.objects.get().message == "Attempt 2 began half way"


def test_cancelling_stops_the_work_at_its_next_write(job_of):
    steps = []

    def work(run):
        for step in range(5):
            run.report(f"Step {step}")
            steps.append(step)
            actions.cancel(run.job)

    run_job(job_of(work).pk)
    assert (steps, Job.objects.get().state) == ([0], "cancelled")


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (Refused("Add ratings."), "Add ratings."),
        (MemoryError(), "ran out of memory"),
        (KeyError("x"), "KeyError"),
    ],
)
def test_a_failure_is_readable_and_can_be_retried(job_of, admin, error, message):
    def work(run):
        with run.finishing():
            run.job.log.create(text="A result")
            if run.job.attempt == 1:
                raise error

    job = job_of(work)
    run_job(job.pk)
    assert message in admin.get(job.get_absolute_url()).content.decode()
    admin.post(f"/jobs/{job.pk}/retry/")
    run_job(job.pk)
    assert (Job.objects.get().state, job.log.filter(text="A result").count()) == ("done", 1)


def test_only_claimed_attempts_count_toward_giving_up(job_of):
    job_of(finish)
    for _ in range(5):
        fall_silent()
        actions.sweep()
    states = []
    for _ in range(actions.MAX_CRASHES):
        Job.objects.update(state="running")
        fall_silent()
        actions.sweep()
        states.append(Job.objects.get().state)
    assert states == ["queued", "queued", "failed"]


def test_an_engineer_sees_only_their_own_jobs(job_of, engineer, admin):
    theirs, mine = job_of(finish, admin.user), job_of(finish, engineer.user)
    assert engineer.get(mine.get_absolute_url()).status_code == 200
    assert engineer.post(f"/jobs/{theirs.pk}/cancel/").status_code == 404


def test_the_broker_delivers_each_message_once_to_racing_workers(tmp_path):
    def queue():
        return Connection(transport=Transport, transport_options={"folder": tmp_path}).SimpleQueue(
            "q", no_ack=True
        )

    def receive():
        mine, got = queue(), []
        while not sending.done() or any((tmp_path / "q").iterdir()):
            with suppress(Empty):
                got.append(mine.get_nowait().payload)
        return got

    def send():
        mine = queue()
        for number in range(500):
            mine.put(number)

    queue()
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(send)
        receivers = [pool.submit(receive) for _ in range(3)]
    assert sorted(n for receiver in receivers for n in receiver.result()) == list(range(500))
