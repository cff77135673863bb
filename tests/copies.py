"""Each test starts with an empty database, but what a slow fixture stores can be copied in."""

from copy import deepcopy

from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import connection, transaction

from fissura import storage
from fissura.accounts.models import User
from tests.support import stored_keys

_kept = {}


def tables():
    """Every model but those that migrating fills."""
    found = apps.get_models(include_auto_created=True)
    return [model for model in found if model._meta.app_label not in ("auth", "contenttypes")]


def _rows():
    return [row for model in tables() for row in model._base_manager.all()]


def stored_once(name, make, *, user=None):
    """Calls `make` once a process, and later copies in what it stored, as `user`'s if given.

    What `make` returned comes back as it was then.
    """
    if name in _kept:
        made, rows, files = deepcopy(_kept[name])
        _copy_in(rows, files, user)
        return made
    rows, keys = set(_rows()), stored_keys()
    made = make()
    files = {key: storage.local_path(key).read_bytes() for key in stored_keys() - keys}
    _kept[name] = made, [row for row in _rows() if row not in rows], files
    return made


def made_once(request, user, make):
    """The row that `make` returns. A file's later tests get a copy of it, and of all its parts."""
    return afresh(stored_once((request.path, request.fixturename), make, user=user))


def afresh(row):
    return type(row)._base_manager.get(pk=row.pk)


@transaction.atomic
def _copy_in(rows, files, user):
    for row in rows:
        for field in row._meta.local_fields:
            if user and field.related_model is User and getattr(row, field.attname):
                setattr(row, field.attname, user.pk)
        row.save_base(raw=True, force_insert=True)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), tables()):
            cursor.execute(statement)
    for key, content in files.items():
        default_storage.save(key, ContentFile(content))
