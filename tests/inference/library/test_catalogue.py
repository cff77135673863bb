import re
from html import unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from fissura.audit.models import Event
from inference.library import stock
from inference.library.catalogue.actions import own_files
from labelling.catalogue import installed_catalogue
from tests.crackgen.test_catalogue import DOCUMENTED
from tests.inference.library.patterns import LEFT, pattern_file

PAGE = "/library/catalogue/"


def send(client, text, name="my walls.toml"):
    return client.post(PAGE, {"file": SimpleUploadedFile(name, text.encode())})


def test_an_admin_adds_the_pages_example_and_deletes_it(admin, work, ask):
    example = unescape(re.search(r"<pre>(.*?)</pre>", admin.get(PAGE).text, re.S)[1])
    assert "Gardens" not in ask(pattern_file(LEFT))["buildings"]
    send(admin, f'buildings = ["Gardens"]\n{example}')
    work()
    assert stock.entries().filter(archetype="tree-root").count() == 12
    assert "Gardens" in ask(pattern_file(LEFT))["buildings"]
    assert "tree-root" in admin.get("/campaigns/new/").text
    assert "my walls.toml" in admin.get(PAGE).text
    admin.post(f"{PAGE}my walls.toml/delete/")
    assert Event.objects.latest("pk").text == "Deleted “my walls.toml” from the catalogue"
    assert not stock.entries().filter(archetype="tree-root")
    assert "tree-root" not in installed_catalogue().archetypes


def test_answers_follow_a_change_of_the_buildings_alone(admin, work, ask):
    for kind in ("Churches", "Chapels"):
        send(admin, f'buildings = ["{kind}"]')
        work()
        assert {"Churches", "Chapels"} & set(ask(pattern_file(LEFT))["buildings"]) == {kind}


def test_a_long_name_is_cut_to_what_postgresql_would_take(admin, work):
    send(admin, re.sub(r'(?m)^name = "', 'name = "' + "long " * 70, DOCUMENTED))
    work()
    assert {len(entry.name) for entry in stock.entries().filter(archetype="lintel")} == {300}


def test_a_mistake_is_shown_beside_the_field(admin):
    (error,) = send(admin, DOCUMENTED.replace("width_m", "Width_m")).context["form"].errors["file"]
    assert error.startswith("my walls.toml: facades no. 1 Width_m: there is no such key")


def test_an_archetype_that_cannot_be_drawn_is_not_kept(fissura, tmp_path):
    on_a_plain_wall = DOCUMENTED.replace('"shop"\nsimilar', '"wall"\nsimilar')
    (file := tmp_path / "lintel.toml").write_text(on_a_plain_wall)
    with pytest.raises(CommandError, match="lintel does not fit"):
        fissura("catalogue", file)
    assert not own_files()
