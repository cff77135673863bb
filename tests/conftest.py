import io
import os
import random
from pathlib import Path
from uuid import uuid4

import hypothesis
import pytest
from django.conf import settings
from django.core.files.storage import storages
from django.core.management import call_command
from django.test import Client

from fissura import stacks
from fissura.accounts.models import User
from fissura.jobs.models import Job
from fissura.jobs.running import run_job
from fissura.loading import loading_for_good
from tests.support import PASSWORD, cannot_run

hypothesis.settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, database=None
)
hypothesis.settings.load_profile("quick")

BOTH_STACKS = Path(__file__).with_name("both_stacks.txt").read_text().split()
"""Files and tests that cover each app's main flow. They get the mark `both_stacks`."""


def pytest_sessionstart():
    if os.environ.get("FISSURA_TEST_STACK") and not settings.TEAM:
        reason = "The team's stack is not tested: install PostgreSQL, Redis and SeaweedFS."
        pytest.exit(reason, returncode=bool(os.environ.get("CI")))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    with loading_for_good():
        return (yield)


def pytest_itemcollected(item):
    """One process runs all the tests of a file, or all that share a costly fixture."""
    group = f"{item.path.parent.name}.{'shared' if shares_a_server(item) else item.path.stem}"
    item.add_marker(pytest.mark.xdist_group("filled" if "filled" in item.fixturenames else group))
    path = item.path.relative_to(Path(__file__).parent).as_posix()
    if path in BOTH_STACKS or f"{path}::{item.originalname}" in BOTH_STACKS:
        item.add_marker(pytest.mark.both_stacks)


def shares_a_server(item):
    return "shared_server" in item.fixturenames


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Tests of real servers take longest, so they start first, and no worker is left with them."""
    if not settings.TEAM:
        items[:] = [item for item in items if not item.get_closest_marker("team")]
    items.sort(
        key=lambda item: (
            not shares_a_server(item),
            not hasattr(item.module, "Server"),
            "filled" not in item.fixturenames,
        )
    )


@pytest.fixture(scope="session")
def data():
    """Real files made by others."""
    folder = Path(os.environ.get("FISSURA_TEST_DATA", "../shared/data")).resolve()
    if not folder.is_dir():
        cannot_run(f"There is no test data at {folder}. Set FISSURA_TEST_DATA.")
    return folder


@pytest.fixture(autouse=True)
def home(settings, tmp_path):
    random.seed(0)
    settings.HOME = tmp_path / "home"
    if settings.OBJECT_STORE:  # A new client would take a fifth of a second.
        folder = uuid4().hex
        storages["home"].location, storages["default"].location = folder, f"{folder}/files"
    else:
        settings.STORAGES = stacks.storages("", settings.HOME)
    (settings.HOME / "catalogue").mkdir(parents=True)
    return settings.HOME


@pytest.fixture
def sign_in(db):
    def sign_in(name, role):
        client = Client()
        client.user = User(username=name, role=role)
        client.user.set_password(PASSWORD)
        client.user.save()
        client.force_login(client.user, "django.contrib.auth.backends.ModelBackend")
        return client

    return sign_in


@pytest.fixture
def admin(sign_in):
    return sign_in("admin", "admin")


@pytest.fixture
def engineer(sign_in):
    return sign_in("engineer", "engineer")


@pytest.fixture
def rater(sign_in):
    return sign_in("rater", "rater")


@pytest.fixture
def filled(db):
    """One of everything, by name."""
    from tests.filled import fill_or_copy  # Slow to import.

    return fill_or_copy()


@pytest.fixture
def work(db, monkeypatch):
    """Stands in for the workers: it runs the waiting jobs, and returns the last."""

    def run_now(job, seconds):
        run_job(job.pk)
        job.refresh_from_db()
        return job

    for module in (
        "labelling.views.campaigns",
        "inference.library.views",
        "inference.library.api",
        "inference.registry.views",
    ):
        monkeypatch.setattr(f"{module}.wait_for", run_now)

    def work():
        while job := Job.objects.filter(state="queued").last():
            run_job(job.pk)
        return Job.objects.first()

    return work


@pytest.fixture
def fissura():
    def fissura(*arguments):
        output = io.StringIO()
        call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
        return output.getvalue()

    return fissura
