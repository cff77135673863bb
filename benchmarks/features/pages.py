"""The table of pages: all that answers a GET, with its time and its count of queries."""

import json
from functools import partial
from pkgutil import resolve_name
from typing import NamedTuple

from benchmarks.features.installations import Installation
from benchmarks.features.timings import duration
from benchmarks.measuring import row, seconds, table

ROWS, PARTS = 30, 4
"""Added to each list of the installation, and to each list of one campaign, case or survey."""
LAPS, SLOW_S = 3, 1
KINDS = {
    "text/html": "Page",
    "application/json": "JSON",
    "image/png": "Image",
    "image/jpeg": "Image",
}


class Visit(NamedTuple):
    kind: str
    queries: int
    first_seconds: float
    seconds: float


def visit(site: Installation) -> dict[str, Visit]:
    """The slowest of each route. The server is stopped while rows are added and queries counted."""
    large = {"campaign": site.campaign}
    for name, module in {"survey": "tunnels", "deck": "decks"}.items():
        large[name] = resolve_name(f"{__package__}.{module}:surveyed")(site).pk
    large["table"] = resolve_name(f"{__package__}.tables:upload")(site).split("/")[2]
    resolve_name(f"{__package__}.queries:grow_library")(site)
    site.stop()
    call = f"print_pages({ROWS * site.scale}, {PARTS * site.scale}, **{large})"
    listed = site.server.python(f"from {__package__}.listing import print_pages; {call}")
    site.start()
    visits = {}
    for pattern, path, session, status, kind, queries in json.loads(listed):
        fetch = partial(site.server.call, "GET", path, Cookie=f"fissura_session={session}")
        first = seconds(fetch)
        later = seconds(fetch, times=1 if first > SLOW_S else LAPS)
        gives = KINDS.get(kind, "File") if status == 200 else f"Status {status}"
        found = Visit(gives, queries, first, later)
        visits[pattern] = max(found, visits.get(pattern, found), key=lambda each: each.seconds)
    return visits


def print_table(usual: dict[str, Visit], tenfold: dict[str, Visit]) -> None:
    table("Address", "Gives", "Usual", "Tenfold", "Tenfold, first time", "Queries")
    for pattern, large in sorted(tenfold.items(), key=lambda item: -item[1].seconds):
        small = usual[pattern]
        laps = map(duration, (small.seconds, large.seconds, large.first_seconds))
        row(f"`{pattern}`", large.kind, *laps, f"{small.queries} / {large.queries}")
