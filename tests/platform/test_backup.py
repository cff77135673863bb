import errno
import hashlib
import io
import json
import os
import shutil
import signal
import sqlite3
import tarfile
import threading
from contextlib import closing

import pytest
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from fissura import storage
from fissura.accounts.models import User
from fissura.audit.models import Event
from fissura.errors import Refused
from fissura.files.models import Hold, Pairing
from fissura.home import prepare_home
from fissura.jobs.actions import new_job
from fissura.jobs.models import Job, LogLine
from fissura.jobs.running import Run
from fissura.site.backups import restoring, saving, stores
from fissura.site.starting import stock_up
from fissura.workers.models import Process
from labelling.models import Campaign, Rating, Table
from tests import support
from tests.installations.places import ARCHIVES, Place, all_files, all_rows, new_place, unpacked

both_stacks = pytest.mark.both_stacks
DATABASE = "database/fissura.sqlite3"


@pytest.fixture
def places(transactional_db, tmp_path):
    return [new_place(tmp_path / name) for name in ("first", "second")]


@pytest.fixture
def backup(places, fissura, tmp_path):
    """Of the first place. The second, which holds other things, is in use."""
    for place, name in zip(places, ("ann", "bob"), strict=True):
        with place.in_use():
            fill(name)
            if name == "ann":
                fissura("backup", tmp_path / "ann.tar")
            else:
                yield tmp_path / "ann.tar"


def fill(name):
    prepare_home()
    User.objects.create(username=name, role="admin")
    job = add_job(file=storage.store("uploads", name.encode()))
    job.log.create(text=name)
    for path in ("secret-key", f"catalogue/{name}.toml"):
        storages["home"].save(path, ContentFile(f"# {name}".encode()))


def add_job(**fields):
    return new_job("nothing", title="Wait", queue="train", owner=None, **fields)


def state():
    """But for what belongs to one store, and for the trail's lines about restoring."""
    rows = all_rows()
    rows["audit.Event"] = [e for e in rows["audit.Event"] if "the installation" not in e["text"]]
    return {name: rows[name] for name in rows if not name.startswith("files.")}, all_files()


def members(file):
    with tarfile.open(file) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def repack(file, contents, *others, version=None):
    """With the right checksums."""
    manifest = json.loads(contents.pop("manifest.json"))
    manifest["sha256"] = {name: hashlib.sha256(c).hexdigest() for name, c in contents.items()}
    manifest["version"] = version or manifest["version"]
    with tarfile.open(file, "w") as tar:
        for name, content in (contents | {"manifest.json": json.dumps(manifest).encode()}).items():
            (member := tarfile.TarInfo(name)).size = len(content)
            tar.addfile(member, io.BytesIO(content))
        for member in others:
            tar.addfile(member)


@pytest.mark.team
def test_everything_comes_back_from_a_trip_to_the_team_stack(places, fissura, tmp_path):
    kept, _ = unpacked(ARCHIVES[-1], tmp_path / "kept")
    with kept.in_use():
        prepare_home()
        running = Job.objects.get(state="running")
        Job.objects.create(parent=running, state="done", result=storage.store("parts", b"part"))
        table = Table.objects.create(owner=User.objects.get(), file=storage.store("tables", b"t"))
        table.campaigns.add(Campaign.objects.get())
        Event.objects.create(text="Signed in", person="ann")
        deleted = add_job().pk
        Job.objects.filter(pk=deleted).delete()
        Process.objects.create(name="here:1", machine="here", role="web")
        with storage.holding_files():
            storage.discard(doomed := storage.store("uploads", b"deleted"))
            fissura("backup", tmp_path / "there.tar")
        (rows, files), mark = state(), Pairing.objects.get().mark
    del files[f"files/{doomed}"]
    assert (tmp_path / "there.tar").stat().st_mode & 0o777 == 0o600

    def check():
        prepare_home()
        assert (Hold.objects.count(), Process.objects.count()) == (0, 0)
        assert Pairing.objects.get().mark != mark
        assert Event.objects.first().text.startswith("Restored the installation from")
        assert Job.objects.get(pk=running.pk).state == "queued"
        found, stored = state()
        assert "will resume" in found["jobs.LogLine"].pop()["text"]
        for tables in (found, rows):
            for job in tables["jobs.Job"]:
                if job["id"] == running.pk:
                    job.update(state="", message="", heard_at="")
        assert found == rows | {"workers.Process": []}
        assert stored == files

    with places[0].in_use():
        fissura("restore", tmp_path / "there.tar")
        check()
        fissura("backup", tmp_path / "back.tar")
    with Place(tmp_path / "new").in_use():
        fissura("restore", tmp_path / "back.tar")
        check()
        assert add_job().pk == deleted + 1


