"""Label Studio as the peer: from PyPI, in its own environment, on loopback, with telemetry off."""

import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Self

from benchmarks.measuring import ROOT
from benchmarks.server import call, free_port, wait_until_up
from crackgen.raters import QUESTIONS, SIMILARITY_SCALE

RELEASE = "label-studio==1.23.2"
ENVIRONMENT = ROOT / ".venv" / "label-studio"
QUIET = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_1.23.2_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}
CHOICES = "".join(f'<Choice value="{label}"/>' for label in (*SIMILARITY_SCALE, "I cannot say"))
FORM = (
    '<View><Image name="left" value="$left"/><Image name="right" value="$right"/>{}</View>'.format(
        "".join(
            f'<Choices name="{question}" toName="left">{CHOICES}</Choices>'
            for question in QUESTIONS
        )
    )
)
RESULT = [
    {"from_name": question, "to_name": "left", "type": "choices", "value": {"choices": ["Similar"]}}
    for question in QUESTIONS
]


class LabelStudio:
    def __enter__(self) -> Self:
        if not (ENVIRONMENT / "bin/label-studio").exists():
            subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
            subprocess.run([ENVIRONMENT / "bin/pip", "install", "--quiet", RELEASE], check=True)
        self.home, self.port, self.token = (
            tempfile.TemporaryDirectory(),
            free_port(),
            secrets.token_hex(20),
        )
        started = time.perf_counter()
        self.process = subprocess.Popen(
            [
                *(str(ENVIRONMENT / "bin/label-studio"), "start", "--no-browser"),
                *("--internal-host", "127.0.0.1", "--port", str(self.port)),
                *("--username", "admin@example.com", "--password", secrets.token_hex(12)),
                *("--user-token", self.token, "--enable-legacy-api-token"),
            ],
            env=os.environ | QUIET | {"LABEL_STUDIO_BASE_DATA_DIR": str(Path(self.home.name))},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        wait_until_up(self.process, self.port, "/user/login/")
        self.start_s = time.perf_counter() - started
        return self

    def __exit__(self, *error: object) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.home.cleanup()

    def call(self, method: str, path: str, body: object = None) -> Any:
        status, content = call(self.port, method, path, body, token=self.token)
        assert status < 300, (path, status, json.dumps(content, default=str)[:300])
        return content

    def project(self, pairs: int, *, ratings_each: int = 0) -> int:
        settings = {"title": f"{pairs} pairs", "label_config": FORM, "maximum_annotations": 3}
        project = self.call("POST", "/api/projects/", settings)["id"]
        for start in range(0, pairs, 3000):
            tasks = [
                {
                    "data": {"left": f"/images/{n}-a.png", "right": f"/images/{n}-b.png"},
                    "annotations": [{"result": RESULT}] * ratings_each,
                }
                for n in range(start, min(pairs, start + 3000))
            ]
            self.call("POST", f"/api/projects/{project}/import", tasks)
        return project

    def rate(self, project: int) -> None:
        task = self.call("GET", f"/api/projects/{project}/next/")["id"]
        self.call("POST", f"/api/tasks/{task}/annotations/", {"result": RESULT, "lead_time": 7.5})

    def export(self, project: int) -> bytes:
        return self.call("GET", f"/api/projects/{project}/export?exportType=CSV")
