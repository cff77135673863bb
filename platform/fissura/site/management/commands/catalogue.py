import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import storages

from crackgen.catalogue import CatalogueError, load_catalogue
from fissura import storage
from fissura.commands import FissuraCommand
from fissura.errors import Refused
from fissura.home import catalogue_folder, setting_up
from inference.library.stock import announce_change, restock


class Command(FissuraCommand):
    help = "Add files of archetypes and facades, or replace those of the same name, and list all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="*", type=Path, metavar="FILE.toml")
        parser.add_argument("--remove", nargs="+", default=[], metavar="NAME.toml")

    def handle(self, *, files: list[Path], remove: list[str], **options: Any) -> None:
        with setting_up(), storage.scratch() as trial:
            shutil.copytree(catalogue_folder(), trial, dirs_exist_ok=True)
            _try_out(trial, files, remove)
            for name in [*remove, *(file.name for file in files)]:
                storages["home"].delete(f"catalogue/{name}")
            for file in files:
                storages["home"].save(f"catalogue/{file.name}", ContentFile(file.read_bytes()))
            if files or remove:
                restock()
                announce_change()
            for path in sorted(trial.iterdir()):
                self.stdout.write(path.name)


def _try_out(folder: Path, files: list[Path], remove: list[str]) -> None:
    present = [path.name for path in folder.iterdir()]
    for name in remove:
        if name not in present:
            raise Refused(f"The catalogue has no {name}. `fissura catalogue` lists its files.")
        (folder / name).unlink()
    for file in files:
        if file.suffix.lower() != ".toml" or not file.is_file():
            raise Refused(f"{file} is not a .toml file. Check its name.")
        if file.name.startswith("."):
            raise Refused(f"{file} is a hidden file, which would not be read. Rename it.")
        shutil.copyfile(file, folder / file.name)
    try:
        load_catalogue(folder)
    except CatalogueError as error:
        raise Refused(str(error).replace(f"{folder}/", "")) from error