def test_a_backup_from_before_an_upgrade_is_brought_up_to_date(places, fissura, tmp_path):
    kept, _ = unpacked(ARCHIVES[-1], tmp_path / "kept")
    with kept.in_use():
        before = [*Rating.objects.values_list("pk", "answers", "created_at")], all_files()
        migrations = MigrationRecorder(connection).applied_migrations()
        fissura("backup", tmp_path / "old.tar")
        assert MigrationRecorder(connection).applied_migrations() == migrations
    with places[0].in_use():
        fissura("restore", tmp_path / "old.tar")
        assert ([*Rating.objects.values_list("pk", "answers", "created_at")], all_files()) == before


@both_stacks
def test_a_backup_is_of_one_moment_while_others_rate_and_replace_files(places, tmp_path):
    with places[0].in_use():
        prepare_home()
        (assignment,) = support.take(support.add_raters(support.make_campaign(2), 1)[0])
        Job.objects.filter(pk=(job := add_job()).pk).update(state="running")
        run, rounds, ended = Run(job, print), [], threading.Event()

        def keep_changing():
            while not ended.wait(0.02):
                support.answer(assignment, revision=len(rounds) + 1)
                run.save_checkpoint(b"%d" % len(rounds))
                rounds.append(job.file)
            connection.close()

        def let_them_work(*_):
            seen = len(rounds)
            support.eventually(lambda: len(rounds) > seen + 1, seconds=30)

        def between_tables(execute, query, *more):
            if query.startswith("SELECT") and query.endswith(('_assignment"', '_rating"')):
                let_them_work()
            return execute(query, *more)

        (others := threading.Thread(target=keep_changing)).start()
        try:
            with connection.execute_wrapper(between_tables):
                assert not saving.back_up(tmp_path / "b.tar", overwrite=False, say=let_them_work)
            let_them_work()
        finally:
            ended.set()
            others.join()
        assert support.stored_keys() == {job.file}
    contents = members(tmp_path / "b.tar")
    (tmp_path / "copy").write_bytes(contents[DATABASE])
    with closing(sqlite3.connect(tmp_path / "copy")) as copy:
        revision, ratings, key = copy.execute(
            "SELECT revision, (SELECT count(*) FROM labelling_rating), "
            "(SELECT max(file) FROM jobs_job) FROM labelling_assignment"
        ).fetchone()
    assert 1 < revision == ratings < len(rounds)
    assert contents[f"files/{key}"] == b"%d" % rounds.index(key)


def test_data_is_replaced_only_when_asked_and_never_while_it_is_served(backup, places, fissura):
    before = state()
    with pytest.raises(CommandError, match=r"holds accounts, a catalogue\. Add --replace"):
        fissura("restore", backup)
    with FileLock(settings.HOME / "serve.lock"), pytest.raises(CommandError, match="is serving"):
        fissura("restore", backup, "--replace")
    Process.objects.create(name="far:1", machine="far", role="train")
    with pytest.raises(CommandError, match="running on far"):
        fissura("restore", backup, "--replace")
    Process.objects.all().delete()
    assert state() == before
    fissura("restore", backup, "--replace")
    after = state()
    with places[0].in_use():
        assert state() == after


def test_the_demonstration_gives_way_but_another_databases_files_do_not(
    backup, places, fissura, monkeypatch, tmp_path
):
    monkeypatch.setattr("fissura.site.demo.PAIRS", 26)
    monkeypatch.setattr("fissura.site.starting.restock", lambda: None)
    User.objects.all().delete()
    storages["home"].delete("catalogue/bob.toml")
    stock_up(demo=True)
    mark = Pairing.objects.get().mark
    Pairing.objects.update(mark="0" * 32)
    with pytest.raises(CommandError, match="another database's files"):
        fissura("restore", backup)
    Pairing.objects.update(mark=mark)
    fissura("restore", backup)
    assert (User.objects.get().username, Campaign.objects.count()) == ("ann", 0)
    assert all_files().keys() == members(backup).keys() - {DATABASE, "manifest.json"}


def test_a_damaged_escaping_or_newer_backup_changes_nothing(backup, fissura, tmp_path):
    whole, contents, before = backup.read_bytes(), members(backup), state()

    def refused(message):
        with pytest.raises(CommandError, match=rf"ann\.tar.* {message}"):
            fissura("restore", backup, "--replace")

    for content, message in [
        (b"", "no plain tar"),
        (support.zip_of({"a": b"b" * 999}), "no plain tar"),
        (whole[:9999], "cut short"),
        (whole[: whole.index(b"manifest.json\0")], "does not end with a manifest"),
        (whole.replace(b"# ann", b"# eve"), "checksum of catalogue/ann.toml is wrong"),
        (whole.replace(b'"made_at"', b'"made_on"'), "manifest cannot be read"),
        (whole.replace(b'"secret-key"', b'"secret-kez"'), "disagree about 'secret-key'"),
    ]:
        backup.write_bytes(content)
        refused(message)
    for name in ("files/../../escaped", str(tmp_path / "escaped"), "serve.lock", "files//a"):
        repack(backup, contents | {name: b"out"})
        refused("has no place in a backup")
    link = tarfile.TarInfo("files/uploads/link")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
    repack(backup, dict(contents), link)
    refused("has no place in a backup")
    repack(backup, dict(contents), version="99.0.0")
    refused(r"comes from Fissura 99\.0\.0")
    (copy := tmp_path / "copy").write_bytes(contents[DATABASE])
    with closing(sqlite3.connect(copy)) as later, later:
        later.execute("INSERT INTO django_migrations VALUES (999, 'bridges', '0001', '2030-01-01')")
    repack(backup, contents | {DATABASE: copy.read_bytes()})
    refused("comes from a later version")
    backup.unlink()
    refused("No such file")
    assert state() == before
    assert not (tmp_path / "escaped").exists()


