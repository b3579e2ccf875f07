"""Training topics and a metric, and storing them in the corpus."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from antecede.corpus import Corpus
from antecede.errors import CorpusError, ModelError
from antecede.evaluation.graph import CitationGraph
from antecede.learning import heat_map as drawing
from antecede.learning.fitting import TOPICS, Fitter
from antecede.learning.metric import Examples, MetricSettings, check_citations
from antecede.learning.triplets import draw_triplets
from antecede.measures import Measures
from antecede.measures.models import LSA_BLOB, METRIC_BLOBS, TOPICS_BLOB, Metric, On
from antecede.progress import Progress
from antecede.store import Changes

HELD_OUT_SHARE = 0.2
HELD_OUT_TRIPLETS = 20_000


@dataclass(frozen=True)
class TopicTraining:
    labels: list[str]
    """One for each topic, the largest topic first."""
    words: list[list[str]]
    """Each topic's most telling words."""
    abstracts: int
    """How many the topics were fitted to."""
    outdated_metric: bool
    """The corpus has a metric on other topics, which must now be trained again."""


@dataclass(frozen=True)
class MetricTraining:
    """The accuracies are the shares of right triplets, for citing documents that were held out with their families."""

    on: On
    triplets: int
    accuracy: float
    identity_accuracy: float
    """With W as the identity: the cosine of topics, or of centred vectors."""
    held_out: int
    topics: TopicTraining | None
    """Set if the corpus had no topics, so that they were trained first."""
    heat_map: Path | None


def train_topics(corpus: Corpus, topics: int = TOPICS, seed: int = 0) -> TopicTraining:
    """Fit LDA, and LSA with it, to the corpus's English abstracts, for the `topic-*` and `lsa` measures."""
    with corpus.engine() as engine:
        snapshot = engine.snapshot
        fitter = Fitter(snapshot, CitationGraph.of(snapshot), seed, corpus.progress, topics=topics)
        blobs, metric = _topic_blobs(fitter), snapshot.blob(METRIC_BLOBS["topics"])
    _store(corpus, blobs)
    return _described(fitter, outdated_metric=bool(metric and not _was_learned_on(metric, fitter.topics.digest)))


def train_metric(
    corpus: Corpus,
    on: On = "topics",
    triplets: int | None = None,
    c: float = 0.01,
    psd: bool = False,
    heat_map: str | os.PathLike[str] | None = None,
    seed: int = 0,
) -> MetricTraining:
    """Learn OASIS from the corpus's citations, for the `oasis` or `oasis-vectors` measure.

    It is judged without a fifth of the citing documents, then learned from all and stored, whatever the verdict.
    `triplets` is a million on topics and 100,000 on vectors unless given. `heat_map` names a file to draw W in.
    """
    settings = MetricSettings(on, triplets, c, psd, seed)
    picture = None if heat_map is None else Path(heat_map)
    if picture:
        drawing.check_file(picture)
    with corpus.engine() as engine:
        snapshot = engine.snapshot
        graph = CitationGraph.of(snapshot)
        check_citations(graph.links)
        needs_topics = on == "topics" and not snapshot.blob(TOPICS_BLOB)
        fitter = Fitter(snapshot, graph, seed, corpus.progress) if needs_topics else None
        measures = fitter or Measures(snapshot)
        examples = Examples.of(graph, measures.space(on), settings)
        accuracies = _judged(examples, graph, corpus.progress)
        metric = examples.metric(graph, measures.basis(on), corpus.progress)
        blobs = {METRIC_BLOBS[on]: metric.to_bytes(), **(_topic_blobs(fitter) if fitter else {})}
        labels = measures.topics.labels if on == "topics" else None
    _store(corpus, blobs)
    if picture:
        drawing.draw(metric.weights, labels, picture)
    return MetricTraining(on, settings.count, *accuracies, _described(fitter) if fitter else None, picture)


def _judged(examples: Examples, graph: CitationGraph, progress: Progress) -> tuple[float, float, int]:
    from antecede.learning.oasis import margins, share_right

    random = np.random.default_rng(examples.settings.seed)
    citing = examples.citing
    held_out: pl.Series = citing.gather(random.permutation(len(citing))[: round(HELD_OUT_SHARE * len(citing))])
    tests = draw_triplets(graph, examples.ids, HELD_OUT_TRIPLETS, random, held_out)
    try:
        oasis = examples.fit(graph.without(held_out), progress)
    except CorpusError as error:
        raise CorpusError(f"without a fifth of the citing documents and their families, {error}") from error
    identity = np.eye(oasis.n_features_in_, dtype=np.float32)
    learned, plain = (share_right(margins(weights, examples.points, tests)) for weights in (oasis.weights_, identity))
    return learned, plain, len(held_out)


def _was_learned_on(metric: bytes, basis: str) -> bool:
    try:
        return Metric.from_bytes(metric).basis == basis
    except ModelError:
        return False


def _topic_blobs(fitter: Fitter) -> dict[str, bytes]:
    return {TOPICS_BLOB: fitter.topics.to_bytes(), LSA_BLOB: fitter.lsa.to_bytes()}


def _described(fitter: Fitter, outdated_metric: bool = False) -> TopicTraining:
    return TopicTraining(fitter.topics.labels, fitter.topics.words, fitter.abstracts.counts.shape[0], outdated_metric)


def _store(corpus: Corpus, blobs: dict[str, bytes]) -> None:
    with corpus.store.write() as writer:
        writer.write(Changes(blobs=blobs))
        writer.optimise()
