"""Five simulated bridges. As in SDNET2021, about a fifth of each deck is delaminated."""

from pathlib import Path

import numpy as np

from inference.decks.experiment.design import Scale
from inference.decks.simulation.conduction import Slab, Weather
from inference.decks.simulation.decks import simulate
from inference.decks.simulation.scenes import Camera, Damage, Scene, Surface
from inference.segmentation.pairing import Pair
from inference.segmentation.writing import new_raster

BRIDGES = {
    "Bridge 1 (clean)": Scene(
        Damage(share=0.2), Slab(), Weather(hour=11), Surface(), Camera(deck_share=0.75)
    ),
    "Bridge 2 (stained)": Scene(
        Damage(share=0.22),
        Slab(absorptance=0.7),
        Weather(hour=12),
        Surface(mottle=0.012, stains=6, patches=3, wheel_paths=0.035),
        Camera(deck_share=0.8, heading_deg=0.5),
    ),
    "Bridge 3 (shaded)": Scene(
        Damage(share=0.19),
        Slab(),
        Weather(hour=13.5, sun_w_m2=900),
        Surface(parapet_shadow_m=1.2, pole_shadows=1),
        Camera(deck_share=0.75),
    ),
    "Bridge 4 (hazy)": Scene(
        Damage(share=0.24),
        Slab(),
        Weather(hour=11.5, sun_w_m2=600, wind_m_s=5),
        Surface(),
        Camera(noise_c=0.12, deck_share=0.7),
    ),
    "Bridge 5 (drifting camera)": Scene(
        Damage(share=0.21),
        Slab(thickness_mm=200),
        Weather(hour=13),
        Surface(uneven_sun=0.06),
        Camera(frame_m=5, drift_c=0.5, vignetting_c=0.8, deck_share=0.8, heading_deg=-0.5),
    ),
}


def write_bridges(folder: Path, scale: Scale, *, seed: int = 0) -> list[Pair]:
    rng, pairs = np.random.default_rng(seed), []
    for number, (name, scene) in enumerate(BRIDGES.items(), 1):
        deck = simulate(scene, scale.deck_px, seed=int(rng.integers(2**62)))
        image = deck.write(folder / f"bridge-{number}.tif")
        pairs.append(Pair(image.stem, image, folder / f"{image.stem}-mask.tif", name))
        with new_raster(pairs[-1].mask, scale.deck_px, {}, dtype="uint8") as mask:
            mask.write(deck.delaminated.astype(np.uint8), 1)
    return pairs
