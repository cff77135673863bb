"""Columns that several models share."""

from pathlib import Path
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from fissura import storage


def measure(title: str, least: float, most: float, help_text: str = "") -> Any:
    limits = [MinValueValidator(least), MaxValueValidator(most)]
    return models.FloatField(title, null=True, blank=True, validators=limits, help_text=help_text)


class Filed(models.Model):
    files = models.JSONField(default=dict)
    """Keys in storage, by the names that the files were written under."""

    class Meta:
        abstract = True

    @property
    def keys(self) -> list[str]:
        return list(self.files.values())

    def path(self, name: str) -> Path:
        return storage.local_path(self.files[name])

    def replace_files(self, keys: dict[str, str]) -> None:
        for name in keys:
            storage.discard(self.files.get(name, ""))
        self.files |= keys
