import io
import re

import numpy as np
import pytest
import shapely
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image
from pyproj import Geod
from rasterio.control import GroundControlPoint
from rasterio.transform import Affine

from fissura.files import cache
from inference.decks.quantities import Quantity
from inference.decks.sites import Site
from inference.surveys.decks.models import Area, Deck
from inference.surveys.decks.summary import state_cells
from tests.inference.decks.thermograms import grey_of, north_up, save_picture, save_tiff
from tests.inference.surveys.decks.steps import (
    AREAS_M2,
    DECK_M2,
    DISCS,
    NORTH,
    SHAPE,
    WEST,
    announce,
    celsius,
    change,
    defects,
    mosaic,
    page,
    quantities,
    rectangle,
    upload,
    use,
)
from tests.inference.surveys.steps import send
from tests.support import encode

STATES = ("state_1_m2", "state_2_m2", "state_3_m2", "state_4_m2", "not_assessed_m2")


def tile(client, deck, layer):
    response = client.get(f"/decks/{deck.pk}/tiles/{layer}/0/0/0")
    assert response.status_code == 200, layer
    return np.asarray(Image.open(io.BytesIO(response.content)).convert("RGBA"))


def test_each_defect_is_listed_and_the_quantity_has_a_range(deck, engineer):
    whole, found = quantities(engineer, deck)["Deck"], defects(engineer, deck)
    assert whole["area_m2"] == pytest.approx(DECK_M2, rel=0.001)
    assert whole["delaminated_m2"] == pytest.approx(sum(AREAS_M2), rel=0.1)
    assert whole["delaminated_low_m2"] < sum(AREAS_M2) < whole["delaminated_high_m2"]
    assert sum(row["area_m2"] for row in found.values()) == pytest.approx(
        whole["delaminated_m2"], 0.001
    )
    for row, (station, offset, _) in zip(found.values(), DISCS, strict=True):
        assert (row["station_m"], row["offset_m"]) == pytest.approx((station, offset), abs=0.1)
        assert row["contrast_c"] == pytest.approx(1.5, abs=0.15)
        assert min(row["confidence"], row["seconded"]) > 0.8
    assert "not validated on real structures" in page(engineer, deck)
    values = engineer.get(f"/api/decks/{deck.pk}/values/?x=60&y=50").json()
    assert (values["temperature_c"], values["probability"]) == pytest.approx((25.5, 1), abs=0.2)
    inside, outside = np.s_[50, 60, :3], np.s_[140, 60, :3]
    paper = tile(engineer, deck, "paper")
    assert (paper[inside].argmax(), paper[outside].argmax()) == (0, 2)
    for layer in ("heat", "probability", "opinions"):
        assert (
            tile(engineer, deck, layer)[inside].sum() > tile(engineer, deck, layer)[outside].sum()
        )
    for layer in ("mcd", "tta", "risk"):
        assert tile(engineer, deck, layer)[inside[:2]][3] == 255
    assert engineer.get(f"/surveys/{deck.pk}/").status_code == 404
    assert engineer.get(f"/api/patches/{deck.patches.first().pk}/").status_code == 404


