"""A new server spends most of its first ten seconds on its database and its library."""

import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.server import Server

PREPARE = (
    "from inference.similarity import stock; stock.PER_ARCHETYPE = 12;"
    "from fissura.home import prepare_home; prepare_home();"
    "from inference.library.stock import restock; restock()"
)


@cache
def _prepared():
    folder = TemporaryDirectory(prefix="fissura-home-")
    Server(Path(folder.name)).python(PREPARE)
    return folder


def with_small_library(folder):
    """The folder, ready for a `Server`, with a tenth of the usual stock."""
    return shutil.copytree(_prepared().name, folder, dirs_exist_ok=True)
