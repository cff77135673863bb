"""A web server and two machines of workers, which share PostgreSQL, Redis and S3 but no disk."""

import os
import time
from contextlib import ExitStack, suppress
from http.client import HTTPException

import psutil
import psycopg

from benchmarks.server import Server
from benchmarks.stack import Stack
from tests.homes import PREPARE
from tests.support import eventually

CAST = """
from django.test import Client
from fissura.accounts.actions import issue_token
from fissura.accounts.models import User
from tests.support import *
admin = User.objects.create(username="admin", role="admin")
(client := Client()).force_login(admin, "django.contrib.auth.backends.ModelBackend")
print(client.cookies["fissura_session"].value, issue_token(admin, "Tests"))
make_campaign(150)
"""


class Cluster(ExitStack):
    def __init__(self, folder, root):
        super().__init__()
        self.folder, self.root = folder, root

    def start(self):
        self.stack = self.enter_context(Stack())
        paths = os.pathsep.join(map(str, (self.root, self.root / "platform")))
        self.settings = self.stack.settings() | {"PYTHONPATH": paths}
        self.web = self.machine("web", "web", "--no-demo", "--processes=1")
        self.web.home.mkdir()
        self.session, self.token = self.web.python(PREPARE + CAST).split()
        self.assessor = self.machine("assessor", "worker", "--queues", "assess", "--gpu=none")
        self.trainer = self.machine("trainer", "worker", "--queues", "train", "--threads=1")
        for machine in (self.assessor, self.trainer, self.web):
            self.enter_context(machine)

    def machine(self, name, command, *options):
        return Server(self.folder / name, *options, command=command, **self.settings)

    def rows(self, statement, *values):
        """None while the database is away."""
        url = self.settings["DATABASE_URL"]
        with suppress(psycopg.OperationalError), psycopg.connect(url, autocommit=True) as database:
            cursor = database.execute(statement, values)
            return cursor.fetchall() if cursor.description else []

    def api(self, method, path, body=None, *, token=None):
        """Like the pages, it sends again until the server answers."""

        def attempt():
            with suppress(OSError, HTTPException):
                answer = self.web.call(method, path, body, token=token or self.token)
                return answer[0] != 503 and answer

        status, content = eventually(attempt)
        assert status < 300, content
        return content

    def page(self, path, method="GET"):
        secret = "a" * 32
        cookies = f"fissura_session={self.session}; fissura_csrf={secret}"
        status, content = self.web.call(method, path, Cookie=cookies, **{"X-CSRFToken": secret})
        return status, content.decode()

    def survey(self, path, **settings):
        uploads = [{"name": path.name, "size": path.stat().st_size}]
        made = self.api("POST", "/api/surveys/", {"title": "A", "uploads": uploads} | settings)
        self.api("PUT", f"/api/uploads/{made['uploads'][0]['id']}/?offset=0", path.read_bytes())
        return made["id"]

    def job(self, function):
        """A job for the trainer, whose function is in jobs.py."""
        return int(
            self.web.python(
                "from fissura.jobs.actions import *; print(wake(new_job("
                f"'tests.faults.jobs.{function}', title='A job', queue='train', owner=None)).pk)"
            )
        )

    def outcome(self, job):
        ended = "SELECT state, attempt FROM jobs_job WHERE id = %s AND ended_at IS NOT NULL"
        return eventually(lambda: self.rows(ended, job))[0]

    def log(self, job):
        lines = self.rows("SELECT text FROM jobs_logline WHERE job_id = %s ORDER BY id", job)
        return " ".join(text for (text,) in lines)

    def settle(self):
        unfinished = "SELECT 1 FROM jobs_job WHERE ended_at IS NULL"
        eventually(lambda: self.rows(unfinished) == [], seconds=300)

    def freeze_in(self, function):
        """Stops a worker in the middle of this function, and gives its job and its process."""
        under_way = """SELECT id, worker FROM jobs_job WHERE state = 'running' AND progress > 0
            AND (function LIKE %s OR arguments ->> 'function' LIKE %s)"""
        with psycopg.connect(self.settings["DATABASE_URL"], autocommit=True) as database:
            for _ in range(12000):
                if found := database.execute(under_way, [f"%{function}%"] * 2).fetchone():
                    (process := psutil.Process(int(found[1].rpartition(":")[2]))).suspend()
                    return found[0], process
                time.sleep(0.01)
        raise AssertionError(f"{function} never ran.")


def processes(machine):
    """All but the supervisor."""
    return psutil.Process(machine.process.pid).children(recursive=True)
