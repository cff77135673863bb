import csv
import hashlib
import io
import json
import re
import zipfile
from collections import Counter
from unittest.mock import patch

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from fissura.jobs.models import Job
from inference.registry.versions import register
from inference.similarity.cards import STARTER
from labelling.conduct import conduct_of
from labelling.forms.campaigns import DesignForm
from labelling.frames import live_frame, values_in
from labelling.images import image_of
from labelling.models import Campaign, Item, Rater, Rating
from labelling.raters import anonymise, join, set_standard
from labelling.snapshots import freeze
from tests.support import (
    ANSWERS,
    add_raters,
    answer,
    make_campaign,
    make_draft,
    photo,
    rate,
    zip_of,
)


def design(client, url="/campaigns/new/", **changes):
    defaults = {field.name: field.value() for field in DesignForm() if field.value() is not None}
    return client.post(url, defaults | {"title": "Walls", "planned_pairs": 6} | changes)


def upload_images(client, files, **changes):
    design(
        client,
        images=SimpleUploadedFile(
            "walls.zip", files if isinstance(files, bytes) else zip_of(files)
        ),
        **changes,
    )
    return Campaign.objects.get()


def rows(response):
    return list(csv.DictReader(response.getvalue().decode().splitlines()))


def test_a_seed_gives_the_commands_pairs_and_only_another_makes_them_again(admin, work, fissura):
    def pairs(slug, field="first__geometry"):
        rated = Campaign.objects.get(slug=slug).pairs.filter(role="rated").order_by("number")
        return list(rated.values_list(field, flat=True))

    fissura("campaign", "other", "--pairs", 6, "--seed", 0)
    design(admin, seed=1)
    assert pairs("walls") != pairs("other")
    design(admin, "/campaigns/walls/design/", seed=0)
    assert pairs("walls") == pairs("other")
    made = pairs("walls", "pk")
    design(admin, "/campaigns/walls/design/", seed="")
    assert pairs("walls", "pk") == made


def test_an_admin_chooses_archetypes_mix_and_questions(admin, work):
    shares = {f"share_{n}": 100 * (n == 0) for n in range(5)}
    design(
        admin,
        archetypes=["23"],
        text_1="",
        text_2="",
        key_3="Age",
        text_3="As old?",
        scale="No\nYes",
        **shares,
    )
    campaign = Campaign.objects.get()
    assert [(q.key, q.labels) for q in campaign.asked] == [
        ("pattern", ("No", "Yes")),
        ("age", ("No", "Yes")),
    ]
    assert {item.pattern.provenance.archetype for item in campaign.items.all()} == {"23"}
    assert (
        list(campaign.pairs.values_list("stratum", flat=True)) == ["same archetype, same width"] * 6
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"share_0": 50}, "add up to 130"),
        ({"archetypes": []}, "at least one archetype"),
        ({"key_1": "rater"}, "name of its own"),
        ({"scale": "Yes"}, "different answers"),
        ({"planned_pairs": 10**7}, "less than or equal to 500000"),
    ],
)
def test_a_wrong_design_is_explained(admin, changes, message):
    assert message in design(admin, **changes).content.decode()
    assert not Campaign.objects.exists()


def test_a_draft_can_be_redesigned_and_opening_locks_it(admin, work):
    design(admin)
    items = list(Item.objects.all())
    design(admin, "/campaigns/walls/design/", instructions="Look closely.")
    assert list(Item.objects.all()) == items
    design(admin, "/campaigns/walls/design/", planned_pairs=9, text_1="As old?")
    assert (Job.objects.count(), Item.objects.count()) == (1, 18)  # No old job, and no examples.
    admin.post("/campaigns/walls/make-open/")
    design(
        admin,
        "/campaigns/walls/design/",
        planned_pairs=2,
        text_0="Changed?",
        consent="Changed",
        quota=4,
    )
    campaign = Campaign.objects.get()
    assert (campaign.pair_count, campaign.quota) == (9, 4)
    assert "Changed" not in campaign.asked[0].text + campaign.consent
    assert (
        admin.post("/campaigns/walls/raters/", {"name": "Experts", "reserved": 2}).status_code
        == 409
    )


