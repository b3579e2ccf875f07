"""Splitting points into clusters, with NumPy and SciPy alone."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from antecede.search.vectors import Floats, unit

Labels: TypeAlias = NDArray[np.intp]

RESTARTS = 8
_ROUNDS = 50


def k_means(points: Floats, count: int, seed: int) -> Labels:
    """Spherical k-means, the tightest of several starts. Labels run from 0, and none is unused."""
    random = np.random.default_rng(seed)
    tries = [_settled(points, _spread(points, count, random)) for _ in range(RESTARTS)]
    return np.unique(max(tries, key=lambda tried: tried[0])[1], return_inverse=True)[1]


def centres(points: Floats, labels: Labels, count: int) -> Floats:
    members = sparse.csr_array(
        (np.ones(len(labels), np.float32), (labels, np.arange(len(labels)))), (count, len(labels))
    )
    return unit(members @ points)


def _spread(points: Floats, count: int, random: np.random.Generator) -> Floats:
    """Greedy k-means++."""
    chosen = [int(random.integers(len(points)))]
    away = np.maximum(1 - points @ points[chosen[0]], 0)
    while len(chosen) < count and away.max() > 1e-5:
        drawn = random.choice(len(points), 5, p=away / away.sum(dtype=float))
        after = np.minimum(away, np.maximum(1 - points[drawn] @ points.T, 0))
        best = after.sum(axis=1).argmin()
        chosen.append(drawn[best])
        away = after[best]
    return points[chosen]


def _settled(points: Floats, start: Floats) -> tuple[float, Labels]:
    labels = (points @ start.T).argmax(axis=1)
    for _ in range(_ROUNDS):
        scores = points @ centres(points, labels, len(start)).T
        before, labels = labels, scores.argmax(axis=1)
        if (before != labels).mean() < 0.001:
            break
    return float(scores.max(axis=1).sum()), labels
