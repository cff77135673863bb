import io
import json

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.template.loader import render_to_string
from PIL import Image, ImageDraw

from crackgen import Pattern
from fissura.errors import Refused
from fissura.jobs.models import Job
from inference.library import embedding, stock
from inference.library.cases.actions import list_case
from inference.library.cases.forms import ListingForm
from inference.library.findings import Score, suggested
from inference.library.models import Case, Embedding, Query, Reply
from inference.registry.versions import active_version, register
from inference.similarity.cards import STARTER
from inference.similarity.scoring import score_pair
from tests.inference.library.patterns import LEFT, SAGGING, ZIGZAG, crack, pattern, pattern_file
from tests.support import encode, photo


def sagging_grid():
    widths = np.zeros((12, 40))
    widths[6:, 20] = np.linspace(2, 18, 6)
    return widths


def test_each_stroke_is_answered_and_leaves_one_query_and_one_job(engineer, draw):
    query = draw(cracks=[crack(LEFT)])
    assert query.answer["causes"][0]["cause"] == "Settlement at the left side"
    assert (query.answer["damage"], query.answer["matches"][0]["severity"]) == (None, None)
    query = draw(query, cracks=[crack(LEFT, 7)], inside=True)
    assert query.answer["causes"][0]["cause"] == "Settlement at the right side"
    assert query.answer["damage"]["category"] == 3
    assert b"Settlement at the right" in engineer.get(f"/queries/{query.pk}/live/").content
    assert (Query.objects.count(), Job.objects.count()) == (1, 1)


def test_a_stale_window_cannot_overwrite_and_a_retry_is_harmless(engineer, sign_in, draw):
    query = draw(cracks=[crack(LEFT)])

    def put(client, **changes):
        sent = {"revision": query.revision - 1, "tracing": query.traced | changes}
        return client.put(f"/api/queries/{query.pk}/tracing/", sent, "application/json").status_code

    assert [put(engineer), put(engineer, cracks=[]), put(engineer, size_m=[0, 3])] == [
        200,
        409,
        400,
    ]
    assert put(sign_in("colleague", "engineer")) == 404
    assert Query.objects.get().traced == query.traced


def test_a_wide_crack_is_flagged_even_if_nothing_is_recognised(engineer, ask, draw):
    unread = ask(photo(0), "photo.jpg", width_mm=17)
    outside = draw(cracks=[crack([(20, 0), (30, 1)], 17)])
    partly = draw(cracks=[crack(ZIGZAG, 17), crack(LEFT)])
    for pk in (unread["id"], outside.pk, partly.pk):
        page = engineer.get(f"/queries/{pk}/").text
        assert "Not recognised" in page
        assert 'notice bad severe"><b>BRE 251 category 4, severe' in page
    assert "Some cracks were not measured" in page
    assert {match["severity"] for match in partly.answer["matches"]} == {None}


def test_a_width_of_nought_is_unknown_and_a_given_width_hides_no_measured_one(engineer, ask):
    wall = pattern(LEFT, 20)
    wall["cracks"].append({"points_m": SAGGING, "widths_mm": [0, 0]})
    answer = ask(json.dumps(wall).encode())
    assert answer["matches"][0]["severity"] is None
    engineer.post(f"/queries/{answer['id']}/", {"width_mm": "0,5"})
    assert [each["widest_mm"] for each in Query.objects.first().answer["cracks"]] == [20, 0.5]


def test_the_range_of_a_score_holds_four_raters_in_five():
    chances = ([0, 0.05, 0.1, 0.85], [0.1, 0.3, 0.55, 0.05], [0.25] * 4)
    assert [Score("", 2, each).span for each in chances] == ["3", "1 to 2", "0 to 3"]


