"""All that decides how a simulated deck looks, but for the seed."""

from dataclasses import dataclass, field
from typing import Literal

from inference.decks.simulation.conduction import Slab, Weather

Plan = Literal["rounded", "ragged", "cut", "chained"]
Span = tuple[float, float]


@dataclass(frozen=True)
class Damage:
    share: float = 0.12
    plans: tuple[Plan, ...] = ("rounded", "ragged")
    width_m: Span = (0.4, 2.0)
    depth_mm: Span = (30, 75)
    gap_mm: Span = (0.5, 1.5)


@dataclass(frozen=True)
class Surface:
    """Shares are of the sun that the deck absorbs, and counts are for each 100 m²."""

    mottle: float = 0.008
    uneven_sun: float = 0.03
    wheel_paths: float = 0.02
    girders_c: float = 0.15
    paint: bool = True
    stains: float = 2
    patches: float = 1
    cracks: float = 2
    litter: float = 2
    joints_m: float = 15
    """Between expansion joints, or 0 for none."""
    parapet_shadow_m: float = 0
    pole_shadows: float = 0
    tree_shade: float = 0
    """The share of the deck under it."""


@dataclass(frozen=True)
class Camera:
    pixel_mm: float = 40
    noise_c: float = 0.06
    blur_px: float = 0.6
    stripes_c: float = 0.01
    frame_m: float = 8
    """How much of the mosaic's length each frame gives."""
    drift_c: float = 0.2
    vignetting_c: float = 0.3
    blend_m: float = 0.3
    heading_deg: float = 0
    """Of the road, against the raster's rows."""
    deck_share: float = 1
    """The deck's width over the raster's height. Below 1, there is no data beside the deck."""


@dataclass(frozen=True)
class Scene:
    damage: Damage = field(default_factory=Damage)
    slab: Slab = field(default_factory=Slab)
    weather: Weather = field(default_factory=Weather)
    surface: Surface = field(default_factory=Surface)
    camera: Camera = field(default_factory=Camera)
