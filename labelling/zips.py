"""Reading a zip without trusting it. Nothing is unpacked under its own name, or as a link."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from io import BufferedReader, FileIO
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

MAX_FILES, MAX_UNPACKED_BYTES = 20_000, 4 * 2**30
LARGEST_LIST_BYTES, PIECE_BYTES = 16 * 2**20, 2**20
LONGEST_NAME, DEEPEST_FOLDERS = 1000, 30
TOO_LARGE = (
    f"A zip may hold {MAX_FILES:,} files, and unpack to {MAX_UNPACKED_BYTES // 2**30} GB. "
    "Send fewer or smaller files."
)
FAULTS = (BadZipFile, RuntimeError, EOFError, OSError, OverflowError, ValueError, zlib.error)


class BadZip(Exception):
    """The message names the cause and the remedy."""


class _Rationed(BufferedReader):
    """ZipFile reads its list of members at one go, and makes an object of each, however many."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > LARGEST_LIST_BYTES:
            raise BadZip(TOO_LARGE)
        return super().read(size)


@contextmanager
def open_zip(path: Path) -> Iterator[ZipFile]:
    with _Rationed(FileIO(path)) as file:
        try:
            archive = ZipFile(file)
        except FAULTS as error:
            raise BadZip("The file is not a zip, or is cut short. Zip the files again.") from error
        for name in archive.namelist():
            if len(name) > LONGEST_NAME or name.count("/") + name.count("\\") > DEEPEST_FOLDERS:
                raise BadZip(f"The path {name[:40]}... is too long. Zip the files by themselves.")
        yield archive


def is_litter(name: str) -> bool:
    """Whether this path is hidden, or one that macOS or Office leaves beside people's files."""
    parts = PurePosixPath(name.replace("\\", "/")).parts
    return any(part.startswith((".", "__MACOSX", "~$")) for part in parts)


def pieces_of(archive: ZipFile, member: ZipInfo) -> Iterator[bytes]:
    """No more than its header promises. `ZipFile.read` expands it all before it looks at that."""
    name, left = member.filename, member.file_size
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # Python cannot ration the others.
        raise BadZip(f"{name} is packed by an unusual method. Zip the files again, with Deflate.")
    (longer := copy(member)).file_size += 1  # So that a surplus is noticed, and not cut off.
    try:
        with archive.open(longer) as file:
            while piece := file.read(PIECE_BYTES):
                if (left := left - len(piece)) < 0:
                    raise BadZipFile
                yield piece
    except FAULTS as error:
        raise BadZip(f"{name} is damaged or has a password. Zip the files again.") from error


def unpack(archive: ZipFile, member: ZipInfo, to: Path) -> None:
    with to.open("wb") as file:
        file.writelines(pieces_of(archive, member))
