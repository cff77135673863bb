import ctypes
import os
import socketserver
import threading
from contextlib import suppress

import pytest

IN_OPEN = 0x20


class Elsewhere:
    """A folder and a web server of the test's own, which notice whoever opens them."""

    def __init__(self, folder, server):
        self.folder, self.server = folder, server
        self.url = "http://{}:{}".format(*server.server_address)
        self._libc = ctypes.CDLL(None)
        self.events = self._libc.inotify_init1(os.O_NONBLOCK)

    def file(self, name, content=b"private"):
        (path := self.folder / name).write_bytes(content)
        assert self._libc.inotify_add_watch(self.events, bytes(path), IN_OPEN) > 0
        return path

    def touched(self):
        with suppress(BlockingIOError):
            return bool(self.server.calls or os.read(self.events, 4096))
        return False


class NotFound(socketserver.StreamRequestHandler):
    def handle(self):
        self.server.calls.append(self.rfile.readline())
        self.wfile.write(b"HTTP/1.0 404 Not Found\r\nContent-Length: 0\r\n\r\n")


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")  # Or a proxy would get the call in its place.
    (folder := tmp_path / "elsewhere").mkdir()
    with socketserver.TCPServer(("127.0.0.1", 0), NotFound) as server:
        server.calls = []
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield (found := Elsewhere(folder, server))
        server.shutdown()
    os.close(found.events)
