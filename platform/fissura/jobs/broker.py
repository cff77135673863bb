"""The embedded broker. Kombu's own filesystem transport can read a half-written message."""

from pathlib import Path
from queue import Empty
from time import time_ns
from typing import Any
from uuid import uuid4

from kombu.transport import virtual
from kombu.utils.json import dumps, loads


class Channel(virtual.Channel):
    """A folder for each queue, and a file for each message, which is written and then renamed."""

    def _folder(self, queue: str) -> Path:
        return Path(self.connection.client.transport_options["folder"], queue)

    def _new_queue(self, queue: str, **kwargs: Any) -> None:
        self._folder(queue).mkdir(parents=True, exist_ok=True)

    def _put(self, queue: str, message: object, **kwargs: Any) -> None:
        self._new_queue(queue)
        draft = self._folder(queue) / f"{time_ns()}-{uuid4().hex}.draft"
        draft.write_text(dumps(message))
        draft.rename(draft.with_suffix(".message"))

    def _get(self, queue: str, timeout: float | None = None) -> object:
        for path in sorted(self._folder(queue).glob("*.message")):
            try:
                text = path.read_text()
                path.unlink()  # Of several workers, only one succeeds at this.
            except FileNotFoundError:
                continue
            if text:  # A power cut can leave a file empty. Housekeeping sends another.
                return loads(text)
        raise Empty


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "filesystem"
