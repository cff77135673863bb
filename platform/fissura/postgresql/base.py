"""Django's PostgreSQL backend, changed to take and give back what SQLite does.

- JSON is kept as it was written. `jsonb` would sort the keys, and with them tables and charts.
- `max_length` is for forms only. A title that quotes a long file name is stored all the same.
- Text cannot hold NUL, which files and addresses may bring, so that becomes U+FFFD.
- NaN is stored as NULL, so that it reads as "not measured" and never sorts above a number.
"""

import json
from collections.abc import Sized
from math import isnan
from typing import Any

from django.db.backends.postgresql import base, operations
from psycopg.abc import Buffer
from psycopg.adapt import AdaptersMap
from psycopg.types.numeric import FloatDumper
from psycopg.types.string import StrDumperUnknown, TextLoader

ROWS_A_STATEMENT = 5000


class TextDumper(StrDumperUnknown):
    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", "\N{REPLACEMENT CHARACTER}"))


class NumberDumper(FloatDumper):
    def dump(self, obj: float) -> Buffer | None:
        return None if isnan(obj) else super().dump(obj)


class DatabaseOperations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: type[json.JSONEncoder] | None) -> str:
        return json.dumps(value, cls=encoder)

    def bulk_batch_size(self, fields: Any, objs: Sized) -> int:
        return min(len(objs), ROWS_A_STATEMENT)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations
    data_types = base.DatabaseWrapper.data_types | {"CharField": "varchar", "JSONField": "json"}

    def get_connection_params(self) -> dict[str, Any]:
        parameters = super().get_connection_params()
        parameters["context"] = adapters = AdaptersMap(parameters["context"])
        adapters.register_dumper(str, TextDumper)
        adapters.register_dumper(float, NumberDumper)
        adapters.register_loader("json", TextLoader)
        return parameters
