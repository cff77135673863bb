import json

import numpy as np
import pyogrio
import pytest
import shapely
from django.core.files.uploadedfile import SimpleUploadedFile

from inference.registry.models import ModelVersion
from inference.surveys.layers import HOLE
from inference.surveys.models import Patch, Revision
from inference.surveys.standing import standing_of
from tests.inference.surveys.steps import JOINTS, deal, edit, labels, open_at, tile, try_edit
from tests.support import zip_of

SPLIT = {"points": [[40, 0], [40, 45]], "width_px": 4}
"""Through the middle of a block in the first patch."""


def run_again(client, survey, work):
    client.post(f"/surveys/{survey.pk}/model/", {"version": survey.assessment.version_id})
    assert work().state == "done"
    survey.refresh_from_db()


def test_the_models_joints_are_the_walls_and_holes_are_not_assessed(survey):
    found = labels(survey)
    assert np.mean((found == 1) == JOINTS) > 0.96
    assert (found == 255).sum() == 40 * 80
    assert survey.assessment.sampled
    assert survey.patches.filter(mcd_avc__gt=0, risk__lt=0.3).count() == 6


def test_drawing_erasing_undoing_and_restoring_only_add_revisions(survey, engineer):
    before, patch = labels(survey), open_at(engineer, survey, 10, 10)
    patch = edit(engineer, patch, "draw", **SPLIT)
    drawn = labels(survey)
    assert (drawn[5:35, 38:42] == 1).all()
    assert (drawn != before).sum() == (drawn != before)[:47, 38:42].sum()
    assert tile(engineer, survey, "joints")[20, 40, 3] == 255
    patch = edit(engineer, patch, "erase", points=[[300, 43], [500, 43]], width_px=12)
    assert not labels(survey)[38:48, 300:384].any()
    assert np.array_equal(labels(survey)[:, 384:], before[:, 384:])
    for expected in (drawn, before):
        patch = edit(engineer, patch, "undo")
        assert np.array_equal(labels(survey), expected)
    assert try_edit(engineer, patch, "undo").status_code == 409
    patch = edit(engineer, patch, "restore", number=1)
    assert np.array_equal(labels(survey), drawn)
    assert [step["number"] for step in patch["history"]] == [5, 4, 3, 2, 1]


def test_an_edit_that_is_sent_twice_is_made_once(survey, engineer):
    patch = open_at(engineer, survey, 10, 10)
    assert edit(engineer, patch, "draw", key="k", **SPLIT) == edit(
        engineer, patch, "draw", key="k", **SPLIT
    )
    assert Revision.objects.count() == 1


def test_two_reviewers_get_different_patches_and_cannot_overwrite_each_other(
    survey, engineer, colleague
):
    assert deal(engineer, survey)["id"] != deal(colleague, survey)["id"]
    mine, theirs = (open_at(client, survey, 10, 10) for client in (engineer, colleague))
    edit(engineer, mine, "draw", **SPLIT)
    for action, details in (("accept", {}), ("adopt", {"alternative": "fewer"}), ("erase", SPLIT)):
        refusal = try_edit(colleague, theirs, action, **details)
        assert (refusal.status_code, refusal.json()["detail"][:20]) == (409, "engineer has changed")
    assert labels(survey)[20, 40] == 1


def test_an_alternative_is_adopted_as_it_is_shown(survey, engineer):
    patch = open_at(engineer, survey, 10, 10)
    for name in ("sample3", "more"):
        patch = edit(engineer, patch, "adopt", alternative=name)
        assert np.array_equal(
            labels(survey)[:384, :384] == 1, tile(engineer, survey, name)[..., 3] > 0
        )


def test_a_new_run_keeps_corrections_and_refuses_a_verdict_on_joints_that_are_gone(
    survey, engineer, work
):
    survey.patches.update(spot_check=True)
    edit(engineer, edit(engineer, open_at(engineer, survey, 10, 10), "draw", **SPLIT), "accept")
    seen = open_at(engineer, survey, 500, 10)
    run_again(engineer, survey, work)
    assert labels(survey)[20, 40] == 1
    assert 0.01 < survey.patches.checked().get().wrong_share < 0.06
    assert "afresh" in try_edit(engineer, seen, "accept").json()["detail"]
    assert survey.assessments.count() == 1


