"""Builds a small installation for test_opening.py. Run it in a checkout of the release to keep:

FISSURA_HOME=EMPTY_FOLDER DJANGO_SETTINGS_MODULE=fissura.settings python build.py ARCHIVE.tar.xz
"""

import hashlib
import json
import sys
import tarfile
from pathlib import Path
from tempfile import mkdtemp

import django

django.setup()

from django.conf import settings  # noqa: E402
from django.core.files.uploadedfile import SimpleUploadedFile  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.db import connection  # noqa: E402
from django.test import Client  # noqa: E402

from fissura.accounts.models import User  # noqa: E402
from fissura.jobs.models import Job  # noqa: E402
from fissura.jobs.running import run_job  # noqa: E402
from inference.library.queries import ask  # noqa: E402
from inference.registry.models import ModelVersion  # noqa: E402
from inference.surveys.models import Survey  # noqa: E402
from tests import support  # noqa: E402
from tests.inference.segmentation.walls import write_tiff  # noqa: E402
from tests.inference.surveys import steps  # noqa: E402

FILES = [
    *("/api/campaigns/walls/ratings.csv", "/api/campaigns/walls/snapshots/1.csv"),
    *("/api/reports/1/blocks.csv", "/api/reports/1/report.pdf"),
]
ANSWERS = [
    "/api/queries/1/",
    "/api/patches/1/",
    "/api/surveys/1/",
    "/api/surveys/1/values/?x=50&y=22",
]


def work():
    while job := Job.objects.filter(state="queued").last():
        run_job(job.pk)


def main(archive):
    folder, client = Path(mkdtemp()), Client(SERVER_NAME="localhost")
    call_command("adduser", "ann", role="admin")
    client.force_login(ann := User.objects.get(), "django.contrib.auth.backends.ModelBackend")
    for rater in support.add_raters(support.make_campaign(6), 3):
        support.rate(rater)
    client.post("/campaigns/walls/exports/snapshot/")
    call_command("patterns", out=folder, count=1, seed=1)
    call_command("query", next(folder.glob("*.png")))
    drawing = SimpleUploadedFile("wall.png", next(folder.glob("*.png")).read_bytes())
    ask(drawing, by=ann, width_mm=12)
    depths = write_tiff(folder / "map.tif", steps.depths()[:160, :320].round())
    steps.upload(client, depths, source="depth", pixel_mm=5, depth_unit_mm=1)
    work()
    survey = Survey.objects.get()
    patch = steps.edit(
        client, steps.open_at(client, survey, 9, 9), "draw", points=[[5, 5], [90, 40]]
    )
    steps.edit(client, patch, "accept")
    steps.deliver(client, survey, lambda: work() or Job.objects.first(), folder)
    ask(drawing, by=ann, width_mm=None)  # It is left waiting.
    ModelVersion.objects.exclude(kind="similarity").delete()  # For the archive's size.
    assert all(client.get(path).status_code == 200 for path in FILES + ANSWERS)
    expected = {
        "files": {path: hashlib.sha256(client.get(path).getvalue()).hexdigest() for path in FILES},
        "answers": {path: client.get(path).json() for path in ANSWERS},
    }
    (settings.HOME / "expected.json").write_text(json.dumps(expected))
    connection.cursor().execute("VACUUM")
    connection.close()
    with tarfile.open(archive, "w:xz") as file:
        for name in ("database", "files", "secret-key", "expected.json"):
            file.add(settings.HOME / name, name)


if __name__ == "__main__":
    main(sys.argv[1])
