"""Real processes and real servers, which are killed and restarted in mid-work."""

import csv
import io
import itertools
import resource
import socket
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from inference.tunnels.simulation.scans import Scan
from tests.faults.cluster import Cluster, processes
from tests.inference.surveys.steps import depth_map
from tests.support import ANSWERS, eventually, photo

pytestmark = pytest.mark.team


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, pytestconfig):
    with Cluster(tmp_path_factory.mktemp("cluster"), pytestconfig.rootpath) as cluster:
        cluster.start()
        yield cluster


@pytest.fixture(scope="module")
def lining(cluster):
    survey = cluster.survey(depth_map(cluster.folder), source="depth", pixel_mm=5, depth_unit_mm=1)
    cluster.settle()
    return survey


@contextmanager
def people_at_work(cluster, survey):
    """Raters rate and an engineer draws. Afterwards, all that was acknowledged must be there."""
    stop, rated, drawn = threading.Event(), {}, []

    def rate(token):
        turn = cluster.api("POST", "/api/campaigns/walls/next/", token=token)
        for number in itertools.count():
            key, answers = turn["assignment"], dict.fromkeys(ANSWERS, number % 4)
            path = f"/api/assignments/{key}/rating/"
            turn = cluster.api("PUT", path, {"answers": answers}, token=token)["next"]
            rated[key] = str(number % 4)
            if stop.wait(0.25) or not turn:
                return

    def draw():
        patch = cluster.api("POST", f"/api/surveys/{survey}/next/", {"at": {"x": 9, "y": 9}})
        path = f"/api/patches/{patch['id']}/"
        while not stop.wait(0.25):
            patch = cluster.api("GET", path)
            edit = {"action": "draw", "assessment": patch["assessment"]}
            edit["base"] = patch["history"][0]["number"] if patch["history"] else 0
            edit["points"] = [[5, 5 + len(drawn)], [90, 40 + 3 * len(drawn)]]
            try:
                status, saved = cluster.web.call("POST", path, edit, token=cluster.token)
            except OSError:
                continue
            assert status in (200, 503)
            if status == 200:
                drawn.append((patch["id"], saved["history"][0]["number"]))

    def carry_on():
        ratings, edits = len(rated) + 4, len(drawn) + 2
        eventually(
            lambda: (
                any(map(Future.done, work)) or min(len(rated) - ratings, len(drawn) - edits) >= 0
            )
        )

    tokens = cluster.web.add_raters("walls", 3)
    with ThreadPoolExecutor() as pool:
        work = [pool.submit(draw), *(pool.submit(rate, token) for token in tokens)]
        try:
            yield carry_on
        finally:
            stop.set()
    for person in work:
        person.result()
    table = cluster.api("GET", "/api/campaigns/walls/ratings.csv").decode("utf-8-sig")
    stored = [(row["assignment"], row["overall"]) for row in csv.DictReader(io.StringIO(table))]
    assert sorted(stored) == sorted(rated.items())
    assert set(drawn) <= set(cluster.rows("SELECT patch_id, number FROM surveys_revision"))


def test_what_was_acknowledged_survives_the_web_server_postgresql_and_redis(cluster, lining):
    job = cluster.job("until_disturbed")
    with people_at_work(cluster, lining) as carry_on:
        carry_on()
        for process in processes(cluster.web):
            process.kill()
        carry_on()
        cluster.stack.redis.stop()
        cluster.stack.redis.start()
        eventually(lambda: cluster.rows("SELECT 1 FROM jobs_job WHERE progress = 0.5"))
        cluster.stack.postgres.stop()
        status, page = cluster.page("/")
        assert (status, "The database is not answering" in page) == (503, True)
        assert cluster.web.call("GET", "/healthz")[0] == 503
        cluster.stack.postgres.start()
        carry_on()
    assert cluster.outcome(job) == ("done", 2)
    assert "The database stopped answering. The job will resume. Resumed from" in cluster.log(job)


def test_a_job_whose_message_went_with_redis_is_done_once(cluster):
    cluster.stack.redis.stop()
    job = cluster.job("quick")
    assert cluster.page(f"/jobs/{job}/cancel/", "POST")[0] == 302
    assert cluster.page(f"/jobs/{job}/retry/", "POST")[0] == 302
    cluster.stack.redis.start()
    assert cluster.outcome(job) == ("done", 1)


