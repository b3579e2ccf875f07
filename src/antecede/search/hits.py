"""Describing the hits: what each is, where to read it, and why it is there."""

from collections.abc import Sequence

import polars as pl

from antecede.documents.ids import link
from antecede.search import timing
from antecede.search.candidates import Candidates
from antecede.search.families import FAMILY
from antecede.search.words import Rarity
from antecede.store import Cutoff, Snapshot, Where

HIT_SCHEMA = pl.Schema(
    {
        "rank": pl.Int64(),
        "id": pl.String(),
        "score": pl.Float64(),
        "title": pl.String(),
        "kind": pl.String(),
        "publication_date": pl.Date(),
        "family_id": pl.String(),
        "timing": pl.String(),
        "url": pl.String(),
        "reasons": pl.List(pl.String),
        "family_members": pl.List(pl.String),
        "year": pl.Int32(),
        "organisations": pl.List(pl.String),
        "cutoff": pl.Date(),
    }
)
MISSING_SCHEMA = pl.Schema({"id": pl.String(), "cited_by": pl.List(pl.String), "url": pl.String()})

READ = (
    "id",
    "abstract",
    "title",
    "english_title",
    "kind",
    "publication_date",
    "url",
    "year",
    "organisations",
    "digest",
)
NAMED_CITERS = 3
CLOSEST = 10
MISSING_SHOWN = 10
# A member's passage is named in place of the hit's own only if its cosine is higher by this much.
OWN_PASSAGE_LEAD = 0.02


def with_documents(snapshot: Snapshot, hits: pl.DataFrame, *more: str) -> pl.DataFrame:
    documents = snapshot.get("id", hits["id"], [*READ, *more])
    links = pl.Series([link(name) for name in documents["id"]], dtype=pl.String)
    documents = documents.with_columns(title=pl.coalesce("english_title", "title"), url=pl.coalesce("url", links))
    return hits.join(documents, "id")


def described(snapshot: Snapshot, hits: pl.DataFrame, cutoff: Cutoff | None, where: Where) -> pl.DataFrame:
    """`query` and `HIT_SCHEMA`, for hits that come `with_documents` and perhaps `with_evidence`."""
    relatives = snapshot.get("family_id", hits["family_id"], ["id", "family_id"]).sort("id")
    relatives = relatives.group_by("family_id").agg(family_members="id")
    hits = hits.join(relatives, "family_id", "left").sort("query", "rank")
    # Continuations repeat an abstract under another family id, and need not be read twice.
    first_with_abstract = pl.when(pl.col("abstract").is_not_null()).then(pl.col("id").first().over("query", "abstract"))
    reasons = pl.concat_list(
        "evidence" if "evidence" in hits.columns else pl.lit("passes the filters"),
        pl.when(pl.col("id") != first_with_abstract).then("same abstract as " + first_with_abstract),
        "text borrowed from " + pl.col("borrowed_from"),
        pl.when(pl.col("digest").is_null()).then(pl.lit("the record has no text")),
        timing.explanation(cutoff, where),
    )
    return hits.with_columns(
        reasons=reasons.list.drop_nulls(),
        family_members=pl.col("family_members").fill_null([]).list.set_difference(pl.concat_list("id")).list.sort(),
        organisations=pl.col("organisations").fill_null([]),
        cutoff=pl.lit(cutoff.first if cutoff and cutoff.first == cutoff.last else None, pl.Date),
    ).select("query", *HIT_SCHEMA)


def with_passage(hits: pl.DataFrame, scored: pl.DataFrame, candidates: Candidates, every_member: bool) -> pl.DataFrame:
    """Add `passage` to the hits. A family can owe its place to a passage of a member other than the one shown."""
    if not len(candidates.deep):
        return hits.with_columns(passage=pl.lit(None, pl.String))
    group = (pl.col("id") if every_member else FAMILY).alias("group")
    deep = scored.join(candidates.deep.select("query", "id", "location"), ["query", "id"])
    deep = deep.select("query", group, "location", holder="id", closeness="deep_cosine")
    is_own = pl.col("holder") == pl.col("id")
    holder = pl.when(is_own).then(pl.lit("")).otherwise(" of " + pl.col("holder"))
    best = (
        hits.select("query", "id", group)
        .join(deep, ["query", "group"])
        .sort(-(pl.col("closeness") + OWN_PASSAGE_LEAD * is_own), "holder")
        .unique(["query", "id"], keep="first")
        .select(
            "query",
            "id",
            passage=pl.format("closest passage: {}{}, cosine {}", "location", holder, _rounded("closeness")),
        )
    )
    return hits.join(best, ["query", "id"], "left", maintain_order="left")


