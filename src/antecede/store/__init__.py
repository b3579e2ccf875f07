"""Where a corpus lives."""

import os
import re
from pathlib import Path

from antecede import extras
from antecede.errors import CorpusError
from antecede.store.protocol import Changes, Counts, Snapshot, Store, Writer
from antecede.store.where import EVERYTHING, Cutoff, Where

__all__ = [
    "EVERYTHING",
    "Changes",
    "Counts",
    "Cutoff",
    "Snapshot",
    "Store",
    "Where",
    "Writer",
    "is_cluster",
    "store_at",
]


def is_cluster(location: str | os.PathLike[str]) -> bool:
    return str(location).lower().startswith("opensearch://")


def store_at(location: str | os.PathLike[str]) -> Store:
    """The store at `location`, which need not exist yet."""
    if is_cluster(location):
        extras.require("cluster", "a corpus on OpenSearch", "orjson")
        from antecede.store.opensearch import ClusterStore
        from antecede.store.opensearch.address import Address

        return ClusterStore(Address.parse(str(location)))
    # A Path has only one slash left.
    if re.match(r"(?i)opensearch:|.*://", str(location)) or not str(location).strip():
        raise CorpusError("a corpus is a folder on this machine, or the text opensearch://host:port/name")
    from antecede.store.lance import LanceStore

    return LanceStore(Path(location))
