"""Cutting a corpus in time: what was there before, and the later documents that cite it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

import polars as pl

from antecede.errors import CorpusError
from antecede.ingest.derive import ENCODED_COLUMNS, SUMMARY, TITLE
from antecede.search.query import Query
from antecede.store import Changes, Snapshot, Store, schema
from antecede.store.copying import copy_rows

EARLIER_SHARE = 0.7
MAX_QUERIES = 2_000


class History:
    """Who cited whom inside a corpus, and when each appeared. Cuts are made among citing documents dated `after`."""

    def __init__(self, snapshot: Snapshot, after: date | None = None) -> None:
        self._snapshot, self._after = snapshot, after or date.min
        # Only a hash of the abstract is kept, to find repeats.
        columns = ["id", "dated", "digest", *ENCODED_COLUMNS]
        documents = (
            rows.select("id", "dated", "digest", abstract=pl.coalesce(SUMMARY, TITLE).hash())
            for rows in snapshot.scan(columns)
        )
        self.documents = pl.concat(documents).drop_nulls("dated")
        inside = (rows.drop_nulls() for rows in snapshot.scan_citations(["source", "target"]))
        self.links = (
            pl.concat([schema.CITATIONS.to_frame().select("source", "target"), *inside])
            .filter(pl.col("source") != pl.col("target"))
            .unique()
            .join(self.documents.select(source="id", source_dated="dated"), "source")
            .join(self.documents.select(target="id", target_dated="dated"), "target")
        )
        if not len(self.links):
            lack = "dates" if not len(self.documents) else "citations between dated documents that it holds"
            raise CorpusError(f"this needs documents that cite earlier ones, and the corpus has no {lack}")

    def citing_dates(self, before: date = date.max) -> pl.Series:
        between = pl.col("source_dated").is_between(self._after, before, "none")
        return self.links.filter(between).unique("source")["source_dated"].sort()

    def cut(self, before: date = date.max) -> date:
        """The date before which 70% of the citing documents fall."""
        dates = self.citing_dates(before)
        return dates[int(EARLIER_SHARE * len(dates))]  # type: ignore[no-any-return]

    def queries(self, cut: date, until: date = date.max, limit: int = MAX_QUERIES) -> pl.DataFrame:
        """`id`, `title`, `abstract` and `relevant` for documents from `cut` on that cite earlier ones."""
        relevant = (
            self.links.filter(pl.col("target_dated") < cut).group_by(id="source").agg(relevant=pl.col("target").sort())
        )
        later = (
            self.documents.filter(pl.col("dated").is_between(cut, until, "left") & pl.col("digest").is_not_null())
            .join(relevant, "id")
            .join(self.documents.filter(pl.col("dated") < cut), "abstract", "anti")
            .sort("dated", "id")
            .unique("abstract", keep="first")
            .sort("digest", "id")  # as good as shuffled, and the same every time
            .head(limit)
        )
        texts = self._snapshot.get("id", later["id"], ["id", *ENCODED_COLUMNS]).select(
            "id", title=TITLE, abstract=SUMMARY
        )
        return later.select("id", "relevant").join(texts, "id").sort("id")

    def uncited(self, ids: pl.Series, cut: date) -> pl.Series:
        """Which of `ids` nobody had cited before `cut`."""
        return ~ids.is_in(self.links.filter(pl.col("source_dated") < cut)["target"].implode())


def as_queries(snapshot: Snapshot, documents: pl.DataFrame, with_vectors: bool) -> list[Query]:
    """Stored documents as queries of title and abstract. Their stored vectors are what encoding would give."""
    texts = [f"{title or ''} {abstract or ''}" for title, abstract in documents.select("title", "abstract").iter_rows()]
    if not with_vectors:
        return [Query([text]) for text in texts]
    vectors = documents.select("id").join(snapshot.vectors("id", documents["id"]), "id", maintain_order="left")
    return [Query([text], vector[None]) for text, vector in zip(texts, vectors["vector"].to_numpy(), strict=True)]


def fully_encoded(snapshot: Snapshot) -> bool:
    return 0 < snapshot.counts.with_text == snapshot.counts.vectors


@contextmanager
def corpus_before(snapshot: Snapshot, cut: date) -> Iterator[Snapshot]:
    """A temporary copy that holds nothing later, so that not even word statistics can leak."""
    with snapshot.scratch() as store:
        copy_before(snapshot, cut, store)
        with store.read() as earlier:
            yield earlier


def copy_before(snapshot: Snapshot, cut: date, store: Store) -> None:
    with store.write() as writer:
        writer.write(Changes(settings=snapshot.settings))
        copy_rows(snapshot, writer, before=cut)
        writer.optimise()
