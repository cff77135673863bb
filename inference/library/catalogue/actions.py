"""Adding and removing the catalogue's files, for every machine."""

from collections.abc import Collection, Mapping

from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.urls import reverse

from crackgen import Catalogue, CatalogueError, load_catalogue
from crackgen.catalogue import toml_files
from fissura import storage
from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.home import catalogue_folder, setting_up
from fissura.jobs.actions import new_job
from fissura.jobs.models import Job, Queue
from fissura.jobs.running import Run
from inference.library.stock import announce_change, restock

Files = Mapping[str, bytes]
"""By name."""


def own_files() -> Files:
    return {path.name: path.read_bytes() for path in toml_files(catalogue_folder())}


def try_out(added: Files, removed: Collection[str] = ()) -> Catalogue:
    """The catalogue as it would be. A file replaces one of the same name."""
    present = own_files()
    for name in removed:
        if name not in present:
            raise Refused(f"The catalogue has no {name}. `fissura catalogue` lists its files.")
    for name in added:
        if not name.lower().endswith(".toml"):
            raise Refused(f"{name} is not a .toml file. Check its name.")
        if name.startswith("."):
            raise Refused(f"{name} is a hidden file, which would not be read. Rename it.")
    kept = {name: content for name, content in present.items() if name not in removed}
    with storage.scratch() as trial:
        for name, content in {**kept, **added}.items():
            (trial / name).write_bytes(content)
        try:
            return load_catalogue(trial)
        except CatalogueError as error:
            raise Refused(str(error).replace(f"{trial}/", "")) from error


def change_catalogue(added: Files, removed: Collection[str] = ()) -> None:
    with setting_up():
        # This comes first, since only drawing an archetype shows that it fits its facades.
        restock(try_out(added, removed))
        for name in [*removed, *added]:
            storages["home"].delete(f"catalogue/{name}")
        for name, content in added.items():
            storages["home"].save(f"catalogue/{name}", ContentFile(content))
    announce_change()


def new_addition(name: str, content: bytes, *, by: User) -> Job:
    """A job, because the library's new patterns take seconds to draw."""
    try_out({name: content})
    return new_job(
        f"{__name__}.add_file",
        title=f"Add {name} to the catalogue",
        queue=Queue.ASSESS,
        owner=by,
        file=storage.store("uploads", content, like=name),
        name=name,
    )


def add_file(run: Run, *, name: str) -> None:
    run.report("Drawing patterns for the library.")
    change_catalogue({name: storage.local_path(run.job.file).read_bytes()})
    with run.finishing() as job:
        job.message, job.result_url = f"{name} is in the catalogue.", reverse("library")
