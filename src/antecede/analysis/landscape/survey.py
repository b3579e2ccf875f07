"""A set of documents as families, each with its cluster, owners and year."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from antecede.analysis.clusters import Clusters, find_clusters
from antecede.analysis.landscape.trends import Years
from antecede.analysis.owners import Owners
from antecede.analysis.population import Population
from antecede.documents.ids import link
from antecede.ingest.derive import TITLE
from antecede.progress import Progress
from antecede.search.filters import Filters

COLUMNS = (
    "title",
    "english_title",
    "kind",
    "family_id",
    "organisations",
    "url",
    "year",
    "first_filed",
    "publication_date",
)
DATE_FIELD = "earliest priority or filing year, else publication year"


@dataclass(frozen=True)
class Survey:
    clusters: Clusters
    documents: pl.DataFrame
    """`id`, `group`, `title`, `kind`, `family_id`, `url`, `digest`, and the document's own `owners`."""
    families: pl.DataFrame
    """In the order of the clusters' leads, whose columns they have, with the `year` and `owners` of all `members`."""
    years: Years | None
    """None where no document has a date."""

    @classmethod
    def of(cls, people: Population, owners: Owners, count: int | None, seed: int, progress: Progress) -> Survey:
        """`people` has `COLUMNS`."""
        progress("Clustering", 0, None)
        clusters = find_clusters(people.snapshot, people.documents, count, seed)
        progress("Clustering", 1, 1)
        year = pl.coalesce(pl.col("first_filed").dt.year(), "year")
        documents = people.documents.with_columns(
            owners.grouped(people.documents["organisations"]),
            title=TITLE,
            year=pl.when(year <= date.today().year + 1).then(year),  # 9999 is how databases say that they don't know
        )
        whole = documents.group_by("group").agg(
            pl.col("year").min(),
            pl.col("owners").explode().drop_nulls().unique(maintain_order=True),
            pl.col("first_filed").min(),
            members="id",
        )
        documents = documents.select("id", "group", "title", "kind", "family_id", "url", "digest", "owners")
        families = clusters.leads.documents.join(whole, "group", maintain_order="left")
        families = families.join(documents.select("id", "title", "kind", "url", "digest"), "id", maintain_order="left")
        return cls(clusters, documents, families, Years.of(families, people.documents["publication_date"]))


def with_links(documents: pl.DataFrame) -> pl.DataFrame:
    return documents.with_columns(url=pl.coalesce("url", pl.Series(map(link, documents["id"]), dtype=pl.String)))


def given(filters: Filters) -> dict[str, Any]:
    """The filters that are set, each as text."""
    values: dict[str, Any] = {name: value for name, value in filters.items() if value}
    return {name: ", ".join(v) if isinstance(v, list | tuple) else str(v) for name, v in values.items()}