def test_zones_are_scaled_and_queued_apart_and_one_left_out_is_not_assessed(survey, engineer, work):
    edit(engineer, edit(engineer, open_at(engineer, survey, 10, 10), "draw", **SPLIT), "accept")
    zones = f"/surveys/{survey.pk}/zones/"
    engineer.post(zones, {"name": "Big stone", "from_m": 103.84, "to_m": 200, "course_mm": 1500})
    outline = json.dumps([[0, 0], [200, 0], [200, 200], [0, 200]])
    engineer.post(zones, {"name": "Sprayed", "outline": outline, "left_out": "on"})
    off = engineer.post(zones, {"name": "Off", "from_m": 0, "to_m": 9})
    assert "Too little of that zone lies on the map, which runs from 100.0 to" in off.text
    assert work().state == "done"
    found = labels(survey)
    assert (found[:200, :200] == 255).all()
    assert (found[200:400, :] != 255).all()
    rest, big, _ = survey.assessment.zones
    assert rest["reduction"] == 1 < big["reduction"]
    assert deal(engineer, survey, zone="Big stone")["box"][1] == 768
    assert deal(engineer, survey, zone="Main lining")["box"][1] < 768
    edit(engineer, open_at(engineer, survey, 300, 300), "accept")
    assert bytes(tile(engineer, survey, "lining")[99, 99, :3]).hex() == HOLE[1:]
    assert tile(engineer, survey, "review")[[99, 299], 99, 3].tolist() == [0, 255]
    engineer.post(f"/surveys/zones/{survey.zones.last().pk}/remove/")
    assert work().state == "done"
    assert not survey.patches.checked().exists()  # Nobody has looked at what was left out.
    assert labels(survey)[20, 40] == 1


def test_marks_come_first_then_the_riskiest_with_every_third_by_lot(survey, engineer):
    place = {"chainage_m": 104.5, "side": -1, "from_crown_m": 1, "note": "Flush pointing"}
    assert (
        "off the map"
        in engineer.post(f"/surveys/{survey.pk}/marks/", place | {"chainage_m": 7}).text
    )
    engineer.post(f"/surveys/{survey.pk}/marks/", place)
    dealt = []
    while patch := deal(engineer, survey):
        assert not standing_of(survey).may_stop
        dealt.append(edit(engineer, patch, "accept"))
    assert (dealt[0]["box"][:2], dealt[0]["notes"]) == ([384, 768], ["Flush pointing"])
    assert [patch["spot_check"] for patch in dealt] == [False, False, True] * 2
    risks = [patch["risk"] for patch in dealt[1:] if not patch["spot_check"]]
    assert risks == sorted(risks, reverse=True)
    assert standing_of(survey).may_stop
    engineer.post(f"/surveys/{survey.pk}/marks/", place | {"chainage_m": 100.5})
    assert (standing_of(survey).marks_left, deal(engineer, survey)["box"][:2]) == (1, [384, 0])


def test_marks_do_not_add_queries(survey, engineer, django_assert_max_num_queries):
    edit(engineer, open_at(engineer, survey, 0, 0), "accept")
    for x in range(40):
        survey.marks.create(x=x, y=5, note="Checked already")
    survey.marks.create(x=384, y=383.9, note="On the edge")
    with django_assert_max_num_queries(25):
        assert deal(engineer, survey)["notes"] == ["On the edge"]


def test_spot_checks_say_when_to_stop_and_skipping_them_does_not_help(survey, engineer):
    rest = {"survey": survey, "row": 9, "zone": "Main lining", "assessed_px": 100, "risk": 0.1}
    survey.patches.update(risk=0.1, lot=1e9)
    Patch.objects.bulk_create(Patch(col=n, lot=n, **rest) for n in range(100))

    def check(*columns):
        for patch in survey.patches.filter(row=9, col__in=columns):
            patch.latest = patch.revisions.create(number=1, corrected=False, checked=True)
            patch.spot_check, patch.wrong_share = True, 0
            patch.save()
        return standing_of(survey)

    assert "More spot checks" in check(*range(10)).verdict
    assert not check(*range(15, 25)).may_stop
    standing = check(*range(10, 15))
    assert standing.may_stop
    assert standing.error.high == pytest.approx(1 - 0.05 ** (1 / 25), abs=0.01)


