import io
import re

import numpy as np
import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from shapely import box, buffer, points

from inference.decks.shapes import both, joined, without
from inference.decks.soundings import Sounded, hollow_and_solid
from inference.surveys.decks.models import Ruling, Sounding
from inference.surveys.decks.records import Record
from inference.surveys.decks.tables import sounding_table
from tests.inference.decks.thermograms import north_up
from tests.inference.surveys.decks.steps import (
    DISCS,
    NORTH,
    PIXEL_M,
    WEST,
    celsius,
    change,
    defects,
    delaminated,
    mosaic,
    page,
    quantities,
    rectangle,
    rule,
    upload,
    use,
)


@pytest.fixture
def area(engineer, deck):
    return lambda: quantities(engineer, deck)["Deck"]["delaminated_m2"]


def import_table(client, deck, text, **options):
    file = SimpleUploadedFile("site.csv", text.encode())
    return use(client, deck, "soundings", "file", file=file, **options)


def test_rulings_change_the_quantity_and_can_be_undone(deck, engineer, area):
    at_first, found = area(), defects(engineer, deck)
    assert rule(engineer, deck, "confirm", "D2").json()["standing"].startswith("Confirmed by")
    assert area() == pytest.approx(at_first)
    rule(engineer, deck, "reject", "D1")
    assert area() == pytest.approx(at_first - found["D1"]["area_m2"], abs=0.002)
    rule(engineer, deck, "redraw", "D1", outline=rectangle(1, 4, 1, 2))
    drawn = rule(engineer, deck, "draw", outline=rectangle(9, 10, -1, 1), key="once").json()
    assert rule(engineer, deck, "draw", outline=rectangle(9, 10, -1, 1), key="once").json() == drawn
    assert (drawn["name"], drawn["size"]) == ("D5", "1.00 m²")
    assert area() == pytest.approx(at_first - found["D1"]["area_m2"] + 4, abs=0.002)
    for name in ("D1", "D1", "D5"):
        assert rule(engineer, deck, "undo", name).status_code == 200
    assert area() == pytest.approx(at_first)
    assert rule(engineer, deck, "undo", "D1").status_code == 409
    assert Ruling.objects.count() == 7


def test_a_ruling_on_what_has_changed_is_refused_but_no_drawing_is_lost(deck, engineer, colleague):
    rule(colleague, deck, "confirm", "D1")
    refused = rule(engineer, deck, "reject", "D1", base=None)
    assert (refused.status_code, "by colleague" in refused.json()["detail"]) == (409, True)
    assert rule(engineer, deck, "reject", defect=999).status_code == 409
    assert (
        rule(engineer, deck, "redraw", defect=999, outline=rectangle(9, 10, 0, 1)).status_code
        == 200
    )
    assert rule(engineer, deck, "draw", outline=rectangle(90, 91, 0, 1)).status_code == 409
    assert rule(engineer, deck, "draw").status_code == 400


def test_rulings_stand_when_the_model_goes_over_the_deck_again(deck, engineer, work, area):
    rule(engineer, deck, "reject", "D2")
    rule(engineer, deck, "redraw", "D3", outline=rectangle(12, 13, 2, 3))
    rule(engineer, deck, "draw", outline=rectangle(17, 18, 3, 5))
    before, ids = area(), [row["id"] for row in defects(engineer, deck).values()]
    assert sum(row["area_m2"] for row in defects(engineer, deck).values()) == pytest.approx(
        before, 0.001
    )
    rule(engineer, deck, "undo", "D5")
    before = area()
    use(engineer, deck, "prepare", "area", kind="joint", start=9.8, end=10.2)
    work()
    assert [row["id"] for row in defects(engineer, deck).values()] == ids
    states = [(name, row["state"]) for name, row in defects(engineer, deck).items()]
    assert states == [
        ("D1", "proposed"),
        ("D2", "rejected"),
        ("D3", "confirmed"),
        ("D4", "proposed"),
        ("D5", "rejected"),
    ]
    assert area() == pytest.approx(before, rel=0.03)


