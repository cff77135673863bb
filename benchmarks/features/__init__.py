"""Every feature through each interface, and every page, at a small size and at ten times it.

A part is a function that takes an installation and yields its timings. `python -m benchmarks
features PART...` runs only those named.
"""

import os
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pkgutil import resolve_name

from benchmarks.features import pages, timings
from benchmarks.features.installations import Installation

PARTS = {
    "start": "operations:start",
    "campaign": "campaigns:create",
    "patterns": "campaigns:patterns",
    "rating": "campaigns:rate",
    "agreement": "tables:agreement",
    "import": "tables:import_table",
    "export": "tables:export",
    "training": "similarity:train",
    "choosing": "similarity:choose",
    "scoring": "similarity:score",
    "queries": "queries:ask",
    "cases": "queries:import_cases",
    "tracing": "photos:trace",
    "marking": "photos:mark",
    "masks": "masks:learn",
    "segment": "segmenting:segment_map",
    "unroll": "tunnels:unroll_scan",
    "tunnel": "tunnels:survey",
    "review": "tunnels:review",
    "thermal": "decks:convert",
    "deck": "decks:survey",
    "rulings": "decks:rule",
    "backup": "operations:back_up",
}
NAMES = [*PARTS, "pages"]


def main(names: Sequence[str] = ()) -> None:
    if unknown := set(names) - {*NAMES}:
        sys.exit(f"There is no part {unknown.pop()}. Choose from {', '.join(NAMES)}.")
    began, chosen = time.monotonic(), [name for name in NAMES if name in (names or NAMES)]
    failed: list[str] = []

    @contextmanager
    def going_on_after(name: str) -> Iterator[None]:
        try:
            yield
        except Exception:
            traceback.print_exc()
            failed.append(name)

    with Installation(scale=1) as small, Installation(scale=10) as tenfold:
        if parts := [name for name in chosen if name in PARTS]:
            timings.print_headings()
        for name in parts:
            with going_on_after(name):
                part = resolve_name(f"{__name__}.{PARTS[name]}")
                timings.print_rows([*part(small)], [*part(tenfold)])
        if "pages" in chosen:
            with going_on_after("pages"):
                pages.print_tables(*pages.visit(small, tenfold))
    minutes = (time.monotonic() - began) / 60
    print(f"\nThe run took {minutes:.1f} minutes on {os.cpu_count()} cores.")
    if failed:
        sys.exit(f"These parts failed, and have no rows: {', '.join(failed)}.")
