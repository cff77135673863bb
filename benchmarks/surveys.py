"""A simulated brick tunnel on a real server: from its upload to its dashboard and its report."""

import tempfile
import time
from collections.abc import Callable
from operator import itemgetter
from pathlib import Path
from typing import Any

import psutil

from benchmarks.measuring import BenchServer, fissura, row, table
from inference.tunnels.simulation.scans import Scan
from inference.tunnels.simulation.styles import STYLES

PIECE_BYTES = 8 * 2**20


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
            began, client.peak_bytes = time.monotonic(), 0
            client.call("POST", f"/api/surveys/{client.survey['id']}/reports/", {})
            client.wait(itemgetter("downloads"))
            cells += [f"{time.monotonic() - began:.0f} s", f"{client.peak_bytes / 1e9:.2f} GB"]
            row(f"{length_m} m", f"{client.survey['facts']['points']:,}", *cells)
