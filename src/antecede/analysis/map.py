"""What a field looks like: named clusters on a plane, and their trends."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

import polars as pl

from antecede import measures
from antecede.analysis import pages, provenance
from antecede.analysis.clusters import check_settings
from antecede.analysis.landscape import growing, layout, map_page, trends
from antecede.analysis.landscape.shown_years import yearly
from antecede.analysis.landscape.survey import COLUMNS, DATE_FIELD, Survey, given, with_links
from antecede.analysis.landscape.trends import Years
from antecede.analysis.owners import Owners
from antecede.analysis.population import Population, groups, population, where_of
from antecede.analysis.report import Report
from antecede.corpus import Corpus
from antecede.errors import InputError
from antecede.search import lookup
from antecede.search.filters import Filters, Several
from antecede.store import Snapshot

log = logging.getLogger(__name__)

# A larger map's page holds titles only.
MAX_WITH_ABSTRACTS = 10_000
NAMED_OWNERS = 3


@dataclass(frozen=True)
class Map(Report):
    TABLES = ("documents", "clusters", "trends")

    documents: pl.DataFrame
    """A row for each document, with the cluster, place and year of its family."""
    clusters: pl.DataFrame
    trends: pl.DataFrame | None
    """A row for each cluster and year. None where no document has a date."""
    years: Years | None
    about: dict[str, Any]
    name: str
    families: pl.DataFrame = field(repr=False)

    def html(self) -> str:
        data = map_page.dots(self.families, self.clusters)
        examples = with_links(self.families.join(self.clusters.select(id="typical"), "id", maintain_order="right"))
        rows = zip(self.clusters.to_dicts(), data["clusters"], examples.to_dicts(), strict=True)
        clusters = [row | {"colour": drawn["colour"], "example": example} for row, drawn, example in rows]
        values = {"data": data, "clusters": clusters, "movers": map_page.movers(clusters)}
        return pages.render("map.html", ["map.js"], map=self, yearly=yearly(self.trends), **values)


def map(
    corpus: Corpus,
    *,
    like: Several = None,
    size: int | None = None,
    clusters: int | None = None,
    measure: str | None = None,
    seed: int = 0,
    **filters: Unpack[Filters],
) -> Map:
    """Map what passes the filters or, given `like`, the `size` families among it that are nearest to those documents.

    With `measure` the map is MDS of that measure, for small sets.
    """
    spellings = [like] if isinstance(like, str) else list(like or ())
    check_settings(clusters, seed)
    growing.check_growth(spellings, size)
    if measure is not None:
        measures.check_name(measure)
    layout.require_extra()
    with corpus.store.read() as snapshot:
        seeds = list(dict.fromkeys(lookup.resolve(snapshot, spellings))) if spellings else []
        mapped = population(snapshot, where_of(filters), COLUMNS)
        if seeds:
            mapped = growing.grown(_seeds(snapshot, seeds), mapped, size)
        measure = _measure_for(mapped.documents["group"].n_unique(), measure)
        scorer = measure and measures.measure(measure, snapshot)
        survey = Survey.of(mapped, Owners.of(mapped.documents["organisations"]), clusters, seed, corpus.progress)
        families, stress = survey.families, None
        if measure and scorer:
            places, stress = layout.mds(scorer.matrix(families["id"], families["id"]), measure)
        else:
            places = layout.tsne(survey.clusters, seed, corpus.progress)
        families = families.hstack(pl.DataFrame(places, ["x", "y"], orient="row").fill_nan(None))
        families = families.with_columns(seed=pl.col("members").list.eval(pl.element().is_in(seeds)).list.any())
        if unplaced := families["x"].null_count():
            log.warning("%s cannot score %d of %d families, which have no place", measure, unplaced, len(families))
        if len(families) <= MAX_WITH_ABSTRACTS:
            families = families.join(_abstracts(snapshot, families["id"]), "id", maintain_order="left")
        settings = {"clusters": len(survey.clusters.summary), "seed": seed, "like": seeds, "filters": given(filters)}
        drawn = {"layout": "MDS" if measure else "t-SNE", "measure": measure or "cosine", "stress": stress}
        about = provenance.about(snapshot, "map", date_field=DATE_FIELD, **settings, **drawn)
    summary = _summary(survey)
    over_time = None
    if survey.years:
        over_time = trends.by_year(families, summary, survey.years)
        over_time = over_time.join(summary.select("cluster", "trend"), "cluster", maintain_order="left")
    else:
        log.warning("none of these documents has a date, so there are no trends")
    name = corpus.short_name
    return Map(_documents(survey, families), summary, over_time, survey.years, about, name, families)


def _seeds(snapshot: Snapshot, ids: Sequence[str]) -> Population:
    documents = snapshot.get("id", ids, ["id", "digest", *COLUMNS]).sort("id")
    if lacking := sorted(set(ids) - set(snapshot.vectors("id", documents["id"])["id"])):
        raise InputError(f"{lacking[0]} has no vector, so no landscape can grow from it")
    return Population(snapshot, documents.join(groups(snapshot), "id", maintain_order="left"))


def _measure_for(families: int, measure: str | None) -> str | None:
    """The measure for MDS, or None for t-SNE."""
    if families < layout.FEWEST:
        raise InputError(f"a map needs {layout.FEWEST} families at least, and has {families}")
    if measure and families > layout.MAX_MDS:
        advice = "narrow the filters, grow a landscape with --like, or leave out --measure"
        raise InputError(f"MDS takes {layout.MAX_MDS:,} families at most, and there are {families:,}; {advice}")
    return measure or ("cosine" if families < layout.FEWEST_FOR_TSNE else None)


def _abstracts(snapshot: Snapshot, ids: pl.Series) -> pl.DataFrame:
    found = snapshot.get("id", ids, ["id", "abstract", "english_abstract"])
    return found.select("id", abstract=pl.coalesce("english_abstract", "abstract").str.head(1_500))


def _summary(survey: Survey) -> pl.DataFrame:
    summary, families = survey.clusters.summary, survey.families
    held = families.select("cluster", "owners").explode("owners").drop_nulls().group_by("cluster", "owners").len()
    ranked = held.sort("len", "owners", descending=[True, False])
    leaders = ranked.group_by("cluster").agg(top_owners=pl.col("owners").head(NAMED_OWNERS))
    facts = families.group_by("cluster").agg(
        documents=pl.col("members").list.len().sum().cast(pl.Int64),
        median_year=pl.col("year").quantile(0.5, "lower").cast(pl.Int32),
        typical=pl.col("id").get(pl.col("centrality").arg_max()),
    )
    joined = summary.join(facts, "cluster").join(leaders, "cluster", "left").sort("cluster")
    joined = joined.with_columns(pl.col("top_owners").fill_null([]), share=pl.col("families") / len(families))
    first = joined.select("cluster", "cluster_name", "families", "documents", "share", "median_year")
    last = joined.select("keywords", "top_owners", "typical")
    return first.hstack(trends.changes(families, len(summary), survey.years)).hstack(last)


def _documents(survey: Survey, families: pl.DataFrame) -> pl.DataFrame:
    shared = families.select("group", "x", "y", "year", shown_as="id")
    rows = survey.clusters.documents.join(survey.documents, "id").join(shared, "group").sort("id")
    return rows.select(
        "id", "cluster", "cluster_name", "x", "y", "title", "kind", "year", "owners", "family_id", "shown_as"
    )
