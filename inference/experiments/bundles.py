"""An experiment's material as one file, so that all workers learn from the very same bytes.

The file holds the arrays, then JSON that points at them, then where the JSON starts. Opening it
maps the arrays and reads none, so it is quick enough to do for each trial.
"""

import json
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

ARRAY = "\0"
"""The key that marks an array. No name of a file or a structure can be it."""
ALIGNMENT = 64
ENDING = struct.Struct("<Q")


def write_bundle(content: BaseModel, path: Path) -> None:
    with path.open("wb") as file:

        def placed(array: NDArray[Any]) -> dict[str, Any]:
            offset = file.seek(-file.tell() % ALIGNMENT, 1)
            file.write(np.ascontiguousarray(array).data)
            return {ARRAY: [array.shape, array.dtype.str, offset]}

        text = content.model_dump_json(fallback=placed)
        file.write(text.encode() + ENDING.pack(file.tell()))


def open_bundle[Content: BaseModel](kind: type[Content], path: Path) -> Content:
    whole = np.memmap(path, mode="c")  # PyTorch takes no array that is read-only.

    def mapped(found: dict[str, Any]) -> Any:
        if ARRAY not in found:
            return found
        shape, dtype, offset = found[ARRAY]
        return np.ndarray(shape, dtype, whole, offset)

    (start,) = ENDING.unpack(whole[-ENDING.size :].tobytes())
    text = whole[start : -ENDING.size].tobytes()
    return kind.model_validate(json.loads(text, object_hook=mapped))


@dataclass(frozen=True)
class Enclosure:
    """A file's content, in a form that a bundle carries."""

    content: NDArray[np.uint8]

    @classmethod
    def of(cls, path: Path) -> Self:
        """It outlasts the file's name."""
        return cls(np.memmap(path, mode="r"))

    @contextmanager
    def as_file(self) -> Iterator[Path]:
        with TemporaryDirectory() as folder:
            (path := Path(folder, "enclosure")).write_bytes(self.content.data)
            yield path
