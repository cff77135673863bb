"""What an engineer should know before relying on a map."""

from typing import Any

from inference.tunnels.units import SPARSEST_MM

WIDEST_SPREAD_MM, SHORTEST_M, FINE_STEP_MM = 35, 10, 5


def caveats(report: dict[str, Any]) -> list[str]:
    """From an unrolling's report, or from as much of one as a ready map has."""
    found, spacing_mm, pixel_mm = [], report.get("point_spacing_mm", 0), report["pixel_mm"]
    if (step_mm := report.get("coordinate_step_mm", 0)) > FINE_STEP_MM:
        loss = "the joints, so it is not segmented" if step_mm > SPARSEST_MM else "shallow joints"
        found.append(
            f"The scan's coordinates are rounded to {step_mm:g} mm, which hides {loss}. Export it "
            "again from the scanner's data, to 1 mm: in LAS, a scale of 0.001 m."
        )
    if not report["shows_joints"] and step_mm <= SPARSEST_MM:
        points = f"Its points are {spacing_mm:.0f} mm apart, and its" if spacing_mm else "Its"
        found.append(
            f"{points} pixels are {pixel_mm:g} mm wide. The scan shows the lining's shape, but not "
            f"its joints, which need {SPARSEST_MM} mm or less, so it is not segmented."
        )
    if spacing_mm > max(50, 4 * pixel_mm):
        found.append(f"For a map without gaps, give a pixel size of {spacing_mm:.0f} mm.")
    if report.get("method") == "cylinder":
        found.append(
            "Depth is from a cylinder, so it is mostly the tunnel's own shape, and the floor and "
            "cables count as lining."
        )
    elif report.get("depth_spread_mm", 0) > WIDEST_SPREAD_MM:
        found.append(
            f"Depth spreads by {report['depth_spread_mm']:.0f} mm, so the fit may be wrong. "
            "Check the sections."
        )
    elif report.get("length_m", SHORTEST_M) < SHORTEST_M:
        found.append(
            f"In a scan under {SHORTEST_M} m long, part of a bulge is taken for the tunnel's "
            "shape, so it may be up to twice as high as it reads."
        )
    return found
