"""The words that an element of a claim asks for, and how many of them a passage has."""

import re
import threading
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, pairwise

import numpy as np
import Stemmer
from scipy import sparse

from antecede.analysis.claims.vocabulary import KINDRED, SILENT
from antecede.documents.claim_elements import Element
from antecede.documents.empty_words import EMPTY_WORDS
from antecede.documents.terms import UNSPACED
from antecede.search.words import Rarity

Needs = Mapping[str, float]
"""An element's stems, with weights that sum to 1. Those of alternatives are one need, as "glucos|lactos"."""
type Shares = sparse.csc_array
"""A row for each element and a column for each passage."""

# In "a fan inside the housing" the fan is what the element adds: an earlier one brought in the housing.
REPEATED_WEIGHT = 0.35
# An element names its thing first, and qualifies it afterwards.
LEADING_WORDS, LEADING_WEIGHT = 2, 2.0
KINDRED_CREDIT = 0.75

WORD = rf"[{UNSPACED}]|[^\W\d_{UNSPACED}][^\W_{UNSPACED}]+"
# A number counts only as part of a name, as in "CD4" or "miR-24": whether 30 lies in a claimed range is not a word.
_TOKEN = re.compile(rf"{WORD}|(?<=[^\W\d]-)\d+|\b\dd\b")
_SIGNS = re.compile(r"\s?\(\s*\d{1,4}\s?[a-z'\u2032]?(?:\s*[,;-]\s*\d{1,4}\s?[a-z'\u2032]?)*\s*\)")
_REFERENCE = re.compile(r"(?: of| according to| as \w+ in)?(?: any(?: one)? of)? claims? \d+(?:(?:,| or| to|-) ?\d+)*")
_SPELLINGS = (
    (re.compile(r"(?<=\w{3})([iy])s(?=e[drs]?$|ers$|ing$|ations?$)"), r"\1z"),
    (re.compile(r"(?<=\w{3})our(?=s?$|ed$|ing$)"), "or"),
    (re.compile(r"(?<=\w[bt])re(?=s?$)"), "er"),
    (re.compile(r"^drier"), "dryer"),
    (re.compile(r"^aluminium"), "aluminum"),
)
_DENIAL = r"\b(?:no|without|lacks?|lacking|omits?|(?:free|devoid|instead) of|rather than|neither|nor)\b"
_DENIES = re.compile(rf"{_DENIAL}|\bnot\b|\bnon\b|-free\b|\babsen|\bprevent|\bavoid|\bexclud")
_DENIED = re.compile(
    rf"(?:{_DENIAL}"
    r"|(?:\bnot|n't) (?:have|use|include|contain|comprise|need|require))"
    r"(?! (?:more|less|longer|greater|limit|depart))"
    r"(?: (?!(?:and|but|so|in|on|at|to|for|is|are|was|with|when|while|which|that|because|as|by|from)\b)[\w-]+){1,6}"
)
_CHOICE = re.compile(
    r"(?:group consisting of|selected from(?! (?:the|a) group)"
    r"|\b(?:one|more) of(?! (?:the|said|which)\b)|:(?=.*; or ))(.+)"
)
_local = threading.local()


def wording(element: str) -> str:
    """An element without its reference signs and its pointers to other claims, which no other document shares."""
    text = re.sub(r"\bsaid\b", "the", _REFERENCE.sub("", _SIGNS.sub("", element)))
    return re.sub(r"^where(?:in|by) |,? (?:which )?compris(?:ing|es)$", "", text)


def stems(text: str, silent: frozenset[str] = SILENT) -> list[str]:
    """Of the words that tell something, once each."""
    return list(dict.fromkeys(stem(word) for word in _tokens(text) if word not in silent))


def needs_of(claim: Sequence[Element], rarity: Rarity) -> list[Needs]:
    """For each element of one claim, in order. Rare words weigh more."""
    needs: list[Needs] = []
    earlier: set[str] = set()
    for element in claim:
        text = wording(element.text)
        words = stems(text) or ([] if element.is_preamble else stems(text, EMPTY_WORDS))
        weights = {word: (1 + rarity.of(word)) * (REPEATED_WEIGHT if word in earlier else 1) for word in words}
        weights |= {word: weights[word] * LEADING_WEIGHT for word in words[:LEADING_WORDS] if word not in earlier}
        earlier |= weights.keys()
        if either := [word for word in _alternatives(text) if word in weights]:
            weights["|".join(either)] = max([weights.pop(word) for word in either])
        total = sum(weights.values())
        needs.append({word: weight / total for word, weight in weights.items()})
    return needs


