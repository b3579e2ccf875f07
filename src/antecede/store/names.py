"""Stored documents by any id that they go by."""

from collections.abc import Sequence

import polars as pl

from antecede.store.protocol import Snapshot


def named(snapshot: Snapshot, numbers: pl.Series, columns: Sequence[str]) -> pl.DataFrame:
    """The documents whose own number, or one of whose other ids, is among `numbers`. `columns` includes `id`."""
    found = [snapshot.get("number", numbers, columns), snapshot.get("other_ids", numbers, columns)]
    return pl.concat(found).unique("id", maintain_order=True)


def under_every_name(documents: pl.DataFrame) -> pl.DataFrame:
    """The rows, then one for each other id, as its `key` and `number`: an application's first publication first."""
    others = documents.explode("other_ids").drop_nulls("other_ids").sort("dated", "id", nulls_last=True)
    others = others.with_columns(key="other_ids", number="other_ids")
    return pl.concat([documents.drop("other_ids"), others.drop("other_ids")])
