"""What can be checked of docker/ without a Docker engine."""

import re
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from django.core.management import load_command_class

from fissura import stacks

ROOT = Path(__file__).parents[2]
COMPOSE = (ROOT / "docker/compose.yaml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]
DOCKERFILE = (ROOT / "docker/Dockerfile").read_text()
VARIABLE = re.compile(r"\$\{(\w+)(:[-?])?(.*?)\}")


def configure(folder, *arguments):
    script = shutil.copy(ROOT / "docker/configure", folder)
    return subprocess.run([script, *arguments], capture_output=True, text=True)


@pytest.fixture
def configured(tmp_path):
    assert configure(tmp_path, "fissura.example.org").returncode == 0
    return dict(line.split("=") for line in (tmp_path / ".env").read_text().splitlines())


def filled(text, values):
    return VARIABLE.sub(lambda m: m[3] if m[2] == ":-" else values[m[1]], text)


def test_every_service_is_watched_and_only_the_proxy_is_exposed():
    for name, service in SERVICES.items():
        assert service["healthcheck"]["test"], name
        assert service["restart"] == "unless-stopped", name
        assert ("ports" in service) == (name == "proxy")
        assert (
            ("build" in service) == bool(service.get("init")) == ("worker" in name or name == "web")
        )
        for source, *_ in (volume.split(":") for volume in service.get("volumes", [])):
            assert (
                source in yaml.safe_load(COMPOSE)["volumes"] or (ROOT / "docker" / source).is_file()
            )
    for name in ("postgres", "redis", "store"):
        assert not {*SERVICES[name]["networks"]} & {*SERVICES["proxy"]["networks"]}


def test_secrets_have_no_default_and_are_made_once(configured, tmp_path):
    required = {name for name, mark, _ in VARIABLE.findall(COMPOSE) if mark == ":?"}
    others = {name for name, mark, _ in VARIABLE.findall(COMPOSE) if mark != ":?"}
    assert (required, others) == ({*configured}, {"FISSURA_QUEUES", "FISSURA_WEB_OPTIONS"})
    for name, service in SERVICES.items():
        for key, value in service.get("environment", {}).items():
            assert not re.search("PASSWORD|KEY|AUTH", key) or VARIABLE.fullmatch(value), name
    assert len({value for value in configured.values() if len(value) == 48}) == 4
    assert (tmp_path / ".env").stat().st_mode & 0o777 == 0o600
    assert "Edit it instead" in configure(tmp_path, "other.example.org").stderr
    assert "Usage" in configure(tmp_path, "https://fissura.example.org").stderr
    assert "not an email" in configure(tmp_path, "fissura.example.org", "ann").stderr


def test_the_commands_and_settings_are_ones_that_fissura_takes(configured, tmp_path):
    ours = [service for service in SERVICES.values() if "build" in service]
    commands = [shlex.split(filled(service["command"], configured)) for service in ours]
    commands += [service["healthcheck"]["test"][2:] for service in ours[1:]]
    commands += map(yaml.safe_load, re.findall(r"^CMD (.*)", DOCKERFILE, re.M))
    for name, *arguments in commands:
        load_command_class("fissura.site", name).create_parser("fissura", name).parse_args(
            arguments
        )
    given = {key: filled(value or "", configured) for key, value in ours[0]["environment"].items()}
    read = (ROOT / "platform/fissura/settings.py").read_text()
    assert all(f'"{key}"' in read for key in given if not key.startswith("AWS_"))
    database = stacks.database(given["DATABASE_URL"], tmp_path)
    assert (database["HOST"], database["PASSWORD"]) == ("postgres", configured["POSTGRES_PASSWORD"])


def test_the_images_drop_root_and_their_context_holds_the_packages():
    stages = dict(re.findall(r"^FROM \S+ AS (\w+)$(.*?)(?=^FROM|\Z)", DOCKERFILE, re.M | re.S))
    for target in {s["build"]["target"] for s in SERVICES.values() if "build" in s}:
        assert re.findall(r"^USER (.*)", stages[target], re.M) == ["10001"]
    sent = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M)
    assert all((ROOT / name).exists() for name in sent)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert {package.split("/")[0] for package in packages} < {*sent}
