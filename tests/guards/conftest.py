import ctypes
import multiprocessing
import os
import socketserver
import threading
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress

import pytest
from django.db import transaction

from fissura.jobs.running import run_job
from tests.guards import readers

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


@pytest.fixture(scope="session")
def capped():
    """Runs a reader in a process with little memory and time. Returns its refusal, or None."""

    def start():
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), readers.cap)

    def read(reader, path):
        nonlocal process
        try:
            return process.submit(readers.refusal_of, reader, path).result()
        except BrokenProcessPool:
            process = start()
            raise AssertionError("The reader ran out of time, or ended its process.") from None

    process = start()
    yield read
    process.shutdown()


@pytest.fixture
def attempt(work, monkeypatch, caplog):
    """For a request whose changes are then undone. The test fails if it, or its job, crashes."""
    crashes = {}

    def run_now(job, seconds):
        run_job(job.pk)
        job.refresh_from_db()
        return job

    for module in ("editor.views", "scoring.api"):
        monkeypatch.setattr(f"inference.library.{module}.wait_for", run_now)
    monkeypatch.setattr("inference.similarity.stock.PER_ARCHETYPE", 2)

    @contextmanager
    def attempt(label, *sent):
        caplog.clear()
        try:
            with transaction.atomic():
                yield
                transaction.set_rollback(True)
        except Exception as error:
            crashes.setdefault(f"{label} {error!a:.150}", sent)
        for record in caplog.records:
            if record.exc_info and not record.name.startswith("django.security"):
                crashes.setdefault(f"{label} {record.exc_info[1]!a:.150}", sent)

    yield attempt
    assert not crashes, "\n".join(f"{crash}: {sent!a:.300}" for crash, sent in crashes.items())