def test_own_images_are_paired_evenly_and_lose_their_metadata(admin, work):
    exif = Image.Exif()
    exif[0x010E] = "12 Canal Street"
    files = {f"walls/{n}.JPG": photo(n, exif=exif) for n in range(6)} | {
        "__MACOSX/._0.JPG": b"",
        "a.txt": b"",
    }
    campaign = upload_images(admin, files, planned_pairs=12)
    couples = {frozenset(couple) for couple in campaign.pairs.values_list("first", "second")}
    assert list(Counter(item for couple in couples for item in couple).values()) == [4] * 6
    assert all(b"Canal" not in image_of(item)[0] for item in campaign.items.all())


@pytest.mark.parametrize(
    "table", ["Left;Right\nA.jpg;b\n\nwalls\\c.jpg;a.JPG\nb;a\n", "a.jpg,b.jpg\nc.jpg,a.jpg\n"]
)
def test_a_table_in_the_zip_chooses_the_pairs(admin, work, table):
    campaign = upload_images(
        admin, {f"walls/{name}.jpg": photo(0) for name in "abcd"} | {"pairs.csv": table}
    )
    couples = set(campaign.pairs.values_list("first__name", "second__name"))
    assert couples == {("walls/a.jpg", "walls/b.jpg"), ("walls/c.jpg", "walls/a.jpg")}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (b"no zip", "not a zip"),
        ({"a.jpg": photo(0)}, "fewer than two images"),
        ({"a.jpg": photo(0), "b.png": b"<html>"}, "b.png: It is not an image"),
        ({"a.jpg": photo(0), "p.csv": "left,right\na,a\na,z\n"}, "p.csv: Line 3 names 'z'"),
    ],
)
def test_a_bad_zip_is_explained_and_leaves_nothing(admin, work, files, message):
    campaign = upload_images(admin, files)
    assert message in work().message
    assert not campaign.items.exists()
    assert admin.post("/campaigns/walls/make-open/").status_code == 409


def test_results_are_hidden_from_an_admin_who_is_still_rating(admin):
    rate(join(make_campaign(2), admin.user), 1)
    pages = [f"/campaigns/walls/{page}/" for page in ("agreement", "exports", "train", "pairs")]
    pages += ["/api/campaigns/walls/ratings.csv", "/api/campaigns/walls/means.csv"]
    assert {admin.get(page).status_code for page in pages} == {403}
    admin.post("/campaigns/walls/finish/")
    assert {admin.get(page).status_code for page in pages} == {200}
    assert admin.post("/api/campaigns/walls/next/").status_code == 409


def test_a_snapshot_is_pseudonymous_and_never_changes(admin):
    campaign = make_campaign(12)
    panel = add_raters(campaign, 3)
    campaign.raters.filter(number=1).update(name="Marieke")
    set_standard(campaign, panel[0])
    done = [rate(rater, comment="Signed, Marieke") for rater in panel]

    def report(query=""):
        return admin.get(f"/campaigns/walls/agreement/{query}").context["report"]

    snapshot, live = freeze(campaign), report().questions[0]
    assert freeze(campaign) == snapshot
    answer(done[1][0], ANSWERS | {"pattern": None}, revision=2)
    anonymise(panel[2])
    assert freeze(campaign).number == 2
    content = admin.get("/api/campaigns/walls/snapshots/1.csv").getvalue()
    assert (hashlib.sha256(content).hexdigest(), snapshot.ratings) == (snapshot.sha256, 36)
    assert b"Marieke" not in content
    frozen = report("?snapshot=1")
    assert (frozen.standard, frozen.questions[0].groups) == ("Rater 1", live.groups)
    assert [rater.ccc for rater in frozen.questions[0].raters] == [
        rater.ccc for rater in live.raters
    ]


def test_a_large_campaign_is_frozen_by_a_job(admin, work, monkeypatch):
    monkeypatch.setattr("labelling.frames.MANY_RATINGS", 2)
    rate(*add_raters(campaign := make_campaign(3), 1))
    page = admin.post("/campaigns/walls/exports/snapshot/").url
    assert not campaign.snapshots.exists()
    work()
    assert str(campaign.snapshots.get(ratings=3)) in admin.get(page).text


def test_the_command_reads_the_export_as_the_page_reads_the_campaign(admin, fissura, tmp_path):
    campaign = make_campaign(15, repeats=0.2)
    for rater in add_raters(campaign, 3):
        rate(rater)
    (tmp_path / "export.csv").write_bytes(admin.get("/api/campaigns/walls/ratings.csv").getvalue())
    page = admin.get("/campaigns/walls/agreement/?standard=r2").context["report"].as_json()
    assert (
        json.loads(fissura("agreement", tmp_path / "export.csv", "--standard", "r2", "--json"))[
            "questions"
        ]
        == page["questions"]
    )


