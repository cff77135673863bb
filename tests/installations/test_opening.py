"""What each release stored opens, whole, on a real server. build.py makes the archives."""

import hashlib
import json
import tarfile
from pathlib import Path

import pytest

from benchmarks.server import Server
from tests.support import eventually

PAGES = """/ /campaigns/walls/ /campaigns/walls/agreement/ /queries/1/ /library/ /models/1/ /jobs/
    /surveys/1/ /surveys/1/review/ /surveys/1/blocks/ /surveys/1/tiles/joints/0/0/0"""
SIGN_IN = """
from django.test import Client
from fissura.accounts.models import User
(client := Client()).force_login(User.objects.get(), "django.contrib.auth.backends.ModelBackend")
print(client.cookies.output(attrs=[], header=""))
"""


def holds(found, expected):
    """Later versions may add keys."""
    if isinstance(expected, dict):
        return all(holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return all(holds(*pair) for pair in zip(found, expected, strict=True))
    return found == expected


@pytest.mark.parametrize("archive", [*Path(__file__).parent.glob("*.tar.xz")], ids=lambda p: p.name)
def test_an_installation_of_an_earlier_release_opens(archive, tmp_path):
    with tarfile.open(archive) as file:
        file.extractall(tmp_path / "data", filter="data")
    expected = json.loads((tmp_path / "data/expected.json").read_text())
    with Server(tmp_path, "--no-demo") as server:
        cookie = server.python(SIGN_IN)

        def get(path):
            status, content = server.call("GET", path, Cookie=cookie)
            assert status < 300, path
            return content

        for path in PAGES.split():
            get(path)
        for path, digest in expected["files"].items():
            assert hashlib.sha256(get(path)).hexdigest() == digest, path
        for path, answer in expected["answers"].items():
            assert holds(get(path), answer), path
        waited = eventually(lambda: get("/api/queries/2/").get("causes"))
        assert get("/api/queries/2/")["model"]["id"] > 1  # The later starter has taken over.
        assert waited[0]["cause"] == expected["answers"]["/api/queries/1/"]["causes"][0]["cause"]
    assert "Traceback" not in server.log.read_text()
