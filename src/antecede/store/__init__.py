"""Where a corpus lives."""

import os
from pathlib import Path

from antecede.errors import CorpusError
from antecede.store.protocol import Changes, Counts, Snapshot, Store, Writer
from antecede.store.where import EVERYTHING, Cutoff, Where

__all__ = ["EVERYTHING", "Changes", "Counts", "Cutoff", "Snapshot", "Store", "Where", "Writer", "store_at"]


def store_at(location: str | os.PathLike[str]) -> Store:
    """The store at `location`, which need not exist yet."""
    if "://" in str(location) or not str(location).strip():
        raise CorpusError(f"a corpus is a folder on this machine, and {str(location)!r} is not one")
    from antecede.store.lance import LanceStore

    return LanceStore(Path(location))
