"""Backing up, restoring and moving a large installation. Its argument is the number of pairs."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.measuring import PYTHONPATH, BenchServer, row, table, timed_command
from benchmarks.stack import Stack

SCAN_BYTES_A_PAIR = 3000


def main(pairs: int = 300_000) -> None:
    with TemporaryDirectory() as scratch, Stack() as stack:
        folder = Path(scratch)
        source = BenchServer(folder, PYTHONPATH=PYTHONPATH)
        source.run("adduser", "admin", "--role", "admin")
        source.fill("large", pairs, complete=pairs)
        (scans := folder / "data/files/scans").mkdir(parents=True)
        with (scans / "large.laz").open("wb") as file:
            for _ in range(pairs // 1000):
                file.write(os.urandom(1000 * SCAN_BYTES_A_PAIR))

        def measure(title: str, home: str, settings: dict[str, str], *command: object) -> None:
            with patch.dict(os.environ, settings, FISSURA_HOME=str(folder / home)):
                row(title, *timed_command(*command))

        team, archive = stack.settings(), folder / "backup.tar"
        megabytes = pairs * SCAN_BYTES_A_PAIR // 10**6
        table(f"{pairs:,} pairs, {3 * pairs:,} ratings, {megabytes} MB of files", "Time", "Memory")
        measure("Backup, embedded", "data", {}, "backup", archive)
        measure("Restore, embedded", "restored", {}, "restore", archive)
        measure("Move to the team stack", "team", team, "move", folder / "data")
        measure("Backup, team stack", "team", team, "backup", archive, "--overwrite")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
