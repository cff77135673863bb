"""Lists of people and of pairs, as people paste and zip them."""

import pytest

from fissura.errors import Refused
from labelling.archives import Archive
from labelling.forms.raters import InviteRatersForm
from tests.support import zip_of


@pytest.mark.parametrize(
    "text",
    [
        "o'neil@uni.example\r\nbo@uni.example",
        "\ufeffo'neil@uni.example;bo@uni.example;\n;;\n",
        "\"O'Neil, Ann\" <o'neil@uni.example>, 'bo@uni.example'",
        "Ann (o'neil@uni.example)\nBo\t[mailto:bo@uni.example]\nor BO@uni.example.",
    ],
)
def test_addresses_however_they_were_pasted(text):
    assert (form := InviteRatersForm({"people": text})).is_valid()
    assert form.cleaned_data["people"] == ["o'neil@uni.example", "bo@uni.example"]


def pairs_in(tmp_path, files):
    images = dict.fromkeys(["a.png", "b v1.2.HEIC", "__MACOSX\\._a.png", "old\\._c.png"], b"")
    (tmp_path / "a.zip").write_bytes(zip_of(images | files))
    with Archive(tmp_path / "a.zip") as archive:
        assert archive.images == ["a.png", "b v1.2.HEIC"]
        return archive.listed_pairs()


@pytest.mark.parametrize("name", ["pairs.csv", "My Pairs.TXT", "to rate.txt"])
def test_the_table_of_pairs_is_found_among_notes_and_litter(tmp_path, name):
    files = {name: "left\tright\na\tb v1.2\n", "~$pairs.xlsx": "", "empty.txt": ""}
    files["README.txt"] = "Rated in May.\nCompare a, b v1.2 and the rest.\n"
    assert pairs_in(tmp_path, files) == [("a.png", "b v1.2.HEIC")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"pairs.xls": b"\xd0\xcf\x11\xe0\0"}, r"pairs\.xls: .* or as \.xlsx"),
        ({"list.txt": "left\tright\na\tb v1.2\n".encode("utf-16")}, r"list\.txt: .*CSV UTF-8"),
        ({"pairs.csv": "left,right\na,fa\u00e7ade\n"}, "garble accents"),
        ({"list.txt": "a,b v1.2\na,c\n"}, "Line 2 names 'c'"),
    ],
)
def test_a_table_of_pairs_that_cannot_be_used_is_not_passed_over(tmp_path, files, message):
    with pytest.raises(Refused, match=message):
        pairs_in(tmp_path, files)


def test_accents_in_a_zip_from_windows_are_read(tmp_path):
    content = zip_of({"fa#ade.png": b"", "b.png": b"", "pairs.csv": "fa\u00e7ade,b\nb,b"})
    (path := tmp_path / "a.zip").write_bytes(content.replace(b"a#a", "a\u00e7a".encode("cp850")))
    with Archive(path) as archive:
        assert archive.listed_pairs()[0] == ("fa\u00e7ade.png", "b.png")
