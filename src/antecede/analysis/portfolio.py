"""One owner in its field: its clusters over time, its nearest competitors, and its overlaps and gaps."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import polars as pl

from antecede.analysis import pages, provenance
from antecede.analysis.clusters import check_settings
from antecede.analysis.landscape import rivals, trends
from antecede.analysis.landscape.shown_years import yearly
from antecede.analysis.landscape.survey import COLUMNS, DATE_FIELD, Survey, given, with_links
from antecede.analysis.landscape.trends import Years
from antecede.analysis.owners import Owners
from antecede.analysis.population import Population, population, where_of
from antecede.analysis.report import Report
from antecede.corpus import Corpus
from antecede.errors import InputError
from antecede.search.filters import Filters

log = logging.getLogger(__name__)

MAX_COMPETITORS = 50
PAIRS_A_COMPETITOR = 3
# A gap is a cluster where competitors hold this many families, and give it this many times the owner's share.
GAP_FAMILIES, GAP_RATIO = 3, 4


@dataclass(frozen=True)
class Portfolio(Report):
    TABLES = ("clusters", "trends", "competitors", "overlaps", "pairs", "documents", "spellings")

    owner: str
    clusters: pl.DataFrame
    """Every cluster of the field, the owner's largest first, with its `position` there."""
    trends: pl.DataFrame | None
    """The owner's families for each cluster and year. None where it has no date."""
    competitors: pl.DataFrame
    overlaps: pl.DataFrame
    """The families of the owner and of each competitor, in each cluster."""
    pairs: pl.DataFrame
    """The most similar documents of the owner and each competitor."""
    documents: pl.DataFrame
    spellings: pl.DataFrame
    namesakes: list[str]
    """Owners with a name like this one's, which are counted apart."""
    years: Years | None
    about: dict[str, Any]
    name: str

    def html(self) -> str:
        held = {(row["cluster"], row["competitor"]): row["competitor_families"] for row in self.overlaps.to_dicts()}
        values = {"clusters": self.clusters.to_dicts(), "competitors": self.competitors.to_dicts()}
        return pages.render("portfolio.html", (), result=self, held=held, yearly=yearly(self.trends), **values)


def portfolio(
    corpus: Corpus,
    owner: str | Sequence[str],
    *,
    top: int = 10,
    clusters: int | None = None,
    seed: int = 0,
    **filters: Any,
) -> Portfolio:
    """The owner, by any spelling, among all that passes the filters, with its `top` nearest competitors.

    Several names, or one that ends in `*`, make one portfolio of several owners.
    """
    check_settings(clusters, seed)
    narrowed = cast(Filters, filters)  # a signature cannot unpack `Filters` beside an `owner` of its own
    if not 1 <= top <= MAX_COMPETITORS:
        raise InputError(f"the number of competitors must be from 1 to {MAX_COMPETITORS}, not {top}")
    with corpus.store.read() as snapshot:
        field = population(snapshot, where_of(narrowed), COLUMNS)
        asked = [owner] if isinstance(owner, str) else list(owner)
        owners, owner = rivals.chosen(Owners.of(field.documents["organisations"]), asked, bool(given(narrowed)))
        survey = Survey.of(field, owners, clusters, seed, corpus.progress)
        families = survey.families
        pairs = rivals.close_pairs(Population(snapshot, families), owner, corpus.progress)
        settings = {"clusters": len(survey.clusters.summary), "seed": seed, "filters": given(narrowed)}
        about = provenance.about(snapshot, "portfolio", date_field=DATE_FIELD, owner=owner, top=top, **settings)
    holdings = families.select("id", "cluster", owner="owners").explode("owner").drop_nulls()
    competitors = rivals.ranked(holdings, pairs, owner).head(top)
    own = families.filter(pl.col("owners").list.contains(owner))
    standing = _standing(survey, own, holdings, owner, competitors["competitor"])
    dated = survey.years if own["year"].count() else None
    if not dated:
        log.warning("none of this owner's documents has a date, so there are no trends")
    documents = survey.documents.join(own.select("group", "year"), "group").join(survey.clusters.documents, "id")
    return Portfolio(
        owner=owner,
        clusters=standing,
        trends=trends.by_year(own, standing.filter(pl.col("families") > 0), dated) if dated else None,
        competitors=competitors,
        overlaps=_overlaps(standing, holdings, competitors),
        pairs=_closest(pairs, families, competitors),
        documents=documents.select(
            "id", "cluster", "cluster_name", "title", "kind", "year", "owners", "family_id"
        ).sort("id"),
        spellings=owners.spellings.filter(owner=owner).select("spelling", "documents"),
        namesakes=list(dict.fromkeys(other for name in asked for other in owners.matching(name) if other != owner)),
        years=dated,
        about=about,
        name=corpus.short_name,
    )


