"""The database, the broker and the file store, embedded or as URLs name them, and the mailer."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from environ import Env

Settings = dict[str, Any]


def _require(variable: str, url: str, example: str, *schemes: str) -> None:
    """The URL is not quoted, since it may hold a password."""
    with suppress(ValueError):
        if (parts := urlsplit(url)).scheme in schemes and parts.port != 0 and "@" not in parts.path:
            return
    raise ImproperlyConfigured(
        f"{variable} should look like {example}. In a password, write / as %2F, # as %23 and ? as "
        "%3F. Correct or unset it."
    )


def sqlite_file(home: Path) -> Path:
    return home / "database" / "fissura.sqlite3"


def database(url: str, home: Path) -> Settings:
    if not url:
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA mmap_size=2000000000"
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": sqlite_file(home),
            "CONN_MAX_AGE": None,
            "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": pragmas},
        }
    _require("DATABASE_URL", url, "postgresql://USER:PASSWORD@HOST/NAME", "postgres", "postgresql")
    named = Env.db_url_config(url)
    # Each end notices within a minute that the other's machine has gone, and its locks go with it.
    probes = {"keepalives_idle": 30, "keepalives_interval": 5, "keepalives_count": 4}
    server = {f"tcp_{name}": value for name, value in probes.items()}
    # No probes are sent while data waits to be acknowledged.
    probes["tcp_user_timeout"] = server["tcp_user_timeout"] = 50_000
    server["jit"] = 0  # A table without statistics would have ratings compiled.
    options = {"options": " ".join(f"-c {name}={value}" for name, value in server.items())}
    named["OPTIONS"] = {"connect_timeout": 5} | probes | options | named.get("OPTIONS", {})
    return (
        {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
        | named
        | {"ENGINE": "fissura.postgresql"}
    )


def storages(url: str, home: Path) -> Settings:
    """`home` holds the secret key and the catalogue, and `default` is its folder of files."""
    if url:
        _require("FISSURA_STORAGE_URL", url, "s3://BUCKET or s3://BUCKET/FOLDER", "s3")

    def folder(name: str) -> Settings:
        if not url:
            backend = "django.core.files.storage.FileSystemStorage"
            return {"BACKEND": backend, "OPTIONS": {"location": home / name}}
        parts = urlsplit(url)
        place = {"bucket_name": parts.netloc, "location": f"{parts.path.strip('/')}/{name}"}
        place["location"] = place["location"].strip("/")
        return {"BACKEND": "fissura.files.buckets.Bucket", "OPTIONS": place}

    static = {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}
    return {"default": folder("files"), "home": folder(""), "staticfiles": static}


def broker(url: str, home: Path) -> Settings:
    # Celery would let another program's CELERY_BROKER_URL in the environment override that setting.
    names = ("CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL")
    urls: Settings = dict.fromkeys(names, url or "filesystem://localhost")
    if not url:
        return urls | {
            "CELERY_BROKER_TRANSPORT": "fissura.jobs.broker:Transport",
            "CELERY_BROKER_TRANSPORT_OPTIONS": {
                "folder": str(home / "messages"),
                "polling_interval": 0.02,
            },
        }
    _require("FISSURA_BROKER_URL", url, "redis://:PASSWORD@HOST/0", "redis", "rediss")
    return urls | {
        # A page does not wait for a broker that is down, since housekeeping repeats lost messages.
        "CELERY_BROKER_TRANSPORT_OPTIONS": {
            "max_retries": 0,
            "socket_connect_timeout": 2,
            "socket_timeout": 5,
            "socket_keepalive": True,
        },
        # Kombu would otherwise accept any certificate.
        "CELERY_BROKER_USE_SSL": url.startswith("rediss:") and {"ssl_cert_reqs": "required"},
    }


def mailer(url: str) -> Settings:
    example = "smtp+tls://USER:PASSWORD@HOST:587"
    _require("FISSURA_EMAIL_URL", url, example, "smtp", "smtps", "smtp+tls", "smtp+ssl")
    named = Env.email_url_config(url)
    names = {"host": "HOST", "port": "PORT", "use_tls": "USE_TLS", "use_ssl": "USE_SSL"}
    names |= {"username": "HOST_USER", "password": "HOST_PASSWORD"}
    options = {option: named.get(f"EMAIL_{name}") for option, name in names.items()}
    return {"BACKEND": named["EMAIL_BACKEND"], "OPTIONS": options | {"timeout": 10}}
