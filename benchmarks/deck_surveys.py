"""Simulated decks on a real server: from the upload to the dashboard and the report."""

import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.measuring import fissura, row, seconds, table
from benchmarks.surveys import Client
from inference.decks.simulation.decks import simulate
from inference.decks.simulation.scenes import Camera, Scene

DECKS = [((416, 4352), 40), ((416, 4352), 20), ((416, 4352), 40), ((1000, 20_000), 20)]
"""Shapes and pixel sizes. The first meets a server that has only just started."""


def seconds_until(client: Client, *counts: int) -> list[float]:
    """Until so many of its jobs are done. The second finds the defects, and the third samples."""
    began, laps = time.monotonic(), []
    for count in counts:
        while sum(job["state"] == "done" for job in client.survey["jobs"]) < count:
            assert all(job["state"] != "failed" for job in client.survey["jobs"])
            time.sleep(0.25)
            client.survey = client.call("GET", f"/api{client.survey['url']}")
        laps.append(time.monotonic() - began)
    return laps


def median_ms(client: Client, method: str, path: str, body: object = None) -> str:
    laps = [seconds(partial(client.call, method, path, body)) for _ in range(9)]
    return f"{1000 * statistics.median(laps):.0f} ms"


def main() -> None:
    table("Mosaic", "Defects", "Quantities", "With uncertainty", "Report", "Dashboard", "A ruling")
    with tempfile.TemporaryDirectory() as scratch:
        paths = [
            simulate(Scene(camera=Camera(mm)), shape, seed=n).write(Path(scratch, f"{n}.tif"))
            for n, (shape, mm) in enumerate(DECKS, 500_000)
        ]
        with fissura() as server:
            client = Client(server)
            for path, ((height, width), mm) in zip(paths, DECKS, strict=True):
                sending = seconds(partial(client.upload, path, "/api/decks/", night=False))
                laps = [sending + lap for lap in seconds_until(client, 2, 3)]
                page = client.survey["url"]
                laps[-1] += seconds(partial(client.call, "GET", page))
                client.call("POST", f"/api{page}reports/")
                laps += seconds_until(client, 4)
                count = len(client.call("GET", f"/api{page}defects/")["defects"])
                drawn = {"action": "draw", "outline": [[50, 150], [90, 150], [90, 190]]}
                row(
                    f"{width:,} x {height:,} px of {mm / 10:g} cm",
                    f"{count:,}",
                    *(f"{lap:.1f} s" for lap in laps),
                    median_ms(client, "GET", page),
                    median_ms(client, "POST", f"/api{page}defects/", drawn),
                )
