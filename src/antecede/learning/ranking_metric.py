"""A linear map under which documents that cite each other lie closer, in closed form."""

from datetime import date

import numpy as np
import polars as pl
from scipy import sparse

from antecede.evaluation.split import History
from antecede.search.engine import Engine
from antecede.search.vectors import LinearMap

MAX_LINKS = 50_000
MIN_LINKS = 5
STRETCH = 0.25


def fit_metric(engine: Engine, history: History, before: date) -> LinearMap | None:
    """Shrinks the directions in which linked documents differ, then stretches those in which they agree."""
    links = history.links.filter(pl.col("source_dated") < before, pl.col("target_dated") < before)
    links = links.sort("source", "target").gather_every(1 + len(links) // MAX_LINKS)
    stored = engine.snapshot.vectors("id", pl.concat([links["source"], links["target"]])).sort("id")
    ids = stored["id"]
    links = links.filter(pl.col("source").is_in(ids.implode()), pl.col("target").is_in(ids.implode()))
    if len(links) < MIN_LINKS:
        return None
    vectors = engine.space.centred(stored["vector"].to_numpy())
    ends = tuple(ids.search_sorted(links[end]).to_numpy() for end in ("source", "target"))
    linked = sparse.csr_array((np.ones(len(links), np.float32), ends), shape=(len(ids), len(ids)))
    # One long list of references, or one classic, must not outweigh the rest.
    damping = sparse.diags_array(((linked + linked.T).sum(axis=1) + 1) ** -0.5)
    linked = damping @ (linked + linked.T) @ damping
    agreement = vectors.T @ (linked @ vectors)
    sizes, directions = _spectrum((vectors.T * linked.sum(axis=1)) @ vectors - agreement)
    shrunk = directions / np.sqrt(sizes + 1)
    sizes, directions = _spectrum(shrunk.T @ agreement @ shrunk)
    matrix = shrunk @ directions * (sizes + 1) ** STRETCH
    return LinearMap(matrix.astype(np.float16).astype(np.float32))  # as it will be stored


def _spectrum(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues, none negative and with a mean of 1, and their vectors."""
    sizes, directions = np.linalg.eigh(matrix)
    sizes = sizes.clip(0)
    return sizes / max(sizes.mean(), 1e-9), directions
