"""Commands, given files with odd names."""

import os

import pytest
from django.core.management import CommandError

from inference.surveys.models import Survey
from tests.inference.decks.thermograms import UTM, deck, save_tiff


@pytest.mark.parametrize("stem", ["-a {0} 100%s [b]'#\u00e9", "a" * 251], ids=["signs", "long"])
def test_a_mosaic_may_have_any_name(db, fissura, tmp_path, stem):
    path = save_tiff(tmp_path / "a.tif", deck()[0], **UTM).rename(tmp_path / f"{stem}.TIF")
    fissura("thermal", path, "--out", tmp_path / "out")
    assert (tmp_path / "out" / f"{stem}.tif").is_file()
    fissura("deck", path, "--day", "--queue")
    assert Survey.objects.get().title == stem[:200]


def test_a_name_that_cannot_be_kept_is_refused(db, fissura, tmp_path):
    (path := tmp_path / os.fsdecode(b"fa\xe7ade.tif")).write_text("a")
    with pytest.raises(CommandError, match="is not UTF-8"):
        fissura("deck", path, "--day", "--queue")
    (path := tmp_path / ".mine.toml").touch()
    with pytest.raises(CommandError, match="hidden file"):
        fissura("catalogue", path)
