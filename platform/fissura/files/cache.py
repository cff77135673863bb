"""This machine's copies of the files in an object store. A key's content never changes."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime, timedelta
from pathlib import Path
from threading import Thread
from typing import IO
from uuid import uuid4

from django.conf import settings
from django.http import HttpResponse
from django.utils import timezone
from filelock import FileLock, Timeout

from fissura.errors import Unavailable

KEPT = timedelta(days=1)
LOCKS = 64
PATIENCE_S = 0.2

_deferring = ContextVar("deferring", default=False)
_failed: set[str] = set()
"""Whoever asks for one of these next waits for it, and so learns why it does not come."""


class _OnItsWay(Exception):
    pass


def _folder() -> Path:
    return settings.HOME / "cache"


def _path(key: str) -> Path:
    return _folder() / "files" / key


def fetched(key: str) -> Path:
    """Its time of last use is its access time, which this sets whatever the mount's options."""
    path = _path(key)
    with suppress(FileNotFoundError):
        return _touched(path)
    if _deferring.get() and key not in _failed:
        (fetch := Thread(target=_fetch_unless_under_way, args=[key], daemon=True)).start()
        fetch.join(PATIENCE_S)
        if not path.exists():
            raise _OnItsWay
    else:
        _fetch(key, blocking=True)
        _failed.discard(key)
    return path


def deferred[Response](respond: Callable[[], Response]) -> Response | HttpResponse:
    """202, if the response needs a file that is not here yet. It is then fetched meanwhile.

    A map's tiles are all asked for at once, and would otherwise hold every web thread.
    """
    before = _deferring.set(True)
    try:
        return respond()
    except _OnItsWay:
        return HttpResponse(status=202, headers={"Retry-After": "1", "Cache-Control": "no-store"})
    finally:
        _deferring.reset(before)


def _fetch(key: str, *, blocking: bool) -> None:
    _folder().mkdir(parents=True, exist_ok=True)
    with FileLock(_folder() / f"{sum(key.encode()) % LOCKS}.lock", blocking=blocking):
        if not (path := _path(key)).exists():
            from fissura.files.buckets import download

            with _drafting(path) as file:
                download(key, file)


def _fetch_unless_under_way(key: str) -> None:
    try:
        with suppress(Timeout):
            _fetch(key, blocking=False)
    except OSError, Unavailable:
        _failed.add(key)


def keep(key: str, source: Path) -> None:
    """What a job has just stored, the next will often read. Without room, that one fetches it."""
    with suppress(OSError), source.open("rb") as content, _drafting(_path(key)) as file:
        shutil.copyfileobj(content, file, 2**20)


@contextmanager
def _drafting(path: Path) -> Iterator[IO[bytes]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{uuid4().hex}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # Or a power cut could leave half a file under the final name.
        draft.rename(path)
    finally:
        draft.unlink(missing_ok=True)


def _touched(path: Path) -> Path:
    os.utime(path, ns=(int(timezone.now().timestamp() * 1e9), path.stat().st_mtime_ns))
    return path


def forget(key: str) -> None:
    _path(key).unlink(missing_ok=True)


def trim(*, in_use_since: datetime) -> None:
    """Drops what has not been used for a day, and then the longest unused until the rest fit."""
    files = []
    for path in _folder().glob("files/*/*"):
        with suppress(FileNotFoundError):
            files.append((path.stat(), path))
    excess = sum(facts.st_size for facts, _ in files) - settings.CACHE_BYTES
    for facts, path in sorted(files, key=lambda file: file[0].st_atime):
        stale = facts.st_atime < (timezone.now() - KEPT).timestamp()
        if max(facts.st_atime, facts.st_mtime) < in_use_since.timestamp() and (stale or excess > 0):
            path.unlink(missing_ok=True)
            excess -= facts.st_size
