from itertools import combinations
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from django.core.management import CommandError

from crackgen import load_catalogue
from crackgen.pairs import design_pairs
from crackgen.raters import QUESTIONS, SimulatedRater, judge
from fissura import storage
from fissura.errors import Refused
from fissura.jobs.actions import retry
from inference.registry.models import ModelVersion
from inference.registry.ratings.launching import new_training
from inference.similarity.cards import STARTER, Recipe, read_card
from inference.similarity.examples import Examples
from inference.similarity.files import load_network
from inference.similarity.fitting import Training
from inference.similarity.network import new_network
from inference.similarity.scores import macro_mae, r_squared
from inference.similarity.splits import Split
from tests.labelling.test_campaign_pages import upload_images
from tests.support import ANSWERS, add_raters, make_campaign, photo, rate


@pytest.fixture(scope="module")
def examples():
    rng = np.random.default_rng(0)
    panel = [SimulatedRater.draw(rng) for _ in range(3)]
    pairs = (
        (first, second, [rater.rate(judge(first, second), rng) for rater in panel])
        for first, second, _ in design_pairs(load_catalogue(), 400, seed=0)
    )
    return Examples.of(pairs, 400, questions=QUESTIONS, levels=4)


def complete(training):
    while not training.done:
        training.run_epoch()
    return training.finish(trained_on="", simulated=True)


def test_scores_against_worked_values():
    assert r_squared(np.array([3, -0.5, 2, 7]), np.array([2.5, 0, 2, 8])) == pytest.approx(
        1 - 1.5 / 29.1875
    )
    assert r_squared(np.ones(3), np.zeros(3)) is None
    # Three pairs at level 0 are off by 0.2 on average, and the one at level 3 by 1.
    assert macro_mae(np.array([0, 0, 0.4, 2.5]), np.array([0.3, 0.3, 0.4, 1.5])) == pytest.approx(
        0.6
    )


def test_it_learns_from_scratch(examples):
    _, card = complete(Training(examples, Recipe(epochs=12)))
    assert card.pairs == {"fit": 270, "validation": 30, "test": 100, "dropped": 0}
    assert card.scores["pattern"].r2 > 0.6
    assert card.scores["pattern"].ma_mae < 0.6 * card.scores["pattern"].baseline_ma_mae


def test_a_few_pairs_do_not_spoil_the_starter(examples):
    rows = np.arange(len(examples.pairs))
    split = Split(fit=rows[:60], validation=rows[60:70], test=rows[70:], dropped=0)
    _, card = complete(Training(examples, Recipe(), start=load_network(STARTER), split=split))
    assert min(score.r2 for score in card.scores.values()) > 0.8


def test_a_resumed_training_equals_an_unbroken_one(examples):
    unbroken = Training(examples, Recipe(epochs=3))
    unbroken.run_epoch()
    resumed = Training(examples, Recipe(epochs=3))
    resumed.resume(unbroken.checkpoint())
    assert complete(resumed)[1] == complete(unbroken)[1]


def test_no_image_is_on_both_sides_of_the_split():
    pairs = np.array(list(combinations(range(30), 2)))
    split = Examples(QUESTIONS, np.zeros(30), pairs, np.zeros((len(pairs), 3, 4))).split(0)
    fit, validation, test = split.fit, split.validation, split.test
    assert set(pairs[test].flat).isdisjoint(pairs[np.r_[fit, validation]].flat)
    assert len(test) / (len(test) + len(fit) + len(validation)) == pytest.approx(0.25, abs=0.03)


def test_the_starter_is_small_says_that_it_is_simulated_and_predicts_new_ratings(examples):
    assert STARTER.stat().st_size < 3 * 2**20
    assert read_card(STARTER).simulated
    network = load_network(STARTER)
    first, second = network.embed(examples.rasters)[examples.pairs.T]
    predicted = network.scores(np.linalg.norm(first - second, axis=2))
    assert min(map(r_squared, examples.means().T, predicted.T, strict=True)) > 0.75
    assert (predicted <= network.scores(np.zeros((1, 3), np.float32))).all()
    chances = network.probabilities(torch.rand(50, 3) * 4).detach()
    assert chances.min() >= 0
    assert chances.sum(-1).numpy() == pytest.approx(1)


def test_a_model_cites_its_snapshot_and_the_raters_left_out(db, fissura):
    campaign = make_campaign(14)
    first, second, careless = add_raters(campaign, 3)
    rate(first)
    rate(second)
    rate(careless, 12, answers={"pattern": 0, "severity": 0, "overall": 3})
    output = fissura(
        "train", "similarity", "--campaign", "walls", "--epochs", 1, "--leave-out", "r3"
    )
    version = ModelVersion.objects.get(starter="")
    card = read_card(storage.local_path(version.file))
    assert "MA-MAE" in output
    assert card == version.card
    assert (card.left_out, card.simulated, version.active) == (["Rater 3"], False, False)
    assert card.trained_on.startswith("24 ratings in snapshot 1")
    assert sum(card.pairs.values()) == 12
    assert card.alpha["pattern"][1] > card.alpha["pattern"][0]


def test_a_training_freezes_its_snapshot_in_the_job_and_keeps_it(admin, work, monkeypatch):
    campaign = make_campaign(8)
    for rater in add_raters(campaign, 3):
        rate(rater, 6)
    job = new_training(campaign, by=admin.user, epochs=1)
    assert not campaign.snapshots.exists()
    with monkeypatch.context() as patched:
        patched.setattr(Training, "run_epoch", Mock(side_effect=Refused("Cut off.")))
        work()
    rate(rater)
    retry(job)
    work()
    assert ModelVersion.objects.get(starter="").snapshot == campaign.snapshots.get()


def test_the_papers_preset_has_its_size_and_trains_from_the_command(db, fissura):
    with torch.device("meta"):
        full = new_network(Recipe.paper(), QUESTIONS, 4)
    assert sum(weights.numel() for weights in full.parameters()) == pytest.approx(2e8, rel=0.02)
    campaign = make_campaign(8)
    for rater in add_raters(campaign, 3):
        rate(rater)
    fissura("train", "similarity", "--campaign", "walls", "--paper-preset", "--narrowing", 32)
    version = ModelVersion.objects.get(starter="")
    history = version.card.history
    assert (len(history), version.card.recipe.learning_rate) == (40, 1e-4)
    assert history[-1].fit_loss < history[0].fit_loss
    assert load_network(storage.local_path(version.file)).log_gaps.shape == (3, 3)


def test_too_few_complete_pairs_are_refused(db, fissura):
    rate(*add_raters(make_campaign(8), 1))
    with pytest.raises(CommandError, match="at least 5 pairs with 3 ratings each, and Walls has 0"):
        fissura("train", "similarity", "--campaign", "walls")


def test_photos_with_other_questions_train_but_cannot_answer_queries(admin, work):
    files = {f"{n}.jpg": photo(n) for n in range(6)}
    campaign = upload_images(
        admin, files, planned_pairs=15, ratings_per_pair=1, text_1="", text_2="", consent=""
    )
    admin.post("/campaigns/walls/make-open/")
    rate(*add_raters(campaign, 1), answers={"pattern": ANSWERS["pattern"]})
    admin.post("/campaigns/walls/train/", {"epochs": 1, "seed": 0})
    page = work().result_url
    assert b"cannot answer queries" in admin.get(page).content
    assert admin.post(f"{page}activate/").status_code == 409