def test_the_list_of_places_is_filled_in_imported_and_shows_what_was_missed(
    engineer, work, tmp_path
):
    deck = upload(engineer, work, mosaic(tmp_path))
    truth = delaminated([*DISCS, (10, 10, 7)])  # A wide delamination that left no trace.

    def listed():
        content = b"".join(engineer.get(f"/decks/{deck.pk}/places.csv").streaming_content)
        return pd.read_csv(io.BytesIO(content))

    places = listed()
    pixels = tuple(
        (places[["offset_m", "station_m"]].T / PIXEL_M)
        .astype(int)
        .to_numpy()
        .clip(0, [[159], [499]])
    )
    at_random = places["place"].str.startswith("R")
    assert (at_random.sum(), len(places)) == (30, 34)
    assert delaminated()[pixels].tolist() == (~at_random).tolist()
    places["result"] = ["Hollow" if hollow else "solid" for hollow in truth[pixels]]
    assert not import_table(engineer, deck, places.to_csv(sep=";", decimal=",", index=False))
    assert listed()["place"].tolist() == places["place"].tolist()
    missed = (listed()["result"][at_random] == "hollow").sum()
    assert missed >= truth[pixels][at_random].sum() > 2
    assert f"Of the 30 random places, {missed} rang hollow" in page(engineer, deck, "soundings/")
    scores = engineer.get(f"/decks/{deck.pk}/soundings/").context["scores"]
    assert scores["The model"][1:3] == pytest.approx([1, 4 / (4 + missed)], abs=0.08)
    engineer.post(f"/decks/soundings/{Sounding.objects.first().pk}/remove/")
    assert not Sounding.objects.exists()


def test_the_hammer_overrules_the_map_even_in_an_inconclusive_survey(deck, engineer, area):
    before, first = area(), defects(engineer, deck)["D1"]["area_m2"]
    assert not use(engineer, deck, "soundings", "one", result="solid", end=4)
    assert not use(engineer, deck, "soundings", "one", rectangle(9, 10, 0, 2), result="hollow")
    assert "off the deck" in use(
        engineer, deck, "soundings", "one", result="solid", station=99, offset=1
    )
    assert area() == pytest.approx(before - first + 2, abs=0.002)
    assert defects(engineer, deck)["D1"]["sounded"] == "solid"
    change(engineer, deck, wetness="wet")
    assert quantities(engineer, deck)["Deck"]["state_1_m2"] == pytest.approx(4 * 6.4, abs=0.01)
    dragged = "Station,Offset,Length,Width,Result\n7,4,2,1.5,hollow\n"
    assert not import_table(engineer, deck, dragged, rest_solid="on")
    whole = quantities(engineer, deck)["Deck"]
    assert (whole["verdict"], whole["delaminated_m2"]) == ("conclusive", pytest.approx(5, abs=0.01))
    assert (whole["delaminated_low_m2"], whole["delaminated_high_m2"]) == pytest.approx(
        (5, 5), abs=0.01
    )


def test_soundings_fine_tune_a_model_that_is_tried_on_others(deck, engineer, work, monkeypatch):
    monkeypatch.setattr("inference.surveys.jobs.teaching.MOST_STEPS", 2)
    monkeypatch.setattr("inference.surveys.decks.jobs.tuning.MOST_SIMULATED", 1)
    assert "Sound some more" in page(engineer, deck, "model/")
    assert "Sound some more" in engineer.post(f"/decks/{deck.pk}/tune/").content.decode()
    rows = "".join(f"{s},{o},{1.6 * r},{1.6 * r},hollow\n" for s, o, r in DISCS)
    import_table(engineer, deck, f"station,offset,length,width,result\n{rows}", rest_solid="on")
    engineer.post(f"/decks/{deck.pk}/tune/")
    job = work()
    assert job.state == "done", job.message
    tuning = deck.tunings.get()
    assert tuning.before["dice"] > 0.7
    assert tuning.learnt_patches > tuning.held_patches >= 2
    assert "matches your soundings" in page(engineer, deck, "model/")
    engineer.post(job.result_url, {"version": tuning.version_id})
    work()
    assert "with the starter model" in page(engineer, deck)


