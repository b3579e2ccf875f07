"""Who draws on whom: owners, clusters, or science and patents, by citations and by similarity to earlier work."""

import logging
from typing import Unpack

import polars as pl

from antecede.analysis import flow_links, provenance
from antecede.analysis.clusters import check_settings, find_clusters
from antecede.analysis.dating import Dating, check_field
from antecede.analysis.flow_report import EVIDENCE, Flows
from antecede.analysis.owners import Owners
from antecede.analysis.population import Population, groups, passing, where_of
from antecede.corpus import Corpus
from antecede.errors import CorpusError, InputError
from antecede.progress import Progress
from antecede.search.filters import Filters
from antecede.search.hits import with_documents
from antecede.store import EVERYTHING, Snapshot

log = logging.getLogger(__name__)

ACTORS = ("owner", "cluster", "kind")
MAX_NEIGHBOURS, MAX_TOP = 100, 30
_DAYS = {"first_day": pl.Date, "last_day": pl.Date, "year": pl.Int32}


def flows(
    corpus: Corpus,
    *,
    by: str = "owner",
    evidence: str | None = None,
    focus: str | None = None,
    neighbours: int = 5,
    date: str | None = None,
    clusters: int | None = None,
    seed: int = 0,
    top: int = 12,
    within: bool = False,
    **filters: Unpack[Filters],
) -> Flows:
    """Flows to the documents that pass the filters, from the whole corpus or, `within`, from those alone.

    `evidence` is `citations` or `similarity`; by default, each that the corpus allows. `focus` keeps the flows to and
    from one owner. `top` is how many owners or clusters the report draws.
    """
    _check(by, evidence, focus, neighbours, top)
    check_field(date)
    check_settings(clusters, seed)
    where = where_of(filters)
    with corpus.store.read() as snapshot:
        sources = passing(snapshot, where if within else EVERYTHING, ["digest", "kind", "organisations"])
        sources = sources.join(groups(snapshot), "id").sort("id")
        chosen = passing(snapshot, where)
        actors, focus = _actors(snapshot, sources, by, focus, clusters, seed)
        lacks: dict[str, CorpusError] = {}
        try:
            dating = Dating.of(snapshot, sources["id"], date)
            sources, field = sources.join(dating.documents, "id", maintain_order="left"), dating.field
        except CorpusError as error:
            if date:
                raise
            sources, field = sources.with_columns(pl.lit(None, dtype).alias(n) for n, dtype in _DAYS.items()), None
            lacks["similarity"] = error
        targets = sources.join(chosen, "id", "semi", maintain_order="left")
        asked, found = [evidence] if evidence else EVIDENCE, []
        for name in [name for name in asked if name not in lacks]:
            try:
                if name == "citations":
                    links = _cited(snapshot, sources, targets, unheld=by == "kind" and not within)
                else:
                    links = _similar(snapshot, sources, targets, actors, neighbours, corpus.progress)
                found.append(_attributed(links, actors, targets, by).with_columns(evidence=pl.lit(name)))
            except CorpusError as error:
                lacks[name] = error
        notes = [f"no flows by {name}: {lacks[name]}" for name in asked if name in lacks]
        if not found:
            raise CorpusError("; ".join(notes))
        for message in notes:
            log.warning("%s", message)
        settings = {"by": by, "focus": focus, "neighbours": neighbours, "within": within}
        settings |= {"clusters": clusters, "seed": seed} if by == "cluster" else {}
        about = provenance.about(
            snapshot, "flows", date_field=field, filters={k: v for k, v in filters.items() if v}, **settings
        )
        return Flows.of(
            pl.concat(found),
            about,
            corpus.short_name,
            top,
            notes,
            lambda ids: with_documents(snapshot, ids.unique().to_frame("id")).select("id", "title", "url"),
        )


