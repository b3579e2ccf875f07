"""Every measure by its name."""

from collections.abc import Callable
from functools import cached_property

import polars as pl

from antecede.encoder import Model
from antecede.errors import InputError, ModelError
from antecede.extras import require
from antecede.measures import comparisons as by
from antecede.measures.models import LSA_BLOB, METRIC_BLOBS, TOPICS_BLOB, Lsa, Metric, On, Topics
from antecede.measures.protocol import Measure
from antecede.measures.reading import stored_prose
from antecede.measures.rows import Rows
from antecede.measures.sao import structure_sets
from antecede.measures.scoring import SpaceMeasure
from antecede.measures.spaces import CitationSpace, HashSpace, Space, TextSpace, VectorSpace
from antecede.measures.weighting import Usage, term_sets
from antecede.store import Snapshot

# How rare a term is gets counted in a sample of this size, so that no measure reads a whole large corpus.
COUNTED_DOCUMENTS = 20_000


class Measures:
    """The measures of one snapshot, with its stored models. They share the models and the documents they load."""

    def __init__(self, snapshot: Snapshot, seed: int = 0) -> None:
        self.snapshot, self.seed = snapshot, seed
        self._made: dict[str, Measure] = {}

    def measure(self, name: str) -> Measure:
        check_name(name)
        if name not in self._made:
            self._made[name] = SpaceMeasure(*_RECIPES[name](self))
        return self._made[name]

    @cached_property
    def topics(self) -> Topics:
        return Topics.from_bytes(self._blob(TOPICS_BLOB, "topics", "topics"))

    @cached_property
    def lsa(self) -> Lsa:
        return Lsa.from_bytes(self._blob(LSA_BLOB, "LSA model", "topics"))

    def metric(self, on: On) -> Metric:
        command = "metric" if on == "topics" else "metric --on vectors"
        metric = Metric.from_bytes(self._blob(METRIC_BLOBS[on], f"metric on {on}", command))
        if metric.basis != self.basis(on):
            raise ModelError(f"the corpus's {on} are not those that its metric was learned on; {_run(command)}")
        return metric

    def basis(self, on: On) -> str:
        """What tells these topics, or this encoder's vectors, from all others."""
        if on == "topics":
            return self.topics.digest
        model = Model.of(self.snapshot.settings)
        return f"{model.revision} {model.precision}"

    def space(self, on: On) -> Space:
        return self._topic_space if on == "topics" else self._vector_space

    def _counted(self) -> pl.Series:
        """The documents in which the use of terms is counted."""
        return self.snapshot.sample(COUNTED_DOCUMENTS, ["id"])["id"]

    def _citers(self) -> pl.Series | None:
        """The documents whose citations may be seen, if not all may."""
        return None

    @cached_property
    def _vector_space(self) -> Space:
        return VectorSpace(self.snapshot)

    @cached_property
    def _topic_space(self) -> Space:
        require("topics", "this measure", "numba")
        return self._text(self.topics.embed)

    @cached_property
    def _term_space(self) -> Space:
        return self._text(term_sets)

    def _text(self, embed: Callable[[pl.DataFrame], Rows]) -> Space:
        return TextSpace(self.snapshot, embed)

    def _usage(self, by_owner: bool) -> Usage:
        return Usage.of(stored_prose(self.snapshot, self._counted()), by_owner)

    def _learned(self, on: On) -> tuple[Space, by.Comparison]:
        metric = self.metric(on)
        return self.space(on), by.Bilinear(metric.weights, metric.centre)

    def _blob(self, name: str, what: str, command: str) -> bytes:
        if not (stored := self.snapshot.blob(name)):
            raise ModelError(f"the corpus has no {what} yet; {_run(command)}")
        return stored


def _run(command: str) -> str:
    return f"run `antecede train CORPUS {command}`"


_RECIPES: dict[str, Callable[[Measures], tuple[Space, by.Comparison]]] = {
    "cosine": lambda m: (m.space("vectors"), by.UnitProduct()),
    "tfidf": lambda m: (m._text(m._usage(by_owner=False).tfidf), by.PRODUCT),
    "lsa": lambda m: (m._text(m.lsa.embed), by.UnitProduct()),
    "jaccard": lambda m: (m._term_space, by.JACCARD),
    "inclusion": lambda m: (m._term_space, by.INCLUSION),
    "keywords": lambda m: (m._text(m._usage(by_owner=True).keywords), by.PRODUCT),
    "sao": lambda m: (m._text(structure_sets), by.JACCARD),
    "coupling": lambda m: (CitationSpace(m.snapshot, "source", m._citers()), by.SALTON),
    "cocitation": lambda m: (CitationSpace(m.snapshot, "target", m._citers()), by.SALTON),
    "topic-cosine": lambda m: (m.space("topics"), by.Cosine()),
    "topic-l1": lambda m: (m.space("topics"), by.Distance(1)),
    "topic-l2": lambda m: (m.space("topics"), by.Distance(2)),
    "topic-kl": lambda m: (m.space("topics"), by.Divergence()),
    "oasis": lambda m: m._learned("topics"),
    "oasis-vectors": lambda m: m._learned("vectors"),
    "random": lambda m: (HashSpace(m.seed), by.Chance()),
}
NAMES = tuple(_RECIPES)


def check_name(name: str) -> None:
    if name not in NAMES:
        raise InputError(f"there is no measure {name!r}; choose from {', '.join(NAMES)}")


def measure(name: str, snapshot: Snapshot) -> Measure:
    """One measure, with the corpus's stored models. For several, `Measures` saves work."""
    return Measures(snapshot).measure(name)
