"""Stored files. A key is never reused, and a file is published by committing the row naming it."""

import errno
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from io import BytesIO
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import Error, transaction
from django.db.models.functions import Now
from django.http import FileResponse, Http404
from filelock import FileLock, Timeout

from fissura.errors import Unavailable
from fissura.files.cache import fetched, keep
from fissura.files.models import Tombstone
from fissura.files.purging import holding_files as holding_files
from fissura.files.purging import purge, purge_after_commit

UNPUBLISHED = timedelta(days=2)
"""How long a file stays if its writer is killed before it is published."""
RESERVE_BYTES = 64 * 2**20
"""Files leave this much of the disk to the database, so that ratings and edits still fit."""


def store(folder: str, content: File[Any] | bytes, *, like: str = "") -> str:
    """Save the content under a new key, which takes its extension from the name `like`."""
    _save(key := _new_key(folder, like), content)
    return key


def _new_key(folder: str, like: str) -> str:
    suffix = re.search(r"\.\w{1,12}$", like.lower(), re.ASCII)
    return f"{folder}/{uuid4().hex}{suffix[0] if suffix else ''}"


def _save(key: str, content: File[Any] | bytes) -> None:
    file = ContentFile(content) if isinstance(content, bytes) else content
    if settings.OBJECT_STORE:
        default_storage.save(key, file)
        return
    _require_room(file.size)
    try:
        default_storage.save(key, file)
        for path in (local_path(key), local_path(key).parent):
            os.fsync(descriptor := os.open(path, os.O_RDONLY))  # It must outlast a power cut.
            os.close(descriptor)
    except BaseException:
        default_storage.delete(key)
        raise


def room_bytes() -> int:
    """On this machine's disk."""
    return max(0, shutil.disk_usage(settings.HOME).free - RESERVE_BYTES)


def _require_room(size: int) -> None:
    if size > room_bytes():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@contextmanager
def stored(folder: str, paths: Iterable[Path]) -> Iterator[dict[str, str]]:
    """Stores the files, then yields their keys by name, in the transaction to publish them."""
    _require_room(1)  # Not every library that wrote these would have said that the disk was full.
    files = {_new_key(folder, path.name): path for path in paths}
    with _publishing(files):
        yield {path.name: key for key, path in files.items()}


@contextmanager
def stored_bytes(folder: str, content: bytes) -> Iterator[str]:
    """Stores the content, then yields its key in the transaction to publish it."""
    with _publishing({(key := _new_key(folder, "")): content}):
        yield key


@contextmanager
def _publishing(files: Mapping[str, Path | bytes]) -> Iterator[None]:
    """Each file has a tombstone until the commit.

    So none is left behind by a crash, and none is lost if a commit is made but not confirmed.
    """
    Tombstone.objects.bulk_create(Tombstone(key=key, due_at=Now() + UNPUBLISHED) for key in files)
    tombstones = Tombstone.objects.filter(key__in=files)
    try:
        for key, source in files.items():
            with BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
                _save(key, File(file))
            if settings.OBJECT_STORE and isinstance(source, Path):
                keep(key, source)
        with transaction.atomic():
            tombstones.delete()
            yield
    except BaseException:
        with suppress(Error, OSError, Unavailable):
            tombstones.update(due_at=Now())
            purge()
        raise


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for work in progress. The system's own may be too small, or held in memory."""
    (parent := settings.HOME / "scratch").mkdir(exist_ok=True)
    for lock in parent.glob("*.lock"):  # What a killed worker left behind.
        with suppress(Timeout), FileLock(lock, blocking=False):
            shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
            lock.unlink(missing_ok=True)
    folder = parent / uuid4().hex
    with FileLock(folder.with_suffix(".lock")):
        folder.mkdir()
        try:
            yield folder
        except Exception:
            _require_room(1)  # The true cause, which can no longer be seen once the folder is gone.
            raise
        finally:
            shutil.rmtree(folder)


def local_path(key: str) -> Path:
    """For reading only. From an object store, the file is first fetched to this machine."""
    return fetched(key) if settings.OBJECT_STORE else Path(default_storage.path(key))


def discard(*keys: str) -> None:
    """Delete the files, once the transaction that deletes their rows has committed.

    A page waits a moment for that at most. Housekeeping deletes the rest.
    """
    if Tombstone.objects.bulk_create(Tombstone(key=key, due_at=Now()) for key in keys if key):
        purge_after_commit()


def discard_files_of(instance: Any, **kwargs: Any) -> None:
    """A `post_delete` receiver for rows that keep a key in `file`, or list several as `keys`."""
    discard(*(instance.keys if hasattr(instance, "keys") else [instance.file]))


def jpeg_response(key: str) -> FileResponse:
    """For a picture that Fissura drew."""
    if not key:
        raise Http404
    return FileResponse(local_path(key).open("rb"), content_type="image/jpeg")
