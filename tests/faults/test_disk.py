import os
import shutil
import subprocess
import sys

from tests.support import cannot_run

ON_A_SMALL_DISK = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=100m disk "$0" && "$@"']


def test_a_full_disk_loses_nothing_and_work_goes_on_once_there_is_room(tmp_path, pytestconfig):
    (disk := tmp_path / "disk").mkdir()
    if not shutil.which("unshare") or subprocess.run([*ON_A_SMALL_DISK, disk, "true"]).returncode:
        cannot_run("This system does not let a user mount a small disk.")
    ended = subprocess.run(
        [*ON_A_SMALL_DISK, disk, sys.executable, "-m", "tests.faults.full_disk", tmp_path],
        env=os.environ | {"FISSURA_HOME": str(disk), "DJANGO_SETTINGS_MODULE": "fissura.settings"},
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stderr