def test_fine_tuning_is_tried_on_corrected_patches_that_it_did_not_learn_from(
    survey, engineer, work, monkeypatch
):
    monkeypatch.setattr("inference.surveys.jobs.teaching.MOST_STEPS", 4)
    assert "Review some more" in engineer.get(survey.page("model")).text
    assert "Review some more" in engineer.post(f"/surveys/{survey.pk}/tune/").text
    for x in (0, 384, 768):
        patch = open_at(engineer, survey, x, 0)
        edit(engineer, edit(engineer, patch, "draw", points=[[x + 20, 0], [x + 20, 300]]), "accept")
    engineer.post(f"/surveys/{survey.pk}/tune/")
    job = work()
    assert job.state == "done", job.message
    tuning = survey.tunings.get()
    assert (tuning.learnt_patches, tuning.held_patches) == (2, 1)
    assert 0.3 < tuning.before["blockwise_iou"] < 0.98
    assert tuning.version.segmentation.images == {"fit": 1, "validation": 1}
    assert tuning.version.segmentation.standing == "not validated on real structures"
    assert not ModelVersion.objects.get(pk=tuning.version_id).active
    survey.tunings.update(after=tuning.before)
    page = engineer.get(job.result_url).text
    assert "Use it on this survey" in page
    assert "No better than before" in page
    engineer.post(job.result_url, {"version": tuning.version_id})
    assert work().state == "done"
    assert labels(survey)[20, 20] == 1
    assert survey.assessment.version == tuning.version


def as_file(lines, name, folder):
    if name.endswith(".zip"):
        as_file(lines, "j.shp", folder)
        return SimpleUploadedFile(
            name, zip_of({f"x/{p.name}": p.read_bytes() for p in folder.glob("j.*")})
        )
    wkb = shapely.to_wkb(np.array(lines))
    pyogrio.raw.write(
        folder / name, wkb, [], [], geometry_type=lines[0].geom_type, crs="EPSG:27700"
    )
    return SimpleUploadedFile(name, (folder / name).read_bytes())


def test_lines_from_a_gis_become_nine_pixel_joints(survey, engineer, work, tmp_path):
    path = f"/surveys/{survey.pk}/review/lines/"
    for number, name in enumerate(["a.gpkg", "b.shp", "c.geojson", "d.zip", "pixels.gpkg"]):
        x = 20.5 + 100 * number
        ends = (
            [(x, 0), (x, -30)]
            if "pixels" in name
            else [survey.frame.in_metres(x, y) for y in (0, 30)]
        )
        file = as_file([shapely.MultiLineString([ends])], name, tmp_path)
        engineer.post(path, {"file": file, "width_px": 9, "replace": "on"})
        assert work().message == "Imported 1 lines into 1 patches."
        assert labels(survey)[15, int(x) - 6 : int(x) + 7].tolist() == [0, 0, *[1] * 9, 0, 0]


def test_traced_blocks_replace_the_models_joints_but_not_a_colleagues(
    survey, engineer, colleague, work, tmp_path
):
    edit(colleague, open_at(colleague, survey, 10, 10), "draw", **SPLIT)
    ring = shapely.LineString(
        [survey.frame.in_metres(*at) for at in [(0, 0), (768, 0), (768, 384), (0, 384), (0, 0)]]
    )
    file = as_file([ring], "ring.gpkg", tmp_path)
    engineer.post(
        f"/surveys/{survey.pk}/review/lines/", {"file": file, "width_px": 9, "replace": "on"}
    )
    assert work().state == "done"
    assert labels(survey)[20, 40] == 1
    assert not labels(survey)[10:370, 390:760].any()
    assert survey.patches.checked().get().col == 1


def test_lines_that_fit_two_maps_are_placed_only_once_told_which(survey, engineer, work, tmp_path):
    line = shapely.LineString([survey.frame.in_metres(20.5, y) for y in (0, 30)])
    survey.deliveries.create(sizes={}, transform=survey.frame.transform[:6])
    survey.start_chainage_m -= 0.2
    survey.save()
    for over, said in {"": "say which it was", [*survey.transforms][1]: "Imported 1"}.items():
        form = {"file": as_file([line], "a.geojson", tmp_path), "width_px": 9, "over": over}
        engineer.post(f"/surveys/{survey.pk}/review/lines/", form)
        assert said in work().message
    assert labels(survey)[15, 20] == 1
    assert "/recount/" in engineer.get(survey.get_absolute_url()).text


def test_lines_that_are_elsewhere_or_no_lines_are_refused(survey, engineer, work, data):
    files = {path.name: path.read_bytes() for path in (data / "formats/lines").glob("*.gpkg")}
    said = dict.fromkeys(files, "lie off this map") | {
        "a.gpkg": "is not a GeoPackage",
        "b.geojson": "no lines",
    }
    files |= {
        "a.gpkg": b"<OGRVRTDataSource/>",
        "b.geojson": b'{"type": "Point", "coordinates": [1, 2]}',
    }
    for name, content in files.items():
        file = SimpleUploadedFile(name, content)
        engineer.post(f"/surveys/{survey.pk}/review/lines/", {"file": file, "width_px": 9})
        assert said[name] in work().message
    assert not Revision.objects.exists()
