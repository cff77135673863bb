from argparse import ArgumentParser
from datetime import date, time
from pathlib import Path
from typing import Any

from inference.decks.thermal.units import UNITS
from inference.surveys.commands import SurveyCommand
from inference.surveys.decks.models import Deck


class Command(SurveyCommand[Deck]):
    help = "Import a deck's thermal mosaic, find its delaminations, and optionally report on it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("paths", nargs=1, type=Path, metavar="MOSAIC")
        when = parser.add_mutually_exclusive_group(required=True)
        when.add_argument("--day", action="store_true", help="delaminations are warm")
        when.add_argument("--night", action="store_true", help="they are cool")
        add("--units", dest="readings", choices=UNITS, help="where the file leaves them in doubt")
        add("--pixel-cm", type=float, metavar="CM", help="(as a GeoTIFF says)")
        add("--feet", action="store_true", help="give quantities in feet and square feet")
        add("--start-station", type=float, metavar="STATION")
        add("--reverse", action="store_true", help="stations rise to the left, or upwards")
        add("--date", dest="taken_on", type=date.fromisoformat, metavar="YYYY-MM-DD")
        add("--time", dest="taken_at", type=time.fromisoformat, metavar="HH:MM", help="local")
        add("--camera")
        add("--overlay-mm", type=float, metavar="MM")
        add("--wetness", choices=["dry", "damp", "wet"])
        add("--wind", dest="wind_m_s", type=float, metavar="M/S")
        add("--sun", choices=["clear", "hazy", "overcast"])
        super().add_arguments(parser)

    def described(self, paths: list[Path], options: dict[str, Any]) -> Deck:
        from inference.surveys.decks.changing import SETTINGS

        return Deck(**{name: options[name] for name in SETTINGS if options[name] is not None})

    def lines(self, survey: Deck) -> list[str]:
        from inference.surveys.decks import summary
        from inference.surveys.decks.records import Record

        record = Record(survey)
        found = summary.delamination(record.site, record.whole)
        rows = [("Delaminated", summary.headline(record)), ("90 % range", found["range"])]
        lines = [f"{title}: {said}" for title, said in rows + summary.findings(record) if said]
        return [*lines, *summary.warnings(record)]
