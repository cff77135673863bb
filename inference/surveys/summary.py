"""What a survey found, in the sentences that its page and its report share."""

from inference.surveys.jobs.counting import NOTABLE_LOSS_MM
from inference.surveys.models import Survey

Rows = list[tuple[str, str]]


def coverage_rows(survey: Survey) -> Rows:
    frame, facts, totals = survey.frame, survey.facts, survey.inventory
    area_m2, pixel = facts["lining_area_m2"], f"in pixels of {facts['pixel_mm']:g} mm"
    rows = [
        ("Chainage", f"{frame.start_chainage_m:,.1f} to {frame.end_chainage_m:,.1f} m"),
        ("Lining", f"{area_m2:,.1f} m\u00b2, {pixel}"),
    ]
    missed = facts.get("not_assessed_percent")
    if totals:
        missed = max(0, 100 - 100 * totals["assessed_m2"] / area_m2)
    if missed is not None:
        rows.append(("Not assessed", f"{missed:.1f} %: holes, clutter and zones that are left out"))
    if totals:
        hidden = totals["blocks"] - totals["whole"]
        rows += [
            (
                "Blocks",
                f"{totals['whole']:,} whole, and {hidden:,} cut by an edge or partly hidden",
            ),
            (
                "Without blocks",
                f"{totals['unresolved_m2']:,.1f} m\u00b2, where no joints enclose any",
            ),
            ("Face loss", _face_loss(totals["spalled"])),
        ]
    if bulge := facts.get("greatest_bulge"):
        chainage_m = frame.start_chainage_m + bulge["chainage_m"]
        across_m = bulge["from_crown_m"] * (1 if bulge["side"] == "right" else -1)
        where = frame.describe(*frame.in_pixels(chainage_m, across_m))
        rows.append(("Greatest bulge", f"{bulge['mm']:.0f} mm, at {where}"))
    return rows


def too_sparse(survey: Survey) -> str:
    if survey.facts["shows_joints"]:
        return ""
    spacing_mm, pixel_mm = survey.facts.get("point_spacing_mm"), survey.facts["pixel_mm"]
    points = f"Its points are {spacing_mm:.0f} mm apart, and its" if spacing_mm else "Its"
    said = (
        f"{points} pixels are {pixel_mm:g} mm wide. The scan shows the lining's shape but not its "
    )
    said += "joints, which need 15 mm or less, so it was not segmented."
    if spacing_mm and spacing_mm > max(50, 4 * pixel_mm):
        said += f" For a map without gaps, set the pixel size to {spacing_mm:.0f} mm."
    return said


def _face_loss(spalled: int | None) -> str:
    if spalled is None:
        return "Not measured: it needs depths in known units"
    return f"{NOTABLE_LOSS_MM} mm or more in {spalled:,} block{'s' * (spalled != 1)}"
