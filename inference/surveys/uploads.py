"""Taking in a survey's files: a piece at a time from a browser, or whole from the server's disk."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.template.defaultfilters import filesizeformat

from fissura import storage
from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.running import Run
from fissura.locks import lock
from inference.errors import Unusable
from inference.segmentation.pairing import TABLES
from inference.segmentation.rasters import SUFFIXES
from inference.surveys import launching
from inference.surveys.models import Survey, Upload
from inference.tunnels.clouds import READERS

MOST_FILES, MOST_BYTES, LARGEST_PIECE = 500, 2**40, 64 * 2**20
COPIES = 3
"""Of a file, while its pieces are joined."""
ACCEPTED: dict[str, tuple[Collection[str], str]] = {
    Survey.Source.CLOUD: (READERS, "LAS, LAZ, E57, PLY, PTS, XYZ or CSV"),
    Survey.Source.THERMAL: ((*SUFFIXES, *TABLES), "GeoTIFF, PNG, radiometric JPEG or CSV"),
}


@transaction.atomic
def new_survey(survey: Survey, files: Sequence[dict[str, Any]]) -> Survey:
    """Each file is announced with its `name` and `size`."""
    require_suitable(survey, files)
    survey.save()
    Upload.objects.bulk_create(Upload(survey=survey, **file) for file in files)
    return survey


def require_suitable(survey: Survey, files: Sequence[dict[str, Any]]) -> None:
    cloud = survey.source == Survey.Source.CLOUD
    suffixes, wanted = ACCEPTED.get(survey.source, (SUFFIXES, "GeoTIFF, PNG or JPEG"))
    for file in files:
        if Path(file["name"]).suffix.lower() not in suffixes:
            raise Refused(
                f"{file['name']} is not {wanted}. Export it as one of those, or say that it is "
                "another kind of file."
            )
        if not file["size"]:
            raise Refused(f"{file['name']} is empty. Export it again.")
    if len(files) > (MOST_FILES if cloud else 1):
        raise Refused(
            f"A survey takes one map, mosaic or photo, or up to {MOST_FILES} scans. Send fewer."
        )
    # With an object store, the pieces are joined on a worker, whose disk is not this one.
    most = MOST_BYTES if settings.OBJECT_STORE else min(MOST_BYTES, storage.room_bytes() / COPIES)
    if (size := sum(file["size"] for file in files)) > most:
        raise Refused(
            f"These files take {filesizeformat(size)}, and the server has room for "
            f"{filesizeformat(most)}. Free some space, or thin the scans."
        )


def receive(upload: Upload, offset: int, content: bytes, *, by: User) -> None:
    """A piece that does not follow on changes nothing, so it is safe to send one again."""
    if offset + len(content) > upload.size:
        raise Refused(f"This runs past the {upload.size:,} bytes that {upload} was said to have.")
    if offset == upload.received and content:
        with storage.stored_bytes("pieces", content) as key:
            lock(upload.survey.subject)  # Of two last pieces, one must see the other.
            following = Upload.objects.filter(pk=upload.pk, received=offset)
            if following.update(received=offset + len(content)):
                upload.pieces.create(offset=offset, file=key)
                if not upload.survey.uploads.unfinished().exists():
                    launching.prepare(upload.survey, by=by)
            else:
                storage.discard(key)
    upload.refresh_from_db()


def import_files(survey: Survey, paths: Sequence[Path]) -> Survey:
    """The files are copied, so that the survey does not depend on them."""
    files: list[dict[str, Any]] = [
        {"name": path.name, "size": path.stat().st_size} for path in paths
    ]
    require_suitable(survey, files)
    with storage.scratch() as folder:
        links = [folder / f"{number}{path.suffix}" for number, path in enumerate(paths)]
        for link, path in zip(links, paths, strict=True):  # Two scans may share a name.
            link.symlink_to(path.resolve())
        with storage.stored("scans", links) as keys:
            survey.save()
            Upload.objects.bulk_create(
                Upload(survey=survey, received=file["size"], file=key, **file)
                for file, key in zip(files, keys.values(), strict=True)
            )
            launching.prepare(survey, by=survey.owner)
    return survey


def join_uploads(run: Run, survey: Survey) -> None:
    for upload in survey.uploads.filter(file=""):
        run.report(f"Storing {upload}.")
        _join_pieces(run, upload)


def _join_pieces(run: Run, upload: Upload) -> None:
    with storage.scratch() as folder:
        with (whole := folder / f"whole{Path(upload.name).suffix}").open("wb") as file:
            for piece in upload.pieces.all():
                file.write(storage.local_path(piece.file).read_bytes())
        with storage.stored("scans", [whole]) as keys, run.writing():
            if whole.stat().st_size != upload.size:
                raise Refused(f"Pieces of {upload} are missing. Upload it again, as a new survey.")
            upload.file = keys[whole.name]
            upload.save(update_fields=["file"])
            upload.pieces.all().delete()


@contextmanager
def uploaded(survey: Survey) -> Iterator[list[Path]]:
    """The files' paths. An objection to one then calls it by the name that it came with."""
    names = {storage.local_path(upload.file): upload.name for upload in survey.uploads.all()}
    try:
        yield list(names)
    except Unusable as error:
        message = str(error)
        for path, name in names.items():
            message = message.replace(str(path), name)
        raise Refused(message) from error
