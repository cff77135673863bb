"""Builds a small installation for test_opening.py. Run it in a checkout of the release to keep:

FISSURA_HOME=EMPTY_FOLDER DJANGO_SETTINGS_MODULE=fissura.settings python build.py ARCHIVE.tar.xz
"""

import hashlib
import json
import re
import shutil
import sys
import tarfile
from contextlib import suppress
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import django

django.setup()

import numpy as np  # noqa: E402
from django.conf import settings  # noqa: E402
from django.core.files.uploadedfile import SimpleUploadedFile  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.db import connection  # noqa: E402
from django.test import Client  # noqa: E402

from fissura.accounts.models import User  # noqa: E402
from fissura.jobs.models import Job  # noqa: E402
from fissura.jobs.running import run_job  # noqa: E402
from inference.library.models import Case, Query  # noqa: E402
from inference.library.queries import ask  # noqa: E402
from inference.registry.models import ModelVersion  # noqa: E402
from inference.segmentation.rescaling import Mapper  # noqa: E402
from inference.surveys.models import Part, Survey  # noqa: E402
from tests import support  # noqa: E402
from tests.inference.library.patterns import ZIGZAG, crack  # noqa: E402
from tests.inference.segmentation.walls import joints, write_tiff  # noqa: E402
from tests.inference.surveys import steps  # noqa: E402
from tests.inference.surveys.decks import steps as decks  # noqa: E402

KEPT = ["database", "files", "catalogue", "secret-key", "demo-added"]
PAGES = """/ /campaigns/walls/ /campaigns/walls/agreement/ /queries/1/ /library/ /models/1/ /jobs/
    /surveys/1/ /surveys/1/review/ /surveys/1/blocks/ /surveys/1/tiles/joints/0/0/0
    /decks/2/ /decks/2/soundings/ /decks/2/quantities/ /queries/2/editor/
    /library/archetypes/lintel/ /library/cases/1/ /library/cases/1/report/"""
FILES = """/api/campaigns/walls/ratings.csv /api/campaigns/walls/snapshots/1.csv
    /api/reports/1/blocks.csv /api/reports/1/report.pdf /library/cases/close-ups/1/
    /api/reports/2/defects.csv /api/reports/2/report.pdf"""
ANSWERS = """/api/queries/1/ /api/queries/2/ /api/queries/2/tracing/ /api/patches/1/ /api/surveys/1/
    /api/surveys/1/values/?x=50&y=22 /api/decks/2/ /api/decks/2/defects/"""


def work():
    while job := Job.objects.filter(state="queued").last():
        run_job(job.pk)
    assert not Job.objects.exclude(state="done")
    return Job.objects.first()


def add_ratings(client):
    for rater in support.add_raters(support.make_campaign(6), 3):
        support.rate(rater)
    client.post("/campaigns/walls/exports/snapshot/")


def add_case(client):
    client.post("/queries/", {"start": "blank"})
    query = Query.objects.first()
    sent = {"revision": query.revision, "tracing": query.traced | {"cracks": [crack(ZIGZAG, 18)]}}
    client.put(f"/api/queries/{query.pk}/tracing/", sent, "application/json")
    work()
    client.post(f"/queries/{query.pk}/case/", {"title": "Mill", "name": "Front"})
    url = Case.objects.get().get_absolute_url()
    facts = {"title": "Młyn", "building": "Brick mill", "cause": "Wall tie corrosion"}
    client.post(f"{url}edit/", facts | {"cause_origin": "confirmed", "evidence": "Borescope."})
    photo = SimpleUploadedFile("tie.jpg", support.photo(0))
    client.post(url, {"photos": [photo], "caption": "A tie"})
    client.post(f"{url}list/", {"elevations": query.pk})
    assert Case.objects.get().state == "listed"


