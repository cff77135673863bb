"""The starter model of delamination and its baselines, on simulated decks that are held out.

Training, tuning and the range's calibration draw their scenes from
inference/decks/simulation/variety.py. That has none of the hours below, and no chained defects.
The other values lie within its ranges, or somewhat beyond.
"""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio
import torch

from benchmarks.measuring import row, seconds, table
from inference.decks.classical import LocalContrast, Settings
from inference.decks.contrasts import SEEN_MM, Contrast, reduction_for
from inference.decks.grids import InMemory
from inference.decks.simulation.conduction import Slab, Weather
from inference.decks.simulation.decks import Deck, simulate
from inference.decks.simulation.scenes import Camera, Damage, Scene, Surface
from inference.decks.simulation.sheets import sized
from inference.decks.simulation.variety import any_scene
from inference.decks.starter.stock import DELAMINATION, simulated_example
from inference.segmentation.cards import STARTERS, Samples
from inference.segmentation.files import Model, load_model
from inference.segmentation.fitting import Training
from inference.segmentation.networks import Network, build
from inference.segmentation.rasters import Floats, Mask, open_raster
from inference.segmentation.recipes import recipe_for
from inference.segmentation.resampling import Resampled, reduced
from inference.segmentation.scores import Confusion, confusion, pixel_scores
from inference.segmentation.segmenting import segment
from inference.segmentation.signals import Source
from inference.segmentation.windows import read_window

SIZE_M = (7.2, 9.6)
FIRST_SEED, DAMAGED, SOUND = 900_000, 24, 6
"""Decks of each condition."""
SHARES = (0.03, 0.3)
TUNING_SEEDS = range(700_000, 700_040)
PAPER = recipe_for(
    DELAMINATION, "deck-abm", steps=660, batch=10, learning_rate=2e-3, epochs=None, minutes=None
)
"""Its gradients are clipped, so it learns by steps times rate. That is as in the paper's 1,320."""
PAPER_DECKS = 3
"""Of each condition. Its network takes over 100 times the arithmetic of ours for a pixel."""
SEARCH = ((2.5, 4, 7), (0.02, 0.05, 0.1), (0.2, 0.3, 0.45), (0.15, 0.25, 0.35, 0.5), (0, 0.3, 0.45))

_MIXED = Damage(plans=("rounded", "ragged", "chained"))
CONDITIONS = {
    "Late morning, 1 cm": Scene(
        _MIXED, Slab(), Weather(hour=11), Surface(), Camera(10, noise_c=0.1, blur_px=0.9)
    ),
    "Early afternoon, parapet and pole shadows, 2 cm": Scene(
        _MIXED,
        Slab(absorptance=0.7),
        Weather(hour=13.5, sun_w_m2=900),
        Surface(parapet_shadow_m=1.3, pole_shadows=1.5),
        Camera(20, heading_deg=2, deck_share=0.88),
    ),
    "Stained and patched, 3 cm": Scene(
        _MIXED,
        Slab(),
        Weather(hour=10.75),
        Surface(mottle=0.012, stains=6, patches=3, cracks=5, wheel_paths=0.035),
        Camera(30),
    ),
    "Drifting, vignetted frames, 4 cm": Scene(
        _MIXED,
        Slab(thickness_mm=200),
        Weather(hour=13.25, wind_m_s=3),
        Surface(uneven_sun=0.06),
        Camera(40, frame_m=5, drift_c=0.5, vignetting_c=0.9, blend_m=0.1, stripes_c=0.03),
    ),
    "Quartzite concrete, deep defects, 5 cm": Scene(
        replace(_MIXED, depth_mm=(55, 95), width_m=(0.6, 2.4)),
        Slab(conductivity_w_mk=2.7, thickness_mm=250),
        Weather(hour=13.5),
        Surface(),
        Camera(50, deck_share=0.9),
    ),
    "Lightweight concrete, under trees, 2.5 cm": Scene(
        replace(_MIXED, depth_mm=(20, 55)),
        Slab(conductivity_w_mk=1.1, capacity_j_m3k=1.7e6),
        Weather(hour=11.25, sun_w_m2=700),
        Surface(tree_shade=0.12),
        Camera(25, heading_deg=-12),
    ),
    "Hazy and windy, noisy camera, 6 cm": Scene(
        _MIXED,
        Slab(),
        Weather(hour=11, sun_w_m2=550, wind_m_s=6.5),
        Surface(),
        Camera(60, noise_c=0.18),
    ),
    "High flight, 10 cm": Scene(
        replace(_MIXED, width_m=(0.6, 2.4)),
        Slab(),
        Weather(hour=13.75),
        Surface(parapet_shadow_m=0.8),
        Camera(100, frame_m=18, deck_share=0.9),
    ),
    "Evening, 3.5 cm": Scene(
        _MIXED, Slab(), Weather(hour=22, swing_c=12), Surface(stains=4), Camera(35, noise_c=0.05)
    ),
    "Small hours, 7.5 cm": Scene(
        _MIXED,
        Slab(),
        Weather(hour=1.5, swing_c=13, sky_w_m2=80, wind_m_s=1),
        Surface(girders_c=0.3),
        Camera(75, noise_c=0.08, heading_deg=5),
    ),
}


