"""The held-out families, and how well a model ranks what they cite."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from antecede.errors import CorpusError
from antecede.evaluation.graph import CitationGraph
from antecede.learning.encoder.citing import Citing, Mask
from antecede.learning.encoder.triplets import draw_triplets, focal_documents

HELD_OUT_SHARE = 0.2
MIN_FAMILIES = 25
# These bound the texts that one validation encodes, however large the corpus.
MAX_QUERIES = 200
MAX_CITED = 20


@dataclass(frozen=True)
class Validation:
    """Held-out documents as queries. Each ranks its citations among the documents of all their triplets."""

    ids: list[str]
    queries: NDArray[np.int64]
    """Places in `ids`."""
    relevant: Mask
    irrelevant: Mask

    def score(self, vectors: NDArray[np.float32]) -> float:
        """Mean average precision by cosine, given a vector for each of `ids`."""
        unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        scores = np.where(self.relevant | self.irrelevant, unit[self.queries] @ unit.T, -np.inf)
        # A tie goes against the citation, or a model that has collapsed to one point could score well.
        hits = np.take_along_axis(self.relevant, np.lexsort((self.relevant, -scores)), axis=1)
        precision = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
        return float(((precision * hits).sum(axis=1) / hits.sum(axis=1)).mean())


def split(graph: CitationGraph, rng: np.random.Generator) -> tuple[CitationGraph, Validation]:
    """Hold out a fifth of the citing families: the graph without them, and their test."""
    citing = Citing(graph)
    focal = focal_documents(citing)
    focal = focal.with_columns(family=pl.Series(citing.family[focal["source"].to_numpy()]))
    families = np.unique(focal["family"])
    if len(families) < MIN_FAMILIES:
        raise CorpusError(
            f"training an encoder needs {MIN_FAMILIES} families with text that cite another such family in the corpus "
            f"(in category X, Y or I, or with none); there are {len(families)}"
        )
    held_families = rng.permutation(families)[: round(HELD_OUT_SHARE * len(families))]
    held = focal.filter(pl.col("family").is_in(held_families.tolist())).drop("family")
    asked = held[np.sort(rng.permutation(len(held))[:MAX_QUERIES])]
    queries = asked["source"].to_numpy()
    cited = [rng.permutation(citing.cited_by(np.array([row])))[:MAX_CITED] for row in queries]
    pool = np.unique(np.concatenate([queries, *cited, draw_triplets(citing, asked, rng).ravel()]))
    validation = Validation(citing.names(pool), np.searchsorted(pool, queries), *citing.judge(queries, pool))
    return graph.without(citing.names(held["source"].to_numpy())), validation
