"""Many raters at once, against `fissura web` on PostgreSQL.

Each is signed in and leases ahead as the rating page does. Answers fall due on a fixed timetable,
and a wait is counted from then, so a slow server cannot lighten its own load.
"""

import json
import tempfile
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from http.client import HTTPException
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import ROOT, BenchServer, row, table
from benchmarks.server import cpu_seconds
from benchmarks.stack import Stack

RATERS, PERIOD_S, DURATION_S = 200, 5, 60
CAMPAIGNS = ((3000, 0), (300_000, 0), (300_000, 290_000))
"""How many pairs each has, and how many of those are complete."""
ANSWERS = {"pattern": 2, "severity": 1, "overall": 2}
CSRF = "c" * 32

STORED = """SELECT a.key FROM labelling_rating g JOIN labelling_assignment a ON a.id = assignment_id
    JOIN labelling_rater r ON r.id = rater_id JOIN labelling_campaign c ON c.id = campaign_id
    WHERE r.user_id IS NOT NULL AND c.slug = '{slug}'"""
MISCOUNTED = """SELECT 'places', p.id FROM labelling_places p
    LEFT JOIN labelling_assignment a ON a.places_id = p.id
    GROUP BY p.id HAVING p.free + count(a.id) <> 3
    UNION ALL SELECT 'rater', r.id FROM labelling_rater r
    LEFT JOIN labelling_assignment a ON a.rater_id = r.id
    LEFT JOIN labelling_rating g ON g.assignment_id = a.id
    GROUP BY r.id
    HAVING (r.given, r.placed, r.answered) <> (count(a.id), count(a.places_id), count(g.id))"""
CONNECTIONS = "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()"


class Browser:
    def __init__(self, server: BenchServer, slug: str, session: str) -> None:
        self.server = server
        self.headers = {"Cookie": f"fissura_session={session}; fissura_csrf={CSRF}"}
        self.headers["X-CSRFToken"] = CSRF
        self.acknowledged: list[str] = []
        self.hand = self.send("POST", f"/api/campaigns/{slug}/next/?ahead=4")
        assert self.hand, "A rater got no first pair."

    def send(self, method: str, path: str, body: object = None) -> Any:
        """The reply, or None after an error."""
        try:
            status, reply = self.server.call(method, path, body, **self.headers)
        except OSError, HTTPException:
            return None
        return reply if status == 200 else None

    def rate(self, due: float) -> float:
        """The seconds until it had the next pair, or NaN after an error."""
        time.sleep(max(0, due - time.perf_counter()))
        key = self.hand["assignment"]
        reply = self.send("PUT", f"/api/assignments/{key}/rating/?ahead=4", {"answers": ANSWERS})
        if not reply or not reply["next"]:
            return np.nan
        self.acknowledged.append(key)
        self.hand = reply["next"]
        return time.perf_counter() - due

    def fetch(self, path: str, due: float) -> float:
        return time.perf_counter() - due if self.send("GET", path) else np.nan

    def fetch_newest(self, pool: Executor) -> list[Future[float]]:
        newest, now = [self.hand, *self.hand["ahead"]][-1], time.perf_counter()
        return [pool.submit(self.fetch, newest[side], now) for side in ("left", "right")]


def rate_together(
    browsers: Sequence[Browser], seconds: int, *, pictures: bool
) -> tuple[list[float], list[float]]:
    """The waits for ratings, and those for pictures."""
    start, count = time.perf_counter() + 1, len(browsers)
    phases = PERIOD_S * np.random.default_rng(0).random(count)
    waits: list[float] = []
    fetches: list[Future[float]] = []
    with ThreadPoolExecutor(2 * count) as fetchers, ThreadPoolExecutor(count) as raters:

        def keep_rating(browser: Browser, phase: float) -> None:
            for due in np.arange(phase, seconds, PERIOD_S):
                waits.append(browser.rate(start + due))
                if pictures:
                    fetches.extend(browser.fetch_newest(fetchers))

        list(raters.map(keep_rating, browsers, phases))
    return waits, [fetch.result() for fetch in fetches]


def _ms(waits: Sequence[float], *percentiles: int) -> list[str]:
    return [f"{1000 * wait:.0f} ms" for wait in np.nanpercentile(waits, percentiles)]


def measure(stack: Stack, server: BenchServer, pairs: int, complete: int, options: Any) -> None:
    database, slug = server.environment["DATABASE_URL"].rpartition("/")[2], f"c{pairs}-{complete}"
    server.fill(slug, pairs, complete=complete)
    enrolling = f"from benchmarks.filling import enrol; enrol({slug!r}, {options.raters})"
    browsers = [Browser(server, slug, key) for key in json.loads(server.python(enrolling))]
    pids = server.process.pid, stack.postgres.process.pid
    for pictures in (False, True):
        before = [cpu_seconds(pid) for pid in pids]
        waits, fetches = rate_together(browsers, options.seconds, pictures=pictures)
        spent = [cpu_seconds(pid) - earlier for pid, earlier in zip(pids, before, strict=True)]
        row(
            *(f"{pairs:,}", f"{complete:,}", f"{len(waits):,}", np.isnan([*waits, *fetches]).sum()),
            *_ms(waits, 50, 95, 100),
            *(_ms(fetches, 95) if pictures else ["None fetched"]),
            *(f"{1000 * seconds / len(waits):.1f} ms" for seconds in spent),
            stack.postgres.execute(CONNECTIONS, database)[0][0],
        )
    stored = Counter(key for (key,) in stack.postgres.execute(STORED.format(slug=slug), database))
    assert all(stored[key] == 1 for browser in browsers for key in browser.acknowledged)
    assert not (wrong := stack.postgres.execute(MISCOUNTED, database)), wrong


def main(arguments: Sequence[str] | None = ()) -> None:
    parser = ArgumentParser("python -m benchmarks.crowd", description=__doc__)
    parser.add_argument("--raters", type=int, default=RATERS)
    parser.add_argument("--seconds", type=int, default=DURATION_S, help="of each row")
    parser.add_argument("--campaign", type=int, nargs=2, metavar=("PAIRS", "COMPLETE"))
    options = parser.parse_args(arguments)
    with Stack() as stack, tempfile.TemporaryDirectory() as home:
        settings = stack.settings() | {"PYTHONPATH": f"{ROOT}:{ROOT / 'platform'}"}
        with BenchServer(Path(home), "--no-demo", command="web", **settings) as server:  # type: ignore[arg-type]
            table(
                *("Pairs", "Complete", "Ratings", "Errors", "Median", "p95", "Worst"),
                *("Pictures, p95", "Web CPU a rating", "PostgreSQL CPU", "Connections"),
            )
            for pairs, complete in [options.campaign] if options.campaign else CAMPAIGNS:
                measure(stack, server, pairs, complete, options)
    print("\nEach acknowledged rating is stored once, and all counts equal their rows.")


if __name__ == "__main__":
    main(None)
