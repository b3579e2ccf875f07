"""Terms weighted by how few documents, or how few owners, use them."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from antecede.measures.rows import Rows, column_of, sets, sparse_rows, unit
from antecede.measures.words import terms


def inverse_frequency(users: pl.Expr, total: int) -> pl.Expr:
    return ((1 + total) / (1 + users)).log() + 1


def term_sets(documents: pl.DataFrame) -> Rows:
    return sets(terms(documents["text"]).select("row", feature="term"), len(documents))


@dataclass(frozen=True)
class Usage:
    """How many of `total` documents or owners use each term. A term that none of them uses is the rarest."""

    users: pl.DataFrame
    total: int

    @classmethod
    def of(cls, documents: Iterable[pl.DataFrame], by_owner: bool) -> Usage:
        """A document with no known owner counts as an owner of its own."""
        owners = pl.col("owner_words").str.split("|").list.filter(pl.element().str.strip_chars() != "")
        alone = pl.concat_list("|" + pl.col("id"))
        user = pl.when(owners.list.len() > 0).then(owners).otherwise(alone) if by_owner else alone
        uses = [pl.DataFrame(schema={"term": pl.String, "user": pl.UInt64})]
        for part in documents:
            users = part.select(user=user).with_row_index("row").explode("user").with_columns(pl.col("user").hash())
            uses.append(terms(part["text"]).join(users, "row").select("term", "user").unique())
        used = pl.concat(uses).unique()
        return cls(used.group_by("term").len("users"), used["user"].n_unique())

    def tfidf(self, documents: pl.DataFrame, damped: bool = False) -> Rows:
        """`damped` takes 1 + the logarithm of each count, for texts that repeat themselves as claims do."""
        if not damped:
            return self._weighted(terms(documents["text"]), len(documents))
        counts = terms(documents["text"]).group_by("row", "term").agg(count=1 + pl.len().log())
        return self._weighted(counts, len(documents), pl.col("count"))

    def keywords(self, documents: pl.DataFrame) -> Rows:
        """Each term counts once."""
        return self._weighted(terms(documents["text"]).unique(["row", "term"]), len(documents))

    def _weighted(self, found: pl.DataFrame, count: int, times: pl.Expr | int = 1) -> Rows:
        weight = times * inverse_frequency(pl.col("users").fill_null(0), self.total)
        cells = found.join(self.users, "term", "left").select("row", column=column_of(pl.col("term")), value=weight)
        return unit(sparse_rows(cells, count))