def test_a_task_that_is_delivered_twice_runs_once(cluster):
    job = cluster.job("until_disturbed")
    again = "from fissura.jobs.actions import wake_queue; wake_queue('train'); wake_queue('train')"
    cluster.web.python(again)
    eventually(lambda: cluster.rows("SELECT 1 FROM jobs_job WHERE progress = 0.5"))
    with cluster.machine("spare", "worker", "--queues", "train") as spare:
        eventually(lambda: cluster.page("/jobs/workers/")[1].count(">train</td>") == 2)
        spare.run("worker", "--check")
        cluster.web.python(again)
        assert cluster.rows("SELECT attempt FROM jobs_job WHERE id = %s", job) == [(1,)]

        # Now its whole machine goes, and nothing is left to say so.
        cluster.trainer.process.kill()
        assert cluster.outcome(job) == ("done", 2)
        assert cluster.log(job) == (
            "Its worker stopped answering. The job will resume. Resumed from Attempt 1. The result."
        )
        eventually(lambda: "Silent" in cluster.page("/jobs/workers/")[1])
    job = cluster.job("quick")
    assert "No worker serves the train queue" in cluster.page("/")[1]
    cluster.trainer.process.wait()
    cluster.trainer.__enter__()
    assert cluster.outcome(job) == ("done", 1)
    assert "No worker serves" not in cluster.page("/")[1]


def test_a_job_that_runs_out_of_memory_says_so_and_can_be_retried(cluster):
    assert cluster.outcome(cluster.job("quick")) == ("done", 1)
    (worker,) = processes(cluster.trainer)
    unlimited = worker.rlimit(resource.RLIMIT_AS)
    worker.rlimit(resource.RLIMIT_AS, (worker.memory_info().vms + 200 * 2**20, unlimited[1]))
    refused = cluster.job("greedy")
    assert cluster.outcome(refused) == ("failed", 1)
    worker.rlimit(resource.RLIMIT_AS, unlimited)
    killed = cluster.job("killed_thrice")
    assert cluster.outcome(killed) == ("failed", 3)
    for job, cause in ((refused, "ran out of memory"), (killed, "means that memory ran out")):
        page = cluster.page(f"/jobs/{job}/")[1]
        assert (cause in page, "Try again</button>" in page) == (True, True)
        cluster.page(f"/jobs/{job}/retry/", "POST")
        assert cluster.outcome(job)[0] == "done"


def test_a_survey_whose_worker_is_killed_while_unrolling_and_segmenting_is_the_same(cluster):
    scan = Scan(length_m=4, width_m=2.6, spacing_m=0.012).write(cluster.folder / "scan.laz")
    disturbed = cluster.survey(scan, pixel_mm=10)
    for function in ("preparing", "segmenting"):
        job, worker = cluster.freeze_in(function)
        status, _ = cluster.page(f"/surveys/{disturbed}/tiles/joints/0/0/0")
        worker.kill()
        assert status == 404
        assert cluster.outcome(job) == ("done", 2)
        assert "Its worker was killed" in cluster.log(job)
    calm = cluster.survey(scan, pixel_mm=10)
    cluster.settle()
    states = "SELECT DISTINCT state FROM jobs_job WHERE subject = %s"
    assert cluster.rows(states, f"survey:{disturbed}") == [("done",)]
    figures = "SELECT col, row, risk FROM surveys_patch WHERE survey_id = %s ORDER BY 1, 2"
    assert cluster.rows(figures, disturbed) == cluster.rows(figures, calm) != []
    for layer in ("depth", "joints"):
        paths = (f"/surveys/{survey}/tiles/{layer}/0/0/0" for survey in (disturbed, calm))
        cookie = f"fissura_session={cluster.session}"
        first, second = (cluster.web.call("GET", path, Cookie=cookie) for path in paths)
        assert (first[0], first) == (200, second)
    assert not [*cluster.folder.glob("*/data/files"), *cluster.folder.glob("*/data/scratch/*/")]


def cut_short(cluster, method, path, content_type, body):
    head = (
        f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Token {cluster.token}\r\n"
        f"Content-Type: {content_type}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", cluster.web.port), timeout=60) as connection:
        connection.sendall(head.encode() + body[: len(body) * 2 // 3])
        time.sleep(0.3)
        connection.shutdown(socket.SHUT_WR)
        return connection.recv(100)


def test_an_upload_that_is_cut_short_resumes_or_is_not_kept(cluster):
    content = np.random.default_rng(0).bytes(300_000)
    announced = {"title": "B", "uploads": [{"name": "b.laz", "size": len(content)}]}
    survey = cluster.api("POST", "/api/surveys/", announced)
    path = f"/api/uploads/{survey['uploads'][0]['id']}/?offset="
    cut_short(cluster, "PUT", f"{path}0", "application/octet-stream", content)
    received = cluster.api("GET", f"/api/surveys/{survey['id']}/")["uploads"][0]["received"]
    assert received < len(content)
    cluster.api("PUT", f"{path}{received}", content[received:])
    joined = "SELECT file FROM surveys_upload WHERE name = 'b.laz' AND file <> ''"
    ((key,),) = eventually(lambda: cluster.rows(joined))
    read = f"from fissura.storage import *; print(local_path('{key}').read_bytes().hex())"
    assert bytes.fromhex(cluster.web.python(read)) == content

    part = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.jpg"\r\n\r\n'
    body = part + photo(1) + b"\r\n--x--\r\n"
    cut_short(cluster, "POST", "/api/queries/", "multipart/form-data; boundary=x", body)
    time.sleep(0.5)
    assert cluster.rows("SELECT name FROM library_query") == []