def _check(by: str, evidence: str | None, focus: str | None, neighbours: int, top: int) -> None:
    if by not in ACTORS:
        raise InputError(f"flows go by owner, cluster or kind, not {by!r}")
    if evidence not in (None, *EVIDENCE):
        raise InputError(f"the evidence must be citations or similarity, not {evidence!r}")
    if focus is not None and by != "owner":
        raise InputError(f"the focus is an owner, and these flows go by {by}")
    if not 1 <= neighbours <= MAX_NEIGHBOURS:
        raise InputError(f"the number of neighbours must be from 1 to {MAX_NEIGHBOURS}, not {neighbours}")
    if not 2 <= top <= MAX_TOP:
        raise InputError(f"a report draws from 2 to {MAX_TOP} owners or clusters, not {top}")


def _actors(
    snapshot: Snapshot, documents: pl.DataFrame, by: str, focus: str | None, clusters: int | None, seed: int
) -> tuple[pl.DataFrame, str | None]:
    """`id`, an `actor` and its `part` of the document; and the focus by its display name."""
    if by == "owner":
        owners = Owners.of(documents["organisations"])
        focus = None if focus is None else owners.find(focus)
        named = documents.select("id", "group", actor=owners.grouped(documents["organisations"]))
        named = named.explode("actor").drop_nulls("actor")
        # A grant often names no owner where its application does.
        of_family = documents.join(named, "id", "anti").join(named.unique(["group", "actor"]), "group")
        actors = pl.concat(part.select("id", "actor") for part in (named, of_family))
        if actors.is_empty():
            raise CorpusError("no document names an owner; add records that have organisations, or go by cluster")
    elif by == "cluster":
        with_text = documents.drop_nulls("digest")
        if with_text.is_empty():
            raise CorpusError("clusters need text, and these documents have none")
        found = find_clusters(snapshot, with_text, clusters, seed)
        name = pl.col("cluster_name")
        distinct = pl.when(name.is_unique()).then(name).otherwise(pl.format("{} ({})", name, "cluster"))
        named = found.leads.documents.join(found.summary.select("cluster", actor=distinct), "cluster")
        actors = documents.join(named, "group").select("id", "actor")
    else:
        actors = documents.select("id", actor="kind")
    return actors.with_columns(part=1 / pl.len().over("id")), focus


def _cited(snapshot: Snapshot, sources: pl.DataFrame, targets: pl.DataFrame, unheld: bool) -> pl.DataFrame:
    if not snapshot.counts.citations:
        raise CorpusError("the corpus has no citations")
    links = flow_links.cited(snapshot, sources, targets, unheld)
    if links.is_empty():
        raise CorpusError("these documents cite no other family that is held")
    return links


def _similar(
    snapshot: Snapshot,
    sources: pl.DataFrame,
    targets: pl.DataFrame,
    actors: pl.DataFrame,
    neighbours: int,
    progress: Progress,
) -> pl.DataFrame:
    sources, targets = (side.drop_nulls(["digest", "last_day"]) for side in (sources, targets))
    if waiting := sources.join(snapshot.unencoded(), "id", "semi").height:
        raise CorpusError(f"{waiting:,} documents have no vectors yet; `antecede add CORPUS` encodes them")
    present = actors.join(sources, "id", "semi")["actor"].unique()
    if len(present) == 1:
        raise CorpusError(f"the dated documents have only one side to compare ({present[0]})")
    links = flow_links.similar(Population(snapshot, sources), Population(snapshot, targets), neighbours, progress)
    if links.is_empty():
        raise CorpusError("none of these documents has an earlier one of another family")
    return links


def _attributed(links: pl.DataFrame, actors: pl.DataFrame, targets: pl.DataFrame, by: str) -> pl.DataFrame:
    """A row for each `source` and `target` of a link, whose `weight`s add up to 1. Either may be unknown."""
    for side in ("source", "target"):
        links = links.join(
            actors.rename({"id": f"{side}_id", "actor": side, "part": f"{side}_part"}), f"{side}_id", "left"
        )
    if by == "kind":
        links = links.with_columns(source=pl.coalesce("source", flow_links.kind_of(pl.col("source_id"))))
    if links.drop_nulls(["source", "target"]).is_empty():
        raise CorpusError(f"no link has a known {by} at both ends")
    links = links.join(targets.select(target_id="id", year="year"), "target_id")
    weight = pl.col("source_part").fill_null(1) * pl.col("target_part").fill_null(1)
    return links.select("source", "target", "source_id", "target_id", "year", "cosine", weight=weight)