def test_spans_lanes_and_condition_states_add_up_to_the_deck(deck, engineer, work):
    for tool, fields in [
        ("split", {"kind": "span", "cuts": "10, 15"}),
        ("split", {"kind": "lane", "cuts": "3.3"}),
        ("area", {"kind": "shadow", "start": 15.6, "name": "=Tree"}),
        ("area", {"kind": "patch", "start": 4, "end": 6, "left": 0, "right": 1}),
        ("area", {"kind": "spall", "drawn": rectangle(5, 7, 0, 1)}),
    ]:
        assert not use(engineer, deck, "prepare", tool, **fields)
    assert "out of date" in page(engineer, deck)
    work()
    parts = quantities(engineer, deck)
    assert [parts["Deck"][state] for state in STATES[2:]] == pytest.approx(
        [2, 0, 4.4 * 6.4], abs=0.01
    )
    assert parts["Deck"]["state_2_m2"] == pytest.approx(
        1 + parts["Deck"]["delaminated_m2"], abs=0.01
    )
    spans = [parts[f"Span {n}"]["delaminated_m2"] for n in (1, 2, 3)]
    assert spans == pytest.approx([sum(AREAS_M2[:2]), AREAS_M2[2], 0], rel=0.12)
    for row in parts.values():
        assert sum(row[state] for state in STATES) == pytest.approx(row["area_m2"], abs=0.005)
    assert parts["Lane 1"]["area_m2"] + parts["Lane 2"]["area_m2"] == pytest.approx(
        DECK_M2, abs=0.01
    )
    change(engineer, deck, feet=True)
    assert quantities(engineer, deck)["Deck"]["area_ft2"] == pytest.approx(1377.78, abs=0.1)
    for _, _, cells in engineer.get(f"/decks/{deck.pk}/").context["parts"]:
        *states, total = (int(cell.replace(",", "")) for cell in cells)
        assert sum(states) == total
    engineer.post(f"/decks/areas/{Area.objects.get(kind='shadow').pk}/remove/")
    work()
    assert len(defects(engineer, deck)) == 4


def test_rounding_the_states_leaves_the_damage_as_it_reads_elsewhere():
    site, states = Site(shapely.box(0, 0, 20, 6), pixel_m=1), {1: 102.13, 2: 7.549, 3: 1.04, 4: 0}
    cells = state_cells(site, Quantity(120.749, 109.679, 7.549, None, states, True))
    assert cells == ["102.2", "7.5", "1.0", "0.0", "10.0", "120.7"]


def test_bad_shapes_are_refused_and_an_outline_is_trimmed_or_redrawn(deck, engineer, work):
    for said, tool, fields in [
        ("Draw it on the map", "area", {"kind": "joint"}),
        ("off the deck", "area", {"kind": "joint", "start": 40, "end": 50}),
        ("none of the deck", "area", {"kind": "shadow", "start": -1}),
        ("no outline", "outline", {"drawn": [[1, "a"]]}),
        ("25 is not between", "split", {"kind": "span", "cuts": "5 25"}),
        ("decimal points", "split", {"kind": "span", "cuts": "5,5"}),
    ]:
        assert said in use(engineer, deck, "prepare", tool, **fields)
    assert not Area.objects.exists()
    assert not use(engineer, deck, "prepare", "outline", end=10)
    assert quantities(engineer, deck)["Deck"]["delaminated_m2"] == pytest.approx(
        sum(AREAS_M2[:2]), 0.12
    )
    assert not use(engineer, deck, "prepare", "outline", drawn=rectangle(-5, 15, -5, 50))
    assert quantities(engineer, deck)["Deck"]["area_m2"] == pytest.approx(96, abs=0.01)
    work()
    assert len(defects(engineer, deck)) == 3


def test_a_review_keeps_its_delaminations_and_a_hollow_patch_is_unsound(deck, engineer, work):
    before = quantities(engineer, deck)["Deck"]["delaminated_m2"]
    use(engineer, deck, "prepare", "area", kind="review", end=10)
    use(engineer, deck, "prepare", "area", kind="patch", start=14, end=16, right=1)
    use(engineer, deck, "soundings", "one", result="hollow", start=15, end=16, right=1)
    whole = quantities(engineer, deck)["Deck"]
    assert whole["delaminated_m2"] == before
    fair = 1 + sum(AREAS_M2[2:])
    assert [whole[s] for s in STATES] == pytest.approx([63 - fair, fair, 1, 64, 0], abs=0.3)


def test_stations_keep_their_direction_and_their_place(deck, engineer):
    assert "Nobody has checked" in page(engineer, deck)
    assert not use(engineer, deck, "prepare", "outline")
    assert "Nobody has checked" not in page(engineer, deck)

    def place():
        return [
            value
            for name, value in defects(engineer, deck)["D1"].items()
            if name.startswith(("station", "offset"))
        ]

    use(engineer, deck, "prepare", "outline", end=5)
    assert place() == pytest.approx([2.4, 2], abs=0.1)
    use(engineer, deck, "prepare", "direction", [[9, 9], [9, 99]])
    change(engineer, deck, start_station=100)
    change(engineer, deck, feet=True)
    assert place() == pytest.approx([102 / 0.3048, 2.6 / 0.3048], abs=0.4)


