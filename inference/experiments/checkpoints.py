"""Saving a trial in mid-run, and taking it up again."""

from io import BytesIO
from typing import NamedTuple, Self
from zipfile import ZipFile


class Checkpoint(NamedTuple):
    training: bytes = b""
    state: bytes = b"{}"
    """JSON of whatever else has been done."""

    def packed(self) -> bytes:
        buffer = BytesIO()
        with ZipFile(buffer, "w") as archive:
            for name, content in zip(self._fields, self, strict=True):
                archive.writestr(name, content)
        return buffer.getvalue()

    @classmethod
    def unpacked(cls, packed: bytes | None) -> Self:
        if not packed:
            return cls()
        with ZipFile(BytesIO(packed)) as archive:
            return cls(*map(archive.read, cls._fields))
