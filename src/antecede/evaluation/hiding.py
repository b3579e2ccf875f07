"""Keeping the answers from whatever is being judged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import polars as pl

from antecede.evaluation.graph import CitationGraph
from antecede.store import EVERYTHING, Snapshot, Where


def relatives(graph: CitationGraph, ids: pl.Series) -> pl.DataFrame:
    """`query`, a row of `ids`, and `id`: for each, what `CitationGraph.without` would drop. Null has no relatives."""
    found = ids.to_frame("id").select(query=pl.int_range(pl.len()), id="id").drop_nulls()
    for key in ("family", "abstract", "family"):
        keys = graph.documents.select("id", key)
        shared = found.join(keys, "id").select("query", key).unique().join(keys, key).select("query", "id")
        found = pl.concat([found, shared]).unique()
    return found.sort("query", "id")


def blinded(snapshot: Snapshot, visible: pl.Expr) -> Snapshot:
    """The corpus with no trained models, and only the citations whose `source` and `target` are `visible`."""
    return cast(Snapshot, _Blinded(snapshot, visible))


def of_kinds(snapshot: Snapshot, kinds: tuple[str, ...]) -> Snapshot:
    """The corpus for one who only scans it, with no documents of other kinds."""
    return cast(Snapshot, _OfKinds(snapshot, kinds))


@dataclass(eq=False)
class _View:
    whole: Snapshot

    def __getattr__(self, name: str) -> Any:
        return getattr(self.whole, name)


@dataclass(eq=False)
class _Blinded(_View):
    visible: pl.Expr

    def blob(self, name: str) -> None:
        return None

    def citations(self, by: Any, values: Any, columns: Sequence[str]) -> pl.DataFrame:
        return self.whole.citations(by, values, _with_ends(columns)).filter(self.visible).select(columns)

    def scan_citations(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        for rows in self.whole.scan_citations(_with_ends(columns)):
            yield rows.filter(self.visible).select(columns)


@dataclass(eq=False)
class _OfKinds(_View):
    kinds: tuple[str, ...]

    def scan(self, columns: Sequence[str], where: Where = EVERYTHING) -> Iterator[pl.DataFrame]:
        return self.whole.scan(columns, replace(where, kinds=self.kinds))


def _with_ends(columns: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*columns, "source", "target"]))