class Result(NamedTuple):
    counts: Confusion
    report: dict[str, Any] | None = None

    @property
    def found_percent(self) -> float:
        return 100 * (self.counts.hits + self.counts.false_alarms) / sum(self.counts)

    @property
    def true_percent(self) -> float:
        return 100 * (self.counts.hits + self.counts.misses) / sum(self.counts)

    @property
    def covered(self) -> bool:
        """A deck that is given no range counts as not covered."""
        ends = self.report and self.report["delaminated_percent_range"]
        return bool(ends and ends[0] <= self.true_percent <= ends[1])


def deck_of(scene: Scene, seed: int) -> Deck:
    height, width = (round(1000 * side / scene.camera.pixel_mm) for side in SIZE_M)
    return simulate(scene, (height, width), seed=seed)


def held_out(title: str, *, sound: bool = False) -> Iterator[Deck]:
    scene, first = CONDITIONS[title], FIRST_SEED + 1000 * list(CONDITIONS).index(title)
    for seed in range(first + 500, first + 500 + SOUND) if sound else range(first, first + DAMAGED):
        share = 0 if sound else np.random.default_rng(seed).uniform(*SHARES)
        yield deck_of(replace(scene, damage=replace(scene.damage, share=share)), seed)


def for_tuning(seed: int) -> Deck:
    rng = np.random.default_rng([seed, 1])
    return deck_of(any_scene(rng, pixel_mm=sized(SEEN_MM, 100, rng)), seed)


def contrast_of(deck: Deck) -> Contrast:
    mosaic = InMemory(deck.celsius)
    reduction = reduction_for(deck.pixel_mm, mosaic.extent)
    return Contrast(mosaic, reduction=reduction, pixel_mm=deck.pixel_mm, night=deck.night)


def marked(mask: Mask, deck: Deck) -> Result:
    return Result(confusion(mask, deck.delaminated, deck.on_deck))


def pooled(results: Sequence[Result], score: str = "dice") -> float:
    counts = Confusion(*np.sum([result.counts for result in results], axis=0).tolist())
    return pixel_scores(counts)[score] or 0.0


def by_starter(deck: Deck, model: Model, folder: Path, *, scaled: bool = True) -> Result:
    """As `fissura segment` does it. The mask and the range do not depend on the samples."""
    pixel_mm, none = deck.pixel_mm if scaled else None, Samples(mcd=0, tta=0)
    with open_raster(deck.write(folder / "deck.tif")) as raster:
        report = segment(raster, model, folder, samples=none, pixel_mm=pixel_mm, night=deck.night)
    with rasterio.open(folder / "mask.tif") as file:
        return Result(marked(file.read(1) == 1, deck).counts, report)


def tuned_classical(decks: Sequence[Deck]) -> Callable[[Deck], Result]:
    def result(deck: Deck, contrast: Contrast, settings: Settings) -> Result:
        return marked(LocalContrast(contrast, settings).mask(contrast.extent), deck)

    seen = [(deck, contrast_of(deck)) for deck in decks]
    best = max(
        (Settings(*values) for values in product(*SEARCH)),
        key=lambda settings: pooled([result(*pair, settings) for pair in seen]),
    )
    print(f"\nThe classical method is best with {best}.")
    return lambda deck: result(deck, contrast_of(deck), best)


def paper_network() -> Network:
    examples = [simulated_example(seed, (160, 160)) for seed in range(200)]
    torch.manual_seed(PAPER.seed)
    network = build(PAPER.network, channels=1, dropout=PAPER.dropout)
    training = Training(network, PAPER, examples, [simulated_example(100_000, (64, 64))])
    while not training.done:
        training.run_round()
    return training.averaged.frozen()


