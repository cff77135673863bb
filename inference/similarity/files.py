"""A model is one safetensors file, with its card in the metadata."""

from pathlib import Path

from safetensors.torch import load_file, save

from inference.devices import best_device
from inference.similarity.cards import Card, read_card
from inference.similarity.network import SiameseNetwork, new_network


def model_bytes(network: SiameseNetwork, card: Card) -> bytes:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    return save(tensors, metadata={"fissura": card.model_dump_json()})


def load_network(path: Path) -> SiameseNetwork:
    card = read_card(path)
    network = new_network(card.recipe, card.questions, card.levels, format=card.format)
    network.load_state_dict(load_file(path))
    return network.to(best_device()).eval()
