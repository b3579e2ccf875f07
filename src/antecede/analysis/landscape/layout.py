"""Places on a plane: t-SNE for many families, and MDS for few. Coordinates run from -1 to 1."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from antecede.analysis.clusters import Clusters
from antecede.analysis.partition import NEIGHBOURS, centres, closest, neighbour_graph
from antecede.errors import InputError
from antecede.extras import require
from antecede.progress import Progress
from antecede.search.vectors import Floats, unit

FEWEST = 3
# t-SNE has no neighbourhoods to keep among fewer.
FEWEST_FOR_TSNE = 50
MAX_MDS = 2_000
# A link between clusters pulls this much as one inside, so that a cluster is mostly one patch.
ACROSS = 0.5
# Steps, and how much stronger attraction is than in plain t-SNE.
_PHASES = ((100, 8.0), (300, 1.1))
_FFT_FROM = 1_500
# Coarser than openTSNE's own grid: far quicker, and it keeps nearly as many neighbours together.
_GRID = {"ints_in_interval": 1.5, "min_num_intervals": 25}
_ANCHORS = 6


def require_extra() -> None:
    require("maps", "laying out a map", "openTSNE", "sklearn")


def tsne(clusters: Clusters, seed: int, progress: Progress) -> Floats:
    """A place for each lead. The fitted ones are laid out, and any other goes among its nearest in its cluster."""
    from openTSNE import TSNEEmbedding
    from openTSNE.affinity import PrecomputedAffinities
    from openTSNE.initialization import pca

    fitted, labels = clusters.graph.shape[0], clusters.leads.documents["cluster"].to_numpy() - 1
    points = unit(clusters.leads.take(slice(fitted)).vectors() - clusters.mean)
    # Many small clusters have a graph too thin to hold a map together.
    links = (clusters.graph if clusters.graph.nnz > NEIGHBOURS * fitted else neighbour_graph(points, 2)).tocoo()
    pull = links.data * np.where(labels[links.row] == labels[links.col], 1, ACROSS) * (links.row != links.col)
    ends = (links.row.astype(np.int32), links.col.astype(np.int32))
    affinities = PrecomputedAffinities(sparse.csr_matrix((pull, ends), links.shape))
    start = pca(points + 2 * centres(points, labels[:fitted], labels.max() + 1)[labels[:fitted]], random_state=seed)
    method = "fft" if fitted >= _FFT_FROM else "bh"
    embedding = TSNEEmbedding(start, affinities, negative_gradient_method=method, random_state=seed, **_GRID)
    for done, (steps, exaggeration) in enumerate(_PHASES):
        progress("Laying out", done, len(_PHASES) + 1)
        embedding = embedding.optimize(steps, exaggeration=exaggeration, momentum=0.8, inplace=True)
    progress("Laying out", len(_PHASES), len(_PHASES) + 1)
    places = np.empty((len(labels), 2), np.float32)
    places[:fitted] = embedding
    random = np.random.default_rng(seed)
    for rows, block in clusters.leads.take(slice(fitted, None)).blocks():
        own = labels[fitted:][rows]
        for label in np.unique(own):
            laid, waiting = np.flatnonzero(labels[:fitted] == label), np.flatnonzero(own == label)
            anchors = closest(unit(block[waiting] - clusters.mean), points[laid], min(_ANCHORS, len(laid)))
            places[fitted + rows.start + waiting] = _among(places[laid[anchors]], random)
    progress("Laying out", 1, 1)
    return _framed(places)


def _among(anchors: Floats, random: np.random.Generator) -> Any:
    """A weighted mean of the anchors around the best supported one. A plain mean could fall in the void between."""
    nearness = 1 / (1 + np.square(anchors[:, :, None] - anchors[:, None]).sum(axis=3))
    support = nearness / np.arange(1, anchors.shape[1] + 1)
    weights = support[np.arange(len(anchors)), support.sum(axis=2).argmax(axis=1)]
    mean = np.einsum("ij,ijk->ik", weights / weights.sum(axis=1, keepdims=True), anchors)
    return mean + random.normal(0, 0.2, mean.shape)


def distances(scores: Floats) -> Any:
    """A symmetric matrix of distances from one of similarities, in which a pair that cannot be known is farthest."""
    both = (scores.astype(float) + scores.T) / 2
    own = np.diag(both)
    if np.allclose(own, 0, atol=1e-3) and np.nanmax(both) < 1e-3:  # the measure is a negated distance
        apart = np.maximum(-both, 0)
    else:
        apart = np.sqrt(np.maximum(own[:, None] + own - 2 * both, 0))
    np.fill_diagonal(apart, 0)
    return np.nan_to_num(apart, nan=np.nanmax(apart))


def mds(scores: Floats, measure: str) -> tuple[Floats, float]:
    """Places whose distances fit the measure's, and Kruskal's stress. One that the measure cannot score has none."""
    from scipy.linalg import eigh
    from scipy.spatial.distance import pdist, squareform
    from sklearn.manifold import smacof

    known = np.flatnonzero(~np.isnan(np.diag(scores)))
    if len(known) < FEWEST:
        raise InputError(f"the measure {measure} can score only {len(known)} of these families, too few for a map")
    apart, places = distances(scores[np.ix_(known, known)]), np.full((len(scores), 2), np.nan, np.float32)
    if not apart.any():
        places[known] = 0
        return places, 0.0
    squares = apart**2
    products = (squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares.mean() - squares) / 2
    values, axes = eigh(products, subset_by_index=(len(known) - 2, len(known) - 1))
    # Documents that start on one spot would never part.
    start = axes * np.sqrt(np.maximum(values, 0)) + np.random.default_rng(0).normal(0, apart.max() / 1e4, axes.shape)
    found = smacof(apart, init=start[:, ::-1], n_init=1, max_iter=150, eps=1e-6)[0]
    places[known], wanted = _framed(found), squareform(apart, checks=False)
    return places, float(np.linalg.norm(pdist(found) - wanted) / np.linalg.norm(wanted))


def _framed(places: Any) -> Floats:
    """Turned to lie along its longest axis, centred, and scaled alike in both directions."""
    turned = places @ np.linalg.eigh(np.cov(places.T))[1][:, ::-1]
    turned -= (turned.min(axis=0) + turned.max(axis=0)) / 2
    return np.asarray(turned / max(np.abs(turned).max(), 1e-12), np.float32)


def label_places(families: pl.DataFrame, count: int) -> list[tuple[float, float] | tuple[None, None]]:
    """Where each cluster is densest, as its mean may lie outside it."""
    found: list[tuple[float, float] | tuple[None, None]] = []
    for cluster in range(1, count + 1):
        own = families.filter(cluster=cluster).select("x", "y").drop_nulls().head(500).to_numpy()
        nearness = np.exp(-np.square(own[:, None] - own).sum(axis=2) / 0.02)
        weights = nearness[nearness.sum(axis=1).argmax()] if len(own) else None
        found.append((None, None) if weights is None else tuple((weights @ own / weights.sum()).tolist()))
    return found
