import io
import json
import zipfile
from unittest.mock import patch

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from inference.registry.models import ModelVersion
from labelling.models import Campaign, Rating, Table
from labelling.raters import anonymise
from tests.support import add_raters, make_campaign, photo, rate, zip_of, zooniverse_export

GRID = b"wall,ann,bo\nN,Similar,2\nE,0,NA\nS,Very similar,1\n"


@pytest.fixture
def bring(admin, work):
    """Upload a table and import it. Returns the job."""

    def bring(content, images=None, **options):
        page = admin.post(
            "/agreement/", {"file": SimpleUploadedFile("old ratings.csv", content)}
        ).url
        files = {"images": SimpleUploadedFile("images.zip", zip_of(images))} if images else {}
        admin.post(f"{page}import/", {"title": "Old", **files, **options})
        return work()

    return bring


def choices(*labels):
    wordings = ("Crack pattern similarity?", "Damage severity?", "Overall, pattern and severity?")
    return [
        {"task": f"T{n}", "task_label": wordings[n], "value": label}
        for n, label in enumerate(labels)
    ]


def test_an_imported_table_keeps_its_published_alpha(bring, admin, data):
    bring((data / "ratings/krippendorff-2018-p290.csv").read_bytes(), raters_in_rows="on")
    (question,) = admin.get("/campaigns/old/agreement/").context["report"].questions
    assert list(question.groups[0].alpha.values()) == pytest.approx([0.743, 0.815, 0.849], abs=5e-4)
    assert Campaign.objects.get().asked[0].values == (1, 2, 3, 4, 5)


def test_the_report_on_a_large_table_follows_its_page(admin):
    content = b"wall,ann,bo\n" + b"".join(b"wall %d,1,%d\n" % (n, n % 3) for n in range(2000))
    url = admin.post("/agreement/", {"file": SimpleUploadedFile("large.csv", content)}).url
    assert "report" not in admin.get(url).context
    with patch("labelling.agreement.tables.read_sheet", side_effect=AssertionError("Read again")):
        update = admin.get(url, headers={"HX-Request": "true"})
    assert update.context["report"].raters == ["ann", "bo"]


def test_importing_twice_adds_nothing_however_the_file_was_saved(bring):
    bring(GRID)
    before = Rating.objects.count()
    job = bring(b"Round 1\n\nwall;bo;ann\nS;1;3\nN;2;2\nE;NA;0\n")
    assert job.message.startswith("Added 0 ratings")
    assert (Campaign.objects.count(), Rating.objects.count()) == (1, before)


def test_a_later_table_adds_only_what_is_new_and_a_conflict_adds_nothing(bring):
    bring(GRID)
    into, before = Campaign.objects.get().pk, Rating.objects.count()
    conflict = bring(GRID.replace(b"E,0", b"E,1") + b"W,1,1\n", into=into)
    assert "that of ann for E" in conflict.message
    assert Rating.objects.count() == before
    assert bring(GRID + b"W,1,1\n", into=into).message.startswith("Added 2 ratings")


def test_errors_come_by_row_and_nothing_is_kept(admin):
    page = admin.post(
        "/agreement/", {"file": SimpleUploadedFile("r.csv", GRID + b"W,x,1\nQ,1,y\n")}
    )
    first, second, _ = page.context["form"].errors["file"]
    assert (first, second) == ("r.csv: Line 5 has the rating 'x'.", "Line 6 has the rating 'y'.")
    assert not Table.objects.exists()


def test_an_engineer_sees_only_their_own_tables(admin, engineer):
    page = admin.post("/agreement/", {"file": SimpleUploadedFile("r.csv", GRID)}).url
    assert engineer.get(page).status_code == 404


@pytest.mark.parametrize(
    "name", ["supernovae-classifications.csv", "fossil-finder-classifications.csv"]
)
def test_real_zooniverse_exports_import(bring, admin, data, fissura, name):
    assert bring((data / "zooniverse" / name).read_bytes()).state == "done"
    direct = json.loads(fissura("agreement", data / "zooniverse" / name, "--json"))["questions"]
    imported = admin.get("/campaigns/old/agreement/").context["report"].as_json()["questions"]
    assert [(q["items"], q["raters"]) for q in imported] == [
        (q["items"], q["raters"]) for q in direct
    ]


