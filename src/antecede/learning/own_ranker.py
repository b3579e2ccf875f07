"""Fitting a ranker to one corpus, and keeping it only if it is better there."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from antecede.corpus import Corpus
from antecede.encoder import Model, trained_until
from antecede.errors import CorpusError, InputError
from antecede.evaluation import metrics, runs
from antecede.evaluation.cutoff import Task
from antecede.evaluation.split import EARLIER_SHARE, MAX_QUERIES, History, as_queries, corpus_before, fully_encoded
from antecede.learning.examples import Example, examples, periods
from antecede.learning.ranking_metric import fit_metric
from antecede.learning.weights import fit_weights
from antecede.progress import Progress
from antecede.search.candidates import Scope
from antecede.search.engine import Engine
from antecede.search.ranker import BLOB, Ranker, Weights, default_ranker
from antecede.store import Changes, Snapshot

MIN_CITING_DOCUMENTS = 60
# A lead that a fifth of bootstrap samples would reverse is luck, not a win.
MIN_CONFIDENCE = 0.8
HELD_OUT_PER_MINUTE = 200
# The shares of the time by which each round of examples must be in.
EARLIER_DUE, LATER_DUE = 0.5, 0.9


@dataclass(frozen=True)
class Training:
    """MAP@100 of both rankers on the queries from `cut` on, which the trained one had not seen by then."""

    adopted: bool
    default_map: float
    trained_map: float
    confidence: float
    """The share of paired bootstrap samples in which the trained ranker leads."""
    held_out: int
    cut: date
    with_metric: bool
    cut_short: bool
    """Time ran out before all examples were gathered, so another run may give another ranker."""


@dataclass
class _Gathering:
    history: History
    seed: int
    progress: Progress
    cut_short: bool = False

    def examples(self, engine: Engine, spans: Sequence[tuple[date, date]], due: float) -> list[Example]:
        """The latest first, as they are the most like what will be asked."""
        found = []
        for number, span in enumerate(reversed(spans)):
            self.progress("Gathering examples", number, len(spans))
            for example in examples(engine, self.history, span, with_metric=True, seed=self.seed):
                found.append(example)
                if time.monotonic() > due:
                    self.cut_short = True
                    return found
        return found


def train_ranker(corpus: Corpus, minutes: float = 10, seed: int = 0) -> Training:
    """Tune the ranker, and a metric if that helps, on the earlier 70% of the citing documents.

    If it wins on the rest, it learns from those too, and search uses it. The corpus's encoder is never changed.
    """
    if not 0 < minutes < math.inf or seed < 0:
        raise InputError("minutes must be a number above 0, and the seed must not be negative")
    began = time.monotonic()
    with corpus.engine() as whole:
        model, history = Model.of(whole.snapshot.settings), _history(whole.snapshot)
        task = Task.of(history, limit=min(MAX_QUERIES, max(50, int(HELD_OUT_PER_MINUTE * minutes))))
        gathering = _Gathering(history, seed, corpus.progress)
        queries = as_queries(whole.snapshot, task.queries, fully_encoded(whole.snapshot))
        with corpus_before(whole.snapshot, task.cut) as earlier:
            engine = Engine(earlier)
            found = gathering.examples(engine, periods(history, task.cut), began + EARLIER_DUE * 60 * minutes)
            if not any(example.cited.any() for example in found):
                raise CorpusError(f"no document from before {task.cut} cites an earlier one: there is nothing to learn")
            with_metric = _metric_helps(found)
            trained = _fitted(engine, history, found, with_metric, task.cut)
            both = (
                runs.engine_run(engine, queries, Scope(), r.score, corpus.progress) for r in (default_ranker(), trained)
            )
            old, new = (metrics.per_query(run, task.relevant)["ap"] for run in both)
        confidence = float((metrics.resampled_means(new - old) > 0).mean())
        if adopted := confidence >= MIN_CONFIDENCE:
            end = date.fromordinal(min(history.citing_dates()[-1].toordinal() + 1, date.max.toordinal()))
            later = [(max(start, task.cut), until) for start, until in periods(history, end) if until > task.cut]
            found += gathering.examples(whole, later, began + LATER_DUE * 60 * minutes)
            trained = replace(_fitted(whole, history, found, with_metric, end), earlier=trained)
    if adopted:
        _adopt(corpus, trained, model)
    means = (float(scores.to_numpy().mean()) for scores in (old, new))
    return Training(
        adopted, next(means), next(means), confidence, len(queries), task.cut, with_metric, gathering.cut_short
    )


def _history(snapshot: Snapshot) -> History:
    """On what a tuned encoder has learned by heart, the ranker would learn to trust it too much."""
    tuned_until = trained_until(Model.of(snapshot.settings)) if snapshot.counts.vectors else None
    history = History(snapshot, after=tuned_until)
    if (citing := len(history.citing_dates())) < MIN_CITING_DOCUMENTS:
        unseen = f" and are later than {tuned_until}, up to which its encoder was trained" if tuned_until else ""
        raise CorpusError(
            f"training needs {MIN_CITING_DOCUMENTS} dated documents that cite others in the corpus{unseen}; "
            f"it has {citing}"
        )
    return history


def _metric_helps(found: Sequence[Example]) -> bool:
    """Judged on the latest examples, by weights from the others."""
    if not any("metric" in example.features for example in found):
        return False
    cut = sorted(example.start for example in found)[int(EARLIER_SHARE * len(found))]
    earlier = [example for example in found if example.start < cut]
    later = [example for example in found if example.start >= cut and "metric" in example.features]
    plain, learned = (Ranker(_weights(earlier, with_metric)) for with_metric in (False, True))
    return sum(_precision(learned, example) - _precision(plain, example) for example in later) > 0


def _precision(ranker: Ranker, example: Example) -> float:
    places = np.flatnonzero(example.cited[np.argsort(-ranker.weigh(example.features), kind="stable")[: metrics.DEPTH]])
    return float((np.arange(1, len(places) + 1) / (places + 1)).sum() / example.relevant)


def _weights(found: Sequence[Example], with_metric: bool) -> Weights:
    of_metric = {name for example in found for name in example.features if name.startswith("metric")}
    return fit_weights(found, default_ranker().weights, without=() if with_metric else of_metric)


def _fitted(engine: Engine, history: History, found: Sequence[Example], with_metric: bool, before: date) -> Ranker:
    return Ranker(_weights(found, with_metric), fit_metric(engine, history, before) if with_metric else None, before)


def _adopt(corpus: Corpus, trained: Ranker, model: Model) -> None:
    with corpus.store.write() as writer:
        if Model.of(writer.snapshot.settings) != model:
            raise CorpusError(f"{corpus.name} was switched to another model during training; train it again")
        writer.write(Changes(blobs={BLOB: trained.stored}))
        writer.optimise()
