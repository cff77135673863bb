"""Fissura runs from a wheel, and from `pip install git+file://...`, outside the checkout."""

import json
import shutil
import subprocess
import sysconfig
import venv

import pytest

from benchmarks.server import Server
from tests.homes import with_small_library


@pytest.fixture(scope="module")
def repository(tmp_path_factory, pytestconfig):
    """The working tree's source, committed. Its Node packages are borrowed, to stay offline."""
    folder, root = tmp_path_factory.mktemp("repository"), pytestconfig.rootpath
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=root, text=True).splitlines():
        if (root / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(root / name, folder / name)
    (folder / "node_modules").symlink_to(root / "node_modules")
    identity = [
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
    ]
    for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "All"]):
        subprocess.run(["git", *command], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize(("source", "command"), [("wheel", "serve"), ("git", "web")])
def test_an_installed_copy_serves_pages_and_answers_queries(repository, tmp_path, source, command):
    venv.create(tmp_path / "venv", symlinks=True)
    # A path in a .pth file brings the dependencies, but not the editable Fissura among them.
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    pip = [tmp_path / "venv/bin/python", "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    target = f"git+{repository.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", *offline, "-w", tmp_path, repository], check=True)
        (target,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", *offline, "--ignore-installed", target], check=True)
    home, program = with_small_library(tmp_path), tmp_path / "venv/bin/fissura"
    with Server(home, "--no-demo", "--processes", "1", program=program, command=command) as server:
        assert server.python("import crackgen; print(crackgen.__file__)").startswith(str(packages))
        for path in ("/login/", "/static/app.css", "/static/rate.js"):
            assert server.call("GET", path)[0] == 200
        server.run("patterns", "--out", "made", "--archetype", "102", "--seed", 1)
        (answer,) = json.loads(server.run("query", *tmp_path.glob("made/*.png"), "--json"))
        assert answer["matches"][0]["archetype"] == "102"
