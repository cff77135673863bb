"""A real server of one size, with an admin's browser, and the things that several parts need."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import requests

from benchmarks.deferring import UPDATE, asks_again
from benchmarks.features import costs
from benchmarks.measuring import PYTHONPATH, BenchServer
from benchmarks.server import cpu_seconds
from fissura.stacks import sqlite_file

if TYPE_CHECKING:
    from benchmarks.surveys import Client

SEED = 270_106
"""Nothing was tuned on it, nor on those that follow it."""
PAIRS, RATED_PAIRS = 4000, 3334
CSRF = "x" * 32
PATIENCE_S = 900
IDLE_SHARE = 0.15
FAILURES = "SELECT id, title, message FROM jobs_job WHERE state = 'failed'"


class Installation(ExitStack):
    def __init__(self, *, scale: int) -> None:
        super().__init__()
        self.scale, self.seed = scale, SEED + scale
        self.folder = Path(self.enter_context(TemporaryDirectory(prefix="fissura-bench-")))
        self.server = self.new_server("served")
        self.running = self.enter_context(ExitStack())
        self.failures: set[tuple[int, str, str]] = set()

    def __enter__(self) -> Self:
        try:
            self.first_start = self.start()
        except BaseException:
            self.close()
            raise
        return self

    def new_server(self, name: str) -> BenchServer:
        """With a data folder of its own. It is not started."""
        (home := self.folder / name).mkdir()
        return BenchServer(home, "--no-demo", PYTHONPATH=PYTHONPATH)

    def start(self) -> float:
        """Returns the seconds until it answered, but waits until its workers have loaded."""
        began = time.perf_counter()
        self.running.enter_context(self.server)
        lap, used = time.perf_counter() - began, 0.0
        while (now := cpu_seconds(self.server.process.pid)) - used > IDLE_SHARE:
            used = now
            time.sleep(1)
        return lap

    def stop(self) -> None:
        self.running.close()

    @cached_property
    def client(self) -> Client:
        from benchmarks.surveys import Client  # It would swell the processes of `of_python`.

        return Client(self.server)

    @cached_property
    def browser(self) -> requests.Session:
        session = self.enter_context(requests.Session())
        session.trust_env = False
        session.cookies.set(*self.client.headers["Cookie"].split("="))
        session.cookies.set("fissura_csrf", CSRF)
        session.headers.update({"X-CSRFToken": CSRF, "Connection": "close"})
        return session

    def request(self, method: str, path: str, **sent: Any) -> requests.Response:
        response = self.browser.request(method, self.server.url + path, timeout=PATIENCE_S, **sent)
        assert response.ok, (path, response.status_code, response.text[:2000])
        return response

    def submit(self, path: str, fields: dict[str, Any], **files: Path) -> str:
        """Sends a page's form, and returns the path of the next page, once all of it is in."""
        sent = {name: (file.name, file.read_bytes()) for name, file in files.items()}
        response = self.request("POST", path, data=fields, files=sent)
        assert response.history, f"The form at {path} was refused."
        following = response.url.removeprefix(self.server.url)
        if asks_again(response.content):
            self.request("GET", following, headers=UPDATE)
        return following

    def database(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(sqlite_file(self.server.home / "data"), timeout=30))

    def active_model(self, kind: str) -> int:
        with self.database() as database:
            query = "SELECT id FROM registry_modelversion WHERE active AND kind = ?"
            return int(database.execute(query, [kind]).fetchone()[0])

    def wait_until(self, query: str) -> None:
        """It asks the database, which disturbs the server less than asking for a page would."""
        deadline, ready = time.monotonic() + PATIENCE_S, False
        with self.database() as database:
            while not ready:
                time.sleep(0.02)
                ((ready,),) = database.execute(query).fetchall()
                failures = set(database.execute(FAILURES)) - self.failures
                self.failures |= failures
                assert not failures, failures
                assert time.monotonic() < deadline, query

    def settle(self) -> None:
        """Waits until every job has ended."""
        self.wait_until("SELECT count(*) = 0 FROM jobs_job WHERE ended_at IS NULL")

    def cost(self, action: Callable[[], object], *, times: int = 1) -> costs.Cost:
        self.request("GET", "/healthz")  # Signing in is not timed.
        return costs.of_server(self.server, action, times=times)

    def cost_with_jobs(self, action: Callable[[], object]) -> costs.Cost:
        """Until the jobs that it starts have ended."""

        def whole() -> None:
            action()
            self.settle()

        return self.cost(whole)

    @cached_property
    def alone(self) -> BenchServer:
        """A data folder without a server, whose workers would take over a command's jobs."""
        server = self.new_server("alone")
        server.python(
            "from fissura.home import prepare_home; prepare_home();"
            "from inference.registry.versions import register_starters; register_starters()"
        )
        return server

    @cached_property
    def campaign(self) -> str:
        """The slug of an open one, most of whose pairs have three ratings."""
        pairs, rated = PAIRS * self.scale, RATED_PAIRS * self.scale
        self.server.fill("large", pairs, complete=rated, seed=self.seed)
        return "large"
