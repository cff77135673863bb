"""A brick tunnel: unrolling its scan, its survey, its review and its report."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from benchmarks.features import surveying
from benchmarks.features.costs import Contest, of_command, of_python
from benchmarks.features.installations import Installation
from benchmarks.features.timings import Timing
from benchmarks.unrolling import onto_a_given_cylinder
from inference.tunnels.simulation.scans import Scan
from inference.tunnels.simulation.styles import STYLES
from inference.tunnels.unrolling import unroll

LENGTH_M, SPACING_M = 1.5, 0.0056
LAYERS = ("lining", "joints", "risk", "blocks", "loss", "depth", "deformation", "more")
CORRECTIONS = 3


def _scan(scale: int, seed: int) -> Scan:
    length_m, brick = LENGTH_M * scale, STYLES["brick"]
    return Scan(seed=seed, length_m=length_m, spacing_m=SPACING_M, masonry=brick, damage=False)


@cache
def _cloud(site: Installation) -> Path:
    return _scan(site.scale, site.seed).write(site.folder / "scan.laz")


def _size(site: Installation) -> str:
    return f"{LENGTH_M * site.scale:g} m of scan, a point every {1000 * SPACING_M:g} mm"


@cache
def surveyed(site: Installation) -> surveying.Surveyed:
    return surveying.upload(site, _cloud(site), "/api/surveys/")


def unroll_scan(site: Installation) -> Iterator[Timing]:
    what = "Unrolling", _size(site)
    command = "unroll", _cloud(site), "--out", "unrolled"
    yield Timing(*what, "Command", of_command(site.server, *command))
    cost = of_python(_unrolling, _cloud(site), _scan(site.scale, site.seed))
    yield Timing(*what, "Python", cost, "binning onto a given cylinder")


def _unrolling(cloud: Path, scan: Scan) -> Contest:
    (folder := cloud.with_suffix("")).mkdir()
    return lambda: unroll([cloud], folder), lambda: onto_a_given_cylinder(cloud, scan)


def survey(site: Installation) -> Iterator[Timing]:
    *_, whole = timings = [*surveying.uploading("Tunnel survey", _size(site), surveyed(site))]
    yield from timings
    if site.scale == 1:
        cost = of_command(site.alone, "survey", _cloud(site))
        yield whole._replace(interface="Command", cost=cost)


def review(site: Installation) -> Iterator[Timing]:
    page, call = surveyed(site).page, site.client.call

    def correct() -> None:
        patch = call("POST", f"/api{page}next/", {"order": "random"})
        ends = [patch["box"][1::-1], patch["box"][:1:-1]]
        edits: list[dict[str, object]] = [{"action": "draw", "points": ends}, {"action": "accept"}]
        for base, edit in enumerate(edits):
            seen = {"base": base, "assessment": patch["assessment"]}
            call("POST", f"/api/patches/{patch['id']}/", {**edit, **seen})

    shape = call("GET", f"/api{page}")["facts"]["shape"]
    yield Timing(
        "A tunnel's tile", "That survey", "Page", surveying.tile(site, page, shape, LAYERS)
    )
    cost = site.cost(correct, times=CORRECTIONS)
    yield Timing("Dealing, correcting and accepting a patch", "That survey", "Page, API", cost)
    yield Timing("A tunnel's report", "That survey", "Page, API", surveying.report(site, page))