def test_control_points_place_a_mosaic(engineer, work, tmp_path):
    points = [
        GroundControlPoint(row, col, WEST + 0.04 * col, NORTH - 0.04 * row)
        for row, col in [(0, 0), (0, 500), (160, 0), (160, 500)]
    ]
    deck = upload(engineer, work, mosaic(tmp_path, gcps=points, transform=None))
    assert quantities(engineer, deck)["Deck"]["delaminated_m2"] == pytest.approx(sum(AREAS_M2), 0.1)


def test_a_grey_picture_has_no_degrees_and_no_areas_until_it_is_measured(engineer, work, tmp_path):
    deck = upload(engineer, work, save_picture(tmp_path / "a.png", grey_of(celsius())))
    whole, shown = quantities(engineer, deck)["Deck"], page(engineer, deck)
    assert whole["delaminated_percent"] == pytest.approx(100 * sum(AREAS_M2) / DECK_M2, abs=1)
    assert not [name for name in [*whole, *defects(engineer, deck)["D1"]] if "_m" in name]
    assert not re.search(r"m²|°C|u00b0", shown)
    assert "both ends" in use(engineer, deck, "prepare", "scale", length=20, unit_m=1)
    line = [[0, 5], [250, 5]]
    assert not use(engineer, deck, "prepare", "scale", line, length=10 / 0.3048, unit_m=0.3048)
    work()
    assert quantities(engineer, deck)["Deck"]["area_m2"] == pytest.approx(DECK_M2, rel=0.001)


def test_a_mosaic_in_degrees_is_measured_on_the_ground(engineer, work, tmp_path):
    east, north, _ = Geod(ellps="WGS84").fwd([10, 10], [60, 60], [90, 0], [0.04, 0.04])
    step = north[1] - 60
    assert east[0] - 10 == pytest.approx(2 * step, rel=0.01)
    values = celsius().repeat(2, axis=1)
    path = mosaic(tmp_path, values, crs="EPSG:4326", transform=north_up(10, 60, step))
    deck = upload(engineer, work, path)
    whole, last = quantities(engineer, deck)["Deck"], defects(engineer, deck)["D4"]
    assert whole["area_m2"] == pytest.approx(DECK_M2, rel=0.02)
    assert whole["delaminated_m2"] == pytest.approx(sum(AREAS_M2), rel=0.15)
    assert (last["station_m"], last["offset_m"]) == pytest.approx(DISCS[3][:2], abs=0.15)


def test_a_damaged_deck_in_poor_conditions_is_inconclusive_and_never_sound(
    engineer, work, tmp_path
):
    deck = upload(engineer, work, mosaic(tmp_path, celsius(contrast_c=0.03)), wetness="wet")
    hiding = [
        {},
        {"wetness": "dry", "sun": "overcast", "wind_m_s": 9},
        {"sun": "", "overlay_mm": 150},
    ]
    for conditions in [*hiding, {"overlay_mm": 0, "wind_m_s": 1, "taken_at": "23:00"}]:
        change(engineer, deck, **conditions)
        whole = quantities(engineer, deck)["Deck"]
        assert (whole["verdict"], whole["delaminated_percent"]) == ("inconclusive", None)
        assert (whole["state_1_m2"], whole["not_assessed_m2"]) == pytest.approx(
            (0, DECK_M2), abs=0.01
        )
        assert not re.search(r"\b0\.0 %", page(engineer, deck))
        assert "Inconclusive" in engineer.get("/decks/").content.decode()
    noisy = upload(engineer, work, mosaic(tmp_path, celsius(contrast_c=0.5, noise_c=0.7)))
    assert quantities(engineer, noisy)["Deck"]["state_1_m2"] == 0
    assert "could hide a contrast" in page(engineer, noisy)


