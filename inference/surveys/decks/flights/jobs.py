"""From a zip of a camera's frames to a zip of TIFFs in degrees C."""

from collections.abc import Sequence
from pathlib import Path
from zipfile import ZipFile

from fissura import storage
from fissura.errors import Refused
from fissura.jobs.running import Run
from fissura.templating import figure
from inference.decks.thermal.converting import export_temperatures
from inference.decks.thermal.facts import Facts
from inference.decks.thermal.flights import converted_names, frames_among, missing_positions
from inference.decks.thermal.units import TITLES, Units, UnknownUnits
from inference.registry.refusing import refusing
from inference.surveys.decks.models import Flight
from labelling import zips

MOST_BYTES = 2 * zips.MAX_UNPACKED_BYTES
"""Counts of 16 bits become floats of 32. Compressed frames can grow far more."""


@refusing()
def convert(run: Run, *, name: str, match: str, units: Units | None) -> None:
    with storage.scratch() as folder:
        try:
            found = _convert_all(run, result := folder / "frames.zip", match, units)
        except UnknownUnits as error:
            raise Refused(f"{error.question}, and send the frames again.") from error
        except zips.BadZip as error:
            raise Refused(str(error)) from error
        flight = Flight(name=name, summary=_summary(found), owner=run.job.owner)
        with storage.stored("frames", [result]) as keys, run.finishing() as job:
            flight.file, flight.size = keys[result.name], result.stat().st_size
            flight.save()
            job.message, job.result_url = flight.summary, flight.get_absolute_url()


def _convert_all(run: Run, result: Path, match: str, units: Units | None) -> list[Facts]:
    found: list[Facts] = []
    with zips.open_zip(storage.local_path(run.job.file)) as sent, ZipFile(result, "w") as made:
        members = {member.filename.replace("\\", "/"): member for member in sent.infolist()}
        frames = frames_among(members, match, source="The upload")
        unpacked_bytes = sum(members[frame].file_size for frame in frames)
        if len(frames) > zips.MAX_FILES or unpacked_bytes > zips.MAX_UNPACKED_BYTES:
            raise zips.BadZip(zips.TOO_LARGE)
        for frame, name in zip(frames, converted_names(frames), strict=True):
            run.write(message=f"Converting {frame}.", progress=len(found) / len(frames))
            given, out = result.with_name(f"in{Path(frame).suffix}"), result.with_name("out.tif")
            zips.unpack(sent, members[frame], given)
            found.append(export_temperatures(given, out, units=units, name=frame))
            made.write(out, name)
            if result.stat().st_size > MOST_BYTES:
                raise Refused(f"The TIFFs take over {MOST_BYTES >> 30} GB. Send fewer frames.")
    return found


def _summary(found: Sequence[Facts]) -> str:
    degrees = [value for facts in found for value in facts.temperatures or ()]
    guessed = " and ".join(sorted({TITLES[f.units] for f in found if f.units_inferred}))
    sentences = [
        f"{len(found):,} frame{'s' * (len(found) > 1)}, "
        f"from {figure(min(degrees), 1)} to {figure(max(degrees), 1)} \u00b0C.",
        guessed and f"Values without a unit were taken for {guessed}.",
        missing_positions(found),
    ]
    return " ".join(filter(None, sentences))
