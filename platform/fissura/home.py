"""FISSURA_HOME, the folder that holds everything an installation stores."""

import secrets
from functools import cache
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock


def _lock(home: Path) -> FileLock:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(home / "setup.lock")


@cache
def secret_key(home: Path) -> str:
    """Generated when first needed, and readable by its owner alone."""
    path = home / "secret-key"
    with _lock(home):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


def prepare_home() -> None:
    """Create the folder and bring its database up to date. Several processes may try at once."""
    with _lock(settings.HOME):
        (settings.HOME / "catalogue").mkdir(exist_ok=True)
        (settings.HOME / "database").mkdir(mode=0o700, exist_ok=True)
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
