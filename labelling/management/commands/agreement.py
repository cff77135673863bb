import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from fissura.commands import FissuraCommand
from fissura.errors import Refused
from fissura.loading import loading_for_good
from labelling.agreement.alpha import LEVELS
from labelling.agreement.ratings import TableError, with_order
from labelling.agreement.report import report_on
from labelling.agreement.tables import read_ratings
from labelling.agreement.text import as_text


class Command(FissuraCommand):
    help = "Report Krippendorff's alpha and Lin's CCC for a ratings table or a Zooniverse export."
    needs_home = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="CSV, TSV or xlsx")
        parser.add_argument("--standard", metavar="RATER", help="whom to compare the others with")
        parser.add_argument("--raters-in-rows", action="store_true", help="each row is a rater")
        parser.add_argument(
            "--level", choices=LEVELS, default="ordinal", help="of alpha's interval and verdict"
        )
        parser.add_argument("--order", default="", help='of worded answers: "Poor < Fair < Good"')
        parser.add_argument("--json", action="store_true")

    def handle(self, *, file: Path, **options: Any) -> str:
        try:
            with loading_for_good():
                ratings = read_ratings(file, raters_in_rows=options["raters_in_rows"])
            ratings = with_order(ratings, options["order"])
            report = report_on(ratings, standard=options["standard"], level=options["level"])
        except TableError as error:
            raise Refused(f"{file}: {error}") from error
        except OSError as error:
            raise Refused(f"{file}: {error.strerror}. Check the file's name.") from error
        return json.dumps(report.as_json(), indent=2) if options["json"] else as_text(report)
