"""Heat in a slab under a day that repeats, solved for each harmonic of time and of space.

A wave of frequency w and wavenumber q dies away with depth as exp(-s z), s² = q² + i w / a
(Carslaw and Jaeger's periodic solution). A response is the change of surface temperature, at the
survey's hour, for each of the WAVENUMBERS of a pattern that is 1 where a thing is and 0 elsewhere.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dctn, idctn

from inference.segmentation.rasters import Floats

Series = NDArray[np.float64]
Waves = NDArray[np.complex128]

HOURS = np.arange(96) / 4
WAVENUMBERS = np.concatenate([[0], np.geomspace(0.3, 1000, 47)])
"""In radians a metre."""
AIR_W_MK, RADIATION_W_M2K, SOFFIT_W_M2K = 0.026, 5.5, 8.0


@dataclass(frozen=True)
class Slab:
    conductivity_w_mk: float = 1.8
    capacity_j_m3k: float = 2.1e6
    thickness_mm: float = 220
    absorptance: float = 0.65


@dataclass(frozen=True)
class Weather:
    hour: float = 12
    """Solar time."""
    sun_w_m2: float = 800
    """At noon."""
    daylight_h: float = 13
    air_c: float = 18
    swing_c: float = 10
    wind_m_s: float = 2
    sky_w_m2: float = 60
    """What the deck loses to a sky that is colder than the air."""

    @property
    def night(self) -> bool:
        return abs(self.hour - 12) > self.daylight_h / 2

    @property
    def film_w_m2k(self) -> float:
        return 5.7 + 3.8 * self.wind_m_s + RADIATION_W_M2K

    @property
    def sunshine_w_m2(self) -> Series:
        height = np.cos(np.pi * ((HOURS - 12) / self.daylight_h).clip(-0.5, 0.5))
        return self.sun_w_m2 * height

    @property
    def air_over_mean_c(self) -> Series:
        return self.swing_c / 2 * np.cos(2 * np.pi * (HOURS - 15) / 24)


class Conduction:
    """Fluxes count downward. The soffit meets air at the day's mean temperature."""

    def __init__(self, slab: Slab, weather: Weather) -> None:
        self.slab, self.weather, self.film = slab, weather, weather.film_w_m2k
        frequencies = 2 * np.pi * np.arange(len(HOURS) // 2)[:, None] / 86_400
        storage = frequencies.clip(1e-12) * slab.capacity_j_m3k / slab.conductivity_w_mk
        self._decay = np.sqrt(WAVENUMBERS**2 + 1j * storage)
        self._phases = np.exp(3600j * frequencies * weather.hour)
        self._admittance = 1 / self._impedance(slab.thickness_mm, SOFFIT_W_M2K)
        self.absorbed_w_m2 = slab.absorptance * weather.sunshine_w_m2
        self.load_w_m2 = self.absorbed_w_m2 + self.film * weather.air_over_mean_c - weather.sky_w_m2

    @property
    def sound_c(self) -> float:
        return self.weather.air_c + float(self.to_heating(self.load_w_m2)[0])

    def to_heating(self, flux_w_m2: Series) -> Series:
        """The response to heat that enters the surface, given for each of the HOURS."""
        return self._now(_harmonics(flux_w_m2) / (self.film + self._admittance))

    def to_gap(self, depth_mm: float, gap_mm: float, load_w_m2: Series | None = None) -> Series:
        """The response to a layer of air. It is exact for a wide one. Near an edge it is a
        first-order estimate, in which heat flows round the gap and spreads on its way up."""
        above = self._impedance(depth_mm, self.film)
        below = self._impedance(self.slab.thickness_mm - depth_mm, SOFFIT_W_M2K)
        passed = self._passed(depth_mm)
        load = _harmonics(self.load_w_m2 if load_w_m2 is None else load_w_m2)
        flux = load * (passed * above / (above + below))[:, :1]
        resistance = gap_mm / 1000 / AIR_W_MK
        held_back = flux * resistance / (resistance + above + below)
        return self._now(held_back * above * passed)

    def _impedance(self, thickness_mm: float, film: float) -> Waves:
        """Temperature over flux, at one face of a layer whose other face meets the air."""
        own = self.slab.conductivity_w_mk * self._decay
        tanh = np.tanh(self._decay * thickness_mm / 1000)
        return (own + film * tanh) / (own * (film + own * tanh))

    def _passed(self, depth_mm: float) -> Waves:
        """How much of a wave of temperature at this depth reaches the surface."""
        path, own = self._decay * depth_mm / 1000, self.slab.conductivity_w_mk * self._decay
        return 1 / (np.cosh(path) + self.film / own * np.sinh(path))

    def _now(self, waves: Waves) -> Series:
        return (waves * self._phases).real.sum(axis=0)


def spread(pattern: Floats, response: Series, pixel_mm: float) -> Floats:
    """The pattern's effect on the surface, in degrees. No heat crosses the raster's edge."""
    if not pattern.any():
        return np.zeros_like(pattern)
    gains = np.interp(_wavenumbers(pattern.shape, pixel_mm), WAVENUMBERS, response)
    return idctn(dctn(pattern) * gains.astype(np.float32))


@lru_cache(1)
def _wavenumbers(shape: tuple[int, ...], pixel_mm: float) -> Series:
    down, across = (np.pi * np.arange(side) / (side * pixel_mm / 1000) for side in shape)
    return np.hypot(down[:, None], across)


def _harmonics(series: Series) -> Waves:
    amplitudes = 2 * np.fft.rfft(series)[:-1, None] / len(series)
    amplitudes[0] /= 2
    return amplitudes
