"""What a survey found, in the sentences that its page and its report share."""

from typing import Any

from django.db.models import Avg

from inference.surveys.jobs.counting import NOTABLE_LOSS_MM
from inference.surveys.models import Survey
from inference.tunnels.caveats import caveats

Rows = list[tuple[str, str]]
HOPELESS_RISK = 0.7
UNITS_FROM = {"option": "as given", "file": "as the file says", "width": "judged by its width"}


def findings(survey: Survey) -> Rows:
    frame, facts, totals = survey.frame, survey.facts, survey.inventory
    rows = [
        ("Chainage", frame.stretch),
        ("Lining", f"{facts['lining_area_m2']:,.1f} m\u00b2, in {facts['pixel_mm']:g} mm pixels"),
    ]
    if "method" in facts:
        shape = "a cylinder" if survey.cylinder else "its fitted shape"
        unit = f"{facts['metres_per_unit']:.4g} m, {UNITS_FROM[facts['units_from']]}"
        rows.append(("Unrolled", f"Onto {shape}. One unit of the scan is {unit}"))
    missed = facts.get("not_assessed_percent")
    if totals:
        missed = max(0, 100 - 100 * totals["assessed_m2"] / facts["lining_area_m2"])
    if missed is not None:
        rows.append(("Not assessed", f"{missed:.1f} %: holes, clutter and zones that are left out"))
    return [*rows, *(_block_rows(totals) if totals else []), ("Greatest bulge", _bulge(survey))]


def warnings(survey: Survey) -> list[str]:
    found = caveats(survey.facts)
    if (survey.patches.aggregate(mean=Avg("risk"))["mean"] or 0) > HOPELESS_RISK:
        found.append(
            "The model makes little sense of this lining, so its blocks cannot be relied on. Check "
            "the pixel size, and for a depth map whether higher values are further from the track."
        )
    return found


def stated_facts(survey: Survey) -> dict[str, Any]:
    """The map's facts, with places in the survey's present chainage and sides."""
    if not survey.facts:
        return {}
    frame, facts = survey.frame, dict(survey.facts)
    for name in ("start_chainage_m", "end_chainage_m", "top_m"):
        facts[name] = getattr(frame, name)
    if bulge := facts.get("greatest_bulge"):
        side = frame.sides[bulge["side"] == "right"]
        chainage_m = frame.start_chainage_m + bulge["chainage_m"]
        facts["greatest_bulge"] = bulge | {"chainage_m": chainage_m, "side": side}
    return facts


def _block_rows(totals: dict[str, Any]) -> Rows:
    whole, spalled = totals["whole"], totals["spalled"]
    loss = "Not measured: it needs depths in known units, and several blocks"
    if spalled is not None:
        loss = f"{NOTABLE_LOSS_MM} mm or more in {spalled:,} block{'s' * (spalled != 1)}"
    return [
        ("Blocks", f"{whole:,} whole, and {totals['blocks'] - whole:,} cut or partly hidden"),
        ("Without blocks", f"{totals['unresolved_m2']:,.1f} m\u00b2, where no joints enclose any"),
        ("Face loss", loss),
    ]


def _bulge(survey: Survey) -> str:
    if survey.facts.get("method") != "fitted":
        return "Not measured: it needs a scan that is unrolled onto its fitted shape"
    bulge = stated_facts(survey)["greatest_bulge"]
    return (
        f"{bulge['mm']:.0f} mm, at {bulge['chainage_m']:,.1f} m, {bulge['from_crown_m']:.1f} m "
        f"from the crown, {bulge['side']}"
    )
