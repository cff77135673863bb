"""The smooth surface that a sound lining would have, from which depth is measured."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.interpolate import RectBivariateSpline

from inference.tunnels.bearings import not_a_tunnel
from inference.tunnels.smoothing import Values, median, smooth, smooth_robustly

SECTORS = 360
SECTOR = 2 * np.pi / SECTORS
ANGLES = (np.arange(SECTORS) + 0.5) * SECTOR - np.pi
RING_M, RINGS_A_STATION = 0.1, 5
STATION_M = RING_M * RINGS_A_STATION
SLOWEST_ALONG_M, SLOWEST_ACROSS_M = 14, 1.6
"""The surface follows longer waves than these. Shorter ones, such as a bulge, stay in the depth."""
WIDEST_CLUTTER_M, LEAST_CLUTTER_M = 0.7, 0.05
FLOOR_SLOPE = np.radians(35)


@dataclass(frozen=True)
class Surface:
    """Angles run from the crown to the right, and distances along from the lining's start."""

    radii: Values
    """For each station and sector."""
    feet: Values
    """For each station, the angles at which the left and the right wall meet the floor."""

    @property
    def stations_m(self) -> Values:
        return (np.arange(len(self.radii)) + 0.5) * STATION_M

    @property
    def lined(self) -> np.ndarray:
        return _between(self.feet)

    def feet_at(self, along_m: Values) -> list[Values]:
        return [np.interp(along_m, self.stations_m, side) for side in self.feet.T]

    def tables(self, along_m: Values, angles: Values) -> tuple[Values, Values, Values]:
        """The radius, its change with the angle, and the distance from the crown, on a grid.

        The angles must rise, and be close enough to measure the arc by.
        """
        radii = self._spline(along_m, angles)
        slopes = np.gradient(radii, angles, axis=1)
        speeds = np.hypot(radii, slopes)
        arcs = np.cumsum((speeds[:, 1:] + speeds[:, :-1]) / 2 * np.diff(angles), axis=1)
        arcs, crown = np.pad(arcs, [(0, 0), (1, 0)]), np.searchsorted(angles, 0)
        return radii, slopes, arcs - (arcs[:, [crown]] - speeds[:, [crown]] * angles[crown])

    @cached_property
    def _spline(self) -> RectBivariateSpline:
        radii = np.pad(self.radii, [(2, 2), (0, 0)], "reflect", reflect_type="odd")
        return RectBivariateSpline((np.arange(len(radii)) - 1.5) * STATION_M, ANGLES, radii)


def fit_surface(rings: Values) -> Surface:
    """`rings` holds the median radius of the points in each ring and sector."""
    whole = np.pad(rings, [(0, -len(rings) % RINGS_A_STATION), (0, 0)], constant_values=np.nan)
    sections = median(whole.reshape(-1, RINGS_A_STATION, SECTORS), 1)
    usual = median(sections, 0, 0.35)  # What departs from a lining mostly lies behind it.
    usual[np.isfinite(sections).mean(axis=0) < 0.1 * np.isfinite(sections).mean(axis=0).max()] = (
        np.nan
    )
    cell_m = float(median(usual, 0)) * SECTOR
    slowest = SLOWEST_ALONG_M / STATION_M
    departures = (sections - usual).T
    change = smooth_robustly(
        departures,
        trust=1 / (1 + (np.nan_to_num(departures) / 0.15) ** 4),
        limits=(0.1, 0.04, 0.015, 0.007, 0.004, 0.004),
        bends=0.7 * slowest,
        curls=slowest,
    )
    profiles = usual + change.T
    feet = np.array([_feet(profile, cell_m) for profile in profiles])
    feet = ndimage.median_filter(feet, (21, 1), mode="reflect")
    lining = _between(feet)
    if np.median(np.isfinite(profiles * np.where(lining, 1, np.nan)).sum(axis=1)) < SECTORS / 4:
        raise not_a_tunnel("it shows less than a quarter of a ring")
    walls = np.where(lining, profiles, np.nan)
    middle, across = median(walls, 1)[:, None], SLOWEST_ACROSS_M / cell_m
    walls -= middle
    weights = known = np.isfinite(walls).astype(float)
    for _ in range(5):  # A cable runs the whole length, so only its neighbours show it up.
        proud = np.nan_to_num(smooth(walls, weights, bends=2, curls=across) - walls)
        weights = known / (1 + (proud.clip(0) / 0.01) ** 4)
    fitted = smooth(walls, weights, bends=2, curls=across)
    kept = np.sum(abs(sections - fitted - middle)[lining] < 0.1)
    if kept < 0.6 * np.isfinite(sections[lining]).sum():
        raise not_a_tunnel("its sections have no steady shape")
    return Surface((fitted + middle).clip(0.1), feet)


