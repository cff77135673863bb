from typing import TYPE_CHECKING, Any

import shapely
from django.db import models
from shapely.geometry.base import BaseGeometry

if TYPE_CHECKING:  # It is no binary field to whoever reads or sets it.
    Stored = models.Field[Any, Any]
else:
    Stored = models.BinaryField


class ShapeField(Stored):
    """A Shapely geometry, stored as WKB."""

    def from_db_value(self, value: Any, *context: Any) -> BaseGeometry | None:
        return None if value is None else shapely.from_wkb(bytes(value))

    def get_prep_value(self, value: Any) -> bytes | None:
        return value.wkb if isinstance(value, BaseGeometry) else value