def test_means_leave_out_repeats_and_abstentions(admin):
    campaign = make_campaign(2, repeats=1)
    first, second = add_raters(campaign, 2)
    rate(first, answers=ANSWERS)
    rate(second, answers=ANSWERS | {"pattern": 3, "overall": 0})
    row = rows(admin.get("/api/campaigns/walls/means.csv"))[0]
    assert [row[key] for key in ("raters", "pattern", "pattern_n", "overall", "overall_n")] == [
        "2",
        "2.5",
        "2",
        "0.0",
        "1",
    ]


def test_the_zooniverse_zip_holds_each_image_that_its_manifest_names(admin):
    campaign = make_campaign(3)
    archive = zipfile.ZipFile(
        io.BytesIO(admin.get("/api/campaigns/walls/zooniverse.zip").getvalue())
    )
    manifest = list(csv.DictReader(archive.read("manifest.csv").decode().splitlines()))
    assert len(manifest) == 3
    for row in manifest:
        assert (
            archive.read(row["image2"])
            == image_of(campaign.pairs.get(number=row["#pair"]).second)[0]
        )


def test_rushing_and_gold_answers_are_noticed(admin):
    campaign = make_draft(12)
    admin.post(
        "/campaigns/walls/pairs/1/", {"role": "gold", "answer_pattern": 3, "answer_severity": 3}
    )
    admin.post("/campaigns/walls/make-open/")
    for rater, seconds in zip(add_raters(campaign, 3), (9, 12, 2.5), strict=True):
        rate(rater, answers=ANSWERS, seconds=seconds)
    conduct = conduct_of(campaign, live_frame(campaign))
    assert [name for name, rater in conduct.items() if rater.rushes] == ["r3"]
    assert (conduct["r1"].gold_close, conduct["r1"].gold_answers) == (1, 2)
    assert (
        admin.get("/campaigns/walls/agreement/").context["report"].questions[0].groups[0].items
        == 11
    )


def test_deleting_ratings_needs_the_name_typed_and_frees_the_files(
    admin, home, django_capture_on_commit_callbacks
):
    campaign = make_campaign(2)
    rate(*add_raters(campaign, 1))
    freeze(campaign)
    admin.post("/campaigns/walls/delete/")
    assert Rating.objects.count() == 2
    with django_capture_on_commit_callbacks(execute=True):
        admin.post("/campaigns/walls/delete/", {"confirm": "walls"})
    assert (Rating.objects.count(), Item.objects.count(), [*home.rglob("*.csv")]) == (0, 0, [])


def test_statistics_of_a_large_campaign_follow_its_pages(admin, monkeypatch):
    for rater in add_raters(make_campaign(5), 3):
        rate(rater)
    at_once = {tab: admin.get(f"/campaigns/walls/{tab}/") for tab in ("agreement", "train")}
    monkeypatch.setattr("labelling.frames.MANY_RATINGS", 14)
    for tab, figures in (("agreement", "conduct"), ("train", "alpha")):
        page = admin.get(f"/campaigns/walls/{tab}/")
        assert figures not in page.context
        assert re.search(r'hx-trigger="[^"]*load', page.text)
        update = admin.get(f"/campaigns/walls/{tab}/", headers={"HX-Request": "true"})
        assert update.context[figures] == at_once[tab].context[figures]
        assert not re.search(r'hx-trigger="[^"]*load', update.text)


def test_ratings_are_read_again_only_when_they_have_changed(db):
    campaign = make_campaign(2)
    (rater,) = add_raters(campaign, 1)
    first, _ = rate(rater, answers=ANSWERS)
    live_frame(campaign)
    anonymise(rater)
    with patch("labelling.frames.current_ratings", side_effect=AssertionError):
        assert set(live_frame(campaign)["rater"]) == {"Anonymous rater 1"}
    campaign.raters.update(active=True)
    answer(first, ANSWERS | {"pattern": 0}, revision=2)
    assert [*live_frame(campaign)["pattern"]] == [0, 2]