def shares(elements: Sequence[str], needs: Sequence[Needs], passages: Iterable[str]) -> Shares:
    """For each element and passage, the weight of the element's words that the passage has: 1 for all.

    "It has no heater" counts against a heater, except for an element that rules something out itself.
    """
    columns = {word: column for column, word in enumerate({word: None for need in needs for word in need})}
    # "Hairdryer" offers both "hair" and "dryer".
    halves = {first + second: (first, second) for text in elements for first, second in _stem_pairs(_tokens(text))}
    size = len(columns)

    meets, kindred = defaultdict(list), defaultdict(list)
    for need, column in columns.items():
        for word in need.split("|"):
            meets[word].append(column)
            kindred[kin(word)].append(column)

    def offered(text: str) -> dict[int, float]:
        tokens = _tokens(text)
        own = set(map(stem, set(tokens)))
        split = (stem(half) for word in own & halves.keys() for half in halves[word])
        spellings = chain(own, map("".join, _stem_pairs(tokens)), split)
        same = (column for word in meets.keys() & spellings for column in meets[word])
        near = (column for word in kindred.keys() & map(kin, own) for column in kindred[word])
        return dict.fromkeys(near, KINDRED_CREDIT) | dict.fromkeys(same, 1.0)

    def row(passage: str) -> dict[int, float]:
        """Two sets of columns: the words that it affirms, and all that it says."""
        affirming, denials = _DENIED.subn(" of ", passage.lower())
        said = offered(passage)
        affirmed = {column: -credit for column, credit in said.items()} | offered(affirming) if denials else said
        return affirmed | {size + column: credit for column, credit in said.items()}

    starts = (size * bool(_DENIES.search(text.lower())) for text in elements)
    asked = [{at + columns[word]: need[word] for word in need} for at, need in zip(starts, needs, strict=True)]
    return (_matrix(list(map(row, passages)), 2 * size) @ _matrix(asked, 2 * size).T).T.tocsc()


def marked(passage: str, element: str) -> list[tuple[str, bool]]:
    """The passage in pieces, each with whether it is a word of the element."""
    words = _tokens(wording(element))
    wanted = set(map(kin, chain(stems(wording(element)), map("".join, _stem_pairs(words)))))
    pieces = re.split(r"([^\W_]+)", passage)
    return [(piece, piece.lower() not in SILENT and kin(stem(piece.lower())) in wanted) for piece in pieces if piece]


def lacking(passage: str, element: str) -> list[str]:
    """The element's words for which the passage has nothing: what a reader should check first."""
    words = list({stem(word): word for word in _tokens(wording(element)) if word not in SILENT}.items())
    found = shares([element] * len(words), [{word: 1.0} for word, _ in words], [passage]).toarray()
    absent = {word: spelling for (word, spelling), share in zip(words, found, strict=True) if share[0] <= 0}
    either = set(_alternatives(wording(element)))
    return [spelling for word, spelling in absent.items() if word not in either or either <= absent.keys()]


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    for british, american in _SPELLINGS:
        word = british.sub(american, word)
    if not hasattr(_local, "stemmer"):  # one must not be shared between threads
        _local.stemmer = Stemmer.Stemmer("english", 0)
    return str(_local.stemmer.stemWord(word))


@lru_cache(maxsize=200_000)
def kin(word: str) -> str:
    """What a stem shares with those of like meaning, and with its doer or deed: "heater" and "heating"."""
    root = re.sub(r"(?<=\w{4})[eo]r$", "", word)
    return _kindred().get(word) or _kindred().get(root, root)


@cache
def _kindred() -> dict[str, str]:
    return {stem(word): line.split()[0] for line in KINDRED.strip().splitlines() for word in line.split()}


def _alternatives(element: str) -> list[str]:
    """The stems that tell a list's alternatives apart. Any one of them meets the list."""
    found = _CHOICE.search(element)
    items = [set(stems(item)) for item in re.split(r"[,;]|\b(?:and|or)\b", found[1])] if found else []
    counts = Counter(word for item in items for word in item)
    return sorted(word for word, count in counts.items() if count == 1) if sum(map(bool, items)) > 1 else []


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFKC", text).lower())


def _stem_pairs(tokens: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Neighbouring words, as the two halves of the stem that they would have if written as one."""
    return ((first, stem(second)) for first, second in pairwise(tokens) if first not in SILENT)


def _matrix(rows: Sequence[Mapping[int, float]], width: int) -> sparse.csr_array:
    values = np.array([value for row in rows for value in row.values()], np.float32)
    columns = np.array([column for row in rows for column in row], np.int64)
    return sparse.csr_array((values, columns, np.cumsum([0, *map(len, rows)])), (len(rows), max(1, width)))
