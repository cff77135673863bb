"""A backup file: a plain tar of an embedded installation, which ends with its checksums.

It is not compressed, because the large files in it already are. So it cannot expand either.
"""

import hashlib
import re
import tarfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from django.utils import timezone
from pydantic import AwareDatetime, BaseModel, ValidationError

from fissura.errors import Refused
from fissura.site.backups.stores import CHUNK_BYTES, digest_of, is_kept
from fissura.stacks import sqlite_file

DATABASE, MANIFEST = sqlite_file(Path()).as_posix(), "manifest.json"
MOST_MANIFEST_BYTES = 2**30


class Stamp(BaseModel):
    """All that a later version's manifest is sure to share with this one's."""

    version: str


class Manifest(Stamp):
    made_at: AwareDatetime
    sha256: dict[str, str]


class _Hashing:
    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.digest = file, hashlib.sha256()

    def read(self, size: int = -1) -> bytes:
        self.digest.update(chunk := self.file.read(size))
        return chunk


class Writer:
    def __init__(self, file: IO[bytes]) -> None:
        options: dict[str, Any] = {"copybufsize": CHUNK_BYTES}
        self.tar = tarfile.TarFile(fileobj=file, mode="w", **options)
        self.manifest = Manifest(version=version("fissura"), made_at=timezone.now(), sha256={})

    def add(self, name: str, size: int, content: IO[bytes]) -> None:
        member, hashing = tarfile.TarInfo(name), _Hashing(content)
        member.size, member.mode, member.mtime = size, 0o600, int(time.time())
        self.tar.addfile(member, hashing)
        self.manifest.sha256[name] = hashing.digest.hexdigest()

    def finish(self) -> None:
        text = self.manifest.model_dump_json(indent=1).encode()
        self.add(MANIFEST, len(text), BytesIO(text))
        self.tar.close()


class Reader:
    """Nothing is ever extracted: members are read by name, and only those with plain names."""

    def __init__(self, path: Path, tar: tarfile.TarFile) -> None:
        self.path, self.tar = path, tar
        self.members = {member.name: member for member in tar}
        self.manifest = self._manifest()
        for name, member in self.members.items():
            if not (_is_plain(member) and (is_kept(name) or name in (DATABASE, MANIFEST))):
                raise damaged(path, f"it holds {name!r}, which has no place in a backup")
        listed = self.manifest.sha256.keys() | {DATABASE}
        if odd := listed ^ (self.members.keys() - {MANIFEST}) or listed - {*self.manifest.sha256}:
            raise damaged(path, f"it and its manifest disagree about {min(odd)!r}")

    def _manifest(self) -> Manifest:
        member = self.members.get(MANIFEST)
        if not member or not _is_plain(member) or member.size > MOST_MANIFEST_BYTES:
            raise damaged(self.path, "it does not end with a manifest")
        text = self.open(MANIFEST).read()
        try:
            made_by = Stamp.model_validate_json(text).version
            if _numbers(made_by) > _numbers(version("fissura")):
                raise too_new(self.path, f"Fissura {made_by}")
            return Manifest.model_validate_json(text)
        except ValidationError as error:
            raise damaged(self.path, "its manifest cannot be read") from error

    def open(self, name: str) -> IO[bytes]:
        file = self.tar.extractfile(self.members[name])
        assert file
        return file

    def verify(self) -> None:
        for name, digest in self.manifest.sha256.items():
            if digest_of(self.open(name)) != digest:
                raise damaged(self.path, f"the checksum of {name} is wrong")


def _is_plain(member: tarfile.TarInfo) -> bool:
    return member.isfile() and not member.issparse()


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", release)[:3]]


@contextmanager
def reading_backup(path: Path) -> Iterator[Reader]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}. Name a backup file.") from error
    with file:
        try:
            yield Reader(path, tarfile.TarFile(fileobj=file))
        except tarfile.TarError as error:
            raise damaged(path, "it is cut short, or no plain tar file") from error


def damaged(path: Path, how: str) -> Refused:
    return Refused(
        f"{path} is damaged, or is no backup of Fissura: {how}. Use another copy of it, or "
        "another file that `fissura backup` made."
    )


def too_new(path: Path, maker: str = "a later version of Fissura") -> Refused:
    return Refused(
        f"{path} comes from {maker}, and this is {version('fissura')}. Upgrade Fissura first."
    )
