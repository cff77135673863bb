"""Whole installations in this process, which costs a fraction of starting one."""

import hashlib
import json
import tarfile
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch
from uuid import uuid4

import psycopg
from django.apps import apps
from django.conf import settings
from django.core.files.storage import storages
from django.db import connection, connections
from django.db.utils import ConnectionHandler
from django.test import override_settings
from packaging.version import Version

from fissura import stacks
from fissura.site.backups.snapshots import as_default

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"), key=lambda file: Version(file.name[:-7]))


class Place:
    def __init__(self, home, database="", store=""):
        self.home, self.database, self.store = home, database, store

    @contextmanager
    def in_use(self):
        """New threads use it too."""
        handler = ConnectionHandler({"default": stacks.database(self.database, self.home)})
        files = {"OBJECT_STORE": self.store, "STORAGES": stacks.storages(self.store, self.home)}
        with (
            closing(handler["default"]) as database,
            as_default(database),
            patch.dict(connections.settings, handler.settings),
            override_settings(HOME=self.home, **files),
        ):
            yield self


def unpacked(archive, home):
    """A kept installation, and what it is expected to answer."""
    with tarfile.open(archive) as file:
        file.extractall(home, filter="data")
    return Place(home), json.loads((home / "expected.json").read_text())


def new_place(home):
    """On the stack under test, with the tables of the test database, to save migrating."""
    if not settings.TEAM:
        stacks.sqlite_file(home).parent.mkdir(parents=True)
        connection.cursor().execute("VACUUM INTO %s", [str(stacks.sqlite_file(home))])
        return Place(home)
    url, name = settings.TEAM["DATABASE_URL"], f"place_{uuid4().hex}"
    connection.close()
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f'CREATE DATABASE {name} TEMPLATE "{connection.settings_dict["NAME"]}"')
    store = settings.TEAM["FISSURA_STORAGE_URL"]
    return Place(home, f"{url.rpartition('/')[0]}/{name}", f"{store}/{name}")


def all_rows():
    """By table, as the ORM reads them."""
    models = apps.get_models(include_auto_created=True)
    return {m._meta.label: [*m._base_manager.order_by("pk").values()] for m in models}


def all_files(folder=""):
    """Digests by name, of all but the database, the locks and work in progress."""
    folders, names = storages["home"].listdir(folder)
    found = {}
    for name in names:
        if not name.endswith(".lock") and name != "expected.json":
            with storages["home"].open(folder + name) as file:
                found[folder + name] = hashlib.sha256(file.read()).hexdigest()
    for name in {*folders} - {"database", "scratch", "messages", "cache", "pairing"}:
        found |= all_files(f"{folder}{name}/")
    return found
