"""The telling words that a query and a hit share."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import groupby
from operator import itemgetter

import Stemmer

from antecede.documents.empty_words import EMPTY_WORDS

SHOWN = 6
K1, B = 1.2, 0.75
_WORD = re.compile(r"[^\W_]{2,40}")


def _stem_counts(text: str, stemmer: Stemmer.Stemmer) -> tuple[Counter[str], dict[str, str]]:
    """How often each stem occurs, and its first spelling."""
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for word, count in Counter(_WORD.findall(text.lower())).items():
        if word not in EMPTY_WORDS:
            stem = stemmer.stemWord(word)
            counts[stem] += count
            spellings.setdefault(stem, word)
    return counts, spellings


class Rarity:
    """Inverse document frequency, estimated from a sample's titles and abstracts."""

    def __init__(self, sample: Sequence[str]) -> None:
        stemmer = Stemmer.Stemmer("english", 0)
        self._size = len(sample)
        counts = [_stem_counts(text, stemmer)[0] for text in sample]
        self._seen = Counter(stem for stems in counts for stem in stems)
        self._length = max(1, sum(map(Counter.total, counts)) / max(1, self._size))

    def shared_words(self, pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
        """For each query and document text, the words that say most, in the query's spelling."""
        return [sorted(weights, key=weights.__getitem__, reverse=True)[:SHOWN] for weights in self._shared(pairs)]

    def agreement(self, pairs: Iterable[tuple[str, str]]) -> list[float]:
        """For each query and document text, how much all their shared words say."""
        return [sum(weights.values()) for weights in self._shared(pairs)]

    def bm25(self, pairs: Iterable[tuple[str, str]]) -> Iterator[float]:
        """For each query and document text, its score as if the document were one of the sample."""
        counted = cache(partial(_stem_counts, stemmer=Stemmer.Stemmer("english", 0)))
        for query, document in pairs:
            asked, offered = counted(query)[0], counted(document)[0]
            half_at = K1 * (1 - B + B * offered.total() / self._length)
            yield sum(self.of(stem) * n * offered[stem] / (offered[stem] + half_at) for stem, n in asked.items())

    def marked(self, query: str, texts: Iterable[str]) -> list[list[tuple[str, bool]]]:
        """Each text in pieces, with whether a piece is one of the words that say most of it and the query."""
        texts, stemmer = list(texts), Stemmer.Stemmer("english", 0)
        marked = []
        for text, words in zip(texts, self.shared_words((query, text) for text in texts), strict=True):
            stems = set(stemmer.stemWords(words))
            pieces = re.split(f"({_WORD.pattern})", text)
            runs = groupby(
                ((piece, stemmer.stemWord(piece.lower()) in stems) for piece in pieces if piece), itemgetter(1)
            )
            marked.append([("".join(piece for piece, _ in run), shared) for shared, run in runs])
        return marked

    def telling_words(self, text: str, count: int) -> list[str]:
        counts, spellings = _stem_counts(text, Stemmer.Stemmer("english", 0))
        stems = sorted(counts, key=lambda stem: (-self._weight(stem, counts[stem], counts[stem]), stem))
        return [spellings[stem] for stem in stems[:count]]

    def of(self, stem: str) -> float:
        return math.log((self._size + 2) / (self._seen[stem] + 1))

    def _shared(self, pairs: Iterable[tuple[str, str]]) -> Iterator[dict[str, float]]:
        # A stemmer must not be shared between threads, and costs nothing to make.
        counted = cache(partial(_stem_counts, stemmer=Stemmer.Stemmer("english", 0)))
        for query, document in pairs:
            (asked, spellings), (offered, _) = counted(query), counted(document)
            stems = sorted(asked.keys() & offered.keys())
            yield {spellings[stem]: self._weight(stem, asked[stem], offered[stem]) for stem in stems}

    def _weight(self, stem: str, asked: int, offered: int) -> float:
        return self.of(stem) * math.sqrt(asked) * offered / (offered + 1)
