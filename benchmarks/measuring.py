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
from typing import Any

from benchmarks.server import Server

ROOT = Path(__file__).parents[1]
PYTHONPATH = f"{ROOT}:{ROOT}/platform"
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


def peak_bytes(status: str) -> int:
    """From a process's `status` in /proc. What `getrusage` gives is inherited from its parent."""
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])


def command_peak(*arguments: object, **options: Any) -> int:
    """Runs a `fissura` command, and returns its peak memory in bytes."""
    peak = (
        "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()));"
        "from fissura.__main__ import main; main()"
    )
    command = [sys.executable, "-c", peak, *map(str, arguments)]
    ended = subprocess.run(command, capture_output=True, text=True, **options)
    assert not ended.returncode, ended.stderr[-2000:]
    return peak_bytes(ended.stdout)


def timed_command(*arguments: object) -> tuple[str, str]:
    """The wall-clock time and the peak memory of a `fissura` command."""
    start, peak = time.perf_counter(), command_peak(*arguments)
    return f"{time.perf_counter() - start:.1f} s", f"{peak / 1e9:.2f} GB"


class BenchServer(Server):
    def fill(self, slug: str, pairs: int, *, complete: int = 0, seed: int = 0) -> None:
        call = f"fill({slug!r}, {pairs}, complete={complete}, seed={seed})"
        self.python(f"from benchmarks.filling import fill; {call}")

    def admin_headers(self) -> dict[str, str]:
        """With these, a request reaches both the pages and the API as an admin."""
        token = self.run("adduser", "bench", "--role", "admin", "--token")
        cookies = self.python(
            "from django.test import Client; from fissura.accounts.models import User;"
            "c = Client(); c.force_login(User.objects.get(username='bench'),"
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
        BenchServer(Path(home), "--no-demo", PYTHONPATH=PYTHONPATH) as server,
    ):
        time.sleep(8)  # The workers load their libraries.
        yield server
