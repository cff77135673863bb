"""Each test starts with an empty database, but what a slow fixture stores can be copied in."""

from copy import deepcopy

from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from fissura.accounts.models import User
from tests.support import stored_keys

_kept = {}


def made_once(request, user, make):
    """The row that `make` returns. A file's later tests get a copy of it, and of all its parts."""
    if (name := (request.path, request.fixturename)) not in _kept:
        rows, keys = set(_rows()), stored_keys()
        made = make()
        files = {key: _content(key) for key in stored_keys() - keys}
        _kept[name] = type(made), made.pk, [row for row in _rows() if row not in rows], files
        return made
    model, pk, rows, files = _kept[name]
    for key, content in files.items():
        default_storage.save(key, ContentFile(content))
    with transaction.atomic():
        for row in deepcopy(rows):
            for field in row._meta.local_fields:
                if field.related_model is User and getattr(row, field.attname):
                    setattr(row, field.attname, user.pk)
            row.save_base(raw=True, force_insert=True)
    return model.objects.get(pk=pk)


def _rows():
    models = apps.get_models(include_auto_created=True)
    ours = [model for model in models if not model.__module__.startswith("django.contrib")]
    return [row for model in ours for row in model._base_manager.all()]


def _content(key):
    with default_storage.open(key) as file:
        return file.read()
