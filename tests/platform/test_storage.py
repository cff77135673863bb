from datetime import timedelta
from functools import partial
from threading import Event

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import transaction
from django.utils import timezone
from PIL import Image

from fissura import stacks, storage
from fissura.errors import Refused, Unavailable
from fissura.files import cache
from fissura.files.buckets import Bucket
from fissura.files.models import Pairing, Tombstone
from fissura.files.purging import purge
from fissura.home import prepare_home
from fissura.jobs.models import Job
from fissura.jobs.running import Run
from inference.segmentation.boxes import Box
from inference.surveys import uploads
from inference.surveys.models import Upload
from inference.surveys.views.tiles import tile_response
from labelling.catalogue import installed_catalogue
from tests.inference.surveys.steps import depth_map, upload
from tests.support import eventually, stored_keys

pytestmark = [pytest.mark.django_db, pytest.mark.both_stacks]


@pytest.fixture
def made(tmp_path):
    (path := tmp_path / "map.tif").write_bytes(b"a map")
    return [path]


def test_a_file_goes_only_if_the_deletion_commits_even_after_a_crash():
    kept, gone = storage.store("maps", b"kept"), storage.store("maps", b"gone")
    assert storage.local_path(gone).read_bytes() == b"gone"
    with transaction.atomic():
        storage.discard(kept)
        transaction.set_rollback(True)
    storage.discard(gone)  # Nothing runs after the commit, as if the process had been killed.
    with storage.holding_files():
        purge()
        assert stored_keys() == {kept, gone}
    purge()
    assert (stored_keys(), Tombstone.objects.count()) == ({kept}, 0)
    with pytest.raises(FileNotFoundError):
        storage.local_path(gone).read_bytes()


def test_files_stay_only_if_they_are_published(made):
    with pytest.raises(KeyError), storage.stored("maps", made):
        raise KeyError
    assert stored_keys() == set()
    with storage.stored("maps", made) as keys:
        pass
    assert (stored_keys(), Tombstone.objects.count()) == ({keys["map.tif"]}, 0)


def test_what_a_killed_writer_stored_goes_in_the_end(made, monkeypatch):
    monkeypatch.setattr(storage, "purge", lambda: None)
    with pytest.raises(KeyboardInterrupt), storage.stored("maps", made):
        raise KeyboardInterrupt
    assert len(stored_keys()) == 1
    purge()
    assert stored_keys() == set()


def test_a_database_is_not_used_with_another_store(fissura):
    prepare_home()
    default_storage.delete(Pairing.objects.get().key)
    with pytest.raises(CommandError, match="The database's files are not in"):
        fissura("adduser", "ann", "--role", "admin")


@pytest.mark.team
def test_the_cache_drops_the_longest_unused_but_nothing_that_a_job_may_hold(settings):
    keys = [storage.store("maps", bytes(1000)) for _ in range(3)]
    paths = [storage.local_path(key) for key in keys]
    storage.local_path(keys[0])
    settings.CACHE_BYTES = 2500
    cache.trim(in_use_since=timezone.now() - timedelta(hours=1))
    assert all(path.exists() for path in paths)
    cache.trim(in_use_since=timezone.now() + timedelta(seconds=1))
    assert [path.exists() for path in paths] == [True, False, True]
    assert storage.local_path(keys[1]).read_bytes() == bytes(1000)


@pytest.mark.team
def test_a_worker_does_not_fetch_what_it_has_just_stored(made, monkeypatch):
    with storage.stored("maps", made) as keys:
        made[0].write_bytes(b"the next map")
    monkeypatch.delattr("fissura.files.buckets.download")
    assert storage.local_path(keys["map.tif"]).read_bytes() == b"a map"


def test_a_tile_does_not_wait_for_a_map_that_is_being_fetched(settings, tmp_path, monkeypatch):
    settings.HOME, arrived, fetches = tmp_path, Event(), []

    def download(key, file):
        fetches.append(key)
        assert arrived.wait(30)
        file.write(b"a map")

    def tile():
        def paint(box, step):
            assert cache.fetched("maps/a").read_bytes() == b"a map"
            return Image.new("L", (384, 384))

        return tile_response(paint, Box(0, 0, 384, 384), 0, 0, 0).status_code

    monkeypatch.setattr("fissura.files.buckets.download", download)
    assert tile() == 202
    eventually(lambda: fetches)
    assert [tile(), tile()] == [202, 202]
    arrived.set()
    eventually(lambda: tile() == 200)
    assert fetches == ["maps/a"]


def test_a_map_that_cannot_be_fetched_is_not_awaited_for_ever(settings, tmp_path, monkeypatch):
    settings.HOME = tmp_path

    def download(key, file):
        raise Unavailable("The object store cannot be used.")

    monkeypatch.setattr("fissura.files.buckets.download", download)
    monkeypatch.setattr(cache, "PATIENCE_S", 30)
    read = partial(cache.deferred, lambda: cache.fetched("maps/b").read_bytes())
    assert read().status_code == 202
    with pytest.raises(Unavailable):
        read()
    monkeypatch.setattr("fissura.files.buckets.download", lambda key, file: file.write(b"a map"))
    assert read() == b"a map"


@pytest.mark.team
def test_a_wrong_key_to_the_store_is_named_as_the_cause(settings):
    bucket = Bucket(**settings.STORAGES["default"]["OPTIONS"], secret_key="wrong")
    with pytest.raises(Unavailable, match="FISSURA_STORAGE_URL and the AWS_ settings"):
        bucket.save("maps/a", ContentFile(b"a map"))


def test_the_catalogue_is_checked_before_every_machine_gets_it(fissura, tmp_path, monkeypatch):
    monkeypatch.setattr("inference.library.catalogue.actions.restock", lambda catalogue: None)
    (file := tmp_path / "my shops.toml").write_text('buildings = ["Shops"]')
    assert fissura("catalogue", file) == "my shops.toml\n"
    file.write_text("buildings = 3")
    with pytest.raises(CommandError, match=r"^my shops\.toml"):
        fissura("catalogue", file)
    assert "Shops" in installed_catalogue().buildings
    assert fissura("catalogue", "--remove", file.name) == ""
    assert "Shops" not in installed_catalogue().buildings


def test_a_stalled_attempt_cannot_replace_a_scan_that_another_has_joined(engineer, tmp_path):
    upload(engineer, path := depth_map(tmp_path), source="depth")
    Job.objects.update(state="running")
    run, stale = Run(Job.objects.get(), print), Upload.objects.get()
    uploads.join_uploads(run, stale.survey)
    with pytest.raises(Refused, match="are missing"):
        uploads._join_pieces(run, stale)
    assert storage.local_path(Upload.objects.get().file).read_bytes() == path.read_bytes()


@pytest.mark.team
def test_a_new_database_does_not_take_over_the_store_of_another():
    prepare_home()
    Pairing.objects.all().delete()
    with pytest.raises(Refused, match="holds the files of another database"):
        prepare_home()


@pytest.mark.parametrize("url", ["postgresql://a:Sup3r/x@db/f", "postgres://a:12/Sup3r@db/f", "a"])
def test_a_wrong_url_is_refused_without_quoting_its_password(url, home):
    with pytest.raises(ImproperlyConfigured, match="DATABASE_URL should look like") as raised:
        stacks.database(url, home)
    assert "Sup3r" not in str(raised.value)
