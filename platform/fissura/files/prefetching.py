"""Fetching many files at once. One by one, each would wait for a round trip to the store."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from django.conf import settings

from fissura.files.cache import fetched

AT_ONCE = 8


def prefetch(keys: Iterable[str]) -> None:
    """`storage.local_path` then finds them on this machine. Empty keys are passed over."""
    if settings.OBJECT_STORE:
        with ThreadPoolExecutor(AT_ONCE) as pool:
            list(pool.map(fetched, set(keys) - {""}))
