"""Real PostgreSQL, Redis and SeaweedFS servers on loopback, for benchmarks and tests."""

import os
import secrets
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Self

import boto3
import psycopg
import redis
from botocore.config import Config

from benchmarks.programs import find
from benchmarks.server import free_port

BUCKET = "fissura"


class Daemon:
    """It can be stopped and started again, on the same port and with the same data."""

    def __init__(self, name: str, user: str | None = None) -> None:
        self.folder, self.port = Path(mkdtemp(prefix=f"fissura-{name}-")), free_port()
        self.user = user
        self.environment: dict[str, str] = {}
        if user:
            shutil.chown(self.folder, user)

    def spawn(self, program: str, *arguments: object) -> subprocess.Popen[bytes]:
        if not (path := find(program)):
            raise RuntimeError(f"{program} is not installed. Run `make programs`.")
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                [path, *map(str, arguments)],
                cwd=self.folder,
                env=os.environ | self.environment,
                user=self.user,
                stdout=log,
                stderr=log,
            )

    def wait_until(self, answers: Callable[[], object]) -> None:
        for _ in range(1200):
            with suppress(Exception):
                answers()
                return
            if self.process.poll() is not None:
                break
            time.sleep(0.1)
        raise RuntimeError((self.folder / "log").read_text()[-2000:])

    process: subprocess.Popen[bytes]
    ending = signal.SIGKILL

    def stop(self) -> None:
        self.process.send_signal(self.ending)
        self.process.wait()


class Postgres(Daemon):
    ending = signal.SIGQUIT  # As abrupt as a crash, but its other processes end too.

    def __init__(self) -> None:
        super().__init__("postgres", "nobody" if os.geteuid() == 0 else None)
        self.url = f"postgresql://fissura@127.0.0.1:{self.port}"
        options = ("--auth=trust", "--username=fissura", "--encoding=UTF8", "--locale=C.UTF-8")
        self.spawn("initdb", "--no-sync", *options, "data").wait()

    def start(self) -> None:
        self.process = self.spawn(
            "postgres", "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", ""
        )
        self.wait_until(lambda: self.execute("SELECT 1"))

    def execute(self, statement: str, database: str = "postgres") -> list[Any]:
        with psycopg.connect(f"{self.url}/{database}", autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []


class Redis(Daemon):
    """It keeps nothing on disk."""

    def start(self) -> None:
        self.process = self.spawn(
            "redis-server",
            "--bind",
            "127.0.0.1",
            "--port",
            self.port,
            "--save",
            "",
            "--databases",
            99,
        )
        self.wait_until(redis.Redis("127.0.0.1", self.port).ping)


class Seaweed(Daemon):
    def __init__(self) -> None:
        super().__init__("seaweed")
        self.environment = {
            "AWS_ACCESS_KEY_ID": secrets.token_hex(8),
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_DEFAULT_REGION": "us-east-1",
        }

    def start(self) -> None:
        parts = ("master.port", "volume.port", "filer.port")
        ports = [f"-{name}={free_port()}" for part in parts for name in (part, f"{part}.grpc")]
        self.process = self.spawn(
            *("weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", *ports),
            *("-s3", f"-s3.port={self.port}", f"-s3.port.grpc={free_port()}"),
            *("-s3.port.iceberg=0", "-master.volumeSizeLimitMB=1024", "-volume.max=100"),
            "-master.telemetry=false",
        )
        client = boto3.client(
            "s3",
            aws_access_key_id=self.environment["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=self.environment["AWS_SECRET_ACCESS_KEY"],
            endpoint_url=self.environment["AWS_ENDPOINT_URL"],
            config=Config(retries={"max_attempts": 0}),
        )
        self.wait_until(lambda: client.create_bucket(Bucket=BUCKET))
        self.wait_until(lambda: client.put_object(Bucket=BUCKET, Key="ready", Body=b"ready"))


class Stack:
    def __enter__(self) -> Self:
        self.postgres, self.redis, self.store = Postgres(), Redis("redis"), Seaweed()
        self._numbers = count()
        try:
            for daemon in (self.postgres, self.redis, self.store):
                daemon.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        for daemon in (self.postgres, self.redis, self.store):
            if hasattr(daemon, "process"):
                daemon.stop()
            shutil.rmtree(daemon.folder, ignore_errors=True)

    def settings(self) -> dict[str, str]:
        """The environment of a new, empty installation."""
        name = f"fissura_{(number := next(self._numbers))}"
        self.postgres.execute(f"CREATE DATABASE {name}")
        return self.store.environment | {
            "DATABASE_URL": f"{self.postgres.url}/{name}",
            "FISSURA_BROKER_URL": f"redis://127.0.0.1:{self.redis.port}/{number}",
            "FISSURA_STORAGE_URL": f"s3://{BUCKET}/{name}",
        }
