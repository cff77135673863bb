"""A database at one moment, as a SQLite file. It can be migrated, whichever stack it came from."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.apps.registry import Apps
from django.contrib.contenttypes.models import ContentType
from django.db import connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper as Database
from django.db.migrations.executor import MigrationExecutor
from django.db.models import CharField, JSONField
from django.db.utils import ConnectionHandler

from fissura.site.backups.rows import columns, copy_rows, tables

KEY = re.compile(r"\b[a-z]+/[0-9a-f]{32}(?:\.\w+)?")


@contextmanager
def opened(file: Path) -> Iterator[Database]:
    """It is a working copy, so it need not outlast a crash."""
    options = {"init_command": "PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF"}
    named = {"ENGINE": "django.db.backends.sqlite3", "NAME": file, "OPTIONS": options}
    with closing(ConnectionHandler({"default": named})["default"]) as database:
        yield database


@contextmanager
def as_default(database: Database) -> Iterator[None]:
    """In this thread. Migrations that change rows use the default database, whichever they name."""
    usual, connections["default"] = connections["default"], database
    ContentType.objects.clear_cache()
    try:
        yield
    finally:
        connections["default"] = usual
        ContentType.objects.clear_cache()


def _executor(database: Database) -> MigrationExecutor:
    with as_default(database):  # It reads what has been applied through the database's alias.
        return MigrationExecutor(database)


def applied(database: Database) -> list[tuple[str, str]]:
    """Its last migrations, of those that this version knows. They imply the others."""
    loader = _executor(database).loader
    nodes = loader.applied_migrations.keys() & loader.graph.nodes.keys()
    return sorted(
        nodes - {parent.key for n in nodes for parent in loader.graph.node_map[n].parents}
    )


def is_behind(database: Database) -> bool:
    executor = _executor(database)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def is_ahead(database: Database) -> bool:
    loader = _executor(database).loader
    return bool(loader.applied_migrations.keys() - loader.disk_migrations.keys())


def models_of(database: Database) -> Apps:
    """As they were at its last migrations."""
    return _executor(database).loader.project_state(applied(database)).apps


def take_snapshot(file: Path) -> None:
    """Of the installation's own database. Neither kind keeps a writer waiting."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(file)])
        return
    live = connections["default"]
    with opened(file) as copy, transaction.atomic():
        with live.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        migrations = applied(live)
        with as_default(copy):
            apps = MigrationExecutor(copy).migrate(migrations).apps
            with copy.constraint_checks_disabled(), transaction.atomic():
                copy_rows(tables(apps), live, copy)


def copy_sqlite(original: Path, file: Path) -> None:
    """The original is left as it is, so the version that last used it still can."""
    with closing(sqlite3.connect(original)) as database:
        database.execute("VACUUM INTO ?", [str(file)])


def keys_in(database: Database) -> tuple[set[str], set[str]]:
    """The keys of the files that its rows name, and of those that have tombstones."""
    named: set[str] = set()
    discarded: set[str] = set()
    with database.cursor() as cursor:
        for model in tables(models_of(database)):
            keys = discarded if model._meta.label == "files.Tombstone" else named
            for field in columns(model):
                one = isinstance(field, CharField) and field.max_length == 100
                if one or (isinstance(field, JSONField) and field.name == "files"):
                    name, table = field.column, model._meta.db_table
                    cursor.execute(f"""SELECT "{name}" FROM "{table}" WHERE "{name}" GLOB '*/*'""")
                    keys.update(key for (text,) in cursor for key in KEY.findall(text))
    return named, discarded - named
