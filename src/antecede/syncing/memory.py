"""What a corpus follows, and how far it has come."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

import polars as pl

from antecede.corpus import Corpus
from antecede.errors import CorpusError, InputError
from antecede.sources.service import Selection
from antecede.store import Changes, Snapshot

FORMAT = 1
BLOB = "subscriptions"
FOLDER = "folder"
LISTED = pl.Schema(
    {
        "number": pl.Int64(),
        **dict.fromkeys(("source", "follows", "since"), pl.String()),
        "limit": pl.Int64(),
        "synced": pl.String(),
        "up_to_date": pl.Boolean(),
    }
)


@dataclass
class Subscription:
    source: str
    """A service's name, or `FOLDER`."""
    selection: Selection = field(default_factory=Selection)
    ids: list[str] = field(default_factory=list)
    folder: str = ""
    since: str | None = None
    limit: int | None = None
    number: int = 0
    """0 until the corpus remembers it."""
    synced: str | None = None
    up_to_date: bool = False
    position: dict[str, Any] = field(default_factory=dict)

    @property
    def follows(self) -> str:
        if self.ids:
            return ", ".join(self.ids[:2]) + (f" and {len(self.ids) - 2:,} more" if len(self.ids) > 2 else "")
        asked = (self.folder, self.selection.query, " or ".join(self.selection.classes), self.selection.filter)
        return "; ".join(filter(None, asked))

    def is_same(self, other: Subscription) -> bool:
        return all(getattr(self, part) == getattr(other, part) for part in ("source", "selection", "ids", "folder"))


def remembered(corpus: Corpus) -> list[Subscription]:
    if not corpus.store.exists():
        return []
    with corpus.store.read() as snapshot:
        return _read(snapshot)


def remember(corpus: Corpus, subscription: Subscription) -> None:
    """Store its position. One that was forgotten while it ran stays forgotten."""
    with _editing(corpus) as all_of_them:
        for place, other in enumerate(all_of_them):
            if other.is_same(subscription):
                subscription.number = other.number
                all_of_them[place] = subscription
        if not subscription.number:
            subscription.number = 1 + max((other.number for other in all_of_them), default=0)
            all_of_them.append(subscription)


def subscriptions(corpus: Corpus) -> pl.DataFrame:
    """What the corpus follows, a row each."""
    return pl.DataFrame([{name: getattr(one, name) for name in LISTED} for one in remembered(corpus)], LISTED)


def unsubscribe(corpus: Corpus, *numbers: int) -> None:
    """Forget subscriptions by their numbers, and keep their documents. If one is unknown, none goes."""
    if unknown := set(numbers) - {one.number for one in remembered(corpus)}:
        raise InputError(f"{corpus.name} has no subscription {min(unknown)}; list them to see their numbers")
    with _editing(corpus) as all_of_them:
        all_of_them[:] = [one for one in all_of_them if one.number not in numbers]


def check_format(stamp: int) -> None:
    if stamp > FORMAT:
        raise CorpusError(f"the corpus was synced in format {stamp}, but this Antecede knows {FORMAT}: upgrade it")


@contextmanager
def _editing(corpus: Corpus) -> Iterator[list[Subscription]]:
    """Reads and writes under one lock, so that two syncs keep each other's positions."""
    with corpus.store.write() as writer:
        all_of_them = _read(writer.snapshot)
        yield all_of_them
        content = {"format": FORMAT, "subscriptions": [asdict(one) for one in all_of_them]}
        writer.write(Changes(blobs={BLOB: json.dumps(content).encode()}))


def _read(snapshot: Snapshot) -> list[Subscription]:
    if (blob := snapshot.blob(BLOB)) is None:
        return []
    content = json.loads(blob)
    check_format(content["format"])
    return [Subscription(**(one | {"selection": _selection(**one["selection"])})) for one in content["subscriptions"]]


def _selection(query: str, classes: list[str], filter: str) -> Selection:
    return Selection(query, tuple(classes), filter)
