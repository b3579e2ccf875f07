"""Splitting points into clusters, with NumPy and SciPy alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from antecede.search.vectors import Floats, unit

type Labels = NDArray[np.intp]

NEIGHBOURS = 15
RESTARTS = 8
_ROUNDS = 50
_TILE = 500


def closest(queries: Floats, among: Floats, top: int) -> Labels:
    """For each query, the rows of `among` with the largest products, best first."""
    found = np.empty((len(queries), top), np.intp)
    for start in range(0, len(queries), _TILE):
        away = -queries[start : start + _TILE] @ among.T
        best = away.argpartition(top - 1, axis=1)[:, :top]
        order = np.take_along_axis(away, best, 1).argsort(axis=1, kind="stable")
        found[start : start + _TILE] = np.take_along_axis(best, order, 1)
    return found


def neighbour_graph(points: Floats, clusters: int) -> Any:
    """Symmetric links from each point to its nearest. They are fewer where clusters are small, or would blur them."""
    top = int(np.clip(len(points) // (4 * clusters), 1, NEIGHBOURS))
    ends = closest(points, points, min(top + 1, len(points)))
    starts = np.repeat(np.arange(len(points)), ends.shape[1])
    links = sparse.csr_array((np.ones(ends.size, np.float32), (starts, ends.ravel())), (len(points),) * 2)
    return links + links.T


def smoothed(points: Floats, graph: Any) -> Floats:
    """Each point as the mean of those two steps away, which keeps its subject and loses its wording."""
    step = sparse.diags_array(1 / graph.sum(axis=1)) @ graph
    return unit(step @ (step @ points))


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
        drawn = random.choice(len(points), 5, p=away.astype(float) / away.sum(dtype=float))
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
