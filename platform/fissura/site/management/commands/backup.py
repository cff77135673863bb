from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.template.defaultfilters import filesizeformat

from fissura.commands import FissuraCommand
from fissura.site.backups.commands import explaining, report_lost
from fissura.site.backups.saving import back_up


class Command(FissuraCommand):
    help = "Write the whole installation to one tar file. Fissura may go on running."
    needs_home = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="such as fissura.tar")
        parser.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")

    def handle(self, *, file: Path, overwrite: bool, **options: Any) -> None:
        with explaining(f"The backup to {file}"):
            lost = back_up(file, overwrite=overwrite, say=self.progress)
        outcome = f"Wrote {file}, {filesizeformat(file.stat().st_size)}."
        report_lost(lost, outcome)
        self.stdout.write(outcome)
