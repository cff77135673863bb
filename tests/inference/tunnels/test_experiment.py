"""The tunnel paper's experiment, at a scale of seconds."""

import csv
import io
import shutil
from statistics import fmean

import numpy as np
import pytest
import torch
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.utils import timezone

from fissura import storage
from fissura.jobs.actions import SILENCE
from fissura.jobs.models import Job
from fissura.jobs.running import run_job
from inference.errors import Unusable
from inference.experiments.checkpoints import Checkpoint
from inference.experiments.splitting import stretches
from inference.registry.experiments.actions import resume_or_keep
from inference.registry.experiments.inheriting import inherited
from inference.registry.experiments.tunnels.launching import new_tunnel_experiment
from inference.registry.models import DataSet, Experiment
from inference.registry.versions import activate, register
from inference.segmentation import coverage, fitting
from inference.segmentation.cards import Samples
from inference.segmentation.examples import STEPS_A_UNIT, Example, load
from inference.segmentation.fitting import Training
from inference.segmentation.learning import Lesson
from inference.segmentation.pairing import pairs_in
from inference.segmentation.recipes import recipe_for
from inference.tunnels.experiment import design, running, simulated
from inference.tunnels.experiment.design import JOINTS, SCALES, Reduction, Scale, entries
from inference.tunnels.experiment.measuring import correlations, measure
from inference.tunnels.experiment.preparing import prepare
from inference.tunnels.experiment.results import Results
from inference.tunnels.experiment.running import TunnelExperiment
from tests.inference.segmentation.walls import joints, write_tiff
from tests.inference.trials import assert_same_on_workers, checkpoint_of_0_2, in_order

TINY = Scale(
    name="quick",
    reduction=Reduction(network="compact", crop_px=32, batch=2, steps_an_epoch=0.002),
    samples=Samples(mcd=2, tta=1),
    patches=1,
    sections=5,
    section_px=112,
)
ONE_STEP = TINY.reduction.model_copy(update={"steps_an_epoch": 0})
FORMULA = "=<b>south"


@pytest.fixture(autouse=True)
def tiny(monkeypatch):
    monkeypatch.setitem(SCALES, "quick", TINY)


@pytest.fixture
def only(monkeypatch):
    def only(*titles):
        def chosen(scale, **options):
            return [entry for entry in entries(scale, **options) if str(entry) in titles]

        monkeypatch.setattr(running, "entries", chosen)

    return only


