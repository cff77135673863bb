from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Any

from fissura.commands import FissuraCommand, number
from fissura.errors import Refused
from fissura.outputs import drafts_for, require_writable
from inference.decks.thermal.units import TITLES, UNITS, Units
from inference.registry.commands import (
    add_sampling_arguments,
    chosen_model,
)
from inference.registry.refusing import refusing
from inference.segmentation.cards import Samples
from inference.segmentation.kinds import KINDS
from inference.segmentation.rasters import Raster, open_raster, require_raster


class Command(FissuraCommand):
    help = "Segment rasters, with maps of uncertainty and a risk for each patch."
    needs_home = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("rasters", nargs="+", type=Path, metavar="RASTER")
        parser.add_argument("--kind", required=True, choices=list(KINDS))
        parser.add_argument("--out", required=True, type=Path, metavar="DIR")
        add_sampling_arguments(parser)
        parser.add_argument(
            "--reduce",
            type=number(0.25, 64),
            metavar="R",
            help="show the model the raster R times smaller (as suits the size of its blocks)",
        )
        parser.add_argument(
            "--pixel-mm",
            type=number(0.001, 10_000),
            metavar="P",
            help="to report areas in m\u00b2 (for delamination, by the file's georeferencing)",
        )
        parser.add_argument(
            "--units", choices=UNITS, help="for delamination: of the files' values, if in doubt"
        )
        parser.add_argument(
            "--night",
            action="store_true",
            help="for delamination: the deck was cooling, so defects are colder than the rest",
        )

    @refusing()
    def handle(self, *, rasters: list[Path], kind: str, out: Path, **options: Any) -> str:
        thermal = KINDS[kind].signal == "heat"
        if not thermal and (options["units"] or options["night"]):
            raise Refused(f"--units and --night are for delamination, not {kind}. Leave them out.")
        _check(rasters, out, thermal=thermal)
        path, name = chosen_model(kind, options["model"])
        # These load torch, which takes seconds that --help and a mistake should not.
        from inference.segmentation.files import load_model
        from inference.segmentation.segmenting import segment

        model, lines = load_model(path), []
        settings = {
            "samples": Samples(**options),
            "reduction": options["reduce"],
            "night": options["night"],
            "model_name": name,
        }
        with drafts_for(out) as drafts:
            for file in rasters:
                (folder := drafts / file.stem).mkdir()
                with self._opened(file, thermal, options["units"], drafts) as (raster, own_mm):
                    report = segment(
                        raster,
                        model,
                        folder,
                        pixel_mm=options["pixel_mm"] or own_mm,
                        progress=self._ticker(file),
                        **settings,
                    )
                lines.append(f"{out / file.stem}: {_headline(report)}, risk {report['risk']:.2f}")
        return "\n".join(
            [*lines, f"{name}, trained on {model.card.trained_on}: {model.card.standing}."]
        )

    @contextmanager
    def _opened(
        self, file: Path, thermal: bool, units: Units | None, scratch: Path
    ) -> Iterator[tuple[Raster, float | None]]:
        """With its pixel's side in mm, if it is a thermal map that gives one."""
        if not thermal:
            with open_raster(file) as raster:
                yield raster, None
            return
        from inference.decks.thermal.converting import converted  # Slow to import.

        with converted(file, units=units, scratch=scratch) as (raster, facts):
            if facts.units_inferred:
                self.progress(f"{file}: taken to be in {TITLES[facts.units]} from its values.")
            yield raster, facts.pixel_m and 1000 * facts.pixel_m

    def _ticker(self, file: Path) -> Callable[[float], None]:
        began = said = monotonic()

        def tick(share: float) -> None:
            nonlocal said
            if share == 1:
                self.progress(f"{file}: done.")
            elif monotonic() - said > 5:
                said = monotonic()
                self.progress(
                    f"{file}: {share:.0%}, about {(said - began) * (1 / share - 1):.0f} s left."
                )

        return tick


def _check(rasters: list[Path], out: Path, *, thermal: bool) -> None:
    stems: dict[str, Path] = {}
    for file in rasters:
        if not thermal or not file.is_file():
            require_raster(file)
        if (other := stems.setdefault(file.stem.casefold(), file)) is not file:
            raise Refused(f"{other} and {file} would share a folder of results. Rename one.")
        if file.resolve().parent == (out / file.stem).resolve() and file.suffix == ".tif":
            raise Refused(f"The results would go where {file} is. Choose another folder.")
        require_writable(out / file.stem / "report.json")


def _headline(report: dict[str, Any]) -> str:
    if "blocks" in report:
        return f"{report['blocks']:,} blocks, {report['whole_blocks']:,} of them whole"
    if "cracked_percent" in report:
        return f"{report['cracked_percent']:.1f} % cracked"
    percent, ends = report["delaminated_percent"], report.get("delaminated_percent_range")
    parts = [] if percent is None else [f"{percent:.1f} % delaminated"]
    if ends:
        parts[0] += f" ({report['range']['level']:.0%} range {ends[0]:.1f} to {ends[1]:.1f} %)"
    elif "verdict" in report:
        parts.append(f"{report['verdict']} ({report['verdict_reason'].rstrip('.')})")
    return ", ".join(parts)
