import io
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest
import torch
from django.core.management import CommandError, call_command
from PIL import Image

from inference.errors import Unusable
from inference.segmentation.cards import read_card, recalibrated, starter_of
from inference.segmentation.crops import Crops
from inference.segmentation.files import load_model, start_from_imagenet
from inference.segmentation.kinds import KINDS
from inference.segmentation.labels import UNLABELLED
from inference.segmentation.learning import Lesson
from inference.segmentation.losses import loss_of
from inference.segmentation.networks import build
from inference.segmentation.recipes import PAPERS, Recipe, recipe_for
from tests.inference.segmentation.walls import example, joints, photo, write_tiff, write_walls
from tests.support import cannot_run

pytestmark = pytest.mark.usefixtures("few_samples")

MORTAR = KINDS["mortar"]
WALLS = [
    example(photo(mask, n), mask, name=str(n), structure=str(n), digest=str(n))
    for n in range(3)
    for mask in [joints(64, 96, course=20 + n)]
]


def lesson_of(preset="compact", **changes):
    return Lesson(
        MORTAR, recipe_for(MORTAR, preset, minutes=None, crop_px=64, batch=2, **changes), WALLS
    )


def test_labels_move_with_the_image_under_every_geometric_change():
    mask = joints(200, 200)
    shapes = PAPERS["deck-am2"].augmentation.model_copy(
        update={"flips": True, "quarter_turns": True, "zoom": (0.6, 2), "elastic_px": 6}
    )
    crops = Crops([example(np.dstack([mask * 255] * 3), mask)], Recipe(augmentation=shapes))
    batch = crops.batch(0)
    assert abs((batch[:, 0] + 1) / 2 - batch[:, 3]).max() < 1e-3
    assert len({crop.tobytes() for crop in batch}) == len(batch)
    assert np.array_equal(batch, crops.batch(0))
    assert not np.array_equal(batch, crops.batch(1))


def test_crops_are_drawn_where_the_labels_are():
    labels = np.full((200, 3000), UNLABELLED)
    labels[:, 2000:2200] = joints(200, 200)
    batch = Crops([example(photo(labels == 1), labels)], Recipe(crop_px=64)).batch(0)
    assert batch[:, -1].mean(axis=(1, 2)).min() > 0.1


def test_unlabelled_pixels_teach_nothing():
    logits = torch.randn(1, 8, 8, requires_grad=True)
    labels = torch.rand(1, 3, 8, 8).round()
    recipe = Recipe(dice=1, connectivity=1, balance_classes=True)
    loss_of(logits, labels, recipe, target_share=0.2).backward()
    assert torch.equal(logits.grad != 0, labels[:, 2] == 1)


def test_a_gap_across_a_joint_costs_more_than_as_many_pixels_off_its_side():
    labels = torch.zeros(1, 3, 9, 9)
    labels[0, 0, 3:6] = labels[0, 1, 4] = labels[0, 2] = 1
    gap, shaved = (8 * labels[:, 0] - 4 for _ in range(2))
    gap[0, 3:6, 4] = shaved[0, 3, 3:6] = -4
    plain, connected = (
        [loss_of(logits, labels, recipe, target_share=0.3) for logits in (gap, shaved)]
        for recipe in (Recipe(dice=1), recipe_for(MORTAR))
    )
    assert plain[0] == pytest.approx(plain[1])
    assert connected[0] > 1.5 * connected[1]


def test_class_weights_make_a_rare_target_count_as_much_as_the_rest():
    labels = torch.ones(1, 3, 10)
    labels[0, 0, 1:] = 0
    level = torch.zeros(1, requires_grad=True)
    loss_of(level.expand(1, 10), labels, Recipe(balance_classes=True), target_share=0.1).backward()
    assert level.grad.item() == pytest.approx(0, abs=1e-6)


def test_a_seed_gives_one_model_resumed_or_not(full_precision):
    straight, halted, resumed = (lesson_of(steps=20) for _ in range(3))
    list(straight.follow())
    for _ in zip(range(6), halted.follow(), strict=False):
        checkpoint = halted.training.checkpoint()
    news = list(resumed.follow(checkpoint))
    assert news[0].startswith("Resuming after round 5.")
    assert resumed.training.history == straight.training.history
    other = lesson_of(steps=20, seed=1)
    list(other.follow())
    assert other.training.history != straight.training.history


def test_the_round_that_validates_best_is_kept(monkeypatch):
    lesson, losses = lesson_of(steps=3), iter([0.5, 0.2, 0.4])
    monkeypatch.setattr(lesson.training, "_validate", lambda: next(losses))
    weights = [lesson.training.averaged.head.weight.clone() for _ in lesson.follow()]
    kept = lesson.finish(data="walls").network.head.weight
    assert [torch.equal(kept, round) for round in weights] == [False, False, True, False]


def test_under_a_budget_of_steps_a_round_that_the_clock_ended_is_not_kept(monkeypatch):
    monkeypatch.setattr("inference.segmentation.fitting.LONGEST_ROUND_S", 0)
    monkeypatch.setattr("inference.segmentation.fitting.ROUNDS", 2)
    lesson, losses = lesson_of(steps=4), iter([0.1, 0.3, 0.2, 0.4])
    monkeypatch.setattr(lesson.training, "_validate", lambda: next(losses))
    weights = [lesson.training.averaged.head.weight.clone() for _ in lesson.follow()]
    assert torch.equal(lesson.training.best["head.weight"], weights[2])


