"""What each release stored opens, whole: in place and, the oldest, moved to the team stack.

build.py makes the archives.
"""

import hashlib

import pytest
from django.conf import settings
from django.test import Client

from fissura.accounts.models import User
from fissura.home import prepare_home
from fissura.jobs.actions import rescue
from fissura.jobs.models import Job
from fissura.site.starting import stock_up
from fissura.stacks import sqlite_file
from inference.segmentation.cards import Samples
from inference.surveys.models import Survey
from labelling.models import Campaign
from tests.inference.surveys.steps import labels
from tests.installations.places import ARCHIVES, all_files, new_place, unpacked

RELEASES = [pytest.param(ARCHIVES[0], marks=pytest.mark.both_stacks), *ARCHIVES[1:]]
FIRST_PAGES = """/ /campaigns/walls/ /campaigns/walls/agreement/ /queries/1/ /library/ /models/1/
    /jobs/ /surveys/1/ /surveys/1/review/ /surveys/1/blocks/ /surveys/1/tiles/joints/0/0/0"""


def holds(found, expected):
    """Later versions may add keys."""
    if isinstance(expected, dict):
        return all(holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return all(holds(*pair) for pair in zip(found, expected, strict=True))
    return found == expected


@pytest.fixture(params=RELEASES, ids=lambda archive: archive.name)
def expected(request, transactional_db, tmp_path, fissura, monkeypatch):
    monkeypatch.setattr("inference.similarity.stock.PER_ARCHETYPE", 12)
    monkeypatch.setattr("inference.surveys.jobs.segmenting.USUAL", Samples(mcd=2, tta=1))
    kept, expected = unpacked(request.param, tmp_path / "kept")
    with kept.in_use():
        files = all_files()
    with (new_place(tmp_path / "team") if settings.TEAM else kept).in_use():
        if settings.TEAM:
            before = sqlite_file(kept.home).read_bytes()
            fissura("move", kept.home)
            assert sqlite_file(kept.home).read_bytes() == before
        prepare_home()
        lost = files.items() - all_files().items()
        assert all(name.startswith("files/embeddings/") for name, _ in lost)  # A cache, in 0.1.0.
        yield expected


def test_an_installation_of_an_earlier_release_opens(expected, work):
    client = Client()
    client.force_login(User.objects.get(), "django.contrib.auth.backends.ModelBackend")

    def get(path):
        response = client.get(path)
        assert response.status_code == 200, path
        return response

    for path in expected.get("pages", FIRST_PAGES.split()):
        get(path)
    for path, digest in expected["files"].items():
        assert hashlib.sha256(get(path).getvalue()).hexdigest() == digest, path
    for path, answer in expected["answers"].items():
        assert holds(get(path).json(), answer), path
    if token := expected.get("token"):
        sent = {"Authorization": f"Token {token}"}
        assert Client().get("/api/surveys/1/", headers=sent).status_code == 200
    if settings.TEAM:
        return  # Its jobs take most of the time, and are the same on both stacks.

    stock_up(demo="resumed" in expected)  # Since 0.2.0, each has had its demonstration removed.
    assert Campaign.objects.get().slug == "walls"
    rescue(Job.objects.all(), "Its worker stopped answering.")
    work()
    assert not Job.objects.exclude(state="done")
    waited = get(f"/api/queries/{expected.get('waiting_query', 2)}/").json()
    first = expected["answers"]["/api/queries/1/"]
    assert waited["causes"][0]["cause"] == first["causes"][0]["cause"]
    if resumed := expected.get("resumed"):
        joints = labels(Survey.objects.get(pk=resumed["survey"])) == 1
        assert joints.sum() == pytest.approx(resumed["joint_px"], rel=0.001)
    else:
        assert waited["model"]["id"] > 1  # A later starter has taken over from that of 0.1.0.
