import os
import subprocess
from importlib.metadata import version
from importlib.util import find_spec

import pytest
from django.core.management import CommandError

from benchmarks.server import FISSURA
from crackgen import Pattern
from fissura.site import demo
from labelling.models import Campaign


def test_patterns_are_repeatable_and_cover_every_archetype(tmp_path, fissura):
    def made(name, *options):
        fissura("patterns", "--out", tmp_path / name, *options)
        return {file.name: file.read_bytes() for file in (tmp_path / name).iterdir()}

    files = made("a", "--seed", 3)
    assert files == made("b", "--seed", 3) != made("c", "--seed", 4)
    patterns = [Pattern.model_validate_json(files[name]) for name in files if name.endswith("json")]
    assert (len(files), len({pattern.provenance.archetype for pattern in patterns})) == (24, 12)
    with pytest.raises(CommandError, match=r"no archetype 99\. Choose from 18, 20"):
        made("d", "--archetype", 99)
    assert not (tmp_path / "d").exists()


@pytest.mark.skipif(not find_spec("triton"), reason="It comes with PyTorch's CUDA builds.")
def test_a_command_that_has_loaded_triton_ends_without_a_word(tmp_path):
    command = [FISSURA, "shell", "--no-imports", "--command", "import triton"]
    environment = os.environ | {"FISSURA_HOME": str(tmp_path)}
    assert subprocess.check_output(command, env=environment, stderr=subprocess.STDOUT) == b""


def test_the_version_is_fissuras_and_not_djangos():
    assert subprocess.check_output([FISSURA, "--version"], text=True).strip() == version("fissura")


def test_campaign(db, fissura):
    for slug in ("a", "b"):
        fissura("campaign", slug, "--pairs", 5, "--seed", 9)
    a, b = (
        list(c.items.order_by("pk").values_list("geometry"))
        for c in Campaign.objects.filter(state="open")
    )
    assert a == b
    for arguments, message in [
        (("a",), "taken"),
        (("a b",), "valid"),
        (("c", "--repeats", "nan"), "fraction"),
    ]:
        with pytest.raises(CommandError, match=message):
            fissura("campaign", *arguments, "--pairs", 5)
    assert Campaign.objects.count() == 2


def test_agreement_needs_no_data_folder_and_fails_with_one_line(tmp_path):
    (tmp_path / "bad.csv").write_text("ann,bo\n1,2\n2,x\n")
    environment = os.environ | {"FISSURA_HOME": str(tmp_path / "unused")}
    result = subprocess.run(
        [FISSURA, "agreement", "bad.csv"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "bad.csv: Line 3" in result.stderr
    assert not (tmp_path / "unused").exists()


def test_a_removed_demonstration_does_not_come_back(db):
    demo.add_demo_once()
    assert Campaign.objects.get().simulated
    demo.remove_demo()
    demo.add_demo_once()
    assert not Campaign.objects.exists()


def test_the_migrations_match_the_models(db, fissura):
    assert "No changes" in fissura("makemigrations", "--check", "--dry-run")
