"""What the benchmarks share."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.server import Server

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("FISSURA_TEST_DATA", "../shared/data")).resolve()


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(*headings: str) -> None:
    print()
    row(*headings)
    row(*["---"] * len(headings))


def seconds(action: Callable[[], object], *, times: int = 1) -> float:
    """The median wall-clock time."""
    laps = []
    for _ in range(times):
        start = time.perf_counter()
        action()
        laps.append(time.perf_counter() - start)
    return statistics.median(laps)


def timed_command(*arguments: object) -> tuple[str, str]:
    """The wall-clock time and the peak memory of a `fissura` command."""
    peak = "import fissura.__main__ as m; m.main(); print(open('/proc/self/status').read())"
    command = [sys.executable, "-c", peak, *map(str, arguments)]
    start = time.perf_counter()
    output = subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True)
    kilobytes = int(re.findall(r"VmHWM:\s*(\d+)", output)[0])
    return f"{time.perf_counter() - start:.1f} s", f"{kilobytes / 1e6:.2f} GB"


class BenchServer(Server):
    def fill(self, slug: str, pairs: int, *, complete: int = 0) -> None:
        self.python(
            f"from benchmarks.filling import fill; fill({slug!r}, {pairs}, complete={complete})"
        )

    def admin_headers(self) -> dict[str, str]:
        """With these, a request reaches both the pages and the API as an admin."""
        token = self.run("adduser", "admin", "--role", "admin", "--token")
        cookies = self.python(
            "from django.test import Client; from fissura.accounts.models import User;"
            "c = Client(); c.force_login(User.objects.get(username='admin'),"
            " 'django.contrib.auth.backends.ModelBackend'); print(c.cookies)"
        )
        return {"token": token, "Cookie": re.findall(r"fissura_session=\w+", cookies)[0]}

    def get(self, path: str, **headers: str) -> bytes:
        status, content = self.call("GET", path, **headers)
        assert status == 200, (path, status)
        return content


@contextmanager
def fissura() -> Iterator[BenchServer]:
    with (
        tempfile.TemporaryDirectory() as home,
        BenchServer(Path(home), "--no-demo", PYTHONPATH=str(ROOT)) as server,
    ):
        time.sleep(8)  # The workers load their libraries.
        yield server
