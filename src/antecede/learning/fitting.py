"""Measures whose models are fitted on the spot, to a part of the corpus."""

from functools import cached_property

import numpy as np
import polars as pl

from antecede.errors import InputError
from antecede.evaluation.graph import CitationGraph
from antecede.extras import require
from antecede.learning.metric import Examples, MetricSettings, check_citations, check_seed
from antecede.learning.topics import Abstracts, fit_lsa, fit_topics
from antecede.measures.catalogue import COUNTED_DOCUMENTS, Measures
from antecede.measures.models import Lsa, Metric, On, Topics
from antecede.progress import Progress, unwatched
from antecede.store import Snapshot

TOPICS, MAX_TOPICS = 100, 1_000


class Fitter(Measures):
    """Fits what a measure needs, once, on `training` alone, and stores nothing. Any stored document can be scored.

    Citations made outside `training` stay hidden: they are the answers. So a held-out document has no `coupling`.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        training: CitationGraph,
        seed: int = 0,
        progress: Progress = unwatched,
        *,
        topics: int = TOPICS,
        triplets: int | None = None,
    ) -> None:
        check_seed(seed)
        if not 2 <= topics <= MAX_TOPICS:
            raise InputError(f"the number of topics must be from 2 to {MAX_TOPICS:,}, not {topics:,}")
        super().__init__(snapshot, seed)
        self.training, self._progress, self._topic_count, self._triplets = training, progress, topics, triplets

    @cached_property
    def topics(self) -> Topics:
        require("topics", "fitting this measure", "tomotopy", "numba")
        return fit_topics(self.abstracts, self._topic_count, self.seed, self._progress)

    @cached_property
    def lsa(self) -> Lsa:
        require("topics", "fitting this measure", "sklearn")
        return fit_lsa(self.abstracts, self.seed)

    def metric(self, on: On) -> Metric:
        settings = MetricSettings(on, self._triplets, seed=self.seed)
        check_citations(self.training.links)  # before topics are fitted in vain
        examples = Examples.of(self.training, self.space(on), settings)
        return examples.metric(self.training, self.basis(on), self._progress)

    @cached_property
    def abstracts(self) -> Abstracts:
        return Abstracts.read(self.snapshot, self._with_text(), self.seed)

    def _with_text(self) -> pl.Series:
        return self.training.documents.filter("has_text")["id"]

    def _counted(self) -> pl.Series:
        ids = self._with_text()
        return ids.gather(np.random.default_rng(self.seed).permutation(len(ids))[:COUNTED_DOCUMENTS])

    def _citers(self) -> pl.Series:
        return self.training.documents["id"]
