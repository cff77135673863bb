"""A GeoPackage is a database, whose views and virtual tables can read other files or never end."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from inference.errors import Unusable
from inference.references import require_no_reference

NOT_PLAIN = "FROM sqlite_master WHERE sql NOT LIKE 'CREATE TABLE %'"
MOST_ROWS = 5_000_000


def copy_plain_tables(path: Path, copy: Path, *, name: str, most_bytes: int) -> None:
    """It raises sqlite3.Error for a damaged file."""
    shutil.copyfile(path, copy)
    with closing(sqlite3.connect(copy)) as database, database:
        database.execute("PRAGMA writable_schema = ON")
        dropped = {str(row[0]).lower() for row in database.execute(f"SELECT name {NOT_PLAIN}")}
        database.execute(f"DELETE {NOT_PLAIN}")
    with closing(sqlite3.connect(copy)) as database:
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, most_bytes)
        _require_small(database, name, most_bytes)
        for (layer,) in database.execute("SELECT table_name FROM gpkg_contents"):
            if str(layer).lower() in dropped:
                raise Unusable(f"The layer {layer} of {name} is a view. Export it as a new layer.")
        database.text_factory = bytes
        for system in database.execute("SELECT * FROM gpkg_spatial_ref_sys"):
            for text in system:
                if isinstance(text, bytes):
                    require_no_reference(text, name)


def _require_small(database: sqlite3.Connection, name: str, most_bytes: int) -> None:
    """A column's default, or its formula, takes no room in the file."""
    rows = size = 0
    for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
        columns = database.execute("SELECT name FROM pragma_table_xinfo(?)", [table])
        lengths = ", ".join(f"length(CAST({_quoted(column)} AS BLOB))" for (column,) in columns)
        for row in database.execute(f"SELECT {lengths} FROM {_quoted(table)}"):
            rows, size = rows + 1, size + sum(length or 1 for length in row)
            if rows > MOST_ROWS or size > 2 * most_bytes:  # Numbers are longer as text.
                raise Unusable(f"{name} holds too much to read. Export only the layer you need.")


def _quoted(identifier: str) -> str:
    return '"{}"'.format(identifier.replace('"', '""'))
