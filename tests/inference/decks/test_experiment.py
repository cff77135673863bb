"""The deck paper's experiment, at a scale of seconds."""

import csv
import io
import shutil
from itertools import islice

import numpy as np
import pytest
import torch
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from fissura.jobs.models import Job
from inference.decks.experiment import learning, simulated, tiling
from inference.decks.experiment.design import (
    METHODS,
    RIVALS,
    SCALES,
    VARIANTS,
    Reduction,
    Scale,
    Variant,
)
from inference.decks.experiment.learning import TileTraining, augmented
from inference.decks.experiment.network import TileUNet
from inference.decks.experiment.preparing import OFF_DECK, prepare
from inference.decks.experiment.running import DeckExperiment
from inference.errors import Unusable
from inference.experiments.bundles import Enclosure
from inference.experiments.ready import Ready
from inference.registry.experiments.inheriting import inherited
from inference.registry.models import DataSet
from inference.segmentation.cards import starter_of
from inference.segmentation.files import load_model
from inference.segmentation.networks import build
from inference.segmentation.pairing import pairs_in
from tests.inference.decks.thermograms import deck, save_sdnet, save_tiff
from tests.inference.trials import assert_same_on_workers, checkpoint_of_0_2, in_order

TINY = Scale(
    name="quick",
    reduction=Reduction(width=2, steps=2, batch=2, our_crop_px=32, our_batch=2),
    our_steps=2,
    deck_px=(96, 320),
)
FORMULA = "=<b>south"


@pytest.fixture(autouse=True)
def tiny(monkeypatch):
    monkeypatch.setitem(SCALES, "quick", TINY)


@pytest.fixture
def only(monkeypatch):
    """Leaves out the trials of the other methods."""

    def only(*names):
        trials = DeckExperiment.trials
        monkeypatch.setattr(
            DeckExperiment, "trials", lambda study: [t for t in trials(study) if t.name in names]
        )

    return only


def write_bridges(folder, seeds, *, marked=True):
    for name, seed in seeds.items():
        celsius, delaminated = deck(seed, (64, 320))
        celsius[:10] = np.nan
        mask = (delaminated * marked).astype(np.uint8)
        for role, plane in {"images": celsius.astype(np.float32), "masks": mask}.items():
            (folder / role).mkdir(exist_ok=True)
            save_tiff(folder / role / f"{name}.tif", plane, dtype=plane.dtype)
    return pairs_in(folder / "images", folder / "masks")


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    return prepare(write_bridges(tmp_path_factory.mktemp("bridges"), {"north": 0, "south": 1}))


def test_the_full_scale_is_the_papers():
    assert len(VARIANTS) == 15
    recipe = Variant("RD", "ABM").recipe(SCALES["full"], seed=0)
    assert (recipe.epochs, recipe.batch, recipe.learning_rate, recipe.steps) == (
        30,
        100,
        1e-3,
        None,
    )
    assert (recipe.balance_classes, recipe.augmentation.rotation_deg) == (True, 20)
    with torch.device("meta"):
        networks = TileUNet(width=64, classes=1, dropout=0), build("deck", channels=1, dropout=0)
    ours, preset = (sorted(p.shape for p in network.parameters()) for network in networks)
    assert ours == preset


def test_the_annotations_differ_off_the_deck_and_the_bridge_left_out_is_in_no_fold(material):
    rd, bd, md = (tiling.annotated(material.bridges[:1], name) for name in ("RD", "BD", "MD"))
    classes = material.bridges[0].mosaics[0].classes
    assert (tiling.joined(bd.labels, classes.shape) == classes).all()
    assert (rd.labels == np.where(bd.labels == OFF_DECK, 0, bd.labels)).all()
    assert (rd.number, (bd.labels == OFF_DECK).sum()) == (20, 10 * 320)
    assert (md.labels == bd.labels[10:]).all()
    fit, validation = tiling.fold_of(material.bridges, 1, "RD", seed=0)
    assert (fit.number, validation.number) == (16, 4)
    assert {t.tobytes() for t in (*fit.grey, *validation.grey)} == {t.tobytes() for t in rd.grey}


def test_labels_move_with_their_tiles():
    labels = torch.randint(3, (8, 32, 32), generator=torch.manual_seed(0))
    for treatment in ("CM", "AM1", "AM2"):
        limits = Variant("BD", treatment).recipe(TINY, seed=0).augmentation
        images, moved = augmented(labels[:, None] + 1.0, labels, limits)
        assert (images[:, 0] == moved + 1).all()
        assert (moved == labels).all() == (treatment == "CM")


def test_a_network_learns_three_classes_and_balancing_weighs_the_rare_one(material):
    less = TINY.reduction.model_copy(update={"steps": 60, "batch": 8})
    recipe = Variant("BD", "BM").recipe(TINY.model_copy(update={"reduction": less}), seed=0)
    tiles, (mosaic,) = tiling.annotated(material.bridges[:1], "BD"), material.bridges[1].mosaics
    training = TileTraining(tiles, recipe, width=8)
    assert training.weights.numpy() * np.bincount(tiles.labels.ravel()) == pytest.approx(64 * 320)
    training.run_round()
    hits, false_alarms, misses, _ = mosaic.marked(training.mask(mosaic.grey))
    assert hits > false_alarms + misses


