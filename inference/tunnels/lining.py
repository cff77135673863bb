"""An unrolled lining's shape: what maps a pixel back to the place that was scanned."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from inference.tunnels.centreline import STEP_M, Centreline
from inference.tunnels.clouds.points import Points
from inference.tunnels.smoothing import Values
from inference.tunnels.surface import ANGLES, SECTOR, SECTORS, STATION_M, Surface, off_surface

FORMAT = 1


@dataclass(frozen=True)
class Lining:
    line: Centreline
    surface: Surface
    start_m: float
    """How far along the centreline the lining starts."""
    length_m: float
    start_chainage_m: float
    origin: Values
    metres: Values
    """In a unit of each of the cloud's coordinates."""

    def in_cloud(
        self, chainage_m: ArrayLike, across_m: ArrayLike, depth_mm: ArrayLike = 0
    ) -> Points:
        """The x, y and z of places on the depth map, in the cloud's own coordinates and units."""
        chainage, across, depth = map(np.ravel, np.broadcast_arrays(chainage_m, across_m, depth_mm))
        along = chainage - self.start_chainage_m
        steps, owners = np.unique(np.rint(along / STEP_M), return_inverse=True)
        right, up = np.empty((2, len(along)))
        groups = np.split(np.argsort(owners), np.bincount(owners).cumsum()[:-1])
        for step, group in zip(steps, groups, strict=True):
            (radii,), (slopes,), (arcs,) = self.surface.tables(np.array([step * STEP_M]), ANGLES)
            angle, radius, slope = (
                np.interp(across[group], arcs, row) for row in (ANGLES, radii, slopes)
            )
            inwards = depth[group] / 1000 / np.hypot(radius, slope)
            outward, onward = radius * (1 - inwards), slope * inwards
            right[group] = outward * np.sin(angle) + onward * np.cos(angle)
            up[group] = outward * np.cos(angle) - onward * np.sin(angle)
        return self.line.place(self.start_m + along, right, up) / self.metres + self.origin

    def on_map(self, points: Points) -> Values:
        """The reverse of `in_cloud`: rows of chainage, distance from the crown, and depth in mm."""
        along, angle, radius = self.line.locate((points - self.origin) * self.metres)
        along -= self.start_m
        stations, onward = np.divmod((along / STATION_M).clip(0, len(self.surface.radii) - 1e-6), 1)
        sectors = ((angle + np.pi) / SECTOR).astype(np.intp).clip(0, SECTORS - 1)
        before, after = (self._tables[:, stations.astype(np.intp) + n, sectors] for n in (0, 1))
        across, depth = off_surface(
            *before + onward * (after - before), turn=angle - ANGLES[sectors], radius=radius
        )
        return np.array([self.start_chainage_m + along, across, 1000 * depth])

    @cached_property
    def _tables(self) -> Values:
        edges_m = np.arange(len(self.surface.radii) + 1, dtype=np.float64) * STATION_M
        return np.array(self.surface.tables(edges_m, ANGLES))

    def girths(self) -> Values:
        """For each station, how far from the crown the left and the right wall end."""
        arcs = self.surface.tables(self.surface.stations_m, ANGLES)[2]
        return np.array(
            [np.interp(f, ANGLES, a) for f, a in zip(self.surface.feet, arcs, strict=True)]
        )

    def width_m(self) -> float:
        sideways = np.where(self.surface.lined, self.surface.radii * np.sin(ANGLES), 0)
        return float(np.median(np.ptp(sideways, axis=1)))

    def area_m2(self) -> float:
        """From foot to foot, holes included. What a curve adds to one wall, the other loses."""
        lengths = (self.length_m - np.arange(len(self.surface.radii)) * STATION_M).clip(
            0, STATION_M
        )
        return float(lengths @ np.ptp(self.girths(), axis=1))

    def save(self, path: Path) -> None:
        parts: dict[str, Any] = {
            "knots": self.line.knots,
            "radii": self.surface.radii,
            "feet": self.surface.feet,
        }
        parts |= {
            name: value for name, value in vars(self).items() if name not in ("line", "surface")
        }
        np.savez(path, format=FORMAT, **parts)

    @classmethod
    def load(cls, path: Path) -> Lining:
        with np.load(path) as file:
            parts = {name: file[name][()] for name in file if name != "format"}
        line, surface = (
            Centreline(parts.pop("knots")),
            Surface(parts.pop("radii"), parts.pop("feet")),
        )
        return cls(line, surface, **parts)
