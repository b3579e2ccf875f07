"""The telling words that a query and a hit share."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, partial

import Stemmer

SHOWN = 6
# English function words and the drafting formulas of patents and papers, which tell a reader nothing.
EMPTY_WORDS = frozenset(
    """
    a about above according across adapted after against all along also among an and another any apparatus approach
    are around arranged as at based be because been before being below between both but by can capable claim claimed
    claims comprise comprises comprising configured could described device disclosed disclosure discloses do does
    during each either embodiment embodiments example first for from further had has have having herein how however
    if in include included includes including into invention is it its least like made may means method methods more
    most much new no nor not novel of off on once one only onto or other our out over paper per plurality present
    presented propose proposed provide provided provides providing relates respective respectively said same second
    set several shall should show shown so some such system systems than that the their them then there thereby
    therefor therein thereof thereto these they third this those through thus to too toward towards two under until
    up upon use used uses using various very via was we well were what when where whereby wherein whether which
    while whose will with within without would
    """.split()  # noqa: SIM905
)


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

    def _weight(self, stem: str, asked: int, offered: int) -> float:
        return math.log((self._size + 2) / (self._seen[stem] + 1)) * math.sqrt(asked) * offered / (offered + 1)
