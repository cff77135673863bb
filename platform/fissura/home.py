"""Setting up an installation: FISSURA_HOME, and the database and store that the settings name."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage, storages
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from fissura import sql
from fissura.errors import Refused
from fissura.stacks import sqlite_file

SECRET_KEY = "secret-key"
RESTORING = "restoring"
"""Beside the secret key, while the rows may be a backup's and the key not yet."""
SETUP_LOCK = int.from_bytes(b"fissura")


@contextmanager
def setting_up() -> Iterator[None]:
    """One process at a time, on all machines. It may be entered again from within."""
    settings.HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(settings.HOME / "setup.lock", is_singleton=True):
        if connection.vendor != "postgresql":
            yield
            return
        sql.first_row("SELECT pg_advisory_lock(%s)", SETUP_LOCK)
        try:
            yield
        finally:
            sql.first_row("SELECT pg_advisory_unlock(%s)", SETUP_LOCK)


@cache
def secret_key() -> str:
    """Generated when first needed, and kept with the files, so that every machine has the same."""
    if not _stored_key():
        with setting_up():
            if not _stored_key():
                storages["home"].delete(SECRET_KEY)
                storages["home"].save(SECRET_KEY, ContentFile(secrets.token_urlsafe(50).encode()))
    return _stored_key()


def _stored_key() -> str:
    try:
        with storages["home"].open(SECRET_KEY) as file:
            return file.read().decode()
    except FileNotFoundError:
        return ""


def catalogue_folder() -> Path:
    if not settings.OBJECT_STORE:
        return settings.HOME / "catalogue"
    from fissura.files.buckets import mirrored

    return mirrored("catalogue")


def update_database() -> None:
    with setting_up():
        if connection.vendor == "sqlite":
            sqlite_file(settings.HOME).parent.mkdir(mode=0o700, exist_ok=True)
        executor = MigrationExecutor(connection)
        known, applied = executor.loader.disk_migrations, executor.loader.applied_migrations
        if any(app in executor.loader.migrated_apps for app, _ in applied.keys() - known):
            raise Refused(
                "The database was last used by a later version of Fissura, or by another program. "
                "Install that version, or check DATABASE_URL."
            )
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


def prepare_home() -> None:
    """Create the folder and bring the database up to date. Several processes may try at once."""
    with setting_up():
        _refuse_half_a_restore()
        _refuse_to_leave_data_behind()
        if not settings.OBJECT_STORE:
            catalogue_folder().mkdir(exist_ok=True)
        update_database()
        _pair_database_and_store()


def _refuse_half_a_restore() -> None:
    if storages["home"].exists(RESTORING):
        raise Refused("`fissura restore` or `fissura move` was interrupted. Run it again.")


def _refuse_to_leave_data_behind() -> None:
    if (
        connection.vendor != "sqlite"
        and sqlite_file(settings.HOME).exists()
        and not (
            "files_pairing" in connection.introspection.table_names()
            and sql.first_row("SELECT 1 FROM files_pairing")  # A move that failed leaves none.
        )
    ):
        raise Refused(
            f"DATABASE_URL names a database that Fissura has not used, while {settings.HOME} holds "
            "an installation. Run `fissura move` to take it along, unset DATABASE_URL to go on "
            "with it, or set FISSURA_HOME to another folder to start afresh."
        )


def _pair_database_and_store() -> None:
    from fissura.files.models import Pairing  # The settings import this module.

    if pairing := Pairing.objects.first():
        if default_storage.exists(pairing.key):
            return
        raise Refused(
            f"The database's files are not in {settings.OBJECT_STORE or settings.HOME}. Give every "
            "machine the same DATABASE_URL and FISSURA_STORAGE_URL. `fissura move` takes an "
            "installation to another store."
        )
    if settings.OBJECT_STORE and connection.vendor == "sqlite":
        raise Refused(
            "FISSURA_STORAGE_URL needs DATABASE_URL. Set both, and run `fissura move` if there is "
            "an embedded installation to take along."
        )
    if settings.OBJECT_STORE and default_storage.listdir("pairing")[1]:
        raise Refused(
            f"{settings.OBJECT_STORE} holds the files of another database. Check DATABASE_URL, or "
            "name an empty folder in FISSURA_STORAGE_URL."
        )
    with transaction.atomic():
        default_storage.save(Pairing.objects.create().key, ContentFile(b""))
