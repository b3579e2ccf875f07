"""The corpora that a user can name."""

from collections.abc import Sequence
from functools import lru_cache

from antecede.corpus import Corpus
from antecede.search.together import Together
from antecede.server.refusals import RefusalError
from antecede.server.uploads import Uploads
from antecede.store import store_at

PUBLIC = "public"
RESERVED = (PUBLIC, "patents", "publications", "other")
KEPT_OPEN = 16

Places = tuple[tuple[str, str], ...]
"""The name and the location of each corpus."""


class Shelf:
    def __init__(self, served: str, uploads: Uploads) -> None:
        self._served, self._uploads = served, uploads
        self.public = opened(((PUBLIC, served),))
        self._single = lru_cache(KEPT_OPEN)(lambda place: opened((place,)))
        self._several = lru_cache(KEPT_OPEN)(lambda places: together([self._one(place) for place in places]))

    def places(self, user: str, names: Sequence[str]) -> Places:
        ordered = sorted(set(names), key=lambda name: (name != PUBLIC, name))
        places = [(name, self._served if name == PUBLIC else self._uploads.location(user, name)) for name in ordered]
        for name, folder in places:
            if name != PUBLIC and not store_at(folder).exists():
                raise RefusalError(409, f"the corpus {name} has no documents yet")
        return tuple((name, str(folder)) for name, folder in places)

    def corpus(self, user: str, names: Sequence[str]) -> Corpus:
        places = self.places(user, names)
        return self._one(places[0]) if len(places) == 1 else self._several(places)

    def forget(self) -> None:
        """Let go of what a deleted corpus left in memory."""
        self._single.cache_clear()
        self._several.cache_clear()

    def _one(self, place: tuple[str, str]) -> Corpus:
        return self.public if place[0] == PUBLIC else self._single(place)


def opened(places: Places) -> Corpus:
    """Under the names that users know, so that no message gives a path away."""
    return together([Corpus(store_at(folder), name) for name, folder in places])


def together(corpora: Sequence[Corpus]) -> Corpus:
    whole, *others = corpora
    for other in others:
        whole = Corpus(Together(whole.store, other.store), f"{whole.name} and {other.name}")
    return whole
