"""Where a score stands among those of random pairs of the corpus's documents."""

import numpy as np
import polars as pl

from antecede.errors import CorpusError
from antecede.measures import Measure
from antecede.measures.protocol import Floats
from antecede.store import Snapshot, Where

# The pairs are drawn among a sample, so that no measure reads a whole large corpus.
DOCUMENTS, PAIRS = 20_000, 200_000


class RandomPairs:
    """Pairs of two different documents with text: all of them, in both orders, if they are few."""

    def __init__(self, snapshot: Snapshot, seed: int) -> None:
        if snapshot.counts.with_text < 2:
            raise CorpusError("percentiles need a corpus of two or more documents with text")
        random = np.random.default_rng(seed)
        ids = pl.concat(snapshot.scan(["id"], Where(with_text=True)))["id"].sort()
        ids = ids.gather(random.choice(len(ids), min(len(ids), DOCUMENTS), replace=False))
        possible = len(ids) * (len(ids) - 1)
        left, right = np.divmod(random.choice(possible, min(possible, PAIRS), replace=False), len(ids) - 1)
        self.left, self.right = ids.gather(left), ids.gather(right + (right >= left))

    def percentiles(self, name: str, measure: Measure, scores: Floats) -> Floats:
        """From 0 to 100: the share of random pairs that score less, and half of those that score the same."""
        usual = measure.pairs(self.left, self.right)
        usual = np.sort(usual[~np.isnan(usual)])
        if not len(usual):
            raise CorpusError(f"no random pair of this corpus has a {name} score, so there are no percentiles of it")
        below, through = (usual.searchsorted(scores, side) for side in ("left", "right"))
        return np.where(np.isnan(scores), np.nan, 50 * (below + through) / len(usual)).astype(np.float32)