def upload_lining(client, folder, shape):
    """Without noise, and with a hole for all but its ends, so that it compresses."""
    mortar = joints(*shape, course=steps.COURSE, brick=steps.BLOCK, joint=steps.JOINT)
    depths = np.where(mortar, -16, 0).astype("f4")
    depths[:, 160:-160] = np.nan
    file = write_tiff(folder / "map.tif", depths)
    steps.upload(client, file, source="depth", pixel_mm=5, depth_unit_mm=1)
    return Survey.objects.first()


def add_tunnel(client, folder):
    survey = upload_lining(client, folder, (110, 220))
    work()
    opened = steps.open_at(client, survey, 9, 9)
    steps.edit(client, steps.edit(client, opened, "draw", points=[[5, 5], [90, 40]]), "accept")
    steps.deliver(client, survey, work, folder)


def add_deck(client, folder):
    deck = decks.upload(client, work, decks.mosaic(folder, decks.celsius()[:100, :130].round(1)))
    assert decks.rule(client, deck, "confirm", "D1").status_code == 200
    assert decks.rule(client, deck, "draw", outline=decks.rectangle(4, 5, 1, 2)).status_code == 200
    hollow = decks.rectangle(2, 3, 1.5, 2.5)
    assert not decks.use(client, deck, "soundings", "one", hollow, result="hollow")
    assert not decks.use(client, deck, "prepare", "area", kind="span", name="West", end=3)
    decks.deliver(client, deck, work, folder)


def add_half_done_survey(client, folder):
    """Its worker dies after the first tile."""
    upload_lining(client, folder, (110, 1600))
    mapped = Mapper.map

    def map_or_die(*arguments):
        return sys.exit() if Part.objects.exists() else mapped(*arguments)

    with patch.object(Mapper, "map", map_or_die), suppress(SystemExit):
        work()
    assert (Part.objects.count(), Job.objects.first().state) == (1, "running")


def main(archive, folder):
    client, token = Client(SERVER_NAME="localhost"), StringIO()
    call_command("adduser", "ann", role="admin", token=True, stdout=token)
    client.force_login(ann := User.objects.get(), "django.contrib.auth.backends.ModelBackend")
    example = re.search(r"```toml\n(.*?)```", Path("docs/patterns.md").read_text(), re.S)[1]
    (settings.HOME / "catalogue/shops.toml").write_text(example)
    (settings.HOME / "demo-added").touch()  # As after the demonstration's removal.
    add_ratings(client)
    call_command("patterns", out=folder, count=1, seed=1)
    call_command("query", drawn := next(folder.glob("*.png")))
    ask(SimpleUploadedFile("wall.png", drawn.read_bytes()), by=ann, width_mm=12)
    add_case(client)
    add_tunnel(client, folder)
    add_deck(client, folder)
    add_half_done_survey(client, folder)
    ask(SimpleUploadedFile("wall.png", drawn.read_bytes()), by=ann, width_mm=None)
    ModelVersion.objects.exclude(kind__in=["similarity", "joints"]).delete()  # For the size.
    for path in f"{PAGES} {FILES} {ANSWERS}".split():
        assert client.get(path).status_code == 200, path
    expected = {
        "token": token.getvalue().strip(),
        "pages": PAGES.split(),
        "files": {p: hashlib.sha256(client.get(p).getvalue()).hexdigest() for p in FILES.split()},
        "answers": {path: client.get(path).json() for path in ANSWERS.split()},
        "waiting_query": Query.objects.first().pk,
    }
    assert expected["answers"]["/api/queries/1/"]["causes"]
    connection.cursor().execute("VACUUM")
    connection.close()
    kept = shutil.copytree(settings.HOME, folder / "kept")
    Job.objects.filter(state="running").update(state="queued")
    work()
    survey = Survey.objects.first()
    expected["resumed"] = {"survey": survey.pk, "joint_px": int((steps.labels(survey) == 1).sum())}
    (kept / "expected.json").write_text(json.dumps(expected))
    with tarfile.open(archive, "w:xz", preset=9) as file:
        for name in (*KEPT, "expected.json"):
            file.add(kept / name, name)


if __name__ == "__main__":
    with patch("inference.similarity.stock.PER_ARCHETYPE", 12), TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
