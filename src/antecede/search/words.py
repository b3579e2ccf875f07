"""The telling words that a query and a hit share."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, partial

import Stemmer

from antecede.documents.empty_words import EMPTY_WORDS

SHOWN = 6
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
        self._seen = Counter(stem for text in sample for stem in _stem_counts(text, stemmer)[0])

    def shared_words(self, pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
        """For each query and document text, the words that say most, in the query's spelling."""
        # A stemmer must not be shared between threads, and costs nothing to make.
        counted = cache(partial(_stem_counts, stemmer=Stemmer.Stemmer("english", 0)))
        shared = []
        for query, document in pairs:
            (asked, spellings), (offered, _) = counted(query), counted(document)
            weights = {stem: self._weight(stem, asked[stem], offered[stem]) for stem in asked.keys() & offered.keys()}
            shared.append([spellings[stem] for stem in sorted(weights, key=lambda s: (-weights[s], s))[:SHOWN]])
        return shared

    def telling_words(self, text: str, count: int) -> list[str]:
        counts, spellings = _stem_counts(text, Stemmer.Stemmer("english", 0))
        stems = sorted(counts, key=lambda stem: (-self._weight(stem, counts[stem], counts[stem]), stem))
        return [spellings[stem] for stem in stems[:count]]

    def of(self, stem: str) -> float:
        return math.log((self._size + 2) / (self._seen[stem] + 1))

    def _weight(self, stem: str, asked: int, offered: int) -> float:
        return self.of(stem) * math.sqrt(asked) * offered / (offered + 1)
