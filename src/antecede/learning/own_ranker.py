"""Fitting a ranker to one corpus, and keeping it only if it is better there."""

from dataclasses import dataclass
from datetime import date

from antecede.corpus import Corpus
from antecede.errors import CorpusError
from antecede.evaluation import metrics, runs
from antecede.evaluation.cutoff import Task
from antecede.evaluation.split import History, as_queries, corpus_before, fully_encoded
from antecede.learning.examples import examples
from antecede.learning.trees import fit_ranker
from antecede.search.candidates import Scope
from antecede.search.engine import Engine
from antecede.search.ranker import BLOB, default_ranker
from antecede.store import Changes

MIN_CITING_DOCUMENTS = 60
# A lead that a fifth of bootstrap samples would reverse is luck, not a win.
MIN_CONFIDENCE = 0.8


@dataclass(frozen=True)
class Training:
    """MAP@100 of both rankers on the queries from `cut` on, which training never saw."""

    adopted: bool
    default_map: float
    trained_map: float
    confidence: float
    """The share of paired bootstrap samples in which the trained ranker leads."""
    held_out: int
    cut: date


def train_ranker(corpus: Corpus) -> Training:
    """Tune the default ranker on the earlier 70% of the citing documents. If it wins on the rest, search uses it."""
    with corpus.engine() as whole:
        history = History(whole.snapshot)
        if (citing := len(history.citing_dates())) < MIN_CITING_DOCUMENTS:
            raise CorpusError(
                f"training needs {MIN_CITING_DOCUMENTS} dated documents that cite others in the corpus; it has {citing}"
            )
        task = Task.of(history)
        queries = as_queries(whole.snapshot, task.queries, fully_encoded(whole.snapshot))
        with corpus_before(whole.snapshot, task.cut) as earlier:
            engine = Engine(earlier)
            if not (found := examples(engine, history, task.cut, corpus.progress)):
                raise CorpusError(
                    f"no document from before {task.cut} cites a still earlier one, so there is nothing to learn"
                )
            corpus.progress("Fitting", 0, None)
            trained = fit_ranker(found, default_ranker(), task.cut)
            corpus.progress("Fitting", 1, 1)
            old, new = (
                metrics.per_query(
                    runs.engine_run(engine, queries, Scope(), ranker.score, corpus.progress), task.relevant
                )["ap"]
                for ranker in (default_ranker(), trained)
            )
    confidence = float((metrics.resampled_means(new - old) > 0).mean())
    if adopted := confidence >= MIN_CONFIDENCE:
        with corpus.store.write() as writer:
            writer.write(Changes(blobs={BLOB: trained.stored}))
            writer.optimise()
    return Training(
        adopted,
        float(old.to_numpy().mean()),
        float(new.to_numpy().mean()),
        confidence,
        len(queries),
        task.cut,
    )
