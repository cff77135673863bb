"""Scenes drawn at random, for training, tuning and calibration."""

from dataclasses import replace

from numpy.random import Generator

from inference.decks.simulation.conduction import Conduction, Slab, Weather
from inference.decks.simulation.scenes import Camera, Damage, Plan, Scene, Surface
from inference.decks.simulation.sheets import sized

HOURS = ((9, 10.5), (11.5, 13), (14, 15.5), (19.5, 21.5), (22.5, 24), (0, 1), (2, 4.5))
PLANS: tuple[Plan, ...] = ("rounded", "rounded", "ragged", "ragged", "ragged", "cut")
"""The hours between those, and chained defects, are kept for the benchmark."""
CLEAR_C, CLEAR_OVER_CLUTTER = 0.55, 4
"""In a clear scene a middling defect shows this much, in degrees and against mottle and noise."""
FAINTEST = 0.6
"""In a faint scene it shows down to this share of that. Labels on what cannot be seen at all would
teach a model to guess."""


def any_scene(
    rng: Generator, *, pixel_mm: float, sound: bool = False, faint: bool = False
) -> Scene:
    while True:
        damage, slab, weather = _damage(rng, sound), _slab(rng), _weather(rng)
        middling = sum(damage.depth_mm) / 2, sum(damage.gap_mm) / 2
        surface, camera, heat = _surface(rng), _camera(rng, pixel_mm), Conduction(slab, weather)
        contrast_c = heat.to_gap(*middling)[0] * (-1 if weather.night else 1)
        clutter_c = max(camera.noise_c, surface.mottle * heat.to_heating(heat.absorbed_w_m2)[0])
        clarity = contrast_c / max(CLEAR_C, CLEAR_OVER_CLUTTER * clutter_c)
        if FAINTEST < clarity <= 1 if faint else clarity > 1:
            return Scene(damage, slab, weather, surface, camera)


def cluttered(scene: Scene, rng: Generator) -> Scene:
    """With far more stains and patches than a deck has, since those look most like defects."""
    surface = replace(scene.surface, stains=sized(4, 20, rng), patches=sized(2, 10, rng))
    return replace(scene, surface=surface)


def shaded(scene: Scene, rng: Generator) -> Scene:
    """With so much shadow by day that defects lie in it, and sunlit ground stands out."""
    surface = replace(
        scene.surface,
        parapet_shadow_m=rng.choice([0, sized(0.6, 3, rng)]),
        pole_shadows=rng.choice([0, sized(1, 6, rng)]),
        tree_shade=rng.choice([0, sized(0.06, 0.6, rng)], p=[0.35, 0.65]),
    )
    return replace(scene, surface=surface)


def _damage(rng: Generator, sound: bool) -> Damage:
    width_m, depth_mm, gap_mm = sized(0.28, 0.8, rng), rng.uniform(15, 60), sized(0.25, 1.5, rng)
    return Damage(
        share=0 if sound else rng.choice([rng.uniform(0.01, 0.15), rng.uniform(0.05, 0.42)]),
        plans=tuple(PLANS[n] for n in rng.integers(len(PLANS), size=3)),
        width_m=(width_m, width_m * rng.uniform(2.2, 4.5)),
        depth_mm=(depth_mm, depth_mm + rng.uniform(10, 45)),
        gap_mm=(gap_mm, gap_mm * rng.uniform(1.3, 3)),
    )


def _slab(rng: Generator) -> Slab:
    return Slab(
        conductivity_w_mk=rng.uniform(1.3, 2.4),
        capacity_j_m3k=rng.uniform(1.8e6, 2.4e6),
        thickness_mm=rng.uniform(170, 300),
        absorptance=rng.uniform(0.5, 0.85),
    )


def _weather(rng: Generator) -> Weather:
    return Weather(
        hour=rng.uniform(*HOURS[rng.choice([0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6])]),
        sun_w_m2=rng.uniform(300, 1000),
        daylight_h=rng.uniform(9.5, 15),
        air_c=rng.uniform(0, 30),
        swing_c=rng.uniform(4, 16),
        wind_m_s=rng.uniform(0, 6),
        sky_w_m2=rng.uniform(20, 95),
    )


def _surface(rng: Generator) -> Surface:
    def sometimes(chance: float, low: float, high: float) -> float:
        return sized(low, high, rng) * (rng.random() < chance)

    return Surface(
        mottle=sized(0.002, 0.02, rng),
        uneven_sun=sized(0.005, 0.08, rng),
        wheel_paths=sometimes(0.6, 0.005, 0.05),
        girders_c=sometimes(0.5, 0.05, 0.5),
        paint=rng.random() < 0.7,
        stains=sometimes(0.7, 1, 8),
        patches=sometimes(0.6, 1, 4),
        cracks=sometimes(0.5, 1, 8),
        litter=sometimes(0.5, 1, 12),
        joints_m=sometimes(0.6, 6, 25),
        parapet_shadow_m=sometimes(0.4, 0.4, 2.2),
        pole_shadows=sometimes(0.3, 0.7, 4),
        tree_shade=sometimes(0.25, 0.04, 0.3),
    )


def _camera(rng: Generator, pixel_mm: float) -> Camera:
    return Camera(
        pixel_mm=pixel_mm,
        noise_c=sized(0.015, 0.3, rng),
        blur_px=rng.uniform(0.2, 1.1),
        stripes_c=sized(0.002, 0.05, rng),
        frame_m=sized(4, 16, rng),
        drift_c=sized(0.03, 0.6, rng),
        vignetting_c=sized(0.05, 1, rng),
        blend_m=sized(0.03, 1.5, rng),
        heading_deg=rng.choice([0, rng.normal(0, 4), rng.uniform(-45, 45)]),
        deck_share=min(1, rng.uniform(0.6, 1.5)),
    )