def test_a_grid_is_answered_by_the_api_and_the_command(ask, fissura, tmp_path):
    np.save(content := io.BytesIO(), sagging_grid())
    np.savetxt(tmp_path / "fe.csv", sagging_grid(), delimiter=";")
    (printed,) = json.loads(fissura("query", tmp_path / "fe.csv", "--json", "--size-m", 10, 3))
    for answer in (ask(content.getvalue(), "fe.npy", size_m=[10, 3]), printed):
        assert answer["causes"][0]["cause"] == "Settlement at the middle (sagging)"
        assert (answer["widest_mm"], answer["damage"]["category"]) == (18, 4)
    np.savetxt(tmp_path / "metres.csv", sagging_grid() / 1000)
    assert "multiply them by 1,000" in fissura("query", tmp_path / "metres.csv")


def test_an_upload_can_be_corrected_or_traced_and_its_own_answer_stays(engineer, ask, work):
    read, unread = ask(pattern_file(LEFT, 4), inside=True), ask(photo(0), "photo.jpg")
    engineer.post(f"/queries/{read['id']}/correct/")
    work()
    copy = Query.objects.first()
    assert (copy.tracing.cracks[0].points_m, copy.answer["matches"]) == (
        tuple(LEFT),
        read["matches"],
    )
    assert engineer.get(f"/api/queries/{read['id']}/").json() == read
    engineer.post(f"/queries/{unread['id']}/correct/")
    assert Query.objects.first().picture_px == [120, 90]


def test_a_photo_is_served_without_its_metadata_and_a_bad_one_is_named(engineer):
    def send(content):
        sent = {"start": "photo", "photo": SimpleUploadedFile("front.jpg", content)}
        return engineer.post("/queries/", sent)

    assert "front.jpg: It is not an image" in send(b"text").text
    (exif := Image.Exif())[0x010E] = "Home of the client"
    send(original := encode(Image.new("RGB", (40, 30)), "JPEG", exif=exif))
    query = Query.objects.get()
    assert b"client" not in engineer.get(f"/queries/{query.pk}/photo/").getvalue()
    assert embedding.storage.local_path(query.file).read_bytes() == original
    assert engineer.post(f"/api/queries/{query.pk}/proposals/").status_code == 409


def test_an_answer_stored_by_the_first_release_still_opens(engineer, ask):
    query = Query.objects.get(pk=ask(pattern_file(SAGGING, 18))["id"])
    keys = "file recognised reason widest_mm causes matches model cause probability id archetype"
    keys += " name cause_origin pattern severity overall trained_on simulated validated"
    query.answer = json.loads(
        json.dumps(query.answer),
        object_hook=lambda part: {key: part[key] for key in part if key in keys.split()},
    )
    query.save()
    page = engineer.get(f"/queries/{query.pk}/").text
    assert ("(sagging)" in page, "category 4" in page) == (True, True)
    engineer.post(f"/queries/{query.pk}/case/", {"title": "Old", "name": "Front"})
    assert engineer.get(f"{Query.objects.get().case.get_absolute_url()}report/").status_code == 200