def _standing(survey: Survey, own: pl.DataFrame, holdings: pl.DataFrame, owner: str, named: pl.Series) -> pl.DataFrame:
    field, mine, theirs = survey.clusters.summary, pl.col("families"), pl.col("competitor_families")
    theirs_alone = holdings.filter(pl.col("owner").is_in(named.implode())).join(own, "id", "anti").unique("id")
    counts = holdings.group_by("cluster", "owner").len()
    ranks = counts.with_columns(rank=pl.col("len").rank("min", descending=True).over("cluster").cast(pl.Int64))
    table = (
        field.select("cluster", "cluster_name", field_families="families")
        .with_columns(
            trends.changes(own, len(field), survey.years).select("earlier_families", "recent_families", "trend"),
            field_trend=trends.changes(survey.families, len(field), survey.years)["trend"],
        )
        .join(own.group_by("cluster").len("families"), "cluster", "left")
        .join(theirs_alone.group_by("cluster").len("competitor_families"), "cluster", "left")
        .join(ranks.filter(owner=owner).select("cluster", "rank"), "cluster", "left")
        .with_columns(mine.fill_null(0).cast(pl.Int64), theirs.fill_null(0).cast(pl.Int64))
    )
    share, whole = mine / mine.sum(), pl.col("field_families")
    position = (
        pl.when(theirs >= GAP_FAMILIES, theirs * mine.sum() >= GAP_RATIO * mine * theirs.sum())
        .then(pl.lit("gap"))
        .when(mine > 0, theirs > 0)
        .then(pl.lit("overlap"))
        .when(mine > 0)
        .then(pl.lit("uncontested"))
        .otherwise(pl.lit("absent"))
    )
    return table.sort(-mine, -theirs, "cluster").select(
        "cluster",
        "cluster_name",
        mine,
        share.alias("share"),
        whole,
        (share / (whole / whole.sum())).alias("specialisation"),
        "rank",
        theirs,
        position.alias("position"),
        "earlier_families",
        "recent_families",
        "trend",
        "field_trend",
    )


def _overlaps(standing: pl.DataFrame, holdings: pl.DataFrame, competitors: pl.DataFrame) -> pl.DataFrame:
    counts = holdings.group_by("cluster", competitor="owner").len("competitor_families")
    own = standing.select("cluster", "cluster_name", "families")
    grid = competitors.select("competitor").join(own, how="cross", maintain_order="left_right")
    grid = grid.join(counts, ["cluster", "competitor"], "left", maintain_order="left")
    return grid.with_columns(pl.col("competitor_families").fill_null(0).cast(pl.Int64))


def _closest(pairs: pl.DataFrame, families: pl.DataFrame, competitors: pl.DataFrame) -> pl.DataFrame:
    best = pairs.join(competitors.select("rank", "competitor"), "competitor").rename({"neighbour": "competitor_id"})
    best = best.sort("rank", -pl.col("cosine"), "id", "competitor_id")
    for side in ("id", "competitor_id"):
        best = best.unique(["competitor", side], keep="first", maintain_order=True)
    best = best.filter(pl.int_range(pl.len()).over("competitor") < PAIRS_A_COMPETITOR)
    paired = pl.concat([best["id"], best["competitor_id"]]).implode()
    own = with_links(families.filter(pl.col("id").is_in(paired))).select("id", "title", "year", "url")
    best = best.join(own, "id", maintain_order="left")
    best = best.join(own.select(pl.all().name.prefix("competitor_")), "competitor_id", maintain_order="left")
    return best.select("competitor", "cosine", *own.columns, *(f"competitor_{name}" for name in own.columns))