def with_evidence(hits: pl.DataFrame, queries: Sequence[str], candidates: Candidates, rarity: Rarity) -> pl.DataFrame:
    """Add `evidence`: shared words, closeness of meaning, the `passage`, and the near documents that cite the hit."""
    shared = rarity.shared_words((queries[query], text) for query, text in hits.select("query", "text").iter_rows())
    hits = hits.with_columns(words=pl.Series([", ".join(words) or None for words in shared], dtype=pl.String))
    citer = pl.concat_str("citer", " (" + pl.col("category") + ")", ignore_nulls=True)
    citers = (
        _near_citations(candidates)
        .join(hits.lazy().select("query", target="id"), ["query", "target"])
        .sort("place", "cited")
        .unique(["query", "target", "citer"], maintain_order=True)
        .group_by("query", id="target")
        .agg(named=citer.head(NAMED_CITERS).str.join(", "), more=pl.len().cast(pl.Int64) - NAMED_CITERS)
        .collect(engine="in-memory")
    )
    more = pl.when(pl.col("more") > 0).then(pl.format(" and {} more", "more")).otherwise(pl.lit(""))
    reasons = pl.concat_list(
        "shares " + pl.col("words"),
        pl.format("meaning: cosine {}, {} closest", _rounded("cosine"), _ordinal(pl.col("meaning_place"))),
        "passage",
        "cited by near documents " + pl.col("named") + more,
    ).list.drop_nulls()
    hits = hits.join(citers, ["query", "id"], "left")
    otherwise = pl.when(pl.col("meaning_place").is_null()).then(pl.lit(["it or its family matches common words only"]))
    return hits.with_columns(evidence=pl.when(reasons.list.len() > 0).then(reasons).otherwise(otherwise))


def missing(candidates: Candidates) -> pl.DataFrame:
    """What the closest documents to each `query` cite that the corpus does not hold, most agreed on first."""
    absent = (
        _near_citations(candidates)
        .filter(pl.col("target").is_null() & (pl.col("place") < CLOSEST))
        # An applicant's list of hundreds says little about any one of them.
        .with_columns(vote=1 / (3 + pl.col("place")) / pl.len().over("query", "citer").sqrt())
        .sort("place", "cited")
        .group_by("query", "cited_number")
        .agg(
            id=pl.col("cited").first(),
            cited_by=pl.col("citer").unique(maintain_order=True),
            votes=pl.col("vote").sum(),
        )
        .sort("query", -pl.col("votes"), "id")
        .filter(pl.int_range(pl.len()).over("query") < MISSING_SHOWN)
        .collect(engine="in-memory")
    )
    return absent.select(
        "query", "id", "cited_by", url=pl.Series([link(name) for name in absent["id"]], dtype=pl.String)
    )


def _near_citations(candidates: Candidates) -> pl.LazyFrame:
    near = candidates.near.lazy().rename({"id": "citer"})
    return near.join(candidates.near_citations.lazy(), left_on="citer", right_on="source")


def _rounded(cosine: str) -> pl.Expr:
    return pl.col(cosine).cast(pl.Decimal(4, 2), strict=False).cast(pl.String)


def _ordinal(number: pl.Expr) -> pl.Expr:
    ending = (number % 10).replace_strict([1, 2, 3], ["st", "nd", "rd"], default="th")
    ending = pl.when((number % 100).is_between(11, 13)).then(pl.lit("th")).otherwise(ending)
    return pl.when(number == 1).then(pl.lit("the")).otherwise(number.cast(pl.String) + ending)