def test_a_report_is_worked_out_again_only_when_it_would_differ(admin):
    campaign = make_campaign(2)
    *_, (first, _) = [rate(rater, answers=ANSWERS) for rater in add_raters(campaign, 2)]
    admin.get(page := "/campaigns/walls/agreement/")
    with patch("labelling.views.agreement.report_on", side_effect=AssertionError):
        assert not admin.get(page).context["report"].questions[0].disputes
    answer(first, ANSWERS | {"pattern": 0}, revision=2)
    assert admin.get(page).context["report"].questions[0].disputes


def test_a_new_rating_makes_only_the_recent_ones_be_read_again(db):
    campaign = make_campaign(2)
    (rater,) = add_raters(campaign, 1)
    first, _ = rate(rater, answers=ANSWERS)
    with patch("labelling.frames.RECENT", Rating.objects.last().pk):
        live_frame(campaign)
        answer(first, ANSWERS | {"pattern": 0}, revision=2)
        with patch("labelling.frames.values_in", wraps=values_in) as parsing:
            assert [*live_frame(campaign)["pattern"]] == [0, 2]
    assert parsing.call_count == 1


def test_the_train_page_says_beforehand_what_is_missing(admin):
    campaign = make_campaign(2)
    assert "Start training" not in admin.get("/campaigns/walls/train/").text
    rate(*add_raters(campaign, 1))
    assert "Training needs at least 5 pairs" in admin.get("/campaigns/walls/train/").text


def test_the_papers_network_is_trained_from_the_page(admin):
    for rater in add_raters(make_campaign(5), 3):
        rate(rater)
    admin.post("/campaigns/walls/train/", {"seed": 0, "network": 4})
    recipe = Job.objects.get(queue="train").arguments["recipe"]
    assert (recipe["preset"], recipe["narrowing"], recipe["epochs"]) == ("paper", 4, 40)


def test_a_model_that_only_guesses_is_not_recommended(admin):
    version = register("similarity", STARTER.read_bytes())
    assert "no better than a guess" not in admin.get(version.get_absolute_url()).text
    version.card.scores["severity"].r2 = -0.3
    with patch("inference.registry.views.get_object_or_404", return_value=version):
        assert "no better than a guess at severity." in admin.get(version.get_absolute_url()).text


def test_two_raters_are_not_compared_on_a_few_pairs(admin):
    for rater in add_raters(make_campaign(9), 2):
        rate(rater)
    assert admin.get("/campaigns/walls/agreement/").context["sections"][0]["matrix"] is None


def test_a_long_list_of_raters_comes_in_pages(admin):
    campaign = make_campaign(1)
    Rater.objects.bulk_create(Rater(campaign=campaign, number=n, name=f"v{n}") for n in range(51))
    for tab in ("", "raters/"):
        assert ">v50<" not in admin.get(f"/campaigns/walls/{tab}").text
        assert ">v50<" in admin.get(f"/campaigns/walls/{tab}?page=2").text


def test_an_invitation_says_where_it_opens_and_what_it_is_for(admin, client, settings):
    make_campaign(1)
    page = admin.post("/campaigns/walls/raters/", {"people": "Ann"})
    assert "only on this computer" not in page.text
    assert "<strong>Walls</strong>" in client.get(page.context["links"][0][1]).text
    settings.PUBLIC_URL = "http://127.0.0.1:8000"
    assert "only on this computer" in admin.post("/campaigns/walls/raters/", {"people": "Bo"}).text


@pytest.mark.parametrize(("host", "offered"), [("testserver", True), ("elsewhere.example", False)])
def test_a_refusal_leads_back_within_the_site(admin, host, offered):
    make_draft(1)
    page = admin.post("/campaigns/walls/make-paused/", headers={"Referer": f"http://{host}/a/"})
    assert (page.status_code, f'href="http://{host}/a/"' in page.text) == (409, offered)


def test_names_stay_text_in_pages_and_charts(admin):
    campaign = make_campaign(3, title="<b>Walls</b>", slug="walls")
    for rater in add_raters(campaign, 2):
        rate(rater)
    campaign.raters.filter(number=1).update(name="</script><a href='x'>")
    page = admin.get("/campaigns/walls/agreement/")
    assert not any(text in page.content.decode() for text in ("<b>Walls", "<a href='x'>"))
    assert page.context["effort"]["data"][0]["x"][0].startswith("&lt;/script&gt;")
