from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from fissura.commands import FissuraCommand
from fissura.errors import Refused
from inference.library.catalogue.actions import change_catalogue, own_files


class Command(FissuraCommand):
    help = "Add files of archetypes and facades, or replace those of the same name, and list all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="*", type=Path, metavar="FILE.toml")
        parser.add_argument("--remove", nargs="+", default=[], metavar="NAME.toml")

    def handle(self, *, files: list[Path], remove: list[str], **options: Any) -> str:
        for file in files:
            if not file.is_file():
                raise Refused(f"{file} is not a .toml file. Check its name.")
        if files or remove:
            change_catalogue({file.name: file.read_bytes() for file in files}, remove)
        return "\n".join(own_files())
