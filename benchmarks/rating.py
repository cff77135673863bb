"""What a rating costs as campaigns grow, and how quick it stays while a model trains."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil

from benchmarks.measuring import BenchServer, fissura, row, table
from benchmarks.server import cpu_seconds

ANSWERS = {"pattern": 2, "severity": 1, "overall": 2}
RATERS, DURATION_S = 30, 40
TRAINING = "from fissura.jobs.models import Job; print(Job.objects.get(queue='train').message)"


class Client:
    """One rater. With `as_page`, it leases ahead and fetches images, as the rating page does."""

    def __init__(
        self, server: BenchServer, slug: str, token: str, *, as_page: bool = False
    ) -> None:
        self.server, self.token, self.as_page = server, token, as_page
        self.query = "?ahead=4" * as_page
        self.hand = server.call("POST", f"/api/campaigns/{slug}/next/{self.query}", token=token)[1]

    def rate(self) -> float:
        """The seconds from sending the answer to having the next pair."""
        path = f"/api/assignments/{self.hand['assignment']}/rating/{self.query}"
        started = time.perf_counter()
        status, reply = self.server.call("PUT", path, {"answers": ANSWERS}, token=self.token)
        waited = time.perf_counter() - started
        assert status == 200, reply
        self.hand = reply["next"]
        for side in ("left", "right") * self.as_page:
            self.server.get(self.hand["ahead"][-1][side], token=self.token)
        return waited


def web_pid(server: BenchServer) -> int:
    return next(
        c.pid for c in psutil.Process(server.process.pid).children() if "web" in c.cmdline()
    )


def cpu_ms(pid: int, rate: Callable[[], object], count: int) -> float:
    for _ in range(10):
        rate()
    before = cpu_seconds(pid)
    for _ in range(count):
        rate()
    return 1000 * (cpu_seconds(pid) - before) / count


def growth(server: BenchServer) -> None:
    table("Pairs", "Fresh", "Nearly complete", "Fresh, as the page rates, with both images")
    for pairs in (3000, 30_000, 300_000):
        costs = []
        for slug, complete in ((f"fresh-{pairs}", 0), (f"late-{pairs}", pairs - 1000)):
            server.fill(slug, pairs, complete=complete)
        for slug, as_page in (
            (f"fresh-{pairs}", False),
            (f"late-{pairs}", False),
            (f"fresh-{pairs}", True),
        ):
            client = Client(server, slug, server.add_raters(slug, 2)[as_page], as_page=as_page)
            costs.append(f"{cpu_ms(web_pid(server), client.rate, 500):.1f} ms")
        row(f"{pairs:,}", *costs)


def under_load(server: BenchServer) -> None:
    server.fill("busy", 6000, complete=3000)
    server.python(
        "from fissura.jobs.actions import wake; from inference.registry.ratings.launching import *;"
        "wake(new_training(Campaign.objects.get(slug='busy'), by=None, epochs=1000))"
    )
    clients = [
        Client(server, "busy", token, as_page=True) for token in server.add_raters("busy", RATERS)
    ]
    while not server.python(TRAINING).startswith("Epoch"):
        time.sleep(1)
    start, phases = time.perf_counter(), np.random.default_rng(0).random(RATERS)

    def keep_rating(client: Client, phase: float) -> list[float]:
        waits = []
        for second in range(DURATION_S):
            time.sleep(max(0, start + second + phase - time.perf_counter()))
            waits.append(client.rate())
        return waits

    with ThreadPoolExecutor(RATERS) as pool:
        waits_ms = 1000 * np.concatenate(list(pool.map(keep_rating, clients, phases)))
    assert server.python(TRAINING).startswith("Epoch")
    table(f"{RATERS} raters, once a second, while a model trains", "Median", "p95", "Slowest")
    row(
        f"{len(waits_ms):,} ratings",
        *(f"{ms:.0f} ms" for ms in np.percentile(waits_ms, [50, 95, 100])),
    )


def main() -> None:
    with fissura() as server:
        growth(server)
        under_load(server)
