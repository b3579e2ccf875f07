"""What every service can do: search a span of publication dates page by page, and look up ids."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any, ClassVar, NamedTuple

from antecede.documents import Batch, Document, Rejection
from antecede.documents.ids import identify
from antecede.documents.terms import class_path
from antecede.errors import AntecedeError, InputError
from antecede.readers.collecting import Found
from antecede.sources.http import Connection, Refused, ServiceError

# More refused ids than this in one request means that the request is at fault, and not the ids.
MOST_REFUSED = 3

Fetched = Found | Batch
Complete = Callable[[Sequence[str]], set[str]]
"""Which of these documents the caller has in full already."""


@dataclass(frozen=True)
class Selection:
    """All parts must hold; any of the classes will do."""

    query: str = ""
    classes: tuple[str, ...] = ()
    filter: str = ""


class Page(NamedTuple):
    records: list[Any]
    total: int
    next: str | None
    """The cursor of the following page."""


class Service(Connection, ABC):
    name: ClassVar[str]
    takes: ClassVar[str]
    """Matches the `Identity.key` of what it can look up. No other id is ever sent."""
    at_once: ClassVar[int] = 100
    """How many ids go in one look-up, and how many records are read together."""
    cap: int | None = None
    """How many hits of one search it gives."""

    @abstractmethod
    def check(self, selection: Selection) -> None:
        """Raise `InputError` for what this service cannot be asked."""

    @abstractmethod
    def page(self, selection: Selection, first: date, last: date, cursor: str | None) -> Page:
        """Hits that were published from `first` to `last`."""

    @abstractmethod
    def read(self, records: list[Any], complete: Complete) -> Iterable[Fetched]:
        """The documents of a page's records."""

    @abstractmethod
    def _look_up(self, keys: list[str]) -> Iterable[Fetched]: ...

    def look_up(self, keys: list[str]) -> list[Fetched]:
        """What it has of these ids. A refused request is halved, so a bad id or a large reply costs no other id."""
        found: list[Fetched] = []
        refused, parts = 0, [keys]
        while parts:
            part = parts.pop()
            try:
                with self.understanding():
                    found += list(self._look_up(part))
            except Refused as error:
                if len(part) > 1:
                    parts += [part[len(part) // 2 :], part[: len(part) // 2]]
                elif (refused := refused + 1) > MOST_REFUSED:
                    raise
                else:
                    found.append(Rejection(self.title, part[0], str(error)))
        return found

    @contextmanager
    def understanding(self) -> Iterator[None]:
        """A reply of another shape than the service's is a failure, never an empty result."""
        try:
            yield
        except AntecedeError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise ServiceError(
                f"{self.title} sent a reply of an unknown shape ({type(error).__name__}); check {self.address_variable}"
            ) from error


def ids_in(found: Iterable[Fetched]) -> Iterator[tuple[str, Sequence[str]]]:
    """Each document's id and other ids."""
    for one in found:
        if isinstance(one, Document):
            yield one.id, one.other_ids
        elif isinstance(one, Batch):
            yield from one.documents.select("id", "other_ids").iter_rows()


def unanswered(keys: Sequence[str], found: Iterable[Fetched]) -> list[str]:
    numbers = {identify(name).number for own, others in ids_in(found) for name in (own, *others)}
    return [key for key in keys if identify(key).number not in numbers]


def patent_class(code: str) -> str:
    """A CPC symbol without blanks, at whatever depth it was given."""
    path = class_path(code)
    if len(path[0]) != 1 or path[0] not in "ABCDEFGHY":
        raise InputError(f"{code!r} is not a CPC class, such as G21C or G21C19/28")
    return path[-1]


def without_filter(selection: Selection) -> None:
    if selection.filter:
        raise InputError("only OpenAlex takes a filter; put it in the query")