@pytest.fixture(scope="module")
def imagenet():
    try:
        start_from_imagenet(build("resnet18", channels=3, dropout=0))
    except Unusable as error:
        cannot_run(str(error))


@pytest.mark.parametrize("preset", ["tunnel-a", "classic", "deck-abm"])
def test_the_papers_recipes_train_and_their_models_load(imagenet, tmp_path, preset):
    lesson = lesson_of(preset, steps=2)
    before = lesson.training.network.head.weight.clone()
    list(lesson.follow())
    lesson.scoring_s = 0
    (tmp_path / "model").write_bytes(lesson.finish(data="walls").as_bytes())
    model = load_model(tmp_path / "model")
    assert model.card.recipe.network == PAPERS[preset].network
    assert not torch.equal(model.network.head.weight, before.cpu())


def test_the_classic_network_has_ronnebergers_size_and_imagenet_fills_the_encoder(imagenet):
    classic = build("classic", channels=3, dropout=0.5)
    assert sum(weights.numel() for weights in classic.parameters()) == pytest.approx(31e6, rel=0.01)
    network = build("resnet18", channels=3, dropout=0.5)
    before = {name: value.clone() for name, value in network.state_dict().items()}
    start_from_imagenet(network)
    for name, value in network.state_dict().items():
        if value.ndim:
            assert torch.equal(value, before[name]) != name.startswith(("stem", "levels")), name


def test_a_model_of_depth_learns_joints_in_spite_of_holes(tmp_path, fissura, monkeypatch):
    smaller = partial(recipe_for, crop_px=96, batch=6)
    monkeypatch.setattr("inference.registry.masks.command.recipe_for", smaller)
    for folder in ("images", "masks"):
        (tmp_path / folder).mkdir()
    mask = joints(200, 900)
    depth = np.random.default_rng(0).normal(-6 * mask + np.arange(900) / 9, 1).astype("f4")
    depth[50:90, 100:300] = np.nan
    write_tiff(tmp_path / "images/lining.tif", depth)
    Image.fromarray(mask).save(tmp_path / "masks/lining.png")
    folders = ["--images", tmp_path / "images", "--masks", tmp_path / "masks"]
    said = fissura(
        "train", "joints", *folders, "--out", tmp_path / "m", "--steps", 60, "--simulated"
    )
    assert "not validated on real structures" in said
    assert read_card(tmp_path / "m").validation.scores["dice"] > 0.85
    (tmp_path / "real").write_bytes(
        recalibrated(tmp_path / "m", read_card(starter_of("mortar")).validation.calibration)
    )
    assert read_card(tmp_path / "real").standing.startswith("scored on")


def test_the_command_resumes_after_a_kill_and_fine_tunes(tmp_path):
    out = tmp_path / "models" / "tuned.safetensors"
    arguments = ["train", "mortar", *write_walls(tmp_path), "--from", starter_of("mortar")]
    arguments += ["--out", out, "--steps", 8, "--credit", "Ours."]
    with subprocess.Popen([sys.executable, "-m", "fissura", *map(str, arguments)]) as first:
        while not list(out.parent.glob("*.checkpoint")) and first.poll() is None:
            time.sleep(0.02)
        first.send_signal(signal.SIGKILL)
    assert not out.exists()
    call_command(*map(str, arguments), stderr=(news := io.StringIO()))
    assert "Resuming after round" in news.getvalue()
    assert [path.name for path in out.parent.glob("tuned*")] == [out.name]
    card, start = read_card(out), read_card(starter_of("mortar"))
    assert card.history[-1].step == 8
    assert card.validation.scores["dice"] > 0.9
    assert card.credit == f"Ours. {start.credit}"
    assert set(card.fitted_on) > set(start.fitted_on)


def test_a_time_budget_ends_the_training(monkeypatch):
    clock = iter(range(10**6))
    monkeypatch.setattr(time, "monotonic", lambda: next(clock))
    lesson = Lesson(MORTAR, recipe_for(MORTAR, minutes=1, crop_px=32, batch=2), WALLS)
    list(lesson.follow())
    assert 40 < lesson.training.spent_s < 55
    assert (
        lesson.training.optimiser.param_groups[0]["lr"] < lesson.training.recipe.learning_rate / 10
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda mask: ~mask, "must be white and the rest black"),
        (np.zeros_like, "mark nothing"),
    ],
)
def test_masks_that_would_teach_the_wrong_thing_are_refused(tmp_path, fissura, spoil, message):
    folders = write_walls(tmp_path)
    for path in (tmp_path / "masks").iterdir():
        Image.fromarray(spoil(np.asarray(Image.open(path)))).save(path)
    with pytest.raises(CommandError, match=message):
        fissura("train", "mortar", *folders, "--out", tmp_path / "new" / "model", "--steps", 1)
    assert not (tmp_path / "new").exists()
