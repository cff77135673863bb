"""Both databases give back what they were given."""

import json
from pathlib import Path

import pytest

from fissura.jobs.actions import new_job
from fissura.jobs.models import Job
from inference.surveys.models import Survey
from tests.conftest import BOTH_STACKS

pytestmark = [pytest.mark.django_db, pytest.mark.both_stacks]


def test_json_keeps_its_order_and_its_numbers():
    given = {"validation": [1.0, -0.0, 1e22, 2**70], "a": {"zz": "\0é", "b": None}}
    jobs = [new_job("", title="", queue="serve", owner=None, **given)]
    jobs += Job.objects.bulk_create(Job(arguments=given) for _ in range(2))
    for job in jobs:
        job.curves = given
    Job.objects.bulk_update(jobs, ["curves"])
    stored = [
        json.dumps(v) for both in Job.objects.values_list("arguments", "curves") for v in both
    ]
    assert stored == [json.dumps(given)] * 6


def test_nan_is_no_value():
    Survey.objects.create(top_m=float("nan"))
    Survey.objects.bulk_create(Survey(top_m=top_m) for top_m in (float("nan"), -0.1))
    assert [survey.top_m for survey in Survey.objects.all()] == [-0.1, None, None]


def test_a_long_title_and_a_nul_from_a_file_are_stored():
    Job.objects.bulk_create(Job(title="t" * 500, message="a\0b") for _ in range(2))
    job = Job.objects.filter(message="a\0b").first()
    assert (len(job.title), job.message[::2]) == (500, "ab")


def test_each_test_that_is_listed_for_both_stacks_exists():
    for line in BOTH_STACKS:
        path, _, name = line.partition("::")
        assert f"def {name}" in (Path(__file__).parents[1] / path).read_text(), line