def write_tunnel(folder, name, *, course, brick, shape, mask=None):
    lines = joints(*shape, course=course, brick=brick, joint=3)
    depth_mm = np.random.default_rng(course).normal(-8 * lines, 0.5).astype(np.float32)
    for role, plane in {"images": depth_mm, "masks": lines if mask is None else mask}.items():
        (folder / role).mkdir(exist_ok=True)
        write_tiff(folder / role / f"{name}.tif", plane.astype("u1" if role == "masks" else "f4"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two tunnels, with blocks of 64 and of 32 px."""
    folder = tmp_path_factory.mktemp("tunnels")
    write_tunnel(folder, "north", course=32, brick=128, shape=(128, 640))
    write_tunnel(folder, FORMULA, course=16, brick=64, shape=(64, 320))
    return folder


@pytest.fixture(scope="module")
def pairs(folder):
    return pairs_in(folder / "images", folder / "masks")


@pytest.fixture(scope="module")
def material(pairs):
    return prepare(pairs, train_on="north")


class Drawn(torch.nn.Module):
    """Stands in for a network: it marks whatever lies deep."""

    stride, reach = 1, 0

    def forward(self, images):
        return -20 * (images[:, 0] + 0.5)


def test_the_full_scale_is_the_papers_and_ours_trains_as_long_as_a():
    full = {str(entry): entry.recipe for entry in entries(SCALES["full"])}
    assert [(r.epochs, r.dropout) for r in full.values()][:6] == [
        (epochs, dropout) for dropout in (0, 0.5) for epochs in (1200, 1000, 200)
    ]
    a, b = (full[f"Network {letter} with dropout"] for letter in "AB")
    assert (a.crop_px, a.batch, a.learning_rate, a.weight_decay) == (384, 8, 1e-3, 0.002)
    assert a.augmentation.perlin > 0 == b.augmentation.perlin
    assert full["Our default"] == recipe_for(JOINTS, epochs=1200, minutes=None)
    assert (SCALES["full"].samples.mcd, SCALES["full"].samples.tta) == (100, 50)
    assert design.NOISE_LEVELS == (0, 0.15, 0.3)
    budgets = [(e.recipe.steps, e.recipe.batch, e.recipe.crop_px) for e in entries(TINY)]
    assert budgets[-1] == budgets[0] > budgets[2]


@pytest.mark.parametrize(
    "shapes", [[(96, 1600)], [(1600, 96)], [(96, 96)] * 10, [(96, 1120), (480, 96)]]
)
def test_a_tunnel_is_cut_three_to_one_to_one_and_no_pixel_is_in_two_parts(shapes):
    examples = [Example(str(n), "t", np.zeros((4, *s), np.int16)) for n, s in enumerate(shapes)]
    uses = {example.name: np.zeros(example.extent.shape) for example in examples}
    areas = []
    for parts in stretches(examples, cut_at=design.CUTS):
        areas.append(sum(np.prod(box.shape) for _, box in parts))
        for example, box in parts:
            uses[example.name][box.inside(example.extent)] += 1
    assert np.divide(areas, sum(areas)) == pytest.approx([0.6, 0.2, 0.2])
    assert all((used == 1).all() for used in uses.values())


def test_the_split_follows_the_labels_and_not_the_raster():
    planes = np.zeros((4, 64, 3200), np.int16)
    planes[1, :, :1600] = 255
    _, (validation,), (test,) = stretches([Example("half", "t", planes)], cut_at=design.CUTS)
    assert (validation.box.left, test.box.left) == (2560, 2880)


def test_tunnels_come_to_one_size_of_block_and_width_of_joint(material):
    assert [tunnel.name for tunnel in material.tunnels] == ["north", FORMULA]
    assert [tunnel.block_px for tunnel in material.tunnels] == pytest.approx([64, 32], rel=0.02)
    assert {e.structure for e in material.fit + material.validation} == {"north"}
    for example, _, left, _ in material.specimens:
        assert example.extent.shape == pytest.approx((128, 128), abs=3)
        assert left == pytest.approx(512, abs=10)
        across_courses = np.median(example.labels(example.extent), axis=1)
        assert across_courses.mean() == pytest.approx(9 / 32, abs=0.03)
        deep = example.read(example.extent)[0][0] < -0.5
        assert example.labels(example.extent)[deep].mean() > 0.97


def test_noise_has_its_level_and_repeats_and_spoils_the_blocks(material):
    specimen = material.specimens[0]
    clean = specimen.example.planes
    for level in (0, 0.15, 0.3):
        added = (specimen.with_noise(level).planes - clean) / STEPS_A_UNIT
        assert added[0].std() == pytest.approx(level * np.sqrt(2), rel=0.15)
        assert not added[1:].any()
    assert (specimen.with_noise(0.3).planes == specimen.with_noise(0.3).planes).all()
    thin, redrawn, noisy = (
        measure(Drawn(), specimen, level, None, redraw=redraw).blockwise_iou
        for level, redraw in [(0, False), (0, True), (0.3, True)]
    )
    assert redrawn > 0.95 > thin
    assert noisy < 0.5


def test_a_doubt_that_orders_patches_perfectly_correlates_at_minus_one(material, monkeypatch):
    monkeypatch.setattr(coverage, "RESAMPLES", 50)
    found = measure(Drawn(), material.specimens[0], 0, None, redraw=False)
    measurements = [
        found.model_copy(
            update={"left": n, "blockwise_iou": n / 9, "mcd_umiou": n, "tta_umiou": n}
            | dict.fromkeys(["risk", "mcd_avc", "tta_avc"], 1 / n)
        )
        for n in range(1, 9)
    ]
    for value, interval in correlations(measurements).values():
        assert [value, *interval] == pytest.approx([-1, -1, -1])


@pytest.mark.parametrize(
    ("shape", "mask", "message"),
    [
        ((128, 640), np.eye(128, 640), "enclose under 4 blocks"),
        ((64, 96), None, "too few labels to split"),
        ((64, 640), joints(64, 640, course=16, brick=64) & (np.arange(640) < 400), "last fifth"),
    ],
)
def test_an_unusable_tunnel_is_named(tmp_path, shape, mask, message):
    write_tunnel(tmp_path, "east", course=16, brick=24, shape=shape, mask=mask)
    with pytest.raises(Unusable, match=message) as refusal:
        prepare(pairs_in(tmp_path / "images", tmp_path / "masks"))
    assert "east" in str(refusal.value)


def test_trials_find_the_same_on_any_workers_and_as_version_0_2_left_them(material, only, tmp_path):
    assert [trial.title for trial in TunnelExperiment(material, TINY).trials()] == [
        *(f"Network {letter} {way} dropout" for way in ("without", "with") for letter in "ABC"),
        "Our default",
    ]
    only("Network C without dropout", "Our default")
    study = TunnelExperiment(material, TINY)
    findings, journals = in_order(study)
    assert_same_on_workers(study, findings, journals, tmp_path)

    training, _ = Checkpoint.unpacked(journals[1].states[0])
    outcomes = [findings[0].model_dump(mode="json")]
    earlier = checkpoint_of_0_2(study, training, outcomes=outcomes, pending=[])
    assert inherited(study, earlier) == (findings[:1], earlier)
    assert inherited(TunnelExperiment(material, TINY, seed=1), earlier) is None


def test_a_round_that_a_slow_machine_cuts_short_is_never_the_best(material, monkeypatch):
    monkeypatch.setattr(fitting, "ROUNDS", 2)
    monkeypatch.setattr(Training, "_validate", lambda training: [1, 3, 2, 4][training.step - 1])
    recipe, kept = recipe_for(JOINTS, steps=4, minutes=None, crop_px=32, batch=2), {}
    for seconds in (120, 0):
        monkeypatch.setattr(fitting, "LONGEST_ROUND_S", seconds)
        training = Lesson(JOINTS, recipe, material.fit, validation=material.validation).training
        while not training.done:
            training.run_round()
        kept[len(training.history)] = training.best
    torch.testing.assert_close(kept[2], kept[4], rtol=0, atol=0)


def test_the_other_simulated_tunnels_can_be_tested_on(tmp_path, monkeypatch):
    monkeypatch.setattr(simulated, "TUNNELS", middle := dict([*simulated.TUNNELS.items()][1:3]))
    pairs = simulated.write_tunnels(tmp_path, TINY.model_copy(update={"section_px": 176}))
    assert {s.example.structure for s in prepare(pairs).specimens} == set(middle)


def test_from_the_form_to_the_results_on_simulated_tunnels(
    admin, engineer, work, only, monkeypatch
):
    monkeypatch.setattr(simulated, "TUNNELS", dict([*simulated.TUNNELS.items()][::3]))
    only("Network A without dropout", "Network A with dropout", "Our default")
    SCALES["quick"] = scale = TINY.model_copy(update={"section_px": 176, "reduction": ONE_STEP})
    assert "Experiments" in engineer.get("/models/").text
    assert "No experiment has finished" in engineer.get("/models/experiments/").text
    assert engineer.post("/models/experiments/tunnels/").status_code == 403
    admin.post("/models/experiments/tunnels/", {"scale": "quick", "seed": 0})
    assert "Not finished" in admin.get("/models/experiments/").text
    job = work()
    assert (job.state, job.queue, job.file) == ("done", "train", ""), job.message
    page = engineer.get(job.result_url)
    for words in (
        *("Table 3", "Table 4", "Figure 4", "Figure 6", "Figure 7", "Figure 9", "Our default"),
        *("Tunnel 4 (worn brick)", "not validated on real structures", "Reduced scale"),
    ):
        assert words in page.text
    assert engineer.get(f"{job.result_url}picture/")["Content-Type"] == "image/jpeg"

    text = b"".join(engineer.get(f"{job.result_url}csv/").streaming_content).decode()
    rows = list(csv.DictReader(io.StringIO(text)))
    assert len(rows) == len(running.entries(scale)) * 2 * 3 == 18
    assert {(row["simulated"], row["reduced"]) for row in rows} == {("1", "1")}
    assert all(bool(row["mcd_avc"]) == (float(row["dropout"]) > 0) for row in rows)
    for table, dropout in zip(page.context["tables"], (0, 0.5), strict=True):
        own = [r for r in rows if (r["network"], float(r["dropout"])) == ("Network A", dropout)]
        clean = [float(row["blockwise_iou"]) for row in own if float(row["noise"]) == 0]
        shown = [cell.blockwise_iou for cell in table.rows["Network A"]]
        assert shown == pytest.approx(clean, abs=1e-6)
    avc = {n: fmean(float(r["tta_avc"]) for r in own if r["noise"] == n) for n in ("0.0", "0.3")}
    assert page.context["increases"][0][2][0.3] == pytest.approx(avc["0.3"] - avc["0.0"], abs=1e-5)

    for _, histogram, _ in page.context["increases"]:
        assert [sum(bars["y"]) for bars in histogram["data"]] == [2, 2]

    assert engineer.post(f"{job.result_url}delete/").status_code == 403
    admin.post(f"{job.result_url}delete/")
    assert not Experiment.objects.exists()
    assert not Job.objects.exists()


def test_a_data_set_with_the_active_model_kept_off_what_it_learnt(admin, work, folder, pairs, only):
    only("Network C without dropout")
    files = {
        role: [SimpleUploadedFile(p.name, p.read_bytes()) for p in (folder / role).iterdir()]
        for role in ("images", "masks")
    }
    admin.post("/models/of/joints/upload/", {"title": "Our <i>line</i>", **files})
    work()
    recipe = recipe_for(JOINTS, steps=1, minutes=None, crop_px=32, batch=2)
    lesson = Lesson(JOINTS, recipe, load([p for p in pairs if p.structure == "north"], JOINTS))
    list(lesson.follow())
    activate(register("joints", lesson.finish(data="the north tunnel").as_bytes()))
    choice = {"scale": "quick", "seed": 0, "tunnel": f"{DataSet.objects.get().pk}:{FORMULA}"}
    assert admin.post("/models/experiments/tunnels/", choice | {"tunnel": "9:x"}).status_code == 200
    admin.post("/models/experiments/tunnels/", choice)
    assert admin.post(f"{DataSet.objects.get().get_absolute_url()}delete/").status_code == 409
    job = work()
    results = Results.model_validate(Experiment.objects.get().results)
    assert (results.trained_on, results.ready.left_out) == (FORMULA, ["north"])
    assert {found.tunnel for found in results.outcomes[-1].measurements} == {FORMULA}

    admin.post(f"{DataSet.objects.get().get_absolute_url()}delete/")
    page = admin.get(job.result_url).text
    assert all(words in page for words in ("Learnt from it", "it learnt from the north tunnel"))
    assert not any(words in page for words in ("<i>", "<b>", "\\u003Cb\\u003E", "simulated"))
    text = b"".join(admin.get(f"{job.result_url}csv/").streaming_content).decode()
    assert {row["tunnel"] for row in csv.DictReader(io.StringIO(text))} == {"north", f"'{FORMULA}"}


@pytest.fixture
def rounds(monkeypatch):
    """Those that are begun. Ctrl-C ends the fourth."""
    run_round, rounds = Training.run_round, []

    def interrupted_once(training):
        rounds.append(training.recipe)
        if len(rounds) == 4:
            raise KeyboardInterrupt
        return run_round(training)

    monkeypatch.setattr(Training, "run_round", interrupted_once)
    return rounds


def test_the_same_command_resumes_an_interrupted_one(db, fissura, folder, tmp_path, rounds, only):
    only("Network A without dropout", "Network B without dropout")
    command = ["experiment", "tunnels", "--images", folder / "images", "--masks", folder / "masks"]
    with pytest.raises(CommandError, match="The same command resumes"):
        fissura(*command)
    job = Job.objects.get(parent=None)
    assert [part.state for part in job.parts.order_by("number")] == ["done", *["cancelled"] * 2]
    assert storage.local_path(job.parts.get(number=2).file).exists()
    for killed in ({job.pk: "running"}, {job.pk: "parked", job.parts.get(number=2).pk: "running"}):
        for pk, state in killed.items():
            Job.objects.filter(pk=pk).update(state=state, heard_at=timezone.now())
        with pytest.raises(CommandError, match="is running"):
            fissura(*command)
    Job.objects.update(heard_at=timezone.now() - SILENCE)
    output = fissura(*command, "--csv", tmp_path / "patches.csv")
    assert len(rounds) == 1 + sum(entry.recipe.steps for entry in running.entries(TINY))
    assert all(words in output for words in ("Table 3", "Table 4", "north", "reduced"))
    assert Job.objects.get().state == "done"
    assert (tmp_path / "patches.csv").read_text().startswith("network,dropout,tunnel")


def test_workers_need_no_folders_and_changed_files_start_afresh(folder, tmp_path, work, only):
    only("Network C without dropout")
    own = shutil.copytree(folder, tmp_path / "own")

    def started():
        job = new_tunnel_experiment(by=None, scale="quick", folders=(own / "images", own / "masks"))
        return resume_or_keep(job)

    first = started()
    Job.objects.update(arguments={k: v for k, v in first.arguments.items() if k != "digest"})
    assert started() == first  # As version 0.2 left it.
    run_job(first.pk)
    assert started() == first
    write_tunnel(own, "north", course=32, brick=96, shape=(128, 640))
    second = started()
    assert Job.objects.get() == second != first
    run_job(second.pk)
    shutil.rmtree(own)
    assert work().state == "done"


def test_mistakes_are_refused_before_any_work(admin, fissura, folder, work):
    folders = ["--images", folder / "images", "--masks", folder / "masks"]
    for arguments, message in [
        (folders[:2], "Give both"),
        (["--images", folder / "none", *folders[2:]], "is not a folder"),
        ([*folders, "--train-on", "west"], "No tunnel is named west"),
        (["--train-on", "west"], "first of the simulated"),
        (["--csv", folder], "is a folder"),
    ]:
        with pytest.raises(CommandError, match=message):
            fissura("experiment", "tunnels", *arguments)
    assert not Job.objects.exists()
    with pytest.raises(Unusable, match="a folder of their own"):
        design.training_tunnel([f"photo {number}" for number in range(13)])
    dataset = DataSet.objects.create(title="Gone", kind="joints")
    dataset.images.create(name="a", structure="a", width=1, height=1, labelled_px=1, target_px=0)
    new_tunnel_experiment(by=admin.user, scale="quick", dataset=dataset)
    dataset.images.all().delete()
    assert "Images have been removed" in work().message
