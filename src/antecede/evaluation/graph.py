"""Who cites whom inside a corpus, graded, and which documents are one invention."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from antecede.documents.categories import Grade, grade, letters
from antecede.documents.ids import KIND_MATTERS
from antecede.store import Snapshot, schema

SUBCLASS = r"^[A-HY]\d\d[A-Z]$"
# A shorter abstract may be a placeholder, such as "No abstract available", so the titles must agree too.
TELLING_ABSTRACT = 60
_READ = (
    *("id", "family_id", "number", "class_paths", "dated", "digest", "kind"),
    *("title", "abstract", "english_abstract"),
)


@dataclass(frozen=True)
class CitationGraph:
    """All that training may know. Rows are sorted by id, so nothing depends on the order of adding."""

    documents: pl.DataFrame
    """`id`, `family`, `subclasses`, `dated`, `has_text`, `kind`, and `abstract`, a hash for finding repeats.

    `family` is the family id. Without one, equal abstracts and the publications of one number are a family.
    """
    links: pl.DataFrame
    """`source`, `target`, `grade` and `category`, one row a pair. A link inside a family has the top grade."""

    @classmethod
    def of(cls, snapshot: Snapshot) -> CitationGraph:
        stored = map(_described, snapshot.scan(_READ))
        documents = _with_families(pl.concat([_described(schema.DOCUMENTS.to_frame()), *stored]))
        columns = ["source", "target", "category"]
        inside = (rows.drop_nulls(["source", "target"]) for rows in snapshot.scan_citations(columns))
        links = pl.concat([schema.CITATIONS.to_frame().select(columns), *inside])
        return cls(documents, _graded(links, documents))

    def without(self, ids: pl.Series | Sequence[str]) -> CitationGraph:
        """Drop these documents, their families, whatever repeats an abstract of theirs, and all links of those."""
        named = pl.col("id").is_in(pl.Series(ids, dtype=pl.String).implode())
        repeats = named | _shares("abstract", _shares("family", named))
        documents = self.documents.filter(~_shares("family", repeats))
        kept = documents["id"].implode()
        return CitationGraph(documents, self.links.filter(pl.col("source").is_in(kept), pl.col("target").is_in(kept)))


def _shares(column: str, chosen: pl.Expr) -> pl.Expr:
    return pl.col(column).is_in(pl.col(column).filter(chosen).implode()).fill_null(False)


def _described(rows: pl.DataFrame) -> pl.DataFrame:
    abstract = pl.coalesce("english_abstract", "abstract")
    telling = pl.when(abstract.str.len_chars() >= TELLING_ABSTRACT).then(abstract)
    words = pl.coalesce(telling, pl.col("title").fill_null("") + abstract)
    words = words.str.to_lowercase().str.replace_all(r"\W+", "").replace("", None)
    return rows.select(
        "id",
        "family_id",
        number=pl.when(~pl.col("number").str.head(2).is_in(KIND_MATTERS)).then("number"),
        subclasses=pl.col("class_paths").fill_null([]).list.filter(pl.element().str.contains(SUBCLASS)),
        dated="dated",
        has_text=pl.col("digest").is_not_null(),
        kind="kind",
        abstract=pl.when(words.is_not_null()).then(words.hash()),
    )


def _with_families(documents: pl.DataFrame) -> pl.DataFrame:
    """A document with no family id takes that of a relative, else the first id among its relatives."""
    taken = pl.col("id").is_in(pl.col("family_id").implode())
    documents = documents.with_columns(
        known="family_id", first=pl.when(taken).then("id:" + pl.col("id")).otherwise("id")
    )
    for key in ("number", "abstract", "number"):
        related = pl.col(key).is_not_null()
        documents = documents.with_columns(
            known=pl.coalesce("known", pl.when(related).then(pl.col("known").min().over(key))),
            first=pl.when(related).then(pl.col("first").min().over(key)).otherwise("first"),
        )
    documents = documents.with_columns(family=pl.coalesce("known", "first"))
    return documents.select("id", "family", "subclasses", "dated", "has_text", "kind", "abstract").sort("id")


def _graded(links: pl.DataFrame, documents: pl.DataFrame) -> pl.DataFrame:
    """`&` says only "of the same family as another citation", so it takes that sibling's category and grade."""
    links = (
        links.filter(pl.col("source") != pl.col("target"))
        .join(documents.select(source="id", own="family"), "source")
        .join(documents.select("family", target="id"), "target")
        .with_columns(grade=grade(pl.col("category")), ampersand=letters(pl.col("category")).str.contains("&"))
        .sort("grade", "ampersand", "category", descending=[True, False, False], nulls_last=True)
    )
    best = links.unique(["source", "family"], keep="first").select("source", "family", "grade", "category")
    settled = (pl.when("ampersand").then(f"{name}_best").otherwise(name).alias(name) for name in ("grade", "category"))
    return (
        links.join(best, ["source", "family"], suffix="_best")
        .with_columns(settled)
        .with_columns(grade=pl.when(pl.col("own") == pl.col("family")).then(Grade.FAMILY.value).otherwise("grade"))
        .sort("source", "target", -pl.col("grade"), "category", nulls_last=True)
        .unique(["source", "target"], keep="first", maintain_order=True)
        .select("source", "target", pl.col("grade").cast(pl.Int8), "category")
    )