def tuned_paper(decks: Sequence[Deck], network: Network) -> Callable[[Deck], Result]:
    """It gets our levelled and rescaled input, and the threshold that suits it best."""

    def logits(deck: Deck) -> Floats:
        contrast = contrast_of(deck)
        source = Source(reduced(contrast, contrast.reduction), DELAMINATION)
        window = read_window(source, source.extent, stride=network.stride, margin=0)
        image = window.image.to(next(network.parameters()))
        plane = network(image)[0, *source.extent.inside(window.box)].cpu().numpy()
        return Resampled(InMemory(plane), contrast.extent.shape).read(contrast.extent)[0][0]

    seen = [(deck, logits(deck)) for deck in decks]
    best = max(
        np.quantile(np.concatenate([p.ravel() for _, p in seen]), np.linspace(0.3, 0.98, 35)),
        key=lambda threshold: pooled([marked(plane > threshold, deck) for deck, plane in seen]),
    )
    return lambda deck: marked(logits(deck) > best, deck)


def figures(damaged: Sequence[Result], sound: Sequence[Result]) -> list[str]:
    errors = np.array([abs(result.found_percent - result.true_percent) for result in damaged])
    alarms = np.array([result.found_percent for result in sound])
    return [
        str(len(damaged)),
        f"{pooled(damaged):.3f}",
        f"{pooled(damaged, 'matthews'):.3f}",
        f"{errors.mean():.2f} / {errors.max():.1f} / {np.mean(errors <= 2):.0%}",
        f"{alarms.mean():.2f} / {alarms.max():.2f} / {np.mean(alarms < 0.5):.0%}" if sound else "",
        f"{np.mean([result.covered for result in damaged]):.1%}" if damaged[0].report else "",
    ]


def timed(model: Model, folder: Path) -> None:
    table("4,352 x 416 px, with uncertainty", "Seconds")
    deck = simulate(Scene(camera=Camera(20)), (416, 4352), seed=FIRST_SEED)
    with open_raster(deck.write(folder / "deck.tif")) as raster:
        for title, mm in (("2 cm pixels", 20), ("4 cm or more", 40), ("Size not known", None)):
            row(title, f"{seconds(lambda: segment(raster, model, folder, pixel_mm=mm)):.1f}")  # noqa: B023


def main() -> None:
    model = load_model(STARTERS / "delamination.safetensors")
    tuning = [for_tuning(seed) for seed in TUNING_SEEDS]
    classical, paper = tuned_classical(tuning), tuned_paper(tuning[:12], paper_network())
    with tempfile.TemporaryDirectory() as scratch:
        methods: dict[str, Callable[[Deck], Result]] = {
            "Starter": lambda deck: by_starter(deck, model, Path(scratch)),
            "Starter, pixel size not given": lambda deck: by_starter(
                deck, model, Path(scratch), scaled=False
            ),
            "Classical, tuned": classical,
            "Everything delaminated": lambda deck: marked(deck.on_deck, deck),
        }
        headings = (
            *("Damaged decks", "F1", "Matthews", "Share's error, points: mean / worst / within 2"),
            *("Sound decks, %: mean / worst / under 0.5", "Range covers"),
        )
        table("Condition", *headings, "F1 without the size", "Classical F1")
        totals: dict[str, tuple[list[Result], list[Result]]] = {name: ([], []) for name in methods}
        few: dict[str, list[Result]] = {"Paper's recipe (ABM)": [], "Starter, on those decks": []}
        for title in CONDITIONS:
            decks = list(held_out(title)), list(held_out(title, sound=True))
            for name, method in methods.items():
                for results, group in zip(totals[name], decks, strict=True):
                    results.extend(map(method, group))
            damaged, sound = totals["Starter"]
            others = (f"{pooled(totals[name][0][-DAMAGED:]):.3f}" for name in list(methods)[1:3])
            row(title, *figures(damaged[-DAMAGED:], sound[-SOUND:]), *others)
            few["Paper's recipe (ABM)"] += map(paper, decks[0][:PAPER_DECKS])
            few["Starter, on those decks"] += damaged[-DAMAGED:][:PAPER_DECKS]
        table("Method", *headings)
        for name, (damaged, sound) in (totals | {n: (r, []) for n, r in few.items()}).items():
            row(name, *figures(damaged, sound))
        timed(model, Path(scratch))