def test_anonymous_ids_that_differ_between_exports_are_not_new_raters(bring):
    def export(alias, *more):
        return zooniverse_export(
            [
                (f"not-logged-in-{alias}", 1, choices("Similar")),
                ("ann", 1, choices("Similar")),
                *more,
            ]
        )

    bring(export("aaa"))
    assert bring(export("bbb")).message.startswith("Added 0")
    campaign = Campaign.objects.get()
    later = export("ccc", ("not-logged-in-ccc", 2, choices("Dissimilar")))
    assert bring(later, into=campaign.pk).message.startswith("Added 1")
    assert sorted(campaign.raters.values_list("answered", flat=True)) == [1, 2]


def test_a_campaign_goes_to_zooniverse_and_comes_back_to_be_trained_on(
    bring, admin, fissura, monkeypatch
):
    monkeypatch.setattr("inference.similarity.stock.PER_ARCHETYPE", 4)
    make_campaign(8)
    archive = zipfile.ZipFile(
        io.BytesIO(admin.get("/api/campaigns/walls/zooniverse.zip").getvalue())
    )
    labels, classifications = ["Dissimilar", "Similar", "Very similar"], []
    for line in archive.read("manifest.csv").decode().split()[1:]:
        pair, first, second = line.split(",")
        about = {
            "subject_data": json.dumps({pair: {"#pair": pair, "image1": first, "image2": second}})
        }
        classifications += [
            (name, pair, choices(*[labels[int(pair) % 3]] * 3), about) for name in "abc"
        ]
    bring(
        zooniverse_export(classifications),
        {name: archive.read(name) for name in archive.namelist()},
    )
    fissura("train", "similarity", "--campaign", "old", "--epochs", 1, "--activate")
    card = ModelVersion.objects.get(kind="similarity", active=True).card
    assert (card.questions, sum(card.pairs.values())) == (["pattern", "severity", "overall"], 8)


def test_missing_images_import_nothing_and_can_be_added_later(bring):
    export = zooniverse_export([("ann", n, choices("Similar")) for n in (1, 2)])
    images = {f"{n}-{side}.png": photo(n) for n in (1, 2) for side in "ab"}
    assert "such as 2" in bring(export, dict(list(images.items())[:3])).message
    assert not Campaign.objects.exists()
    bring(export)
    bring(export, images)
    assert list(Campaign.objects.get().pairs.values_list("second__name", flat=True)) == [
        "1-b.png",
        "2-b.png",
    ]


def test_simulated_ratings_stay_marked_through_export_and_import(bring, admin):
    campaign = make_campaign(2, simulated=True)
    rate(*add_raters(campaign, 1))
    bring(admin.get("/api/campaigns/walls/ratings.csv").getvalue())
    assert Campaign.objects.get(slug="old").simulated
    bring(GRID)
    refusal = bring(
        admin.get("/api/campaigns/walls/ratings.csv").getvalue(), into=Campaign.objects.first().pk
    )
    assert "never mixed" in refusal.message


def test_a_rater_is_known_again_in_an_export_in_other_case_and_once_anonymised(bring, admin):
    bring(GRID)
    campaign = Campaign.objects.get()
    anonymise(campaign.raters.get(name="ann"))
    assert not Table.objects.exists()
    for content in (
        GRID.replace(b"bo", b"BO"),
        admin.get("/api/campaigns/old/ratings.csv").getvalue(),
    ):
        assert bring(content, into=campaign.pk).message.startswith("Added 0 ratings")
    assert not campaign.raters.filter(name="ann").exists()


def test_answers_go_to_the_question_of_the_same_name(bring):
    bring(b"item,rater,pattern_place,pattern_slope\n1,ann,1,5\n2,ann,2,1\n")
    bring(b"item,rater,Pattern_Slope\n3,ann,3\n", into=Campaign.objects.get().pk)
    assert Rating.objects.latest("pk").answers == {"pattern_place": None, "pattern_slope": 2}


def test_worded_answers_take_the_order_that_the_admin_gives(bring):
    bring(
        zooniverse_export(
            [("ann", n, choices(label)) for n, label in enumerate(["Far", "Same", "Near"])]
        ),
        order="Far < Near < Same",
    )
    (question,) = Campaign.objects.get().asked
    assert (question.ordered, question.labels) == (True, ("Far", "Near", "Same"))