def test_day_or_night_must_be_said_and_can_be_put_right(engineer, work, tmp_path):
    path = mosaic(tmp_path, celsius(contrast_c=-1.5))
    assert announce(engineer, path).json() == {"night": ["This field is required."]}
    deck = upload(engineer, work, path)
    change(engineer, deck, night=True)
    assert quantities(engineer, deck)["Deck"]["verdict"] == "inconclusive"
    engineer.post(f"/decks/{deck.pk}/reports/")
    work()
    assert [row["contrast_c"] for row in defects(engineer, deck).values()] == pytest.approx(
        [-1.5] * 4, 0.1
    )
    assert deck.deliveries.count() == 1


def test_units_in_doubt_are_asked_for_and_a_palette_is_refused(engineer, work, data, tmp_path):
    deck = upload(engineer, work, mosaic(tmp_path, celsius() * 1.8 + 32))
    assert "Say whether they are degrees C or degrees F" in page(engineer, deck)
    fields = {"title": "Park River", "night": "False", "readings": "F"}
    assert engineer.post(f"/decks/{deck.pk}/settings/", fields).status_code == 302
    work()
    assert defects(engineer, deck)["D1"]["contrast_c"] == pytest.approx(1.5, abs=0.15)
    grey = grey_of(celsius())
    palette = save_picture(tmp_path / "iron.png", np.dstack([grey, grey // 3, 255 - grey]))
    assert "iron.png is a colour picture" in page(engineer, upload(engineer, work, palette))
    engineer.post(f"/surveys/{deck.pk}/delete/")
    assert Deck.objects.count() == 1


def test_the_list_tells_why_a_deck_has_no_figure(engineer, work, tmp_path):
    (path := tmp_path / "deck.tif").write_bytes(b"no mosaic")
    (sent,) = announce(engineer, path, night=False).json()["uploads"]
    assert "Upload not finished" in engineer.get("/decks/").text
    send(engineer, sent, path.read_bytes())
    assert "Being mapped" in engineer.get("/decks/").text
    work()
    assert "No map" in engineer.get("/decks/").text


def test_the_pointer_does_not_wait_for_a_map_that_is_being_fetched(deck, engineer, monkeypatch):
    monkeypatch.setattr("fissura.files.cache._fetch", lambda key, blocking: None)
    monkeypatch.setattr("fissura.storage.local_path", cache.fetched)
    address = f"/api/decks/{deck.pk}/values/?x=9&y=9"
    assert engineer.get(address, headers={"Prefer": "respond-async"}).status_code == 202


@pytest.mark.parametrize("placed", ["by its coordinates", "by its corners", "alike"])
def test_a_visible_picture_lies_where_it_belongs(deck, engineer, work, tmp_path, placed):
    """Its red square covers stations 4 to 6 and offsets 2 to 4."""
    pixels = np.zeros((*np.multiply(SHAPE, 2), 3), np.uint8) + np.uint8(90)
    pixels[100:200, 200:300] = 250, 10, 10
    corners, file = None, encode(Image.fromarray(pixels))
    if placed == "by its coordinates":
        grid = {"crs": "EPSG:32614", "transform": Affine(0.02, 0, WEST + 2, 0, -0.02, NORTH)}
        bands = np.moveaxis(pixels[:, 100:], -1, 0)
        file = save_tiff(tmp_path / "a.tif", *bands, dtype="uint8", **grid).read_bytes()
    elif placed == "by its corners":
        file = encode(Image.fromarray(np.rot90(pixels[:, :400])))
        use(engineer, deck, "prepare", "picture", file=SimpleUploadedFile("a.png", file))
        assert "other proportions" in work().message
        corners = np.roll(rectangle(0, 8, 0, 6.4), -1, axis=0)[[0, 1, 2, 3, 0]].tolist()
    assert not use(
        engineer, deck, "prepare", "picture", corners, file=SimpleUploadedFile("a.tif", file)
    )
    assert work().state == "done"
    red, _, _, shown = np.moveaxis(tile(engineer, deck, "visible"), -1, 0)
    found = np.argwhere((red > 170) & (shown > 0))
    assert (*found.min(axis=0), *found.max(axis=0)) == pytest.approx((50, 100, 99, 149), abs=1)
