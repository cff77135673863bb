"""From a scene and a seed to a mosaic with its truth."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from rasterio.transform import Affine

from inference.decks.simulation.cameras import photographed
from inference.decks.simulation.conduction import Conduction, Weather, spread
from inference.decks.simulation.damage import delaminate
from inference.decks.simulation.scenes import Camera, Damage, Scene, Surface
from inference.decks.simulation.shadows import cast
from inference.decks.simulation.sheets import Sheet
from inference.decks.simulation.surfaces import clutter_c
from inference.segmentation.rasters import Floats, Mask
from inference.segmentation.writing import new_raster

UTM_14_NORTH, CORNER_M = "EPSG:32614", (640_000, 5_310_000)


class Deck(NamedTuple):
    celsius: Floats
    """NaN off the deck."""
    delaminated: Mask
    pixel_mm: float
    night: bool = False

    @property
    def on_deck(self) -> Mask:
        return np.isfinite(self.celsius)

    @property
    def delaminated_percent(self) -> float:
        return 100 * float(self.delaminated[self.on_deck].mean())

    def write(self, path: Path) -> Path:
        """A GeoTIFF in degrees C, at a made-up place."""
        pixel_m = self.pixel_mm / 1000
        transform = Affine(pixel_m, 0, CORNER_M[0], 0, -pixel_m, CORNER_M[1])
        height, width = self.celsius.shape
        with new_raster(path, (height, width), {"crs": UTM_14_NORTH, "transform": transform}) as f:
            f.write(self.celsius, 1)
            f.units = ("degC",)
        return path


def simulate(scene: Scene, shape: tuple[int, int], *, seed: int) -> Deck:
    """With one seed, scenes that differ in their damage alone show the same surface and noise."""
    below, above, seen = np.random.default_rng(seed).spawn(3)
    camera, heat = scene.camera, Conduction(scene.slab, scene.weather)
    sheet = Sheet(shape, camera.pixel_mm, camera.heading_deg)
    shade = cast(scene.surface, sheet, heat, above)
    contrast_c, delaminated = delaminate(scene.damage, sheet, heat, shade, below)
    surface_c = heat.sound_c + contrast_c + clutter_c(scene.surface, sheet, heat, above)
    surface_c += spread(shade.cover, heat.to_heating(shade.load_w_m2), camera.pixel_mm)
    celsius = photographed(surface_c, camera, sheet, seen)
    return Deck(celsius, delaminated & np.isfinite(celsius), camera.pixel_mm, scene.weather.night)


def demonstration() -> Deck:
    """A two-lane deck, 51 m by 9 m, late on a sunny morning."""
    scene = Scene(
        damage=Damage(share=0.1, width_m=(0.5, 2.2)),
        weather=Weather(hour=11.75),
        surface=Surface(patches=0.7, joints_m=17, parapet_shadow_m=1.2, pole_shadows=0.4),
        camera=Camera(pixel_mm=25, heading_deg=0.6, deck_share=0.87),
    )
    return simulate(scene, (416, 2048), seed=1080)
