from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from fissura.commands import FissuraCommand
from fissura.site.backups.commands import add_replace, explaining
from fissura.site.backups.restoring import restore


class Command(FissuraCommand):
    help = "Put a backup, from either stack, in place of this installation. Stop Fissura first."
    needs_home = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="from `fissura backup`")
        add_replace(parser)

    def handle(self, *, file: Path, replace: bool, **options: Any) -> None:
        with explaining(f"Restoring {file}"):
            self.stdout.write(restore(file, replace=replace, say=self.progress))
