"""Making a backup, while the installation runs."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from django.conf import settings
from django.core.files.storage import Storage, storages
from django.db import connections
from django.template.defaultfilters import filesizeformat

from fissura import storage
from fissura.commands import set_up_home
from fissura.errors import Refused
from fissura.files.models import Hold
from fissura.outputs import drafts_for, require_writable
from fissura.site.backups import snapshots, stores
from fissura.site.backups.archives import DATABASE, Writer
from fissura.site.backups.guards import has_table, stopped
from fissura.stacks import sqlite_file


def back_up(file: Path, *, overwrite: bool, say: Callable[[str], None]) -> list[str]:
    """Returns the names of any files that the database names and the store has lost."""
    _require_free(file, overwrite)
    require_writable(file)
    _require_installation()
    with _holding(), storage.scratch() as folder, drafts_for(file.parent) as drafts, _reading():
        say("Taking a snapshot of the database.")
        snapshots.take_snapshot(snapshot := folder / "snapshot")
        sizes, named = belongings(storages["home"], snapshot)
        require_room(drafts, total := snapshot.stat().st_size + sum(sizes.values()))
        say(f"Writing the database and {len(sizes):,} files, {filesizeformat(total)} in all.")
        (draft := drafts / file.name).touch(mode=0o600)
        with draft.open("wb") as output, snapshot.open("rb") as database:
            archive = Writer(output)
            archive.add(DATABASE, snapshot.stat().st_size, database)
            for name, size in sizes.items():
                try:
                    with stores.reading(storages["home"], name) as content:
                        archive.add(name, size, content)
                except FileNotFoundError:  # An upload that failed is deleted, hold or no hold.
                    continue
            archive.finish()
        stores.sync(draft)
        _require_free(file, overwrite)
    stores.sync(file.parent)
    return sorted(named - archive.manifest.sha256.keys())


def belongings(store: Storage, snapshot: Path) -> tuple[dict[str, int], set[str]]:
    """The sizes of the files that go with the snapshot, and the names that its rows hold.

    Only files that are known to be deleted stay behind, so none depends on its name being found.
    """
    with snapshots.opened(snapshot) as database:
        named, discarded = (
            {stores.FILES + k for k in keys} for keys in snapshots.keys_in(database)
        )
    return {
        name: size
        for name, size in stores.contents(store).items()
        if name not in discarded and not name.startswith(stores.PAIRING)
    }, named


def require_room(folder: Path, size: int) -> None:
    if size + storage.RESERVE_BYTES > (free := shutil.disk_usage(folder).free):
        raise Refused(
            f"This needs {filesizeformat(size + storage.RESERVE_BYTES)}, and the disk has "
            f"{filesizeformat(free)} free. Make room on it, or use another."
        )


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise Refused(
            f"Cannot read {error.filename}. Make the backup as the user who runs Fissura."
        ) from error


def _require_free(file: Path, overwrite: bool) -> None:
    if file.exists() and not (overwrite and file.is_file()):
        remedy = ", or add --overwrite" * file.is_file()
        raise Refused(f"{file} exists already. Give the name of a new file{remedy}.")


def _require_installation() -> None:
    """It is not migrated, so that a backup can still be made between installing and upgrading."""
    live = connections["default"]
    embedded = live.vendor == "sqlite"
    if (embedded and not sqlite_file(settings.HOME).exists()) or not snapshots.applied(live):
        raise Refused(
            f"There is no installation in {settings.HOME if embedded else 'the database'}. "
            "Set FISSURA_HOME, or DATABASE_URL, as they are set for the server."
        )
    settings.HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not snapshots.is_behind(live):
        set_up_home()


def _holding() -> AbstractContextManager[None]:
    """Versions before 0.3 cannot be asked to keep their files."""
    return storage.holding_files() if has_table(Hold) else stopped(settings.HOME)
