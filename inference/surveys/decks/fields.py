from typing import Any

import shapely
from django.db import models


class ShapeField(models.BinaryField):  # type: ignore[type-arg]
    """A Shapely geometry, stored as WKB."""

    def from_db_value(self, value: Any, *context: Any) -> shapely.Geometry | None:
        return None if value is None else shapely.from_wkb(bytes(value))

    def get_prep_value(self, value: Any) -> bytes | None:
        return value.wkb if isinstance(value, shapely.Geometry) else value
