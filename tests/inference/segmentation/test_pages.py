import io
from zipfile import ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from fissura.jobs.models import Job
from fissura.jobs.running import Run, run_job
from inference.registry.models import Comparison, DataSet, ModelVersion
from inference.registry.versions import active_version
from inference.segmentation.cards import starter_of
from inference.similarity.cards import STARTER
from tests.inference.segmentation.walls import write_walls
from tests.support import stored_keys

pytestmark = pytest.mark.usefixtures("few_samples")


def uploads(folder):
    return [SimpleUploadedFile(path.name, path.read_bytes()) for path in sorted(folder.iterdir())]


def zipped(folders):
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for inside, folder in folders.items():
            for path in folder.iterdir():
                archive.write(path, inside + path.name)
    return SimpleUploadedFile("walls.ZIP", buffer.getvalue())


@pytest.fixture
def walls(tmp_path):
    write_walls(tmp_path / "walls", 5, size=(400, 400))
    return tmp_path / "walls"


@pytest.fixture
def upload(admin, work):
    def upload(**files):
        admin.post("/models/of/mortar/upload/", {"title": "<b>Walls</b>"} | files)
        return work(), DataSet.objects.first()

    return upload


@pytest.fixture
def dataset(upload, walls):
    return upload(images=uploads(walls / "images"), masks=uploads(walls / "masks"))[1]


def test_files_and_zips_give_the_same_data_set(upload, dataset, walls):
    images, masks = walls / "images", walls / "masks"
    expected = list(dataset.images.values_list("name", "target_px"))
    assert len(expected) == 5
    for files in (
        {"images": zipped({"Site/Images/": images, "Site/Masks/": masks, "__MACOSX/": masks})},
        {"images": zipped({"./labels/train_images/": images, "./labels/train_masks/": masks})},
        {"images": zipped({"photos 2026/": images}), "masks": zipped({"drawn/": masks})},
    ):
        found = upload(**files)[1].images.values_list("name", "target_px")
        assert [(name.rpartition("/")[2], marked) for name, marked in found] == expected


def test_an_image_in_a_format_that_is_not_read_is_not_dropped_unsaid(upload, walls):
    images = [*uploads(walls / "images")[:1], SimpleUploadedFile("wall1.dng", b"raw")]
    job, _ = upload(images=images, masks=uploads(walls / "masks")[:2])
    assert job.message.endswith("goes with the mask wall1.png.")


def test_a_path_too_long_to_store_is_refused(upload, walls):
    folders = {
        f"{side}/{role}/": walls / role for side in ("a", "b" * 500) for role in ("images", "masks")
    }
    assert "Shorten its folders' names" in upload(images=zipped(folders))[0].message


def test_a_zip_for_each_structure_keeps_them_apart(admin, work, upload, walls):
    north, south = (
        zipped({f"{side}/images/": walls / "images", f"{side}/masks/": walls / "masks"})
        for side in ("north", "south")
    )
    dataset = upload(images=north)[1]
    admin.post(f"{dataset.get_absolute_url()}add/", {"images": south})
    work()
    assert [image.structure for image in dataset.images.all()] == ["north"] * 5 + ["south"] * 5


@pytest.mark.django_db(transaction=True)
def test_a_bad_upload_names_the_file_and_adds_nothing(admin, upload, walls):
    (walls / "masks/wall3.png").write_text("broken")
    job, dataset = upload(images=uploads(walls / "images"), masks=uploads(walls / "masks"))
    page = admin.get(dataset.get_absolute_url()).text
    assert "The mask of wall3.png is not a raster" in page
    assert "<b>Walls" not in page
    assert not dataset.images.exists()
    assert stored_keys() == {job.file}
    assert "no mask for wall0.png" in upload(images=uploads(walls / "images"))[0].message