def test_trials_find_the_same_on_any_workers_and_as_version_0_2_left_them(
    material, only, monkeypatch, tmp_path
):
    only("BD ABM", *RIVALS)
    monkeypatch.setattr(learning, "LONGEST_ROUND_S", 0)
    model = load_model(starter_of("delamination"))
    model.card.fitted_on = [material.bridges[1].mosaics[0].example.digest]
    study = DeckExperiment(material, TINY, Ready(Enclosure(np.frombuffer(model.as_bytes(), "u1"))))
    findings, journals = in_order(study)
    results = study.gather(findings)
    assert [b for b in ("north", "south") if results.counts("Active model", b)] == ["north"]
    assert_same_on_workers(study, findings, journals, tmp_path)

    done = [found.model_dump(mode="json") for found in findings[:7]]
    glimpses = {found["outcome"]["method"]: found["glimpse"] for found in done if found["glimpse"]}
    earlier = checkpoint_of_0_2(study, outcomes=[d["outcome"] for d in done], glimpses=glimpses)
    assert len(glimpses) == 3
    assert inherited(study, earlier).findings == findings[:7]


def test_sdnet_takes_one_command_and_every_method_is_scored_on_the_deck_alone(
    db, fissura, tmp_path, monkeypatch
):
    trials = DeckExperiment.trials

    def each_method_once(study):
        """The bridges take turns, except for the two methods whose scores are known."""
        every, known = trials(study), ("Active model", "Everything delaminated")
        assert [trial[:2] for trial in every] == [
            (method, number) for number in range(3) for method in (*RIVALS, *VARIANTS)
        ]
        return [t for t in every if t.name in known or METHODS.index(t.name) % 3 == t.number]

    monkeypatch.setattr(DeckExperiment, "trials", each_method_once)
    labels = save_sdnet(tmp_path / "sdnet")
    archive = shutil.make_archive(tmp_path / "SDNET2021", "zip", tmp_path / "sdnet")
    output = fissura("experiment", "decks", "--sdnet", archive, "--csv", tmp_path / "all.csv")
    assert all(words in output for words in ("SDNET2021.zip", "reduced", "Matthews", *METHODS))
    assert "are simulated" not in output
    rows = list(csv.DictReader((tmp_path / "all.csv").read_text().splitlines()))
    assert len(rows) == 17 + 3 * 2
    for row in rows:
        tp, fp, fn, tn = map(int, list(row.values())[2:6])
        truth = labels[row["bridge"]]
        assert (tp + fn, fp + tn) == ((truth == 1).sum(), (truth == 0).sum())
        assert float(row["f1"]) == pytest.approx(2 * tp / (2 * tp + fp + fn), abs=1e-6)
        if row["method"] == "Everything delaminated":
            assert (row["recall"], row["matthews"]) == ("1.0", "0.0")
        if row["method"] == "Active model":
            assert float(row["f1"]) > 0.8


def test_from_the_form_to_the_page_on_simulated_bridges(admin, engineer, work, monkeypatch, only):
    only("MD ABM", "Classical method", "Everything delaminated")
    monkeypatch.setattr(simulated, "BRIDGES", dict(islice(simulated.BRIDGES.items(), 2)))
    admin.post("/models/experiments/decks/", {"scale": "quick", "seed": 0})
    job = work()
    assert job.state == "done", job.message
    page = engineer.get(job.result_url)
    for words in ("Table 7", "confusion matrices", "is recall", "not validated", "Reduced scale"):
        assert words in page.text
    assert engineer.get(f"{job.result_url}picture/")["Content-Type"] == "image/jpeg"
    each = [
        engineer.get(job.result_url, {"bridge": name}).context["rows"] for name in simulated.BRIDGES
    ]
    pooled = [row.counts for row in page.context["rows"] if row.counts]
    counts = [[row.counts for row in rows if row.counts] for rows in each]
    assert len(pooled) == 3
    assert (np.sum(counts, axis=0) == pooled).all()


def test_a_data_set_whose_names_stay_text(admin, work, tmp_path, only):
    only("RD CM", "Everything delaminated")
    write_bridges(tmp_path, {"north": 0, FORMULA: 1})
    files = {
        role: [SimpleUploadedFile(p.name, p.read_bytes()) for p in (tmp_path / role).iterdir()]
        for role in ("images", "masks")
    }
    admin.post("/models/of/delamination/upload/", {"title": "Ours", **files})
    work()
    choice = {"scale": "quick", "seed": 0, "dataset": DataSet.objects.get().pk}
    admin.post("/models/experiments/decks/", choice)
    url = work().result_url
    page = admin.get(url, {"bridge": FORMULA}).text
    assert not any(words in page for words in ("<b>", "\\u003Cb\\u003E", "are simulated"))
    text = b"".join(admin.get(f"{url}csv/").streaming_content).decode()
    assert {row["bridge"] for row in csv.DictReader(io.StringIO(text))} == {"north", f"'{FORMULA}"}


def test_mistakes_are_refused_before_any_training(db, fissura, tmp_path):
    write_bridges(tmp_path, {"north": 0})
    folders = ["--images", tmp_path / "images", "--masks", tmp_path / "masks"]
    for arguments, message in [
        (folders, "of one bridge"),
        ([*folders, "--sdnet", tmp_path], "--sdnet alone"),
        (["--sdnet", tmp_path], "holds no pictures named like"),
        (["--night"], "seen by day"),
    ]:
        with pytest.raises(CommandError, match=message):
            fissura("experiment", "decks", *arguments)
    assert not Job.objects.exists()
    with pytest.raises(Unusable, match=r"north\.tif and south\.tif are the same image"):
        prepare(write_bridges(tmp_path, {"south": 0}))
    with pytest.raises(Unusable, match="Fewer than two bridges have delamination"):
        prepare(write_bridges(tmp_path, {"south": 1}, marked=False))
