from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from fissura.commands import FissuraCommand
from fissura.outputs import drafts_for, require_writable
from inference.registry.refusing import refusing
from inference.surveys.commands import add_unrolling_arguments
from inference.tunnels.caveats import caveats
from inference.tunnels.units import FINEST_UNROLLING_MM, USUAL_PIXEL_MM


class Command(FissuraCommand):
    help = "Unroll lidar scans of one tunnel into a depth map of its lining."
    needs_home = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add(
            "clouds",
            nargs="+",
            type=Path,
            metavar="CLOUD",
            help="LAS, LAZ, E57, PLY, PTS, XYZ or CSV",
        )
        add("--out", required=True, type=Path, metavar="DIR")
        add_unrolling_arguments(parser, finest_mm=FINEST_UNROLLING_MM)
        parser.set_defaults(pixel_mm=USUAL_PIXEL_MM, start_chainage=0)

    @refusing()
    def handle(self, *, clouds: list[Path], out: Path, **options: Any) -> str:
        require_writable(out / "report.json")
        from inference.tunnels.unrolling import unroll  # Slow to import.

        with drafts_for(out) as drafts:
            report = unroll(
                clouds,
                drafts,
                start_chainage_m=options["start_chainage"],
                progress=lambda news, share: self.progress(news),
                **{
                    name: options[name]
                    for name in ("pixel_mm", "units", "reverse", "sides", "cylinder")
                },
            )
        lines = [
            f"{out}: {report['length_m']:,.1f} m of tunnel, {report['width_m']:.1f} m wide, with "
            f"{report['lining_area_m2']:,.0f} m\u00b2 of lining, of which "
            f"{report['not_assessed_percent']:.1f} % is not assessed.",
            "Check the fit in sections.png.",
        ]
        return "\n".join([*lines, *caveats(report)])