def cylinder(rings: Values) -> Surface:
    stations = -(-len(rings) // RINGS_A_STATION)
    radius = median(rings.ravel(), 0)
    return Surface(np.full((stations, SECTORS), radius), np.tile(ANGLES[[0, -1]], (stations, 1)))


def off_surface(
    radii: np.ndarray, slopes: np.ndarray, arcs: np.ndarray, *, turn: np.ndarray, radius: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Distances from the crown and depths of points that lie a small `turn` past table entries."""
    speeds = np.sqrt(radii * radii + slopes * slopes)
    inwards = (radii + slopes * turn - radius) / speeds
    return arcs + speeds * turn - inwards * slopes, inwards * radii


def beneath(heights: Values, size: tuple[int, int]) -> Values:
    """What is left when everything narrower than `size` is planed off."""
    lowest = ndimage.minimum_filter(np.nan_to_num(heights, nan=np.inf), size, mode="nearest")
    return ndimage.maximum_filter(np.where(np.isinf(lowest), -np.inf, lowest), size, mode="nearest")


def local_median(values: Values, size: tuple[int, int]) -> Values:
    padded = np.pad(values, [(side // 2,) * 2 for side in size], constant_values=np.nan)
    return median(sliding_window_view(padded, size).reshape(*values.shape, -1), 2)


def _between(feet: Values) -> np.ndarray:
    return (feet[:, :1] < ANGLES) & (feet[:, 1:] > ANGLES)


def _feet(profile: Values, cell_m: float) -> list[float]:
    """Going down each wall, the floor starts where the profile turns level, or the scan ends."""
    known = np.flatnonzero(np.isfinite(profile))
    if len(known) < 2:
        return [0, 0]
    radii, reach = np.interp(np.arange(SECTORS), known, profile[known]), max(2, int(0.4 / cell_m))
    feet = []
    for sectors in (
        np.arange(SECTORS // 2, known[0] - 1, -1),
        np.arange(SECTORS // 2, known[-1] + 1),
    ):
        angles = abs(ANGLES[sectors])
        out, up = radii[sectors] * np.sin(angles), radii[sectors] * np.cos(angles)
        further = np.minimum(np.arange(len(sectors)) + reach, len(sectors) - 1)
        fall, run = up - up[further], out - out[further]
        level = fall < np.tan(FLOOR_SLOPE) * run
        # The top of a cable or a ledge is level too, but the wall goes on far below it.
        lowest = np.quantile(up, 0.1) if len(up) else 0
        floor = np.flatnonzero(
            level & (angles > np.pi / 2) & (up < lowest + 0.3 * (up.max(initial=0) - lowest))
        )
        end = len(sectors) - 1
        if len(floor):  # The corner lies furthest out from the chord that first ran level.
            span = slice(floor[0], further[floor[0]] + 1)
            across, down = out[span] - out[span][0], up[span] - up[span][0]
            end = int(floor[0] + np.argmax(down * across[-1] - across * down[-1]))
        feet.append(float(ANGLES[sectors[end]]) if len(sectors) else 0)
    return feet
