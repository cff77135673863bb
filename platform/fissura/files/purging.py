"""Deleting the files that have tombstones."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models.functions import Now

from fissura.files.cache import forget
from fissura.files.models import Hold, Tombstone
from fissura.heartbeats import heartbeat

HOLD = timedelta(minutes=10)
"""How long files stay after a backup was killed."""
BATCH = 50

_thread = threading.local()


def purge(seconds: float = 2) -> None:
    """Stops early if the time runs out."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        # In this order, a hold that comes too late to be seen is of rows that lack these files.
        due = dict(Tombstone.objects.filter(due_at__lte=Now()).values_list("pk", "key")[:BATCH])
        if not due or Hold.objects.filter(until__gt=Now()).exists():
            return
        for key in due.values():
            default_storage.delete(key)
            forget(key)
        Tombstone.objects.filter(pk__in=due).delete()


def purge_after_commit() -> None:
    """Once, however many times the transaction asks."""

    def purge_if_owed() -> None:
        if vars(_thread).pop("owed", False):
            purge()

    _thread.owed = True
    transaction.on_commit(purge_if_owed, robust=True)


@contextmanager
def holding_files() -> Iterator[None]:
    """Postpones deleting on every machine. Enter it outside any transaction."""
    Hold.objects.filter(until__lt=Now()).delete()
    hold = Hold.objects.filter(pk=Hold.objects.create(until=Now() + HOLD).pk)
    try:
        with heartbeat(lambda: hold.update(until=Now() + HOLD), every_s=HOLD.total_seconds() / 20):
            yield
    finally:
        hold.delete()
