"""A model is one safetensors file, with its card in the metadata."""

import re
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file, save

from inference.errors import Unusable
from inference.segmentation.cards import Card, read_card
from inference.segmentation.kinds import KINDS, Kind
from inference.segmentation.networks import Network, build

IMAGENET = "timm/resnet18.a1_in1k"
OUR_NAMES = {
    r"^conv1": "stem.conv",
    r"^bn1": "stem.norm",
    **{f"^layer{level + 1}": f"levels.{level}" for level in range(4)},
    r"conv1": "first.conv",
    r"bn1": "first.norm",
    r"conv2": "second.conv",
    r"bn2": "second.norm",
    r"downsample\.0": "shortcut.conv",
    r"downsample\.1": "shortcut.norm",
}


class Model(NamedTuple):
    network: Network
    card: Card

    @property
    def kind(self) -> Kind:
        return KINDS[self.card.kind]

    def as_bytes(self) -> bytes:
        weights = {name: t.cpu().contiguous() for name, t in self.network.state_dict().items()}
        return save(weights, metadata={"fissura": self.card.model_dump_json()})


def load_model(path: Path, *, name: str = "") -> Model:
    card = read_card(path, name=name)
    channels, weights = KINDS[card.kind].channels, load_file(path)
    network = build(card.recipe.network, channels=channels, dropout=card.recipe.dropout)
    shapes = [{k: t.shape for k, t in found.items()} for found in (weights, network.state_dict())]
    if shapes[0] != shapes[1] or not all(torch.isfinite(t).all() for t in weights.values()):
        raise Unusable(f"The weights in {name or path} are damaged. Get a fresh copy of the model.")
    network.load_state_dict(weights)
    return Model(network.eval(), card)


def start_from_imagenet(network: Network) -> None:
    """The weights are fetched once, and kept in Hugging Face's cache."""
    from huggingface_hub import constants, hf_hub_download  # Slow to import, and seldom needed.

    # The setting is often made huge to mean no limit, and then overflows as it connects.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 3600)
    try:
        path = hf_hub_download(IMAGENET, "model.safetensors")
    except OSError as error:
        raise Unusable(
            f"This recipe starts from {IMAGENET}, which could not be fetched from Hugging Face. "
            "Connect to the internet once, or choose the compact recipe."
        ) from error
    weights = network.state_dict()
    for name, tensor in load_file(path).items():
        if not name.startswith("fc."):
            for theirs, ours in OUR_NAMES.items():
                name = re.sub(theirs, ours, name)
            weights[name].copy_(tensor)
