"""Whether two lists of names have a person in common, however each source writes a name."""

import re
from collections.abc import Sequence
from functools import lru_cache

from antecede.documents.terms import name_words

_INITIALS = re.compile(r"\b[A-Z]{2,3}\b")
_COUNTRY = re.compile(r"\[[A-Z]{2}\]|\([^)]*\)")
_TITLES = frozenset({"jr", "sr", "ii", "iii", "dr", "prof", "phd"})

Name = tuple[str, ...]


def shared_people(inventors: Sequence[str], authors: Sequence[str]) -> list[str] | None:
    """The inventors who are authors too. None if either list is empty, or they are in different scripts."""
    ours, theirs = ([_words(name) for name in names] for names in (inventors, authors))
    if not _scripts(ours) & _scripts(theirs):
        return None
    return [name for name, words in zip(inventors, ours, strict=True) if any(_agree(words, one) for one in theirs)]


@lru_cache(100_000)
def _words(name: str) -> Name:
    name = _COUNTRY.sub(" ", name)
    if not name.isupper() and "," not in name:  # PubMed's "Smith JA"
        head, _, last = name.strip().rpartition(" ")
        name = f"{head} {' '.join(last)}" if _INITIALS.fullmatch(last) else name
    return tuple(word for word in name_words(name) if word not in _TITLES)


def _scripts(names: Sequence[Name]) -> set[bool]:
    return {words[0].isascii() for words in names if words}


def _agree(one: Name, other: Name) -> bool:
    """One word in full, which is taken for the surname, and a given name or its initial."""
    common = set(one) & set(other)
    if not common:
        return False
    if sorted(one) == sorted(other):
        return True
    for surname in (word for word in common if len(word) > 1):
        ours, theirs = ([word for word in name if word != surname] for name in (one, other))
        if ours and theirs and _same_given_name(ours, theirs):
            return True
    return False


def _same_given_name(ours: list[str], theirs: list[str]) -> bool:
    spelled = [{word for word in words if len(word) > 1} for words in (ours, theirs)]
    if all(spelled):
        return spelled[0] <= spelled[1] or spelled[1] <= spelled[0] or "".join(ours) == "".join(theirs)
    return ours[0][0] == theirs[0][0]
