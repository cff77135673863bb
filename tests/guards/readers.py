"""Each reader as its job calls it, with the exceptions that the job shows to the user."""

# ruff: noqa: E402
import json
import os
import resource
import signal
import warnings

import django
import psutil
import shapely
from pydantic import ValidationError

django.setup()

from crackgen.images import UnreadableFile, open_image
from fissura.errors import Refused
from inference.decks.sites import Site
from inference.decks.sounding_files import read_soundings
from inference.decks.thermal.reading import open_thermogram
from inference.errors import Unusable
from inference.facades.reading import read_facade
from inference.facades.tracings import Tracing
from inference.library.cases.tables import CaseArchive
from inference.library.scoring.pairs import read_pairs
from inference.segmentation.boxes import Box
from inference.segmentation.cards import read_card
from inference.segmentation.rasters import open_raster
from inference.similarity.errors import NotAPattern
from inference.tunnels.clouds import agreed_crs, stated_units
from inference.tunnels.lines import read_lines
from labelling.agreement.ratings import TableError
from labelling.agreement.tables import read_ratings
from labelling.archives import Archive
from tests.guards.samples import count_points

SPARE_BYTES, CPU_SECONDS = 512 * 2**20, 10
SITE = Site(shapely.box(0, 0, 500, 160), pixel_m=0.04)


def _cloud(path):
    return stated_units(path), agreed_crs([path]), count_points(path)


def _raster(path):
    with open_raster(path) as raster:
        return raster.place, raster.read(Box(0, 0, 4, 4))


def _thermal(path):
    with open_thermogram(path) as found:
        return found.read(found.extent), found.tags.camera, found.tags.taken, found.tags.position


def _zip(path):
    with Archive(path) as archive:
        return archive.listed_pairs(), [len(archive.read(name)) for name in archive.images]


def _cases(path):
    with CaseArchive(path) as archive:
        return archive.table(path.parent)


def _tracing(path):
    try:
        tracing = Tracing.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise Refused(str(error)) from error
    return tracing.as_drawn(), tracing.narrowest_mm((400, 300))


def _pairs(path):
    try:
        sent = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise Refused(str(error)) from error
    return read_pairs(sent)


READERS = {
    "cloud": (_cloud, Unusable),
    "raster": (_raster, Unusable),
    "thermal": (_thermal, Unusable),
    "lines": (lambda path: read_lines(path, name=path.name), Unusable),
    "soundings": (lambda path: read_soundings(path, SITE, name=path.name), Unusable),
    "model": (read_card, Unusable),
    "photo": (open_image, UnreadableFile),
    "facade": (read_facade, (UnreadableFile, NotAPattern)),
    "tracing": (_tracing, (Refused, NotAPattern)),
    "pairs": (_pairs, Refused),
    "ratings": (read_ratings, TableError),
    "zip": (_zip, Refused),
    "cases": (_cases, Refused),
}


def cap():
    os.environ["RAYON_NUM_THREADS"] = "2"  # Each thread of the LAZ reader reserves memory.
    most = psutil.Process().memory_info().data + SPARE_BYTES
    resource.setrlimit(resource.RLIMIT_DATA, (most, most))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    warnings.simplefilter("ignore")


def refusal_of(reader, path):
    read, refusals = READERS[reader]
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)  # Its signal ends the process.
    try:
        read(path)
    except refusals as error:
        cause = error
        while cause := cause.__cause__:
            assert not isinstance(cause, MemoryError)
        return str(error)
    return None