def test_queries_keep_the_old_model_until_the_library_is_embedded(admin, ask, monkeypatch):
    old, new = active_version(), register("similarity", STARTER.read_bytes())
    ask(pattern_file(LEFT))
    answered_by, embed = [], embedding.embed_patterns

    def embed_and_ask(network, patterns):
        answered_by.append(ask(pattern_file(LEFT))["model"]["id"])
        return embed(network, patterns)

    monkeypatch.setattr(embedding, "BATCH", 100)
    monkeypatch.setattr(embedding, "embed_patterns", embed_and_ask)
    admin.post(f"/models/{new.pk}/activate/")
    assert answered_by == [old.pk] * -(-stock.entries().count() // 100)
    assert Embedding.objects.filter(version=new).count() == stock.entries().count()
    assert ask(pattern_file(LEFT))["model"]["id"] == new.pk


def test_the_api_scores_a_pair_or_a_batch_and_keeps_nothing(engineer):
    engineer.handler.enforce_csrf_checks = True
    engineer.get("/queries/")
    headers = {"X-CSRFToken": engineer.cookies["fissura_csrf"].value}

    def post(sent):
        return engineer.post("/api/scores/", sent, "application/json", headers=headers)

    pair = {"first": pattern(SAGGING, 18), "second": pattern(LEFT, 3)}
    expected = score_pair(*map(Pattern.model_validate, pair.values()))
    assert post(pair).json()["overall"] == pytest.approx(expected.overall, abs=1e-3)
    others = [pattern(LEFT), {"grid": sagging_grid().tolist()}]
    unlike, alike = post({"pairs": [pair | {"second": other} for other in others]}).json()["scores"]
    assert (unlike["severity"], unlike["pattern"] < 1.5 < alike["pattern"]) == (None, True)
    for sent, message in [
        ("{" + " " * 3_000_000, "not JSON"),
        ({"pairs": [pair, {"first": pair["first"]}]}, "pairs no. 2 second"),
        (pair | {"first": {"grid": [[0] * 3] * 3}}, "no cracks"),
        (pair | {"first": {"grid": [[0, 1], [0]]}}, "differ in length"),
    ]:
        assert (post(sent).status_code, message in post(sent).json()["detail"]) == (400, True)
    assert (Job.objects.count(), Reply.objects.count()) == (0, 0)


def house():
    """Settlement at the left side, beside a door."""
    image = Image.new("RGB", (500, 200), "white")
    pen = ImageDraw.Draw(image)
    for box in [(25, 25, 475, 175), (300, 80, 350, 175)]:
        pen.rectangle(box, outline="black", width=2)
    pen.line([(90, 25), (190, 115)], "black", 2)
    return image


@pytest.mark.parametrize(("degrees", "up"), [(90, "left"), (180, "bottom"), (270, "right")])
def test_a_sketch_whose_door_is_off_the_ground_has_no_cause_until_it_is_turned(ask, degrees, up):
    turned = encode(house().rotate(degrees, expand=True))
    doubted, told = ask(turned, "a.png"), ask(turned, "a.png", up=up)
    assert (doubted["matches"], "door is not on the ground" in doubted["reason"]) == ([], True)
    assert told["causes"][0]["cause"] == "Settlement at the left side"


def test_pattern_json_is_not_turned_in_silence(ask):
    assert "cannot be turned" in ask(pattern_file(LEFT), up="left")["file"][0]


def with_a_door_at_the_top(widths_mm):
    widths_mm[10:, 70:80] = np.nan
    return widths_mm[::-1]


@pytest.mark.parametrize(
    ("stored", "up"),
    [
        *[(np.flipud, "bottom"), (np.transpose, "left"), (np.asarray, "top")],
        (with_a_door_at_the_top, "bottom"),
    ],
)
def test_the_page_asks_which_way_up_a_bare_grid_lies(engineer, stored, up):
    widths_mm = np.zeros((30, 100))
    widths_mm[np.arange(18), 13 + np.arange(18)] = np.linspace(9, 1, 18)
    np.save(content := io.BytesIO(), stored(widths_mm))
    sent = {"file": SimpleUploadedFile("fe.npy", content.getvalue())}
    page = engineer.post("/queries/", sent, follow=True).text
    assert ("Which way is up?" in page, "Settlement" in page) == (True, False)
    case = Case.objects.create(title="Barn", cause="Ivy")
    with pytest.raises(Refused, match="wrong way up"):
        list_case(case, [Query.objects.get()])
    case.elevations.add(Query.objects.get())
    assert ListingForm(case=case).initial["elevations"] == []
    engineer.post(Query.objects.get().get_absolute_url(), {"up": up})
    assert Query.objects.get().answer["causes"][0]["cause"] == "Settlement at the left side"


def test_a_suggested_cause_is_never_called_confirmed_on_site():
    cause = {"cause": "Ivy", "probability": 0.9, "origin": "confirmed"}
    for text in (suggested(cause), render_to_string("library/cause.html", {"cause": cause})):
        assert "like a confirmed case" in text.lower()
        assert "on site" not in text
