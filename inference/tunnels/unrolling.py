"""From point clouds to a folder with a depth map, in three passes and in flat memory."""

import json
from collections.abc import Callable, Iterator, Sequence
from math import sqrt
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import rasterio

from inference.errors import Unusable
from inference.tunnels import tracing
from inference.tunnels.bearings import take_bearings
from inference.tunnels.clouds import agreed_crs, read_cloud, require_cloud, stated_units
from inference.tunnels.clouds.points import Points
from inference.tunnels.drawing import draw
from inference.tunnels.lining import Lining
from inference.tunnels.mapping import rings_of
from inference.tunnels.sections import chosen_sections, plot_sections
from inference.tunnels.spools import Bays, Spool, batches
from inference.tunnels.surface import RING_M, fit_surface
from inference.tunnels.surface import cylinder as fit_cylinder
from inference.tunnels.units import SPARSEST_MM, UNITS, require_likely, unit_of


def unroll(
    clouds: Sequence[Path],
    folder: Path,
    *,
    pixel_mm: float = 5,
    units: str | None = None,
    start_chainage_m: float = 0,
    reverse: bool = False,
    sides: Sequence[str] = ("left", "right"),
    cylinder: bool = False,
    progress: Callable[[str, float], None] = lambda news, share: None,
) -> dict[str, Any]:
    """Fills the folder, which must exist, and returns the report.

    Chainage rises to the east or north, unless `reverse`. Sides are as seen looking that way.
    """
    for cloud in clouds:
        require_cloud(cloud)
    stated = (UNITS[units],) * 2 if units else _agreed_units(clouds)
    agreed_crs(clouds)
    with TemporaryDirectory(prefix=".points-", dir=folder) as scratch:
        spool = Spool(Path(scratch, "cloud"), _chunks(clouds, progress))
        progress(f"Fitting the centreline to {spool.count:,} points.", 0.4)
        metres = np.array([[stated[0]], [stated[0]], [stated[1]]]) if stated else np.ones((3, 1))
        ahead, width = take_bearings(spool.sample * metres)
        if not stated:
            scale = UNITS[unit_of(width)]
            metres, width = metres * scale, width * scale
        require_likely(width)
        find = tracing.principal_axis if cylinder else tracing.trace
        line, start_m, end_m = find(spool.sample * metres, -ahead if reverse else ahead, width)
        bays = Bays(Path(scratch), float(end_m - start_m))
        for chunk in spool:
            located = [line.locate(points * metres) for points in batches(chunk)]
            along, angle, radius = map(np.concatenate, zip(*located, strict=True))
            bays.add(along - start_m, angle, radius)
        spool.path.unlink()
        progress("Fitting the sections.", 0.6)
        rings = np.concatenate([rings_of(bays, bay) for bay in range(bays.count)])
        rings = rings[: int(bays.length_m / RING_M) + 1]
        surface = fit_cylinder(rings) if cylinder else fit_surface(rings)
        lining = Lining(
            line, surface, start_m, bays.length_m, start_chainage_m, spool.origin, metres
        )
        drawn = draw(
            lining,
            bays,
            rings,
            folder,
            pixel_m=pixel_mm / 1000,
            filtered=not cylinder,
            progress=lambda share: progress(
                f"Drawing the depth map: {share:.0%}.", 0.65 + share / 3
            ),
        )
    lining.save(folder / "lining.npz")
    np.save(folder / "sections.npy", sections := chosen_sections(rings))
    plot_sections(lining, sections, sides).save(folder / "sections.png")
    area_m2, mapped_m2 = lining.area_m2(), drawn.mapped_px * (pixel_mm / 1000) ** 2
    spacing_mm = 1000 * sqrt(area_m2 / drawn.points)
    *plan_mm, height_mm = (1000 * spool.steps * metres[:, 0]).round(1).tolist()
    step_mm = max(min(plan_mm), height_mm)  # A trolley's profiles may each have one x or one y.
    inwards_mm, chainage_m, across_m = drawn.most_inwards
    ends = lining.in_cloud([start_chainage_m, start_chainage_m + lining.length_m], 0)
    report = {
        "files": [cloud.name for cloud in clouds],
        "method": "cylinder" if cylinder else "fitted",
        "points": spool.count,
        "lining_points": drawn.points,
        "metres_per_unit": float(metres[0, 0]),
        "units_from": "option" if units else "file" if stated else "width",
        "pixel_mm": pixel_mm,
        "start_chainage_m": start_chainage_m,
        "end_chainage_m": start_chainage_m + lining.length_m,
        "crown_at_start": ends[:, 0].tolist(),
        "crown_at_end": ends[:, 1].tolist(),
        "sides": {"bottom": sides[0], "top": sides[1]},
        "length_m": lining.length_m,
        "width_m": lining.width_m(),
        "lining_area_m2": area_m2,
        "not_assessed_percent": max(0, 100 - 100 * mapped_m2 / area_m2),
        "point_spacing_mm": spacing_mm,
        "coordinate_step_mm": step_mm,
        "shows_joints": max(spacing_mm, pixel_mm, step_mm) <= SPARSEST_MM,
        "depth_spread_mm": drawn.spread_mm,
        "greatest_bulge": {
            "mm": inwards_mm,
            "chainage_m": chainage_m,
            "side": sides[across_m > 0],
            "from_crown_m": abs(across_m),
        },
    }
    with rasterio.open(folder / "depth.tif", "r+") as file:
        file.update_tags(SHOWS_JOINTS="yes" if report["shows_joints"] else "no")
    (folder / "report.json").write_text(json.dumps(report, indent=2) + "\n")
    return report


def _chunks(clouds: Sequence[Path], progress: Callable[[str, float], None]) -> Iterator[Points]:
    for number, cloud in enumerate(clouds):
        progress(f"Reading {cloud.name}.", 0.4 * number / len(clouds))
        yield from read_cloud(cloud)


def _agreed_units(clouds: Sequence[Path]) -> tuple[float, float] | None:
    stated = {units: cloud for cloud in clouds if (units := stated_units(cloud))}
    if len(stated) > 1:
        first, second, *_ = stated.values()
        raise Unusable(f"{first} and {second} are in different units. Export both in one system.")
    return next(iter(stated), None)
