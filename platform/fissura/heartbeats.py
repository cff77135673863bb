"""Telling the database, while long work goes on, that its process is still alive."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import Error, connection


@contextmanager
def heartbeat(beat: Callable[[], object], *, every_s: float) -> Iterator[None]:
    """Calls `beat` on a thread and a connection of its own, until the block ends."""
    ended = threading.Event()

    def keep_beating() -> None:
        while not ended.wait(every_s):
            try:
                beat()
            except Error:  # A database that is busy, or restarting, may take the next beat.
                connection.close()
        connection.close()

    threading.Thread(target=keep_beating, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
