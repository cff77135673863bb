"""What the first release stored. The expected scores are those that its own code gave."""

import json
from io import BytesIO

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from crackgen.raters import QUESTIONS
from inference.similarity.cards import Recipe
from inference.similarity.examples import Examples
from inference.similarity.files import load_network
from inference.similarity.fitting import Training
from inference.similarity.network import new_network
from inference.similarity.scoring import embed_patterns, score_pair
from inference.similarity.search import Index
from tests.inference.similarity.test_search import make

RECIPE = {"epochs": 2, "batch_pairs": 32, "learning_rate": 0.003, "weight_decay": 0.05, "seed": 0}
CARD = {
    "format": 1,
    "kind": "similarity",
    "questions": QUESTIONS,
    "levels": 4,
    "trained_on": "",
    "simulated": False,
    "fingerprint": "",
    "recipe": RECIPE,
    "pairs": {},
    "history": [],
    "scores": {},
}


@pytest.fixture
def weights():
    network, rng = new_network(Recipe(), QUESTIONS, 4, format=1), np.random.default_rng(0)
    for _, tensor in sorted(network.named_parameters()):
        tensor.data = torch.tensor(rng.normal(0, 0.22, tensor.shape), dtype=torch.float32)
    return network.state_dict()


def test_a_stored_model_gives_the_same_scores(weights, tmp_path):
    save_file(weights, path := tmp_path / "model", {"fissura": json.dumps(CARD)})
    network, first, second = load_network(path), make("23"), make("102")
    index = Index(network, embed_patterns(network, [second]), ["Settlement"])
    for score in (score_pair(first, second, model=path), *index.rank(first, top=1).matches):
        scores = [score.pattern, score.severity, score.overall]
        assert scores == pytest.approx([2.4417975, 2.434449, 2.3952856], abs=1e-4)


def test_an_interrupted_training_starts_afresh(weights):
    torch.save([weights, {}, weights, [{"fit_loss": 1, "validation_loss": 1}]], file := BytesIO())
    pairs = [(make("23"), make("24"), [dict.fromkeys(QUESTIONS, 1)])] * 8
    training = Training(Examples.of(pairs, 8, questions=QUESTIONS, levels=4), Recipe(**RECIPE))
    training.resume(file.getvalue())
    training.run_epoch()
    assert (len(training.history), training.done) == (1, False)
