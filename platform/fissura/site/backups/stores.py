"""What an installation keeps beside its database, in a folder or in a bucket."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import FileSystemStorage, Storage

from fissura.home import SECRET_KEY
from fissura.site.demo import MARKER

FILES, PAIRING = "files/", "files/pairing/"
KEPT = (FILES, "catalogue/", SECRET_KEY, MARKER)
CHUNK_BYTES = 2**20


def is_kept(name: str) -> bool:
    """Whether it is the plain name of something that belongs to an installation."""
    plain = not {"", ".", ".."} & set(name.split("/")) and "\0" not in name
    return plain and any(name.startswith(k) if k.endswith("/") else name == k for k in KEPT)


def contents(store: Storage) -> dict[str, int]:
    """Sizes, by name."""
    if isinstance(store, FileSystemStorage):
        home = Path(store.location)
        found = (item for name in KEPT for item in _walk(home, name.rstrip("/")))
    else:
        from fissura.files.buckets import listed

        found = (item for name in KEPT for item in listed(store, name))
    return {name: size for name, size in sorted(found) if is_kept(name)}


def _walk(home: Path, name: str) -> Iterator[tuple[str, int]]:
    """Unlike a glob, this follows links, and fails on a folder that it cannot read."""
    try:
        if (path := home / name).is_dir():
            for inner in path.iterdir():
                yield from _walk(home, f"{name}/{inner.name}")
        else:
            yield name, path.stat().st_size
    except FileNotFoundError:
        return


def reading(store: Storage, name: str) -> AbstractContextManager[IO[bytes]]:
    if isinstance(store, FileSystemStorage):
        return Path(store.path(name)).open("rb")
    from fissura.files.buckets import streamed

    return streamed(store, name)


def digest_of(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while chunk := file.read(CHUNK_BYTES):
        digest.update(chunk)
    return digest.hexdigest()


def write(store: Storage, name: str, content: IO[bytes]) -> None:
    """Whole or not at all, in place of any file of that name."""
    if not isinstance(store, FileSystemStorage):
        store.save(name, File(content))
        return
    (path := Path(store.path(name))).parent.mkdir(parents=True, exist_ok=True)
    (draft := path.with_name(f"{path.name}.draft")).touch(mode=0o600)
    try:
        with draft.open("wb") as file:
            shutil.copyfileobj(content, file, CHUNK_BYTES)
        sync(draft)
        sync(draft.replace(path).parent)
    finally:
        draft.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Make a file, or a folder's names, outlast a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