@both_stacks
def test_an_interrupted_restore_leaves_the_old_rows_or_asks_to_be_run_again(
    backup, places, fissura, monkeypatch
):
    add_job(), add_job()
    (rows, files), write = state(), stores.write

    def interrupted_at(place):
        def write_or_stop(store, name, content):
            if name.startswith(place):
                os.kill(os.getpid(), signal.SIGTERM)
            write(store, name, content)

        with monkeypatch.context() as patch:
            patch.setattr(stores, "write", write_or_stop)
            with pytest.raises(CommandError, match="interrupted"):
                fissura("restore", backup, "--replace")

    for place in ("files/", restoring.RESTORING):
        interrupted_at(place)
        prepare_home()
        assert state()[0] == rows
        assert all_files().items() >= files.items()
    assert add_job().pk > rows["jobs.Job"][-1]["id"]
    interrupted_at("secret-key")
    with pytest.raises(Refused, match="was interrupted"):
        prepare_home()
    fissura("restore", backup)
    prepare_home()
    after = state()
    with places[0].in_use():
        assert state() == after


def test_a_backup_that_fails_leaves_nothing_and_spares_the_last(backup, fissura, monkeypatch):
    whole, before = backup.read_bytes(), set(backup.parent.iterdir())

    def refused(message, *options):
        with pytest.raises(CommandError, match=message):
            fissura("backup", backup, *options)
        assert (backup.read_bytes(), set(backup.parent.iterdir())) == (whole, before)
        assert not Hold.objects.exists()

    refused("exists already")
    for error, message in [
        (OSError(errno.ENOSPC, "No space left"), "No space left"),
        (PermissionError(errno.EACCES, "Denied", "files/a"), "Cannot read files/a"),
        (KeyboardInterrupt(), "interrupted"),
    ]:

        def fail(path, error=error):
            raise error

        monkeypatch.setattr(stores, "sync", fail)
        refused(message, "--overwrite")
    nearly_full = shutil.disk_usage(backup)._replace(free=storage.RESERVE_BYTES + 999)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: nearly_full)
    refused("Make room", "--overwrite")


def test_a_backup_tells_of_lost_files_and_of_a_wrong_folder(backup, fissura, tmp_path):
    storage.local_path(key := Job.objects.get().file).unlink()
    with pytest.raises(CommandError, match=rf"Wrote .* lost 1 of the files .* files/{key}"):
        fissura("backup", backup, "--overwrite")
    assert members(backup)["secret-key"] == b"# bob"
    with pytest.raises(CommandError, match="is the installation that the settings name"):
        fissura("move")
    with Place(tmp_path / "typo").in_use():
        for command in (["backup", tmp_path / "typo.tar"], ["move"]):
            with pytest.raises(CommandError, match="no installation in"):
                fissura(*command)
    assert not [*tmp_path.glob("typo*")]


@pytest.mark.team
def test_a_move_to_postgresql_alone_takes_all_that_sqlite_took(places, fissura, tmp_path):
    kept, _ = unpacked(ARCHIVES[-1], tmp_path / "kept")
    with kept.in_use():
        prepare_home()
        add_job(subject="é" * 150, odd=["a\0b", "a\\u0000b"]).log.create(text="a\0b")
        Job.objects.filter(state="running").update(state="failed")
        before = state()
        Process.objects.create(name="here:1", machine="here", role="web")
    with Place(kept.home, places[0].database).in_use():
        with pytest.raises(CommandError, match="running on here"):
            fissura("move")
        with pytest.raises(Refused, match="Run `fissura move`"):
            prepare_home()
        with kept.in_use():
            Process.objects.all().delete()
        fissura("move")
        prepare_home()
        job = Job.objects.first()
        assert (job.subject, job.arguments["odd"]) == ("é" * 150, ["a\0b", "a\\u0000b"])
        assert LogLine.objects.last().text == "a\ufffdb"
        rows, files = state()
        assert [name for name in rows if rows[name] != before[0][name]] == ["jobs.LogLine"]
        assert files == before[1]
        with pytest.raises(CommandError, match="already holds"):
            fissura("move")
    with kept.in_use():
        prepare_home()
        assert state() == before
