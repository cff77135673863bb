import re
from pathlib import Path

import pytest

from crackgen import CatalogueError, generate, load_catalogue

DOCUMENTED = re.search(
    r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs/patterns.md").read_text(), re.S
)[1]


def load(folder, text):
    (folder / "Mine.TOML").write_text(text, "utf-8-sig", newline="\r\n")
    return load_catalogue(folder)


def test_the_documented_example_adds_an_archetype_and_a_facade(tmp_path):
    catalogue = load(tmp_path, DOCUMENTED)
    pattern = generate(catalogue.archetype("lintel"), catalogue.families["shop"], seed=0)
    assert [crack.points_m[0][1] for crack in pattern.cracks] == [2.5, 2.5]
    assert "lintel" in catalogue.similar_to("103")
    assert "lintel" not in catalogue.built_in


def test_a_users_archetype_replaces_a_further_one_of_the_same_id(tmp_path):
    catalogue = load(tmp_path, DOCUMENTED.replace('id = "lintel"', 'id = "shear-wall"'))
    assert catalogue.archetype("shear-wall").family == "shop"
    assert "shear-wall" in set(load_catalogue().further) - set(catalogue.further)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('id = "lintel"', "id = 23", "archetype 23 exists"),
        ("angle_deg = [50, 70]", "angle_deg = [70, 50]", "angle_deg: write the lower bound first"),
        ("angle_deg = [50, 70]", "", "cracks no. 1 angle_deg: Field required"),
        ("angle_deg = [50, 70]", "angle = 50", "no. 1 angle: .* no such key. Write angle_deg"),
        ("width_m = 6.0", "Width_m = 6.0", "facades no. 1 Width_m: .* no such key. Write width_m"),
        ("reach", "Reach", "cracks no. 1 Reach: there is no such key"),
        ("angle_deg = [50, 70]", 'angle_deg = "50"', "angle_deg: write a number"),
        ("width_m = 6.0", "width_m = 2.0", "opening 1 reaches outside"),
        ('similar = ["103"]', 'similar = ["999"]', "similar to 999, which does not exist"),
        ("[[facades]]", "[[facades", "cannot be read as UTF-8 TOML"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, old, new, message):
    with pytest.raises(CatalogueError, match=rf"Mine\.TOML.*{message}"):
        load(tmp_path, DOCUMENTED.replace(old, new))


def test_a_file_in_another_encoding_says_how_to_save_it(tmp_path):
    (tmp_path / "a.toml").write_text(DOCUMENTED, "utf-16")
    with pytest.raises(CatalogueError, match="set the encoding to UTF-8"):
        load_catalogue(tmp_path)


def test_an_archetype_that_cannot_fit_says_so(tmp_path):
    catalogue = load(tmp_path, DOCUMENTED)
    with pytest.raises(CatalogueError, match="lintel does not fit"):
        generate(catalogue.archetype("lintel"), catalogue.families["wall"], seed=0)
