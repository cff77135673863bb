"""The real `fissura serve`: its processes, and what happens when they die."""

import re
import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from benchmarks.server import FISSURA, Server
from fissura.stacks import sqlite_file
from tests.homes import with_small_library
from tests.support import NEW_MODEL, eventually

TRAIN = """
from fissura.jobs.actions import wake
from inference.registry.ratings.launching import new_training
from tests.support import *
campaign = make_campaign(8)
for rater in add_raters(campaign, 3): rate(rater)
wake(new_training(campaign, by=None, epochs=300))
"""
LOG = """SELECT state || file || group_concat(text, ' ')
    FROM jobs_job JOIN jobs_logline ON job_id = jobs_job.id WHERE queue = 'train'"""


def training_log(server):
    with closing(sqlite3.connect(sqlite_file(server.home / "data"), timeout=30)) as database:
        return database.execute(LOG).fetchone()[0] or ""


def descendants(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def service(server, name):
    children = psutil.Process(server.process.pid).children()
    return next((c for c in children if c.status() != "zombie" and name in c.cmdline()), None)


def all_gone(processes):
    return not any(p.is_running() and p.status() != "zombie" for p in processes)


def test_killed_processes_come_back_and_training_resumes(tmp_path, pytestconfig):
    with Server(
        with_small_library(tmp_path), "--no-demo", PYTHONPATH=str(pytestconfig.rootpath)
    ) as server:
        server.python(TRAIN)
        eventually(lambda: "checkpoints/" in training_log(server))
        service(server, "train").kill()
        web = service(server, "web")
        web.kill()
        log = eventually(lambda: re.fullmatch("done.*", training_log(server)), seconds=180)[0]
        assert re.search(
            rf"was killed.*Resuming after epoch [1-9].*Model {NEW_MODEL} is trained", log
        )
        assert service(server, "web") != web
        assert server.call("GET", "/healthz")[0] == 200
        assert not list((tmp_path / "data/files/checkpoints").iterdir())


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_it_is_private_by_default_and_leaves_no_process_behind(tmp_path, ending):
    with Server(with_small_library(tmp_path), "--no-demo") as server:
        eventually(lambda: service(server, "train"))
        assert server.call("GET", "/campaigns/")[0] == 302
        assert server.call("GET", "/static/app.js")[0] == 200
        assert b"URLconf" not in server.call("GET", "/nowhere/")[1]
        assert server.call("GET", "/login/", Host="elsewhere.example")[0] == 400
        assert stat.S_IMODE((tmp_path / "data/secret-key").stat().st_mode) == 0o600
        processes = descendants(server)
        listening = {
            c.laddr.ip for p in processes for c in p.net_connections() if c.status == "LISTEN"
        }
        assert listening == {"127.0.0.1"}
        second = [FISSURA, "serve", "--port", str(server.port)]
        refusal = subprocess.run(second, env=server.environment, capture_output=True, text=True)
        assert (refusal.returncode, "Choose another" in refusal.stderr) == (1, True)
        server.process.send_signal(ending)
        assert server.process.wait(10) == (0 if ending == signal.SIGINT else -ending)
        eventually(lambda: all_gone(processes), seconds=5)


def test_the_web_process_imports_no_torch():
    code = "import sys, fissura.wsgi; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
