"""How truly and how fast simulated scans are unrolled. Nothing was tuned on these seeds."""

import json
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import laspy
import numpy as np
import rasterio

from benchmarks.measuring import row, seconds, table, timed_command
from inference.tunnels.simulation.scans import Scan
from inference.tunnels.unrolling import unroll

SCANS = {
    "Horseshoe": Scan(seed=101),
    "Horseshoe, 8 m wide, on a 120 m curve": Scan(
        seed=102, length_m=60, width_m=8, curve_radius_m=-120, heading_deg=80, spacing_m=0.015
    ),
    "Ellipse": Scan(seed=103, profile="ellipse", heading_deg=-20, grade=-0.03),
    "Arch on walls": Scan(seed=104, profile="arch", width_m=3.6, curve_radius_m=900),
    "Horseshoe, 3 m long": Scan(seed=105, length_m=3, damage=False),
}


def measure(scan: Scan, folder: Path) -> dict[str, float]:
    """The unrolled scan over the truth, so that 1 is perfect."""
    report = json.loads((folder / "report.json").read_text())
    layers = {}
    for name in ("depth", "deformation"):
        with rasterio.open(folder / f"{name}.tif") as file:
            rows, columns = np.indices(file.shape) + 0.5
            layers[name] = (file.read(1), *(file.transform @ (columns, rows)))
    depth, along, across = layers["depth"]
    seen = np.isfinite(depth)
    ratios = {
        "spread": depth[seen].std() / (1000 * scan.relief(along[seen], across[seen])).std(),
        "area": report["lining_area_m2"] / (2 * scan.half_girth_m * scan.length_m),
    }
    if scan.damage:
        sound = 1000 * replace(scan, damage=False).relief(along, across)
        inside = np.maximum(abs(along - scan.spall_at[0]), abs(across - scan.spall_at[1])) < 0.9
        ratios["spall"] = np.nanmean((depth - sound)[inside]) / -20
        moved, along, across = layers["deformation"]
        near = np.hypot(along - scan.bulge_at[0], across - scan.bulge_at[1]) < 0.5
        ratios["bulge"] = np.nanmax(moved[near]) / 30
    return {name: float(ratio) for name, ratio in ratios.items()}


def onto_a_given_cylinder(path: Path, scan: Scan) -> None:
    """The baseline. It fits nothing, and writes nothing."""
    heading = np.radians(scan.heading_deg)
    axes = np.array(
        [[np.cos(heading), np.sin(heading), 0], [np.sin(heading), -np.cos(heading), 0], [0, 0, 1]]
    )
    shape = (int(scan.length_m / 0.005), int(np.pi * scan.width_m / 0.005))
    sums, counts = np.zeros((2, shape[0] * shape[1]))
    cloud = laspy.read(path)
    along, right, up = axes @ (cloud.xyz - scan.origin).T
    rows = (along / 0.005).astype(int).clip(0, shape[0] - 1)
    columns = ((np.arctan2(right, up) / np.pi + 1) / 2 * (shape[1] - 1)).astype(int)
    cells = rows * shape[1] + columns
    sums += np.bincount(cells, np.hypot(right, up) - scan.width_m / 2, len(sums))
    counts += np.bincount(cells, minlength=len(sums))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        cloud, out = Path(scratch, "scan.las"), Path(scratch)
        table("Scan", "Spread", "Spread on a cylinder", "Area", "Bulge", "Spall")
        for title, scan in SCANS.items():
            unroll([scan.write(cloud)], out, pixel_mm=10, cylinder=True)
            cylinder = measure(replace(scan, damage=False), out)["spread"]
            unroll([cloud], out, pixel_mm=10)
            found = {name: f"{ratio:.3f}" for name, ratio in measure(scan, out).items()}
            row(
                title,
                found["spread"],
                f"{cylinder:.0f}",
                *(found.get(n, "") for n in ("area", "bulge", "spall")),
            )
        table(
            "Length", "Points", "Unrolling", "Baseline", "Ratio", "The command", "Its peak memory"
        )
        for length_m in (20, 100, 300):
            scan = Scan(seed=106, length_m=length_m, spacing_m=0.0056)
            scan.write(cloud)
            with laspy.open(cloud) as file:
                points = file.header.point_count
            ours, beside = seconds(lambda: unroll([cloud], out)), ["", ""]
            if length_m < 300:  # The baseline holds the whole cloud in memory.
                theirs = seconds(partial(onto_a_given_cylinder, cloud, scan))
                beside = [f"{theirs:.1f} s", f"{ours / theirs:.1f}x"]
            command = timed_command("unroll", cloud, "--out", out)
            row(f"{length_m} m", f"{points:,}", f"{ours:.1f} s", *beside, *command)