def test_a_new_defect_is_not_taken_for_an_old_one_that_has_moved(engineer, work, tmp_path):
    first, later = (
        upload(engineer, work, mosaic(tmp_path, celsius([disc])))
        for disc in [(5, 2, 0.6), (7.5, 4, 0.6)]
    )
    response = engineer.post(f"/decks/{later.pk}/growth/", {"earlier": first.pk}, follow=True)
    assert float(dict(response.context["rows"])["New defects"].split()[0]) > 1
    assert "do not line up" in response.text


def test_growth_is_told_from_a_shift_in_the_georeferencing(deck, engineer, work, tmp_path):
    grown = [(2.4, 2, 1.1), *DISCS[1:], (9.6, 1.4, 0.6)]
    shifted = north_up(WEST + 0.8, NORTH - 0.4, PIXEL_M)
    later = upload(engineer, work, mosaic(tmp_path, celsius(grown), transform=shifted))
    elsewhere = mosaic(tmp_path, transform=north_up(WEST, NORTH + 30, PIXEL_M))
    other = upload(engineer, work, elsewhere)
    address = f"/decks/{later.pk}/growth/"
    assert engineer.post(address, {"earlier": other.pk}).status_code == 409
    rows = dict(engineer.post(address, {"earlier": deck.pk}, follow=True).context["rows"])
    areas = [
        float(rows[n].split()[0]) for n in ("New defects", "Spread of old ones", "No longer seen")
    ]
    assert areas == pytest.approx([3.14 * 0.6**2, 3.14 * (1.1**2 - 0.8**2), 0], abs=0.3)
    assert float(rows["Earlier survey"].split("moved by ")[1].split()[0]) == pytest.approx(
        0.89, abs=0.07
    )
    assert "In doubt" not in rows
    change(engineer, deck, wetness="damp")
    assert "growth is unknown" in page(engineer, later, "growth/")


def test_a_later_sounding_lies_over_an_earlier():
    strips = [(0, 10, True), (2, 8, False), (4, 6, True), (5, 12, False), (20, 21, True)]
    hollow, solid = hollow_and_solid([Sounded(box(a, 0, b, 1), heard) for a, b, heard in strips])
    assert hollow.equals(box(0, 0, 2, 1) | box(4, 0, 5, 1) | box(20, 0, 21, 1))
    assert solid.equals(box(2, 0, 4, 1) | box(5, 0, 12, 1))


def test_overlays_by_piece_agree_with_those_of_the_whole():
    many, region = (
        joined(buffer(points(np.random.default_rng(seed).random((count, 2)) * 100), radius))
        for seed, count, radius in ((0, 200, 2), (1, 15, 12))
    )
    assert (both(many, region) ^ (many & region)).area < 1e-6
    assert (without(many, region) ^ (many - region)).area < 1e-6


def test_a_tap_beside_a_defect_is_not_taken_for_one_on_it(deck, engineer):
    for station, offset in [(2.4, 2.9), (7, 4.2)]:
        use(engineer, deck, "soundings", "one", result="solid", station=station, offset=offset)
    found = defects(engineer, deck)
    assert (found["D1"]["sounded"], found["D2"]["sounded"]) == ("", "solid")
    record = Record(deck)
    assert record.evidence.solid.intersects(record.defects[0].shape)
    listed = sounding_table(record)[["station_m", "offset_m"]]
    assert listed.to_numpy().tolist() == [[2.4, 2.9], [7, 4.2]]


def test_turned_stations_can_be_reset_and_accepting_the_outline_turns_nothing(deck, engineer):
    def shown():
        text = page(engineer, deck, "prepare/")
        return re.search("Stations rise towards the ([a-z-]+)", text)[
            1
        ], "longer side again" in text

    assert not use(engineer, deck, "prepare", "outline")
    assert shown() == ("east", False)
    assert not use(engineer, deck, "prepare", "direction", [[9, 9], [9, 99]])
    assert shown() == ("south", True)
    assert not use(engineer, deck, "prepare", "straight")
    assert shown() == ("east", False)
