"""Documents in named clusters. `map`, `portfolio` and `flows` all get theirs here, so they agree."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from antecede.analysis.cluster_names import name_clusters
from antecede.analysis.partition import k_means
from antecede.errors import CorpusError
from antecede.measures.reading import stored_prose
from antecede.search.vectors import unit
from antecede.store import Snapshot


@dataclass(frozen=True)
class Clusters:
    documents: pl.DataFrame
    """`id`, `cluster` and `cluster_name`, in the order given. Both are null where a whole group lacks vectors."""
    summary: pl.DataFrame
    """`cluster` (from 1, largest first), `cluster_name`, `families` and `keywords`."""


def find_clusters(snapshot: Snapshot, documents: pl.DataFrame, count: int | None = None, seed: int = 0) -> Clusters:
    """Cluster `documents`, a frame of `id` and `group`. A group counts once, and lies in one cluster."""
    held = documents.select("id", "group").join(snapshot.vectors("id", documents["id"]), "id")
    leads = held.sort("id").unique("group", keep="first", maintain_order=True)
    if leads.is_empty():
        raise CorpusError("clusters need vectors, and these documents have none; run `antecede add CORPUS`")
    vectors = leads["vector"].to_numpy()
    labels = k_means(unit(vectors - vectors.mean(axis=0)), count or int(np.clip(len(leads) ** 0.5 / 3, 2, 40)), seed)
    labels = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
    leads = leads.select("id", "group", cluster=pl.Series(labels, dtype=pl.Int32))
    read = leads.filter(pl.int_range(pl.len()).shuffle(seed).over("cluster") < 300)
    texts = pl.concat(stored_prose(snapshot, read["id"])).with_columns(read["cluster"])
    sizes = np.bincount(labels).tolist()
    names, keywords = name_clusters(texts.with_columns(title=pl.col("text").str.split(". ").list.first()), sizes)
    summary = pl.DataFrame({"cluster_name": names, "families": sizes, "keywords": keywords})
    summary = summary.with_row_index("cluster", 1).cast({"cluster": pl.Int32})
    of_group = leads.select("group", pl.col("cluster") + 1).join(summary, "cluster")
    found = documents.select("id", "group").join(of_group, "group", "left", maintain_order="left")
    return Clusters(found.select("id", "cluster", "cluster_name"), summary)
