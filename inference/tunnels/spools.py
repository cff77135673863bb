"""Keeping points on disk between the passes, so that memory does not grow with the cloud."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from inference.tunnels.centreline import Singles
from inference.tunnels.clouds.points import Points
from inference.tunnels.smoothing import Values

SAMPLE = 400_000
BATCH = 32_768
"""Arithmetic on so few points stays in the processor's cache."""
BAY_M = 4.0
FEWEST_TO_TELL = 1000


class Spool:
    """The cloud about a local origin, and a random sample of it."""

    def __init__(self, path: Path, chunks: Iterable[Points]) -> None:
        self.path, self.count, self.origin = path, 0, np.zeros((3, 1))
        self.steps = np.zeros(3)
        """In which the coarsest part's x, y and z are stored."""
        rng, share, kept = np.random.default_rng(0), 1.0, []
        with path.open("wb") as file:
            for points in chunks:
                if not self.count:
                    self.origin = np.median(points[:, :1000], axis=1, keepdims=True).round()
                self.steps = np.maximum(self.steps, _steps_of(points))
                points -= self.origin
                np.save(file, points)
                self.count += (size := points.shape[1])
                chosen = rng.choice(size, rng.binomial(size, share), replace=False, shuffle=False)
                kept.append(points[:, chosen])
                if sum(part.shape[1] for part in kept) > 2 * SAMPLE:
                    kept, share = [p[:, rng.random(p.shape[1]) < 0.5] for p in kept], share / 2
        sample = np.concatenate(kept, axis=1)
        self.sample = sample[:, rng.permutation(sample.shape[1])[:SAMPLE]]

    def __iter__(self) -> Iterator[Points]:
        return _arrays(self.path)


def _steps_of(points: Points) -> Values:
    """From the values, since text states no step, and a LAS may state a finer one than it uses."""
    if (size := points.shape[1]) < FEWEST_TO_TELL:
        return np.zeros(3)
    gaps = np.diff(np.sort(points[:, :: size // BATCH + 1]))
    return np.where(gaps.any(axis=1), gaps.min(axis=1, where=gaps > 0, initial=np.inf), 0)


class Bays:
    """Points by the stretch of tunnel that they lie in: along it, angle and radius."""

    def __init__(self, folder: Path, length_m: float) -> None:
        self.folder, self.length_m, self.count = folder, length_m, int(length_m / BAY_M) + 1
        self.sizes = np.zeros(self.count, np.int64)

    def add(self, along: Values, angle: Singles, radius: Singles) -> None:
        inside = (along >= 0) & (along < self.length_m)
        bays = np.where(inside, along / BAY_M, self.count).astype(np.uint16)
        rows = np.array([along - bays * BAY_M, angle, radius], np.float32)
        rows, sizes = (
            rows.take(np.argsort(bays, stable=True), axis=1),
            np.bincount(bays)[: self.count],
        )
        self.sizes[: len(sizes)] += sizes
        for bay, end in zip(np.flatnonzero(sizes), sizes.cumsum()[sizes > 0], strict=True):
            with (self.folder / str(bay)).open("ab") as file:
                np.save(file, np.ascontiguousarray(rows[:, end - sizes[bay] : end]))

    def read(self, bay: int) -> Iterator[Singles]:
        """Distances along are from the start of the bay."""
        return _arrays(self.folder / str(bay)) if self.sizes[bay] else iter(())


def batches(rows: np.ndarray) -> Iterator[np.ndarray]:
    return (rows[:, start : start + BATCH] for start in range(0, rows.shape[1], BATCH))


def _arrays(path: Path) -> Iterator[np.ndarray]:
    with path.open("rb") as file:
        while file.peek(1):
            yield np.load(file)
