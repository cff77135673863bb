"""Starting, rating and exporting, beside Label Studio. Both use SQLite."""

import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.label_studio import LabelStudio
from benchmarks.measuring import fissura, row, seconds, table
from benchmarks.rating import Client, cpu_ms, web_pid
from benchmarks.server import Server

RATINGS = 150


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        started = time.perf_counter()
        with Server(Path(home)) as fresh:
            fresh.call("GET", "/login/")
            start_s = time.perf_counter() - started
    with LabelStudio() as peer, fissura() as server:

        def compare(what: str, ours: float, theirs: float, unit: str) -> None:
            row(what, f"{ours:.2f} {unit}", f"{theirs:.1f} {unit}", f"{theirs / ours:.0f}x")

        table("Measure", "Fissura", "Label Studio", "Ratio")
        compare("First start, to the first page", start_s, peer.start_s, "s")
        for pairs in (3000, 30_000):
            server.fill(f"fresh-{pairs}", pairs)
            client = Client(server, f"fresh-{pairs}", *server.add_raters(f"fresh-{pairs}", 1))
            ours = cpu_ms(web_pid(server), client.rate, 4 * RATINGS)
            theirs = cpu_ms(peer.process.pid, partial(peer.rate, peer.project(pairs)), RATINGS)
            compare(f"Server CPU a rating, {pairs:,} pairs", ours, theirs, "ms")
        server.fill("done", 30_000, complete=30_000)
        headers, project = server.admin_headers(), peer.project(30_000, ratings_each=3)
        ours = seconds(lambda: server.get("/api/campaigns/done/ratings.csv", **headers), times=3)
        compare(
            "Export of 30,000 pairs, 90,000 ratings",
            ours,
            seconds(lambda: peer.export(project)),
            "s",
        )
