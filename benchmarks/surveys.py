"""A simulated brick tunnel on a real server: from its upload to its dashboard and its report."""

import random
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import psutil

from benchmarks.measuring import BenchServer, fissura, row, seconds, table
from inference.segmentation.boxes import PATCH_PX
from inference.tunnels.simulation.scans import Scan
from inference.tunnels.simulation.styles import STYLES

PIECE_BYTES = 8 * 2**20
LAYERS = ("lining", "joints", "risk", "blocks", "loss", "depth", "deformation", "more")


class Client:
    def __init__(self, server: BenchServer) -> None:
        self.server, self.headers, self.peak_bytes = server, server.admin_headers(), 0
        self.survey: dict[str, Any] = {}

    def call(self, method: str, path: str, body: object = None) -> Any:
        status, content = self.server.call(method, path, body, **self.headers)
        assert status < 300, (path, status, content)
        return content

    def upload(self, scan: Path, to: str = "/api/surveys/", **settings: object) -> None:
        files = [{"name": scan.name, "size": scan.stat().st_size}]
        self.survey = self.call("POST", to, {"title": scan.stem, "uploads": files} | settings)
        (sent,) = self.survey["uploads"]
        with scan.open("rb") as file:
            while piece := file.read(PIECE_BYTES):
                sent = self.call(
                    "PUT", f"/api/uploads/{sent['id']}/?offset={sent['received']}", piece
                )

    def wait(self, ready: Callable[[dict[str, Any]], object]) -> None:
        """Meanwhile it watches the memory of all the server's processes together."""
        while not ready(self.survey):
            assert all(job["state"] != "failed" for job in self.survey["jobs"]), self.survey["jobs"]
            time.sleep(0.5)
            processes = psutil.Process(self.server.process.pid).children(recursive=True)
            self.peak_bytes = max(self.peak_bytes, sum(p.memory_full_info().pss for p in processes))
            self.survey = self.call("GET", f"/api{self.survey['url']}")

    def time_requests(self) -> dict[str, list[float]]:
        """At random places and scales, while sampling goes on behind them."""
        rng, (rows, columns) = random.Random(0), self.survey["facts"]["shape"]
        page, laps = self.survey["url"], {}

        def tile(layer: str) -> None:
            side = PATCH_PX << (level := rng.randrange(4))
            place = f"{level}/{rng.randrange(columns) // side}/{rng.randrange(rows) // side}"
            self.call("GET", f"{page}tiles/{layer}/{place}")

        def correct() -> None:
            patch = self.call("POST", f"/api{page}next/", {"order": "random"})
            line: dict[str, Any] = {
                "action": "draw",
                "points": [patch["box"][1::-1], patch["box"][:1:-1]],
            }
            for base, edit in enumerate([line, {"action": "accept"}]):
                seen = {"base": base, "assessment": patch["assessment"]}
                self.call("POST", f"/api/patches/{patch['id']}/", edit | seen)

        actions: dict[str, Callable[[], object]] = {"Deal, draw and accept a patch": correct}
        actions |= {f"Tile of {layer}": partial(tile, layer) for layer in LAYERS}
        for name, path in {"Values": f"/api{page}values/?x=900&y=900", "Dashboard": page}.items():
            actions[name] = partial(self.call, "GET", path)
        actions["List of blocks"] = partial(self.call, "GET", f"{page}blocks/")
        for name, action in actions.items():
            laps[name] = [1000 * seconds(action) for _ in range(40)]
        return laps


def main() -> None:
    table(
        "Length",
        "Points",
        "Uploaded",
        "Depth",
        "Joints and risk",
        "Blocks",
        "Memory",
        "Report",
        "Its memory",
    )
    for length_m in (25, 100):
        scan = Scan(seed=107, length_m=length_m, spacing_m=0.0056, masonry=STYLES["brick"])
        with tempfile.TemporaryDirectory() as scratch, fissura() as server:
            path, client = scan.write(Path(scratch, "scan.laz")), Client(server)
            began = time.monotonic()
            client.upload(path)
            times = [time.monotonic() - began]
            for part in ("facts", "model", "inventory"):
                client.wait(itemgetter(part))
                times.append(time.monotonic() - began)
            cells = [*(f"{lap:.0f} s" for lap in times), f"{client.peak_bytes / 1e9:.2f} GB"]
            laps, began, client.peak_bytes = client.time_requests(), time.monotonic(), 0
            client.call("POST", f"/api/surveys/{client.survey['id']}/reports/", {})
            client.wait(itemgetter("downloads"))
            cells += [f"{time.monotonic() - began:.0f} s", f"{client.peak_bytes / 1e9:.2f} GB"]
            row(f"{length_m} m", f"{client.survey['facts']['points']:,}", *cells)
    table("On the longest", "Median", "95th percentile")
    for name, found in laps.items():
        row(name, *(f"{statistics.quantiles(found, n=20)[n]:.0f} ms" for n in (9, 18)))
