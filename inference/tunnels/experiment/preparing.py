"""From labelled tunnels to what the networks learn from and are tested on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import starmap
from math import prod

import numpy as np

from inference.errors import Unusable
from inference.experiments.splitting import Part, stretches
from inference.segmentation.boxes import NARROWEST_PX, PATCH_PX
from inference.segmentation.examples import Example, fingerprint, load, marks_with_ones
from inference.segmentation.labels import TARGET, UNLABELLED
from inference.segmentation.pairing import Pair
from inference.tunnels.experiment.design import CUTS, JOINTS, training_tunnel
from inference.tunnels.experiment.measuring import Specimen
from inference.tunnels.experiment.results import Tunnel
from inference.tunnels.experiment.sizing import Place, Rescaled


@dataclass
class Material:
    fingerprint: str
    tunnels: list[Tunnel] = field(default_factory=list)
    fit: list[Example] = field(default_factory=list)
    validation: list[Example] = field(default_factory=list)
    specimens: list[Specimen] = field(default_factory=list)
    digests: dict[str, set[str]] = field(default_factory=dict)
    """Of each tunnel's images as they came, which is how a model's card knows them."""

    @property
    def fit_px(self) -> int:
        return sum(prod(example.extent.shape) for example in self.fit)

    def specimens_of(self, tunnel: str) -> list[Specimen]:
        return [specimen for specimen in self.specimens if specimen.example.structure == tunnel]


def prepare(
    pairs: Sequence[Pair], *, train_on: str = "", patches: int | None = None, seed: int = 0
) -> Material:
    """A pair's structure is its tunnel. `patches` is the most to test in each."""
    names = {pair.structure for pair in pairs}
    train_on, ones = training_tunnel(names, train_on), marks_with_ones(pairs)
    loaded = load(pairs, JOINTS, ones=ones)
    material, rng = Material(fingerprint(loaded)), np.random.default_rng(seed)
    for name in sorted(names, key=lambda name: (name != train_on, name)):
        originals = [example for example in loaded if example.structure == name]
        tunnel = Rescaled([p for p in pairs if p.structure == name], originals, ones=ones)
        fit, validation, test = stretches(originals, cut_at=CUTS)
        if name == train_on:
            material.fit = tunnel.examples(starmap(tunnel.place_of, fit))
            material.validation = tunnel.examples(starmap(tunnel.place_of, validation))
        places = _test_patches(tunnel, test)
        places = [places[number] for number in sorted(rng.permutation(len(places))[:patches])]
        material.specimens += [
            Specimen(example, place.box.top, place.box.left, seed=int(rng.integers(2**31)))
            for example, place in zip(tunnel.examples(places), places, strict=True)
        ]
        material.tunnels.append(Tunnel(name=name, block_px=tunnel.block_px, patches=len(places)))
        material.digests[name] = {example.digest for example in originals}
    return material


def _test_patches(tunnel: Rescaled, parts: Sequence[Part]) -> list[Place]:
    """Those with joints, and with over half as many labels as the tunnel's fullest patch."""
    labelled_px: dict[Place, int] = {}
    for original, box in parts:
        image, stretch = tunnel.place_of(original, box)
        for patch in stretch.pieces(PATCH_PX, PATCH_PX):
            labels = original.labels(patch.carried(tunnel.extents[image], original.extent))
            if min(patch.shape) >= NARROWEST_PX and (labels == TARGET).any():
                labelled_px[Place(image, patch)] = int(np.count_nonzero(labels != UNLABELLED))
    if not labelled_px:
        raise Unusable(
            f"The last fifth of {parts[0].example.structure}, on which networks are tested, is too "
            "narrow or has no joints marked. Label more of it, or take it out."
        )
    fullest_px = max(labelled_px.values())
    return [place for place, count in labelled_px.items() if 2 * count > fullest_px]
