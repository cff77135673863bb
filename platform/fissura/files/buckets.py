"""An S3-compatible store. Importing this takes a while, so the embedded stack never does."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any, cast

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.conf import settings
from django.core.files.storage import Storage, storages
from storages.backends.s3 import S3Storage

from fissura.errors import Unavailable


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        if isinstance(error, ClientError) and error.response["Error"]["Code"] in (
            "404",
            "NoSuchKey",
        ):
            raise FileNotFoundError(str(error)) from error
        raise Unavailable(
            f"The object store cannot be used ({error}). An admin should check that it is running "
            "and has room, and that FISSURA_STORAGE_URL and the AWS_ settings are right."
        ) from error


class Bucket(S3Storage):  # type: ignore[misc]
    def get_default_settings(self) -> dict[str, Any]:
        config = Config(
            connect_timeout=5,
            retries={"mode": "standard"},
            max_pool_connections=32,
            # Not every S3-compatible store takes the checksums that Amazon's client adds unasked.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        # An upload's own type is never passed on.
        plain = {"ContentType": "application/octet-stream"}
        return super().get_default_settings() | {
            "client_config": config,
            "object_parameters": plain,
        }

    _save = _reaching()(S3Storage._save)
    _open = _reaching()(S3Storage._open)
    delete = _reaching()(S3Storage.delete)
    listdir = _reaching()(S3Storage.listdir)
    exists = _reaching()(S3Storage.exists)


@_reaching()
def download(key: str, file: IO[bytes]) -> None:
    store = cast(Bucket, storages["default"])
    store.bucket.download_fileobj(f"{store.location}/{key}", file)


@contextmanager
def streamed(store: Storage, name: str) -> Iterator[IO[bytes]]:
    """The storage's own `open` would first fetch the whole file into memory."""
    bucket = cast(Bucket, store)
    with _reaching():
        found = bucket.bucket.Object(f"{bucket.location}/{name}".lstrip("/")).get()
        with closing(found["Body"]) as content:
            yield content


@_reaching()
def listed(store: Storage, start: str) -> list[tuple[str, int]]:
    """The names that start so, with their files' sizes."""
    bucket = cast(Bucket, store)
    root = f"{bucket.location}/".lstrip("/")
    items = bucket.bucket.objects.filter(Prefix=root + start)
    return [(item.key.removeprefix(root), item.size) for item in items]


@_reaching()
def mirrored(name: str) -> Path:
    """A local copy of a small folder that is kept beside the files, as it is now."""
    store = cast(Bucket, storages["home"])
    prefix = f"{store.location}/{name}/".lstrip("/")
    items = [*store.bucket.objects.filter(Prefix=prefix, Delimiter="/")]
    digest = hashlib.sha256(repr([(item.key, item.e_tag) for item in items]).encode()).hexdigest()
    (folder := settings.HOME / "cache" / f"{name}-{digest[:16]}").mkdir(parents=True, exist_ok=True)
    for item in items:
        if not (path := folder / item.key.removeprefix(prefix)).exists():
            store.bucket.download_file(item.key, str(path))  # It writes, and then renames.
    return folder
