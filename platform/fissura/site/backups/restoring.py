"""Putting a backup, or an embedded installation, in place of the one that the settings name.

Files come first, since their keys are new to the store and adding them changes nothing. The rows
then change in one transaction. The secret key and the catalogue cannot change with it, so a
marker keeps Fissura from starting until they have.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from io import BytesIO
from math import inf
from pathlib import Path
from typing import IO, NamedTuple

from django.apps import apps
from django.conf import settings
from django.core.files.storage import FileSystemStorage, storages
from django.core.management import call_command
from django.db import connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper as Database
from django.db.models.functions import Now

from fissura import storage
from fissura.audit.models import Event, Kind, Via
from fissura.audit.recording import system_user
from fissura.audit.trail import append
from fissura.errors import Refused
from fissura.files.models import Hold, Pairing, Tombstone
from fissura.files.purging import purge
from fissura.home import RESTORING, setting_up, update_database
from fissura.jobs.actions import rescue
from fissura.jobs.models import Job
from fissura.site.backups import guards, snapshots, stores
from fissura.site.backups.archives import DATABASE, reading_backup, too_new
from fissura.site.backups.rows import copy_rows, tables
from fissura.site.backups.saving import belongings, require_room
from fissura.stacks import sqlite_file
from fissura.workers.models import Process

Say = Callable[[str], None]


class Source(NamedTuple):
    path: Path
    told: str
    """What the audit trail says of it."""
    snapshot: Path
    sizes: dict[str, int]
    open: Callable[[str], AbstractContextManager[IO[bytes]]]
    digest: Callable[[str], str]


def restore(file: Path, *, replace: bool, say: Say) -> str:
    """Returns a sentence on what came back."""
    with reading_backup(file) as archive:
        say(f"Checking {file}.")
        archive.verify()
        made = f"{archive.manifest.made_at:%Y-%m-%d %H:%M} UTC"
        sizes = {name: m.size for name, m in archive.members.items() if stores.is_kept(name)}
        with _scratch() as folder:
            require_room(folder, archive.members[DATABASE].size)
            with (snapshot := folder / "snapshot").open("wb") as copy:
                shutil.copyfileobj(archive.open(DATABASE), copy, stores.CHUNK_BYTES)
            digests = archive.manifest.sha256
            told = f"Restored the installation from {file.name}, as it was at {made}"
            source = Source(file, told, snapshot, sizes, archive.open, digests.__getitem__)
            with guards.stopped(settings.HOME):
                rows = _install(source, replace=replace, say=say)
    return f"Restored {rows:,} rows and {len(sizes):,} files, as they were at {made}."


def move(home: Path, *, replace: bool, say: Say) -> tuple[str, list[str]]:
    """Returns a sentence on what was copied, and the names of files that `home` has lost."""
    if not sqlite_file(home).is_file():
        raise Refused(f"There is no installation in {home}. Name the data folder to move.")
    here = home.resolve() == settings.HOME
    if here and connection.vendor == "sqlite":
        raise Refused(
            f"{home} is the installation that the settings name. Set DATABASE_URL and "
            "FISSURA_STORAGE_URL to where it should go, or set FISSURA_HOME to another folder."
        )
    store = FileSystemStorage(home)

    def digest(name: str) -> str:
        with stores.reading(store, name) as file:
            return stores.digest_of(file)

    with ExitStack() as stack:
        snapshot = stack.enter_context(_scratch()) / "snapshot"
        for folder in {home.resolve(), settings.HOME}:
            stack.enter_context(guards.stopped(folder))
        snapshots.copy_sqlite(sqlite_file(home), snapshot)
        with snapshots.opened(snapshot) as database, snapshots.as_default(database):
            guards.require_no_processes()
        sizes, named = belongings(store, snapshot)
        told = f"Moved the installation from {home}"
        source = Source(home, told, snapshot, sizes, partial(stores.reading, store), digest)
        shared = here and not settings.OBJECT_STORE
        rows = _install(source, replace=replace, say=say, shared=shared)
    if shared:
        done = f"Copied {rows:,} rows. The files stay in {home}, and the new database uses them."
    else:
        done = f"Copied and checked {rows:,} rows and {len(sizes):,} files. {home} is as it was."
    return done, sorted(named - sizes.keys())


@contextmanager
def _scratch() -> Iterator[Path]:
    settings.HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    with storage.scratch() as folder:
        yield folder


def _install(source: Source, *, replace: bool, say: Say, shared: bool = False) -> int:
    """Returns the number of rows. With `shared`, the source's files are the store's own."""
    home = storages["home"]
    with snapshots.opened(source.snapshot) as database:
        if snapshots.is_ahead(database):
            raise too_new(source.path)
        if not snapshots.applied(database):
            raise Refused(f"The database in {source.path} is not Fissura's. Name another.")
        with setting_up():
            present = stores.contents(home)
            doomed = set() if shared else present.keys() - source.sizes.keys()
            incoming = [] if shared else sorted(source.sizes)
            _prepare_target(doomed, replace=replace or home.exists(RESTORING))
            if not settings.OBJECT_STORE:
                require_room(
                    settings.HOME, sum(source.sizes[n] for n in incoming if n not in present)
                )
            files, discarded = (
                [name for name in names if name.startswith(stores.FILES)]
                for names in (incoming, doomed)
            )
            say(f"Copying {len(incoming):,} files.")
            for name in files:
                _copy(source, name, present=name in present)
            if snapshots.is_behind(database):
                say("Bringing the data up to this version.")
                with snapshots.as_default(database):
                    call_command("migrate", verbosity=0, skip_checks=True)
            say("Copying the rows.")
            rows = _replace_rows(database, discarded, source.told)
            for name in {*incoming, *doomed} - {*files, *discarded}:
                if name in doomed:
                    home.delete(name)
                else:
                    _copy(source, name, present=name in present)
            home.delete(RESTORING)
    purge(seconds=inf)
    return rows


def _prepare_target(doomed: set[str], *, replace: bool) -> None:
    if connection.vendor == "sqlite":
        sqlite_file(settings.HOME).parent.mkdir(mode=0o700, exist_ok=True)
    guards.require_no_processes()
    update_database()
    if not replace:
        guards.require_nothing_to_lose(doomed)


def _copy(source: Source, name: str, *, present: bool) -> None:
    """What an interrupted run has copied is not copied again."""
    home, digest = storages["home"], source.digest(name)

    def has_arrived() -> bool:
        with stores.reading(home, name) as file:
            return stores.digest_of(file) == digest

    if present and has_arrived():
        return
    with source.open(name) as content:
        stores.write(home, name, content)
    if not has_arrived():
        raise Refused(f"{name} came back from the store changed. Check the store, and try again.")


def _replace_rows(database: Database, discarded: list[str], told: str) -> int:
    target, home = connections["default"], storages["home"]
    with target.constraint_checks_disabled(), transaction.atomic():
        rows = copy_rows(tables(apps), database, target)
        for model in (Hold, Pairing, Process):  # They tell of the source's store and processes.
            model._default_manager.all().delete()
        rescue(Job.objects.all(), "The installation was restored or moved.", crashed=False)
        append(Event(via=Via.COMMAND, person=system_user(), kind=Kind.OTHER, text=told))
        keys = (name.removeprefix(stores.FILES) for name in discarded)
        Tombstone.objects.bulk_create((Tombstone(key=k, due_at=Now()) for k in keys), 500)
        stores.write(home, RESTORING, BytesIO())
        stores.write(home, stores.FILES + Pairing.objects.create().key, BytesIO())
    with target.cursor() as cursor:
        if target.vendor == "postgresql":  # Or the first queries are planned for empty tables.
            cursor.execute("ANALYZE")
    return rows
