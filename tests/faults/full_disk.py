"""Run by test_disk.py, with FISSURA_HOME on a small disk of its own. It fills that disk."""

import sys
from contextlib import suppress
from pathlib import Path

import django
import numpy as np
import pytest

django.setup()

from django.conf import settings  # noqa: E402
from django.test import Client  # noqa: E402

from fissura import storage  # noqa: E402
from fissura.accounts.models import User  # noqa: E402
from fissura.home import prepare_home  # noqa: E402
from fissura.jobs.models import Job  # noqa: E402
from fissura.jobs.running import run_job  # noqa: E402
from inference.segmentation.writing import new_raster  # noqa: E402
from inference.surveys.models import Survey  # noqa: E402
from labelling.models import Rating  # noqa: E402
from tests import support  # noqa: E402
from tests.inference.surveys import steps  # noqa: E402

BALLAST = settings.HOME / "ballast"


def fill(*, leaving):
    BALLAST.unlink(missing_ok=True)
    with BALLAST.open("wb", buffering=0) as file:
        with suppress(OSError):
            while file.write(bytes(2**20)):
                pass
        file.truncate(file.tell() - leaving)


def rate(client, turn):
    path = f"/api/assignments/{turn['assignment']}/rating/"
    return client.put(path, {"answers": support.ANSWERS}, "application/json")


def write_in_strips(values):
    with new_raster(settings.HOME / "map.tif", values.shape, {}) as raster:
        for row in range(0, 600, 100):
            raster.write(values[row : row + 100], 1, window=((row, row + 100), (0, 600)))


def main(elsewhere):
    prepare_home()
    client = Client(SERVER_NAME="localhost", raise_request_exception=False)
    user = User.objects.create(username="ann", role="admin")
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    support.add_raters(support.make_campaign(60), 1, user=user)
    turn = client.post("/api/campaigns/walls/next/").json()
    depths = steps.depth_map(elsewhere)
    steps.upload(client, depths, source="depth", pixel_mm=5, depth_unit_mm=1)
    waiting = steps.announce(client, depths, source="depth").json()["uploads"][0]
    job, before = Job.objects.get(subject__startswith="survey"), support.stored_keys()

    # Files stop short of the last bytes, so rating goes on, and the job can say why it failed.
    fill(leaving=storage.RESERVE_BYTES + 3 * 2**20)
    run_job(job.pk)
    page = client.get(job.get_absolute_url()).text
    assert "disk is full" in page, page
    assert "Try again</button>" in page
    assert not Survey.objects.get(pk=job.arguments["survey_id"]).files
    assert len(support.stored_keys()) == len(before)
    fill(leaving=storage.RESERVE_BYTES // 2)
    refused = steps.send(client, waiting, depths.read_bytes())
    assert (refused.status_code, "disk is full" in refused.text) == (503, True)
    turn = rate(client, turn).json()["next"]

    # Something else takes the last bytes too.
    fill(leaving=0)
    acknowledged = 1
    while (response := rate(client, turn)).status_code == 200 and response.json()["next"]:
        turn, acknowledged = response.json()["next"], acknowledged + 1
    assert (response.status_code, "disk is full" in response.text) == (503, True), response.text
    fill(leaving=2**18)
    with pytest.raises(OSError, match="No space"):
        write_in_strips(np.random.default_rng(0).random((600, 600), "f4"))

    BALLAST.unlink()
    assert Rating.objects.count() == acknowledged
    assert rate(client, turn).status_code == 200
    assert steps.send(client, waiting, depths.read_bytes()).status_code == 200
    client.post(f"/jobs/{job.pk}/retry/")
    run_job(job.pk)
    assert Job.objects.get(pk=job.pk).state == "done"
    assert (
        client.get(f"/surveys/{job.arguments['survey_id']}/tiles/lining/0/0/0").status_code == 200
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