@pytest.mark.django_db(transaction=True)
def test_adding_removing_and_deleting(admin, work, dataset, walls):
    address = dataset.get_absolute_url()
    again = {"images": uploads(walls / "images")[:1], "masks": uploads(walls / "masks")[:1]}
    admin.post(f"{address}add/", again)
    assert admin.post(f"{address}delete/").status_code == 409
    job = work()
    assert "already has an image named wall0.png" in job.message
    assert (
        admin.get(f"/models/images/{dataset.images.first().pk}/overlay/")["Content-Type"]
        == "image/jpeg"
    )
    admin.post(f"/models/images/{dataset.images.first().pk}/remove/")
    admin.post(f"/jobs/{job.pk}/retry/")
    assert (work().state, dataset.images.count()) == ("done", 5)
    admin.post(f"{address}delete/")
    assert not stored_keys()


def test_training_resumes_and_the_result_is_compared_fairly(admin, work, dataset, monkeypatch):
    starter, address = active_version("mortar"), dataset.get_absolute_url()
    admin.post(
        f"{address}train/", {"preset": "compact", "start": starter.pk, "minutes": 1, "seed": 0}
    )
    job = Job.objects.first()
    job.arguments["recipe"] |= {"minutes": None, "steps": 4, "batch": 4}
    job.save()
    with monkeypatch.context() as patch:
        patch.setattr(Run, "show", lambda run, jpeg: 1 / 0)
        run_job(job.pk)
    admin.post(f"/jobs/{job.pk}/retry/")
    assert work().log.filter(text__startswith="Resuming after round 1").exists()
    assert admin.get(f"/jobs/{job.pk}/picture/").status_code == 200
    tuned = ModelVersion.objects.first()
    assert active_version("mortar") == starter != tuned
    assert "TopoMortar" in admin.get(tuned.get_absolute_url()).text

    admin.post(f"{address}compare/", {"versions": [starter.pk, tuned.pk]})
    page = admin.get(work().result_url).text
    assert "On 1 image that no model here has learnt from" in page
    assert "4 more were left out" in page
    scoring = Comparison.objects.get().scorings.first()
    assert admin.post(f"/models/scorings/{scoring.pk}/calibrate/").status_code == 409
    for version in (tuned, starter):
        admin.post(f"/models/{version.pk}/activate/")
        assert active_version("mortar") == version
    assert active_version().kind == "similarity"


def test_a_calibration_is_adopted_as_a_new_version(admin, work, dataset):
    starter = active_version("mortar")
    admin.post(f"{dataset.get_absolute_url()}compare/", {"versions": [starter.pk]})
    work()
    admin.post(f"/models/scorings/{Comparison.objects.get().scorings.get().pk}/calibrate/")
    card = ModelVersion.objects.first().segmentation
    assert (card.calibration.patches, card.calibration.data) == (20, dataset.title)
    assert card.fingerprint == starter.segmentation.fingerprint


@pytest.mark.parametrize(
    ("kind", "path"), [("cracks", starter_of("cracks")), ("similarity", STARTER)]
)
def test_a_model_is_imported_and_downloaded_unchanged(admin, work, kind, path):
    page = admin.post(
        "/models/import/", {"file": SimpleUploadedFile("m", path.read_bytes())}, follow=True
    )
    version = ModelVersion.objects.get()
    assert "Imported from m" in page.text
    assert (version.kind, version.active) == (kind, False)
    assert admin.get(f"/models/{version.pk}/file/").getvalue() == path.read_bytes()


def test_a_similarity_model_of_other_questions_is_imported_but_not_offered(admin, work):
    content = STARTER.read_bytes().replace(b'"severity', b'"sizeable')
    sent = {"file": SimpleUploadedFile("m", content)}
    page = admin.post("/models/import/", sent, follow=True).text
    assert ("cannot answer queries" in page, "Make this the active" in page) == (True, False)


def test_what_is_not_a_sound_model_is_not_imported(admin, work):
    model = starter_of("mortar").read_bytes()
    for content, message in [
        (b"\x80\x04 a pickle", "not a segmentation model"),
        (model[:-100], "not a segmentation model"),
        (model[:-4] + b"\xff" * 4, "are damaged"),
        (model.replace(b"head.bias", b"tail.bias"), "are damaged"),
    ]:
        page = admin.post(
            "/models/import/", {"file": SimpleUploadedFile("m", content)}, follow=True
        )
        assert message in page.text
    assert not ModelVersion.objects.exists()
