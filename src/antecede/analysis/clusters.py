"""Documents in named clusters. `map`, `portfolio` and `flows` all get theirs here, so they agree."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from antecede.analysis.cluster_names import name_clusters
from antecede.analysis.partition import centres, k_means, neighbour_graph, smoothed
from antecede.analysis.population import Population
from antecede.errors import CorpusError, InputError
from antecede.ingest.derive import TITLE
from antecede.measures.reading import stored_prose
from antecede.search.vectors import Floats, unit
from antecede.store import Snapshot

log = logging.getLogger(__name__)

MAX_CLUSTERS = 200
# Clusters are fitted to a sample of this many families, and any other joins the nearest centre.
FITTED = 20_000
READ_FOR_A_NAME = 400
MIN_ENGLISH_SHARE = 0.5


@dataclass(frozen=True)
class Clusters:
    documents: pl.DataFrame
    """`id`, `cluster` and `cluster_name`, in the order given."""
    summary: pl.DataFrame
    """`cluster` (from 1, largest first), `cluster_name`, `families` and `keywords`."""
    leads: Population
    """The document that stands for each `group`, with its `cluster` and `centrality`. The fitted ones come first."""
    graph: Any
    """The links between the fitted leads and their nearest."""
    mean: Floats
    """Of the fitted vectors. What all documents have in common is taken away before they are compared."""


def find_clusters(snapshot: Snapshot, documents: pl.DataFrame, count: int | None = None, seed: int = 0) -> Clusters:
    """Cluster `documents`, a frame of `id` and `group`. A group counts once, and lies in one cluster."""
    check_settings(count, seed)
    leads = Population(snapshot, _leads(snapshot, documents))
    if count and count > len(leads):
        raise InputError(f"{count} clusters need as many families, and there are {len(leads)}")
    vectors = leads.take(slice(FITTED)).vectors()
    if np.isnan(vectors).any():
        raise CorpusError("clusters need a vector for every document; `antecede add CORPUS` encodes them")
    mean = vectors.mean(axis=0)
    points = unit(vectors - mean)
    count = count or usual_count(len(leads))
    graph = neighbour_graph(points, count)
    labels = k_means(smoothed(points, graph), count, seed)
    middles = centres(points, labels, int(labels.max()) + 1)
    assigned, centrality = [labels], [np.einsum("ij,ij->i", points, middles[labels])]
    for _, block in leads.take(slice(FITTED, None)).blocks():
        scores = unit(block - mean) @ middles.T
        assigned.append(scores.argmax(axis=1))
        centrality.append(scores.max(axis=1))
    labels = np.concatenate(assigned)
    by_size = np.argsort(np.argsort(-np.bincount(labels), kind="stable")) + 1
    cluster = pl.Series(by_size[labels], dtype=pl.Int32)
    leads = leads.with_columns(cluster=cluster, centrality=pl.Series(np.concatenate(centrality)))
    summary = _named(leads)
    of_group = leads.documents.select("group", "cluster").join(summary, "cluster")
    found = documents.select("id", "group").join(of_group, "group", maintain_order="left")
    return Clusters(found.select("id", "cluster", "cluster_name"), summary, leads, graph, mean)


def check_settings(count: int | None, seed: int) -> None:
    if count is not None and not 1 <= count <= MAX_CLUSTERS:
        raise InputError(f"the number of clusters must be from 1 to {MAX_CLUSTERS}, not {count}")
    if not 0 <= seed < 2**32:
        raise InputError(f"the seed must be from 0 to {2**32 - 1}, not {seed}")


def usual_count(families: int) -> int:
    """6 for 100 families, 13 for 1,000, 28 for 10,000, and never more than a reader can take in."""
    return min(max(1, families // 3), round(1.3 * families ** (1 / 3)), 40)


def _leads(snapshot: Snapshot, documents: pl.DataFrame) -> pl.DataFrame:
    """Each group's first member with an abstract of its own, in an order that is random, and always the same."""
    members = documents.select("id", "group").sort("id")
    choices = members.filter(pl.col("group").is_duplicated())["id"]
    lacking = pl.col("abstract").is_null() | pl.col("borrowed_from").is_not_null()
    rated = snapshot.get("id", choices, ["id", "abstract", "borrowed_from"]).select("id", lacking=lacking)
    ranked = members.join(rated, "id", "left").sort("lacking", "id")
    leads = ranked.unique("group", keep="first").drop("lacking").sort("id")
    return leads[np.random.default_rng(0).permutation(len(leads))]


def _named(leads: Population) -> pl.DataFrame:
    read = leads.documents.filter(pl.int_range(pl.len()).over("cluster") < READ_FOR_A_NAME)
    titles = leads.snapshot.get("id", read["id"], ["id", "title", "english_title"]).select("id", title=TITLE)
    texts = pl.concat(stored_prose(leads.snapshot, read["id"])).join(titles, "id", maintain_order="left")
    texts = texts.with_columns(read["cluster"] - 1)
    english = pl.col("english").fill_null(False)
    sizes = np.bincount(leads.documents["cluster"])[1:].tolist()
    is_foreign = english.mean().over("cluster") < MIN_ENGLISH_SHARE
    names, keywords = name_clusters(texts.filter(english | is_foreign), sizes)
    if foreign := set(texts.filter(is_foreign)["cluster"]):
        names = [f"{name} (not in English)" if number in foreign else name for number, name in enumerate(names)]
        log.warning(
            "%d clusters are mostly not in English, so their language may be what sets them apart", len(foreign)
        )
    columns = {"cluster_name": names, "families": sizes, "keywords": pl.Series(keywords, dtype=pl.List(pl.String))}
    return pl.DataFrame(columns).with_row_index("cluster", 1).cast({"cluster": pl.Int32})
