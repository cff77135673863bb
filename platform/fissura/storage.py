"""Stored files. A key is never reused, and a file is published by committing the row naming it."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.http import FileResponse, Http404
from filelock import FileLock, Timeout


def store(folder: str, content: "File[Any] | bytes", *, like: str = "") -> str:
    """Save the content under a new key, which takes its extension from the name `like`."""
    suffix = re.search(r"\.\w{1,12}$", like.lower(), re.ASCII)
    key = default_storage.save(
        f"{folder}/{uuid4().hex}{suffix[0] if suffix else ''}",
        ContentFile(content) if isinstance(content, bytes) else content,
    )
    with local_path(key).open("rb") as file:
        os.fsync(file.fileno())  # The row must not outlive its file in a power cut.
    return key


@contextmanager
def stored(folder: str, paths: Iterable[Path]) -> Iterator[dict[str, str]]:
    """The files' keys by their names. They are deleted again if publishing them fails."""
    keys: dict[str, str] = {}
    try:
        for path in paths:
            with path.open("rb") as file:
                keys[path.name] = store(folder, File(file), like=path.name)
        yield keys
    except BaseException:
        for key in keys.values():
            default_storage.delete(key)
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
        finally:
            shutil.rmtree(folder)


def local_path(key: str) -> Path:
    return Path(default_storage.path(key))


def discard(key: str) -> None:
    """Delete the file, once the transaction that deletes its row has committed."""
    if key:
        transaction.on_commit(lambda: default_storage.delete(key))


def discard_files_of(instance: Any, **kwargs: Any) -> None:
    """A `post_delete` receiver for rows that keep a key in `file`, or list several as `keys`."""
    for key in instance.keys if hasattr(instance, "keys") else [instance.file]:
        discard(key)


def jpeg_response(key: str) -> FileResponse:
    """For a picture that Fissura drew."""
    if not key:
        raise Http404
    return FileResponse(local_path(key).open("rb"), content_type="image/jpeg")
