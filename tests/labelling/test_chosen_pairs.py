"""Pairs that a model chooses: they are rated and learnt from, and count nowhere else."""

import csv
import io
import json
import zipfile

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from inference.registry.ratings.datasets import examples_of, raster_of_item, usable_rows
from inference.registry.versions import active_version
from inference.similarity.cards import STARTER
from inference.similarity.doubt import doubt
from inference.similarity.files import load_network
from labelling import campaigns, raters
from labelling.additions import fresh_pairs
from labelling.agreement.ratings import CHOSEN, TableError
from labelling.agreement.tables import read_ratings
from labelling.frames import snapshot_frame
from labelling.models import Campaign
from labelling.snapshots import freeze
from tests.labelling.test_campaign_pages import rows, upload_images
from tests.support import (
    ANSWERS,
    add_raters,
    make_campaign,
    make_draft,
    photo,
    rate,
    zooniverse_export,
)


def ask(admin, count):
    form = {"version": active_version().pk, "count": count}
    return admin.post("/campaigns/walls/train/choose/", form)


def doubts(pairs):
    rasters = np.stack([raster_of_item(i) for pair in pairs for i in (pair.first, pair.second)])
    return doubt(load_network(STARTER), rasters, np.arange(len(rasters)).reshape(-1, 2))


def alphas(admin, url):
    return [q.groups[0].alpha for q in admin.get(url).context["report"].questions]


def test_the_most_doubtful_new_pairs_reach_raters_who_had_finished(admin, work):
    campaign = make_draft(6, ratings_per_pair=2)
    assert "Open the campaign first" in ask(admin, 3).text
    raters.reserve(campaign, "Experts", 1)
    campaigns.change_state(campaign, "open")
    panel = [*add_raters(campaign, 1, group=campaign.groups.get()), *add_raters(campaign, 2)]
    assert [len(rate(rater)) for rater in panel] == [6, 6, 0]
    candidates = doubts(list(fresh_pairs(campaign, 30)))
    ask(admin, 3)
    assert "already being chosen" in ask(admin, 3).text
    assert work().message.startswith("Added the 3 new pairs")
    chosen = admin.get("/campaigns/walls/pairs/?chosen").context["page"]
    assert doubts(chosen) == pytest.approx(np.sort(candidates)[:-4:-1], abs=1e-4)
    ask(admin, 2)
    work()
    assert [len(rate(rater)) for rater in panel] == [5, 5, 0]
    campaign.refresh_from_db()
    assert campaigns.progress_of(campaign).complete == campaign.pair_count == 11
    assert campaign.items.values("geometry").distinct().count() == campaign.items.count()
    campaign.common_pairs = 11
    campaigns.save_settings(campaign)
    assert campaigns.common_set(campaign).count() == 6


def test_they_are_learnt_from_but_enter_no_agreement_and_no_test(admin, work, fissura, tmp_path):
    campaign = make_campaign(10, ratings_per_pair=2)
    panel = add_raters(campaign, 2)
    for rater in panel:
        rate(rater)
    before = alphas(admin, "/campaigns/walls/agreement/")
    ask(admin, 4)
    work()
    for rater, level in zip(panel, (0, 3), strict=True):
        rate(rater, answers=dict.fromkeys(ANSWERS, level))
    snapshot = freeze(campaign)
    assert alphas(admin, "/campaigns/walls/agreement/") == before
    assert alphas(admin, snapshot.get_absolute_url()) == before
    assert "Another 8 are of pairs" in admin.get(snapshot.get_absolute_url()).text

    used = usable_rows(campaign, snapshot_frame(snapshot), ())
    examples = examples_of(campaign, used, lambda _: None)
    for split in map(examples.split, range(8)):
        assert split.test.max() < 10
        assert {10, 11, 12, 13} <= {*split.fit, *split.validation}

    means = rows(admin.get("/api/campaigns/walls/means.csv"))
    assert [row["stratum"] == CHOSEN for row in means] == [False] * 10 + [True] * 4
    export = admin.get("/api/campaigns/walls/ratings.csv").getvalue()
    (tmp_path / "ratings.csv").write_bytes(export)
    report = json.loads(fissura("agreement", tmp_path / "ratings.csv", "--json"))
    assert [question["alpha"] for question in report["questions"]] == [*map(pytest.approx, before)]
    assert "Pairs that a model chose are left out: 4." in report["notes"]
    page = admin.post("/agreement/", {"file": SimpleUploadedFile("ratings.csv", export)}).url
    admin.post(f"{page}import/", {"title": "Copy"})
    work()
    assert (Campaign.objects.first().pair_count, Campaign.objects.first().chosen_count) == (14, 4)
    assert alphas(admin, "/campaigns/copy/agreement/") == [*map(pytest.approx, before)]


def test_images_are_paired_anew_until_none_is_left_and_the_manifest_marks_them(admin, work):
    upload_images(admin, {f"{n}.jpg": photo(n) for n in range(4)}, planned_pairs=4)
    admin.post("/campaigns/walls/make-open/")
    ask(admin, 5)
    assert work().message.startswith("Added the 2 new pairs")
    couples = Campaign.objects.get().pairs.values_list("first", "second")
    assert len(set(map(frozenset, couples))) == 6
    ask(admin, 1)
    assert "are a pair already" in work().message
    archive = zipfile.ZipFile(
        io.BytesIO(admin.get("/api/campaigns/walls/zooniverse.zip").getvalue())
    )
    manifest = csv.DictReader(archive.read("manifest.csv").decode().splitlines())
    assert [row["#chosen"] for row in manifest] == [""] * 4 + [CHOSEN] * 2


def test_the_mark_comes_back_from_zooniverse(tmp_path):
    answers, about = [{"task": "T0", "value": "Similar"}], json.dumps({"2": {"#chosen": CHOSEN}})
    classifications = [("ann", "1", answers), ("ann", "2", answers, {"subject_data": about})]
    (path := tmp_path / "export.csv").write_bytes(zooniverse_export(classifications))
    assert list(read_ratings(path).fair_sample().questions[0].answers["item"]) == ["1"]
    path.write_bytes(zooniverse_export(classifications[1:]))
    with pytest.raises(TableError, match="A model chose all"):
        read_ratings(path)
