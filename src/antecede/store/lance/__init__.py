"""The embedded store: LanceDB tables in a folder, and a manifest that commits them together."""

import os

os.environ.setdefault("LANCEDB_LOG", "off")  # its faults reach us as exceptions; read once, on import

from antecede.store.lance.store import LanceStore

__all__ = ["LanceStore"]
