"""What an action costs, through a server, as a command, or in Python."""

import statistics
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks.measuring import command_peak, peak_bytes, seconds
from benchmarks.server import Server

Action = Callable[[], object]
Contest = tuple[Action, Action | None]
"""Fissura's way, and a baseline's if there is one."""

MOST_LAPS, ENOUGH_S = 5, 2


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int
    baseline_seconds: float | None = None


def median_seconds(action: Action) -> float:
    """What is quick is repeated."""
    laps: list[float] = []
    while len(laps) < MOST_LAPS and sum(laps) < ENOUGH_S:
        laps.append(seconds(action))
    return statistics.median(laps)


def of_server(server: Server, action: Action, *, times: int = 1) -> Cost:
    """The memory is that of the process which did most of the work."""
    processes = psutil.Process(server.process.pid).children(recursive=True)
    before = {process: sum(process.cpu_times()[:2]) for process in processes}
    for process in processes:
        Path(f"/proc/{process.pid}/clear_refs").write_text("5")  # Its peak starts afresh.
    lap = seconds(action, times=times)
    busiest = max(processes, key=lambda process: sum(process.cpu_times()[:2]) - before[process])
    return Cost(lap, peak_bytes(Path(f"/proc/{busiest.pid}/status").read_text()))


def of_command(server: Server, *arguments: object, times: int = 1) -> Cost:
    """On the data of a server, which need not be running."""
    peaks: list[int] = []
    place = {"env": server.environment, "cwd": server.home}
    lap = seconds(lambda: peaks.append(command_peak(*arguments, **place)), times=times)
    return Cost(lap, max(peaks))


def of_python(prepare: Callable[..., Contest], *arguments: Any) -> Cost:
    """In a new process. Neither its imports nor `prepare` are timed."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_contend, prepare, *arguments).result()


def _contend(prepare: Callable[..., Contest], *arguments: Any) -> Cost:
    ours, theirs = prepare(*arguments)
    lap, peak = median_seconds(ours), peak_bytes(Path("/proc/self/status").read_text())
    return Cost(lap, peak, theirs and median_seconds(theirs))
