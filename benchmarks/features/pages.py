"""The tables of pages: all that answers a GET, with its time and its count of queries."""

import json
import statistics
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched, chain
from pkgutil import resolve_name
from typing import Any, NamedTuple

from benchmarks.deferring import UPDATE
from benchmarks.features.installations import Installation
from benchmarks.features.timings import duration
from benchmarks.measuring import row, seconds, table

ROWS, PARTS = 30, 4
"""Added to each list of the installation, and to each list of one campaign, case or survey."""
LAPS, QUICK_S, QUICK_AT_FIRST_S = 3, 0.05, 0.2
KINDS = {"html": "Page", "json": "JSON", "png": "Image", "jpeg": "Image"}


class Visit(NamedTuple):
    gives: str
    queries: int
    first_seconds: float
    seconds: float


def _made(name: str, site: Installation) -> Any:
    """The other parts' modules are imported late, as they would swell those of `of_python`."""
    return resolve_name(f"{__package__}.{name}")(site)


def _listed(site: Installation) -> list[dict[str, Any]]:
    """The server is stopped while rows are added and queries counted."""
    large = {
        "campaign": site.campaign,
        "survey": _made("tunnels:surveyed", site).pk,
        "deck": _made("decks:surveyed", site).pk,
        "table": _made("tables:upload", site).split("/")[2],
    }
    _made("queries:grow_library", site)
    site.stop()
    call = f"print_pages({ROWS * site.scale}, {PARTS * site.scale}, **{large})"
    listed = site.server.python(f"from {__package__}.listing import print_pages; {call}")
    site.start()
    return json.loads(listed)


def visit(*sites: Installation) -> list[dict[str, Visit]]:
    """They are filled side by side, and then timed in turn."""
    with ThreadPoolExecutor() as pool:
        listings = list(pool.map(_listed, sites))
    return [_visit(site, listed) for site, listed in zip(sites, listings, strict=True)]


def _visit(site: Installation, listed: list[dict[str, Any]]) -> dict[str, Visit]:
    """Of a route that is asked about several things, the longest time and the most queries."""
    visits: dict[str, Visit] = {}
    for page in listed:
        found, name = _timed(site, page), f"`{page['address']}`" + ", its figures" * page["update"]
        both = found, visits.get(name, found)
        slower = max(both, key=lambda each: each.seconds)
        visits[name] = slower._replace(queries=max(each.queries for each in both))
    assert any(name.endswith("figures") for name in visits), "Only empty shells were timed."
    return visits


def _timed(site: Installation, page: dict[str, Any]) -> Visit:
    headers = {"Cookie": f"fissura_session={page['session']}"} | (UPDATE if page["update"] else {})
    fetch = partial(site.server.call, "GET", page["path"], **headers)

    def lap() -> float:
        if page["update"]:  # As in a campaign that is under way, the last figures are out of date.
            _made("campaigns:raters", site)["API"].rate()
        return seconds(fetch)

    first, gives = lap(), KINDS.get(page["kind"].partition("/")[2], "File")
    later = statistics.median(lap() for _ in range(1 if gives == "File" and first > 1 else LAPS))
    gives = gives if page["status"] == 200 else f"Status {page['status']}"
    return Visit(gives, page["queries"], first, later)


def print_tables(onefold: dict[str, Visit], tenfold: dict[str, Visit]) -> None:
    def queries(name: str) -> str:
        return " / ".join(map(str, dict.fromkeys(each.queries for each in both[name])))

    both = {name: (onefold[name], large) for name, large in tenfold.items()}
    slow = [
        name
        for name, large in tenfold.items()
        if large.seconds >= QUICK_S or large.first_seconds >= QUICK_AT_FIRST_S
    ]
    table("Address", "Gives", "Small", "Tenfold", "Tenfold, first time", "Queries")
    for name in sorted(slow, key=lambda name: -tenfold[name].seconds):
        small, large = both[name]
        laps = map(duration, (small.seconds, large.seconds, large.first_seconds))
        row(name, large.gives, *laps, queries(name))
    quick = [
        (
            name + f" ({large.gives.lower()})" * large.gives.startswith("Status"),
            f"{1000 * small.seconds:.0f} / {1000 * large.seconds:.0f}",
            queries(name),
        )
        for name, (small, large) in sorted(both.items())
        if name not in slow
    ]
    print(
        f"\n<details><summary>The other {len(quick)} take under {duration(QUICK_S)}, and under "
        f"{duration(QUICK_AT_FIRST_S)} the first time</summary>"
    )
    table(*("Address", "Small / tenfold, ms", "Queries") * 2)
    for cells in batched(quick, 2, strict=False):
        row(*chain(*cells))
    print("\n</details>")
