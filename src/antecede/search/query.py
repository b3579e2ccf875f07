"""A query as the passages that are searched."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from antecede.documents.passages import PASSAGE_CHARACTERS, passages
from antecede.encoder import Encoder
from antecede.errors import InputError
from antecede.search.filters import valid_text

MAX_QUERY_CHARACTERS = 2_000_000
# The longest abstracts stay whole, as they are in the corpus.
WHOLE_CHARACTERS = 4_000
CHARACTERS_PER_TOKEN = 4
MAX_REPEATS = 3


@dataclass(frozen=True)
class Query:
    passages: Sequence[str]
    encoded: NDArray[np.float32] | Future[NDArray[np.float32]] | None = None
    added_words: str = ""
    """From documents that the user marked as relevant."""

    @property
    def vectors(self) -> NDArray[np.float32] | None:
        """A row for each passage; None to search by words and citations alone."""
        return self.encoded.result() if isinstance(self.encoded, Future) else self.encoded

    def keywords(self) -> Sequence[str]:
        """What BM25 gets of each passage. It counts every repeat, so boilerplate would drown the other passages."""
        own = self.passages if len(self.passages) == 1 else map(_with_few_repeats, self.passages)
        return [f"{words} {self.added_words}" for words in own]

    def without_vectors(self) -> Query:
        return replace(self, encoded=None)


def make_queries(texts: Sequence[tuple[str | None, str | None]], encoder: Encoder | None) -> list[Query]:
    """Queries for pairs of title and body, all encoded in one call."""
    queries = [Query(_passages(title, body, encoder)) for title, body in texts]
    if encoder is None or not queries:
        return queries
    if len(queries) == 1:  # it takes one core, and BM25 can use another meanwhile
        aside = ThreadPoolExecutor(1)
        encoded = aside.submit(copy_context().run, encoder.encode, queries[0].passages)
        aside.shutdown(wait=False)
        return [replace(queries[0], encoded=encoded)]
    vectors = encoder.encode([passage for query in queries for passage in query.passages])
    ends = np.cumsum([len(query.passages) for query in queries])[:-1]
    return [replace(query, encoded=rows) for query, rows in zip(queries, np.split(vectors, ends), strict=True)]


def vector_query(vector: ArrayLike, size: int) -> Query:
    """A query that has only a direction."""
    given = np.asarray(vector, np.float64)
    if given.shape != (size,):
        raise InputError(f"the corpus's vectors have {size} numbers, and this one has {given.size}")
    if not np.isfinite(given).all() or not given.any():
        raise InputError("a vector needs finite numbers, and not only zeros")
    given = given / np.abs(given).max()  # so that no square overflows
    return Query([""], (given / np.linalg.norm(given)).astype(np.float32)[None])


def check_text(text: str, name: str = "the query") -> None:
    if len(text) > MAX_QUERY_CHARACTERS:
        raise InputError(f"{name} has {len(text):,} characters; the limit is {MAX_QUERY_CHARACTERS:,}")
    if not re.search(r"[^\W_]", text):
        raise InputError(f"{name} is empty: it has no words to search for")


def chunks(queries: Sequence[Query], max_passages: int) -> Iterator[Sequence[Query]]:
    start = size = 0
    for end, query in enumerate(queries, 1):
        size += len(query.passages)
        if size >= max_passages or end == len(queries):
            yield queries[start:end]
            start, size = end, 0


def _passages(title: str | None, body: str | None, encoder: Encoder | None) -> list[str]:
    text = valid_text(encoder.join(title, body) if encoder else f"{title or ''} {body or ''}").strip()
    fits = min(WHOLE_CHARACTERS, encoder.max_tokens * CHARACTERS_PER_TOKEN) if encoder else WHOLE_CHARACTERS
    return [text] if len(text) <= fits else passages(text, min(fits, PASSAGE_CHARACTERS))


def _with_few_repeats(passage: str) -> str:
    counts = Counter(re.findall(r"\w+", passage.lower()))
    return " ".join(word for word, count in counts.items() for _ in range(min(count, MAX_REPEATS)))
