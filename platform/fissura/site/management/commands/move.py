from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from fissura.commands import FissuraCommand
from fissura.site.backups.commands import add_replace, explaining, report_lost
from fissura.site.backups.restoring import move


class Command(FissuraCommand):
    help = "Copy an embedded installation to the database and the store that the settings name."
    needs_home = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "folder", type=Path, nargs="?", metavar="FOLDER", help="its data folder (FISSURA_HOME)"
        )
        add_replace(parser)

    def handle(self, *, folder: Path | None, replace: bool, **options: Any) -> None:
        folder = folder or settings.HOME
        with explaining(f"Moving {folder}"):
            outcome, lost = move(folder, replace=replace, say=self.progress)
        report_lost(lost, outcome)
        self.stdout.write(outcome)
