import json

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from PIL import Image, ImageDraw, ImageOps

from benchmarks.sketches import sketches
from crackgen import generate, load_catalogue
from crackgen.pictures import draw_picture
from inference.library import stock
from inference.library.models import Entry
from inference.similarity.drawings import read_pattern
from inference.similarity.stock import PER_ARCHETYPE
from tests.crackgen.test_catalogue import DOCUMENTED
from tests.inference.library.remembering import remember_the_stock
from tests.support import encode

CATALOGUE = load_catalogue()


@pytest.fixture(autouse=True)
def fresh_index(monkeypatch):
    monkeypatch.setattr("inference.similarity.stock.PER_ARCHETYPE", 30)
    remember_the_stock(monkeypatch)


@pytest.fixture
def query(db, fissura, tmp_path):
    def query(contents, *options, suffix=".png"):
        paths = [tmp_path / f"{number}{suffix}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        return json.loads(fissura("query", *paths, "--json", *options))

    return query


def wall(*cracks, boxes=()):
    image = Image.new("RGB", (1000, 400), "white")
    pen = ImageDraw.Draw(image)
    for box in [(50, 50, 950, 350), *boxes]:
        pen.rectangle(box, outline="black", width=3)
    for crack in cracks:
        pen.line(crack, "black", 3)
    return image


def test_drawings_made_without_crackgen_find_their_archetype_and_cause(query, monkeypatch):
    monkeypatch.setattr("inference.similarity.stock.PER_ARCHETYPE", PER_ARCHETYPE)
    names, drawings = zip(*sketches(3, seed=7), strict=True)
    for name, answer in zip(names, query(drawings, "--top", 3), strict=True):
        assert answer["recognised"]
        assert answer["matches"][0]["archetype"] == name
        assert answer["causes"][0]["cause"] == CATALOGUE.archetypes[name].cause
        assert sum(cause["probability"] for cause in answer["causes"]) == pytest.approx(1, abs=1e-3)
        overall = [match["overall"] for match in answer["matches"]]
        assert (len(overall), overall) == (3, sorted(overall, reverse=True))


def test_a_mirror_image_swaps_left_and_right_settlement(query):
    left = wall([(180, 50), (380, 230)])
    answers = query([encode(left), encode(left.transpose(Image.Transpose.FLIP_LEFT_RIGHT))])
    assert [a["causes"][0]["cause"] for a in answers] == [
        "Settlement at the left side",
        "Settlement at the right side",
    ]


@pytest.mark.parametrize(("kind", "size"), [("PNG", (1200, 590)), ("JPEG", (800, 393))])
def test_fissuras_own_picture_gives_back_its_geometry_and_widths(tmp_path, kind, size):
    for name, category in [("23", "A"), ("102", "B"), ("201", "C")]:
        archetype = CATALOGUE.archetypes[name]
        drawn = generate(
            archetype, CATALOGUE.families[archetype.family], seed=1, width_category=category
        )
        draw_picture(drawn).convert("RGB").resize(size).save(tmp_path / "picture", kind)
        found = read_pattern(tmp_path / "picture")
        assert found.widest_mm == pytest.approx(drawn.widest_mm, abs=3)
        assert len(found.cracks) == len(drawn.cracks)
        boxes = [
            sorted(
                np.divide(o.bounds, np.tile(p.facade.size, 2)).tolist() for o in p.facade.openings
            )
            for p in (found, drawn)
        ]
        assert np.array(boxes[0]) == pytest.approx(np.array(boxes[1]), abs=0.01)


def test_straight_cracks_that_cut_the_wall_or_cross_a_window_are_not_openings(tmp_path):
    window = (600, 130, 780, 260)
    wall([(300, 50), (300, 350)], [(560, 330), (820, 70)], boxes=[window]).save(
        tmp_path / "wall.png"
    )
    pattern = read_pattern(tmp_path / "wall.png")
    assert (len(pattern.facade.openings), len(pattern.cracks)) == (1, 3)


@pytest.mark.parametrize("extra", ["sill", "floor", "roof", "border", "dark theme"])
def test_what_else_engineers_draw_is_neither_crack_nor_opening(tmp_path, extra):
    image = Image.new("RGB", (1300, 800), "white")
    image.paste(wall([(300, 350), (380, 240)], boxes=[(600, 130, 780, 260)]), (150, 250))
    pen = ImageDraw.Draw(image)
    lines = {
        "sill": [(735, 520), (945, 520)],
        "floor": [(200, 345), (1100, 345)],
        "roof": [(160, 300), (650, 90), (1140, 300), (160, 300)],
        "border": [(20, 20), (1280, 20), (1280, 780), (20, 780), (20, 20)],
    }
    if extra in lines:
        pen.line(lines[extra], "black", 3)
    (ImageOps.invert(image) if extra == "dark theme" else image).save(tmp_path / "wall.png")
    pattern = read_pattern(tmp_path / "wall.png")
    (crack,), (window,) = pattern.cracks, pattern.facade.openings
    assert np.array(crack.points_m)[[0, -1]] == pytest.approx(
        np.array([[2.5, 0], [3.3, 1.1]]), abs=0.12
    )
    in_pixels = window.bounds / np.tile(pattern.facade.size, 2) * (900, 300, 900, 300)
    assert in_pixels == pytest.approx((550, 90, 730, 220), abs=8)


def test_severity_is_scored_only_with_a_width(query, monkeypatch):
    monkeypatch.setattr("inference.similarity.stock.PER_ARCHETYPE", PER_ARCHETYPE)
    drawing = [encode(wall([(500, 350), (505, 200)]))]
    assert {match["severity"] for match in query(drawing)[0]["matches"]} == {None}
    for width_mm in (7, 28):
        best = query(drawing, "--width-mm", width_mm)[0]["matches"][0]
        assert best["severity"] > 2.5
        assert Entry.objects.get(pk=best["id"]).pattern.widest_mm == pytest.approx(
            width_mm, rel=0.3
        )


def test_what_is_no_known_pattern_gets_no_cause(query, data):
    scribble = wall(
        *(
            [(100 + 90 * n, 90 + 100 * (n % 2)), (150 + 90 * n, 300 - 90 * (n % 3))]
            for n in range(9)
        )
    )
    contents = [
        encode(image)
        for image in (Image.new("L", (300, 200), 255), Image.new("L", (1, 1)), wall(), scribble)
    ]
    contents += [
        path.read_bytes() for path in sorted((data / "mortar-photos/val/images").iterdir())[:6]
    ]
    for answer in query(contents):
        assert (answer["recognised"], answer["causes"]) == (False, [])
        assert answer["reason"]


@pytest.mark.parametrize(
    ("content", "suffix", "message"),
    [
        (b"<html>", ".png", r"0\.png: It is not an image"),
        (
            b'{"facade": {"width_m": 2, "height_m": 2},'
            b' "cracks": [{"points_m": [[0, 0], [900, 1]]}]}',
            ".JSON",
            "crack 1 reaches outside",
        ),
    ],
)
def test_a_bad_file_is_named(query, content, suffix, message):
    with pytest.raises(CommandError, match=message):
        query([content], suffix=suffix)


def test_a_users_archetype_joins_the_library_and_leaves_with_its_file(query, fissura, tmp_path):
    storages["home"].save("catalogue/mine.toml", ContentFile(DOCUMENTED.encode()))
    fissura("patterns", "--out", tmp_path / "made", "--archetype", "lintel", "--seed", 0)
    pattern = [next(tmp_path.glob("made/*.json")).read_bytes()]
    assert query(pattern, suffix=".json")[0]["matches"][0]["archetype"] == "lintel"
    storages["home"].delete("catalogue/mine.toml")
    assert "lintel" not in {m["archetype"] for m in query(pattern, suffix=".json")[0]["matches"]}


def test_the_api_answers_its_owner_only_and_never_serves_the_upload_as_it_came(
    engineer, sign_in, work
):
    stock.restock()
    content = encode(wall([(500, 350), (505, 200)])) + b"<script>"
    answer = engineer.post(
        "/api/queries/", {"file": SimpleUploadedFile("x.html", content), "top": 2}
    ).json()
    assert [match["archetype"] for match in answer["matches"]] == ["23", "23"]
    assert answer["model"].items() >= {"simulated": True, "validated": False}.items()
    image = engineer.get(f"/queries/{answer['id']}/upload/")
    assert (image["Content-Type"], b"<script>" in image.content) == ("image/png", False)
    colleague = sign_in("colleague", "engineer")
    for path in ("/api/queries/{}/", "/queries/{}/", "/queries/{}/upload/", "/queries/{}/plate/"):
        assert colleague.get(path.format(answer["id"])).status_code == 404
    refusal = engineer.post("/api/queries/", {"file": SimpleUploadedFile("x.png", b"text")})
    assert (refusal.status_code, "Save it as PNG or JPEG" in refusal.json()["file"][0]) == (
        400,
        True,
    )
