"""Which documents a question to a store is about."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Cutoff:
    """Prior art was public before this. `first` and `last` differ when only its month or year is known."""

    first: date
    last: date
    filing: date | None = None
    """The query's own filing date, which ends the time in which category P appears."""


@dataclass(frozen=True)
class Where:
    """All fields must hold. Within one, any value will do, except that every `must` phrase is needed."""

    kinds: tuple[str, ...] = ()
    offices: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    owners: tuple[tuple[str, ...], ...] = ()
    """Each is words that one name must have, in any order."""
    people: tuple[tuple[str, ...], ...] = ()
    must: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    after: date | None = None
    """Leaves out what is known to have been published earlier."""
    before: Cutoff | None = None
    """Leaves out what cannot have been public before the cut-off."""
    despite: Cutoff | None = None
    """Keeps only what appeared too late for the cut-off and matters all the same: categories E and P."""
    dated_before: date | None = None
    """The corpus as it stood then, for training."""
    with_text: bool = False


EVERYTHING = Where()
