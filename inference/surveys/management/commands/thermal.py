from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from fissura.commands import FissuraCommand
from fissura.errors import Refused
from fissura.outputs import drafts_for, require_writable
from inference.decks.thermal.facts import Facts
from inference.decks.thermal.flights import converted_names, frames_among, missing_positions
from inference.decks.thermal.units import TITLES, UNITS
from inference.registry.refusing import refusing

TIFF = (".tif", ".tiff")


class Command(FissuraCommand):
    help = "Convert thermal files to TIFFs of degrees C. Frames keep their GPS and camera tags."
    needs_home = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add(
            "files",
            nargs="+",
            type=Path,
            metavar="FILE",
            help="GeoTIFF, TIFF, FLIR radiometric JPEG or CSV, or a folder of them",
        )
        add("--out", required=True, type=Path, metavar="TIF|DIR")
        add("--units", choices=UNITS[:-1], help="of the values, where a file leaves them in doubt")
        add("--match", default="", metavar="GLOB", help="which files of a folder, as in '*_R.JPG'")

    @refusing()
    def handle(self, *, files: list[Path], out: Path, match: str, **options: Any) -> str:
        frames = [frame for file in files for frame in _files_in(file, match)]
        if out.suffix.lower() in TIFF and not out.is_dir():
            if len(frames) > 1:
                raise Refused(f"{out} cannot hold {len(frames):,} files. Give --out a folder.")
            folder, results = out.parent, [out]
        else:
            folder, results = out, [out / name for name in converted_names([*map(str, frames)])]
        _check(frames, results)
        from inference.decks.thermal.converting import export_temperatures  # Slow to import.

        found = []
        with drafts_for(folder) as drafts:
            for number, (frame, result) in enumerate(zip(frames, results, strict=True), 1):
                draft = drafts / result.name
                found.append(export_temperatures(frame, draft, units=options["units"]))
                if number % 50 == 0:
                    self.progress(f"{number:,} of {len(frames):,} files.")
        lines = [f"{result}: {_line(facts)}." for result, facts in zip(results, found, strict=True)]
        return "\n".join(filter(None, [*lines, missing_positions(found)]))


def _files_in(path: Path, match: str) -> list[Path]:
    if not path.is_dir():
        return [path]
    names = (file.name for file in path.iterdir() if file.is_file())
    return [path / name for name in frames_among(names, match, source=str(path))]


def _check(frames: list[Path], results: list[Path]) -> None:
    require_writable(results[0])
    originals = {frame.resolve() for frame in frames}
    for result in results:
        if result.resolve() in originals or result.is_dir():
            raise Refused(f"The result would take the place of {result}. Choose another --out.")


def _line(facts: Facts) -> str:
    parts = [f"{facts.width:,} x {facts.height:,} px"]
    if facts.pixel_m:
        parts[0] += f" of {facts.pixel_m:.3g} m"
    if facts.temperatures:
        lowest, mean, highest = facts.temperatures
        parts.append(f"{lowest:.2f} to {highest:.2f} \u00b0C, mean {mean:.2f}")
    if facts.no_data_percent:
        parts.append(f"{facts.no_data_percent:.1f} % without data")
    if facts.units_inferred:
        parts.append(f"taken to be in {TITLES[facts.units]} from its values")
    return "; ".join(parts)
