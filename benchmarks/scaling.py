"""Simulated brick tunnels on the team stack, with one worker and then with two.

Each worker has a core, a thread and a folder of its own. A time runs from the end of the upload
until every job of the survey has ended. Before each round, every worker gets a small survey that is
not timed. `SCALING_LENGTH_M` changes the tunnels' length.
"""

import hashlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import ROOT, BenchServer, row, table
from benchmarks.server import FISSURA, cpu_seconds, wait_until_up
from benchmarks.stack import Stack
from benchmarks.surveys import Client
from inference.segmentation.rasters import open_raster
from inference.segmentation.writing import new_raster
from inference.tunnels.simulation.scans import Scan
from inference.tunnels.simulation.styles import STYLES

LENGTH_M = float(os.environ.get("SCALING_LENGTH_M", 20))
CLOUD_SEED, DEPTH_SEED, SPACING_M, PIXEL_MM = 811, 812, 0.0056, 5


def main() -> None:
    cores = sorted(os.sched_getaffinity(0))[:2]
    table("Survey", "Pixels", "One worker", "Two workers", "Ratio", "Identical", "Workers' CPU")
    with tempfile.TemporaryDirectory() as scratch, Stack() as stack:
        surveys = _surveys(folder := Path(scratch))
        small = Scan(length_m=3, spacing_m=0.012).write(folder / "small.laz")
        sources = os.pathsep.join(map(str, [ROOT, ROOT / "platform"]))
        web = BenchServer(folder, program=FISSURA, PYTHONPATH=sources, **stack.settings())
        with _running(web, "web", "--no-demo", "--processes=1", f"--port={web.port}") as process:
            wait_until_up(process, web.port, "/healthz")
            client, rounds = Client(web), []
            with ExitStack() as started:
                workers = []
                for core in cores:
                    workers.append(started.enter_context(_worker(web, core)))
                    _warm_up(client, len(workers), small)
                    rounds.append([_timed(client, workers, *survey) for survey in surveys.values()])
        for name, one, two in zip(surveys, *rounds, strict=True):
            row(
                name,
                "{1:,} x {0:,}".format(*one["shape"]),
                f"{one['s']:.1f} s",
                f"{two['s']:.1f} s",
                f"{one['s'] / two['s']:.2f}",
                "yes" if one["digest"] == two["digest"] else "NO",
                f"{one['cpu_s']:.0f} s and {two['cpu_s']:.0f} s",
            )


def _surveys(folder: Path) -> dict[str, tuple[Path, dict[str, Any]]]:
    scan, other = (
        Scan(seed=seed, length_m=LENGTH_M, spacing_m=SPACING_M, masonry=STYLES["brick"])
        for seed in (CLOUD_SEED, DEPTH_SEED)
    )
    depth_mm = other.wall.depth_mm
    with new_raster(folder / "depth.tif", (depth_mm.shape[0], depth_mm.shape[1]), {}) as file:
        file.write(depth_mm, 1)
    settings = {"source": "depth", "pixel_mm": PIXEL_MM, "depth_unit_mm": 1}
    return {
        f"{LENGTH_M:g} m, from a point cloud": (scan.write(folder / "scan.laz"), {}),
        f"{LENGTH_M:g} m, from a depth map": (folder / "depth.tif", settings),
    }


@contextmanager
def _running(
    web: BenchServer, *arguments: str, core: int | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    home = Path(tempfile.mkdtemp(dir=web.home))
    pinning = [] if core is None else ["taskset", "--cpu-list", str(core)]
    process = subprocess.Popen(
        [*pinning, str(FISSURA), *arguments],
        env=web.environment | {"FISSURA_HOME": str(home)},
        stdout=subprocess.DEVNULL,
    )
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(30)


@contextmanager
def _worker(web: BenchServer, core: int) -> Iterator[int]:
    """Its process number, once it has loaded its libraries and is idle."""
    with _running(web, "worker", "--queues=assess", "--threads=1", "--gpu=none", core=core) as one:
        used = -1.0
        while (now := cpu_seconds(one.pid)) - used > 0.1:
            used = now
            time.sleep(2)
        yield one.pid


def _warm_up(client: Client, workers: int, scan: Path) -> None:
    sent = []
    for _ in range(workers):
        client.upload(scan, pixel_mm=12)
        sent.append(client.survey)
    for survey in sent:
        client.survey = survey
        _see_out(client)


def _see_out(client: Client) -> None:
    while {job["state"] for job in client.survey["jobs"]} != {"done"}:
        assert all(job["state"] != "failed" for job in client.survey["jobs"]), client.survey["jobs"]
        time.sleep(0.5)
        client.survey = client.call("GET", f"/api{client.survey['url']}")


def _timed(
    client: Client, workers: list[int], path: Path, settings: dict[str, Any]
) -> dict[str, Any]:
    client.upload(path, **settings)
    began, used = time.monotonic(), sum(map(cpu_seconds, workers))
    _see_out(client)
    found = {"s": time.monotonic() - began, "cpu_s": sum(map(cpu_seconds, workers)) - used}
    code = f"from benchmarks.scaling import digest; print(digest({client.survey['id']}))"
    return found | {"shape": client.survey["facts"]["shape"], "digest": client.server.python(code)}


def digest(survey_id: int) -> str:
    """Of every pixel of the maps, every patch's figures and every block of a finished survey."""
    from inference.segmentation.maps import FIGURES
    from inference.surveys.models import Survey

    survey, found = Survey.objects.get(pk=survey_id), hashlib.sha256()
    assert survey.assessment
    assert survey.assessment.sampled
    for owner in (survey, survey.assessment):
        for name in sorted(owner.files):
            if name.endswith(".tif"):
                with open_raster(owner.path(name)) as raster:
                    found.update(raster.dataset.read().tobytes())
            elif name.endswith(".npy"):
                found.update(np.load(owner.path(name)).tobytes())
    patches = survey.patches.order_by("row", "col").values_list("assessed_px", *FIGURES)
    found.update(repr(list(patches)).encode())
    return found.hexdigest()
