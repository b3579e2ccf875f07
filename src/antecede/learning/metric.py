"""Fitting OASIS to a citation graph."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from antecede.errors import CorpusError, InputError
from antecede.evaluation.graph import CitationGraph
from antecede.extras import require
from antecede.learning.triplets import draw_triplets
from antecede.measures.models import Metric, On
from antecede.measures.protocol import Floats
from antecede.measures.rows import unit
from antecede.measures.spaces import Space
from antecede.progress import Progress

if TYPE_CHECKING:
    from antecede.learning.oasis import Oasis

TRIPLETS = {"topics": 1_000_000, "vectors": 100_000}
MAX_TRIPLETS = 100_000_000
TRIPLETS_PER_DRAW = 500_000
MIN_CITING_DOCUMENTS = 20
# These bound the rows in memory. Past them, citing documents and the pool of negatives are samples.
MAX_LINKS, MAX_POOL = 200_000, 100_000


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**32:
        raise InputError(f"the seed must be from 0 to {2**32 - 1}, not {seed}")


def check_citations(links: pl.DataFrame, between: str = "documents") -> None:
    if (citing := links["source"].n_unique()) < MIN_CITING_DOCUMENTS:
        raise CorpusError(
            f"a metric needs citations from {MIN_CITING_DOCUMENTS} {between} to others in the corpus; "
            f"there are citations from {citing}"
        )


@dataclass(frozen=True)
class MetricSettings:
    on: On
    triplets: int | None = None
    c: float = 0.01
    psd: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        check_seed(self.seed)
        if self.on not in TRIPLETS:
            raise InputError(f"a metric is learned on topics or on vectors, not on {self.on!r}")
        if not 1 <= self.count <= MAX_TRIPLETS:
            raise InputError(f"the number of triplets must be from 1 to {MAX_TRIPLETS:,}, not {self.count:,}")
        if not self.c > 0:
            raise InputError(f"C must be above 0, not {self.c}")

    @property
    def count(self) -> int:
        return TRIPLETS[self.on] if self.triplets is None else self.triplets


@dataclass(frozen=True)
class Examples:
    """The documents that triplets can be made of, each as a point of length 1."""

    ids: pl.Series
    points: Floats
    centre: Floats
    citing: pl.Series
    settings: MetricSettings

    @classmethod
    def of(cls, graph: CitationGraph, space: Space, settings: MetricSettings) -> Examples:
        require("topics", "training a metric", "sklearn", "numba")
        random = np.random.default_rng(settings.seed)
        pool = graph.documents.filter("has_text")["id"]
        citing = _among(graph.links, pool).group_by("source").agg("target").sort("source")
        citing = citing[random.permutation(len(citing))].filter(pl.col("target").list.len().cum_sum() <= MAX_LINKS)
        linked = pl.concat([citing["source"], citing["target"].explode().drop_nulls()])
        ids = pl.concat([linked, pool.gather(random.permutation(len(pool))[:MAX_POOL])]).unique().sort()
        rows = space.stored(ids) if len(ids) else np.empty((0, 1), np.float32)
        known = ~np.isnan(rows[:, 0])
        ids = ids.filter(known)
        links = _among(graph.links, ids).join(citing, "source", "semi")
        check_citations(links, f"documents with {'English text' if settings.on == 'topics' else 'vectors'}")
        rows = rows[known]
        # An encoder's vectors all lean one way. Left so, W would learn mostly that, and do worse than the identity.
        centre = rows.mean(axis=0, dtype=float) if settings.on == "vectors" else np.zeros(rows.shape[1])
        rows -= (centre := centre.astype(np.float32))
        return cls(ids, np.nan_to_num(unit(rows), copy=False), centre, links["source"].unique().sort(), settings)

    def metric(self, graph: CitationGraph, basis: str, progress: Progress) -> Metric:
        return Metric(self.fit(graph, progress).weights_, self.centre, basis, self.settings.psd)

    def fit(self, graph: CitationGraph, progress: Progress) -> Oasis:
        """Learn from the documents that are in `graph`, and from no others."""
        from antecede.learning.oasis import Oasis

        settings = self.settings
        oasis, random = Oasis(settings.c, psd=settings.psd), np.random.default_rng(settings.seed)
        for done in range(0, settings.count, TRIPLETS_PER_DRAW):
            progress("Learning the metric", done, settings.count)
            count = min(TRIPLETS_PER_DRAW, settings.count - done)
            oasis.partial_fit(self.points, tuples=draw_triplets(graph, self.ids, count, random, self.citing))
        progress("Learning the metric", settings.count, settings.count)
        return oasis


def _among(links: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    return links.filter(pl.col("source").is_in(ids.implode()), pl.col("target").is_in(ids.implode()))
