"""What every protocol is given: a corpus, the measures to judge, and a way to fit them."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

import numpy as np
import polars as pl

from antecede.encoder import Model, trained_until
from antecede.errors import CorpusError
from antecede.evaluation.graph import CitationGraph
from antecede.evaluation.hiding import blinded
from antecede.evaluation.split import fully_encoded
from antecede.measures import Measure
from antecede.progress import Progress
from antecede.search.engine import Engine
from antecede.search.ranker import Ranker
from antecede.store import Snapshot

log = logging.getLogger(__name__)

Fit = Callable[[Snapshot, CitationGraph], Callable[[str], Measure]]
"""Takes a corpus and all that may be trained on, and gives fitted measures by name."""

MIN_QUERIES = 5
MAX_QUERIES = 10_000
OWN_RANKER = "learned-on-corpus"
_ON_VECTORS = ("vector", "hybrid", "learned", OWN_RANKER, "cosine", "oasis-vectors")
_ANY = pl.lit(True)


@dataclass(frozen=True)
class Trial:
    engine: Engine
    fit: Fit
    measures: Sequence[str]
    """Those that the user named."""
    sample: int | None
    """How many queries to draw, if not the protocol's usual number."""
    seed: int
    progress: Progress

    @property
    def snapshot(self) -> Snapshot:
        return self.engine.snapshot

    @property
    def ranker(self) -> Ranker:
        """The corpus's ranker, as it was before it learned from the latest documents."""
        return self.engine.ranker.earlier or self.engine.ranker

    @cached_property
    def graph(self) -> CitationGraph:
        return CitationGraph.of(self.snapshot)

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    @cached_property
    def encoded(self) -> bool:
        if not (encoded := fully_encoded(self.snapshot)):
            log.warning("not every document has its vector yet, so this evaluates without vectors")
        return encoded

    def shuffled(self, rows: pl.DataFrame) -> pl.DataFrame:
        """`rows` must come sorted, so that the seed alone decides."""
        return rows[self.random.permutation(len(rows))]

    def fitted(self, held_out: pl.Series, visible: pl.Expr = _ANY, usual: Sequence[str] = ()) -> dict[str, Measure]:
        """The measures that were named, else the `usual` ones, trained without `held_out` and their relatives.

        Neither training nor scoring sees a citation by or to one of those, nor one that is not `visible`.
        """
        names = self.measures or [name for name in usual if name not in _ON_VECTORS or self.encoded]
        if not names:
            return {}
        training = self.graph.without(held_out)
        dropped = self.graph.documents.join(training.documents, "id", "anti")["id"].implode()
        visible &= ~pl.col("source").is_in(dropped) & ~pl.col("target").is_in(dropped).fill_null(False)
        fit = self.fit(blinded(self.snapshot, visible), replace(training, links=training.links.filter(visible)))
        found = {}
        for name in names:
            try:
                found[name] = fit(name)
            except CorpusError as error:
                if self.measures:
                    raise CorpusError(f"{name} cannot be fitted on what is not held out: {error}") from error
                log.warning("%s is left out: %s", name, error)
        return found

    def seen(self, methods: Iterable[str], dates: pl.Series) -> dict[str, int]:
        """For each method, how many queries are undated or date from before the end of its training. Says so, too."""
        names = list(methods)
        encoder_end = trained_until(Model.of(self.snapshot.settings)) if self.snapshot.counts.vectors else None
        ranker_cut = self.ranker.trained_before if OWN_RANKER in names else None
        trainings = (
            ("the tuned encoder", encoder_end, _ON_VECTORS),
            ("the corpus's own ranker", ranker_cut and ranker_cut - timedelta(days=1), (OWN_RANKER,)),
        )
        seen: dict[str, int] = {}
        for model, end, users in trainings:
            flattered = [name for name in names if name in users]
            if end and flattered and (count := int((dates <= end).fill_null(True).sum())):
                seen |= {name: max(count, seen.get(name, 0)) for name in flattered}
                log.warning(
                    "%s was trained on citations up to %s, so it may have seen %s of the %s queries, which flatters %s",
                    *(model, end, f"{count:,}", f"{len(dates):,}", ", ".join(flattered)),
                )
        return seen


def note_unscored(name: str) -> None:
    hidden = "; the citations by and to a query are hidden, because they give the answer away"
    log.warning("%s can score none of the pairs%s", name, hidden if name in ("coupling", "cocitation") else "")
