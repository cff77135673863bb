"""The library as a model sees it. Each entry is embedded once a model, and that is stored."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from django.db import transaction

from crackgen import Catalogue
from fissura import storage
from fissura.errors import Refused
from fissura.jobs.running import Run
from fissura.locks import lock
from inference.library import stock
from inference.library.models import Embedding, Entry, Origin
from inference.registry.models import SIMILARITY, ModelVersion
from inference.registry.versions import switch_to
from inference.similarity.files import load_network
from inference.similarity.network import SiameseNetwork
from inference.similarity.scoring import embed_patterns
from inference.similarity.search import Index
from labelling.catalogue import installed_catalogue

BATCH = 500


def _version(pk: int) -> ModelVersion:
    """Removing the demonstration removes its model, even while that is at work."""
    if not (version := ModelVersion.objects.filter(pk=pk).first()):
        raise Refused(f"Model {pk} has been removed.")
    return version


def embed_missing(
    version: ModelVersion,
    network: SiameseNetwork,
    *,
    after: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """Of the entries in use whose ids come `after`. Each batch is kept, so the work can resume."""
    wanted = stock.entries().filter(pk__gt=after).exclude(embeddings__version=version)
    missing = list(wanted.values_list("pk", flat=True))
    for start in range(0, len(missing), BATCH):
        progress(start, len(missing))
        entries = list(Entry.objects.filter(pk__in=missing[start : start + BATCH]))
        embeddings = embed_patterns(network, [entry.pattern for entry in entries])
        rows = [
            Embedding(version=version, entry=entry, floats=floats.astype("<f4").tobytes())
            for entry, floats in zip(entries, embeddings, strict=True)
        ]
        with transaction.atomic():
            lock(version.subject)
            _version(version.pk)
            Embedding.objects.bulk_create(rows, ignore_conflicts=True)


class Shelf:
    """The library in memory. When it changes, only the new entries are read."""

    index: Index
    catalogue: Catalogue

    def __init__(self, version: ModelVersion) -> None:
        self.version, self.revision = version, ""
        self.network = load_network(storage.local_path(version.file))
        self.rows: list[tuple[int, str, str, bytes | memoryview]] = []
        """Each entry's id, cause, origin and embedding, in the order of the index."""
        self.least_sure: dict[str, str] = {}
        """For each cause, the weakest origin that any of its entries has."""

    def refresh(self) -> None:
        if (revision := stock.revision()) == self.revision:
            return
        in_use = set(stock.entries().order_by().values_list("pk", flat=True))
        if not in_use:
            raise Refused("The library is empty. Restart Fissura, which stocks it.")
        last = self.rows[-1][0] if self.rows else 0
        embed_missing(self.version, self.network, after=last)
        added = Embedding.objects.filter(version=self.version, entry__gt=last).order_by("entry_id")
        rows = [
            *self.rows,
            *added.values_list("entry", "entry__cause", "entry__cause_origin", "floats"),
        ]
        rows = [row for row in rows if row[0] in in_use]
        _, causes, origins, floats = zip(*rows, strict=True)
        embeddings = np.frombuffer(b"".join(floats), "<f4").reshape(
            len(rows), -1, self.network.dimensions
        )
        known = set(zip(causes, origins, strict=True))
        self.catalogue = installed_catalogue()
        self.index = Index(self.network, embeddings, causes)
        self.least_sure = dict(sorted(known, key=lambda pair: Origin.values.index(pair[1])))
        self.rows, self.revision = rows, revision


@lru_cache(maxsize=1)
def shelf_of(version: ModelVersion) -> Shelf:
    return Shelf(version)


def activate_model(run: Run, *, version_id: int) -> None:
    """The job. Until its last transaction, queries are answered by the model that was active."""
    version = _version(version_id)

    def progress(done: int, total: int) -> None:
        run.write(progress=done / total, message=f"Embedded {done:,} of {total:,} patterns.")

    embed_missing(version, load_network(storage.local_path(version.file)), progress=progress)
    with run.finishing() as job:
        stock.announce_change()
        lock(version.subject)
        before = ModelVersion.objects.filter(kind=SIMILARITY, active=True)
        Embedding.objects.exclude(version=version).exclude(version__in=before).delete()
        switch_to(_version(version_id))
        job.message, job.result_url = f"{version} now answers queries.", version.get_absolute_url()
