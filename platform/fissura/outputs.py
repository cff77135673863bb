"""Writing a command's results whole, or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from fissura.errors import Refused


def require_writable(file: Path) -> None:
    """Asked before long work, so that its result is not lost."""
    if file.is_dir():
        raise Refused(f"{file} is a folder. Give the name of a file.")
    with _writing_to(file):
        TemporaryFile(dir=_nearest(file.parent)).close()


def write_whole(file: Path, content: bytes) -> None:
    with drafts_for(file.parent) as drafts:
        (drafts / file.name).write_bytes(content)


@contextmanager
def drafts_for(folder: Path) -> Iterator[Path]:
    """A scratch folder, whose files move into `folder` if all goes well."""
    with (
        _writing_to(folder),
        TemporaryDirectory(prefix=".fissura-", dir=_nearest(folder)) as drafts,
    ):
        yield Path(drafts)
        for draft in [path for path in Path(drafts).rglob("*") if path.is_file()]:
            result = folder / draft.relative_to(drafts)
            result.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(result)
            for cache in (".aux.xml", ".ovr"):  # A GIS left these, about an earlier result.
                if os.path.lexists(stale := f"{result}{cache}"):  # Its name may be too long.
                    Path(stale).unlink()


def _nearest(folder: Path) -> Path:
    return next(path for path in (folder, *folder.resolve().parents) if path.exists())


@contextmanager
def _writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refused(
            f"Cannot write to {path}: {error.strerror or error}. Choose another place."
        ) from error
