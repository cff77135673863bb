"""Starting, backing up and restoring."""

from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.features.costs import Cost, of_command
from benchmarks.features.installations import Installation
from benchmarks.features.timings import Timing
from benchmarks.measuring import peak_bytes


def start(site: Installation) -> Iterator[Timing]:
    if site.scale > 1:
        return
    processes = psutil.Process(site.server.process.pid).children(recursive=True)
    peak = max(peak_bytes(Path(f"/proc/{each.pid}/status").read_text()) for each in processes)
    yield Timing(
        "First start", "An empty folder, `--no-demo`", "Command", Cost(site.first_start, peak)
    )
    for command in ("--help", "segment --help"):
        cost = of_command(site.server, *command.split(), times=3)
        yield Timing(f"`fissura {command}`", "", "Command", cost)


def back_up(site: Installation) -> Iterator[Timing]:
    assert site.campaign
    archive, given = site.folder / "backup.tar", "All that the rows above made"
    yield Timing("Backup", given, "Command", of_command(site.server, "backup", archive))
    restoring = of_command(site.new_server("restored"), "restore", archive)
    yield Timing("Restore", "That backup", "Command", restoring)
