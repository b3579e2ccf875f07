"""The nearest documents of every document, or of one subset in another."""

import hashlib
import logging
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack, cast

import polars as pl

from antecede import writers
from antecede.analysis import datasets, provenance
from antecede.analysis.dating import Dating
from antecede.analysis.nearest import Search, check_top, shifted
from antecede.analysis.population import Population, population, where_of
from antecede.corpus import Corpus
from antecede.errors import InputError
from antecede.progress import Progress
from antecede.search.filters import Filters
from antecede.store import Snapshot

log = logging.getLogger(__name__)

COLUMNS = ("id", "rank", "neighbour", "cosine")
# What a stopped run loses. Larger parts would read a large corpus's vectors less often.
PART_DOCUMENTS = 16_384


def neighbours(
    corpus: Corpus,
    *,
    top: int = 10,
    source: Filters | None = None,
    target: Filters | None = None,
    earlier: bool = False,
    date: str | None = None,
    **filters: Unpack[Filters],
) -> pl.DataFrame:
    """The `top` nearest by cosine, as `id`, `rank`, `neighbour` and `cosine`. Relatives are left out.

    `source` filters the documents that get neighbours, `target` those that may be one, and `filters` both.
    With `earlier`, a neighbour is older by the field `date`.
    """
    with planned(corpus, top=top, source=source, target=target, earlier=earlier, date=date, **filters) as plan:
        return provenance.recorded(pl.concat(plan.frames()), plan.about)


def write_neighbours(corpus: Corpus, path: str | os.PathLike[str], **options: Any) -> int:
    """As `neighbours`, to a file or, if `path` has no suffix, a folder of Parquet parts. Returns the number of rows.

    After a stop, the same call goes on from the last whole part.
    """
    path = Path(path)
    is_folder = path.is_dir() or not (path.suffix or writers.is_stream(path))
    (datasets.check_folder if is_folder else writers.check_output)(path)
    with planned(corpus, **options) as plan:
        if is_folder:
            parts, _ = datasets.fill(path, plan.about, plan.count, plan.part)
            return int(pl.scan_parquet(parts, glob=False).select(pl.len()).collect().item())
        writers.check_rows(path, plan.most_rows)
        if plan.count == 1 or writers.is_stream(path):
            return writers.write_table(plan.frames(), path, plan.about)
        waiting = path.with_name(f"{path.name}.unfinished")
        parts, about = datasets.fill(waiting, plan.about, plan.count, plan.part)
        rows = writers.write_table((pl.read_parquet(part, glob=False) for part in parts), path, about)
        shutil.rmtree(waiting)
        return rows


@dataclass(frozen=True)
class Plan:
    """The work in parts, each of which can be done alone."""

    queries: Population
    search: Search
    size: int
    most_rows: int
    about: dict[str, Any]
    progress: Progress

    @property
    def count(self) -> int:
        return math.ceil(len(self.queries) / self.size)

    def part(self, number: int) -> pl.DataFrame:
        start = number * self.size
        queries = self.queries.take(slice(start, start + self.size))
        return self.search.run(queries, shifted(self.progress, start, len(self.queries))).select(COLUMNS)

    def frames(self) -> Iterator[pl.DataFrame]:
        return map(self.part, range(self.count))


@contextmanager
def planned(
    corpus: Corpus,
    *,
    top: int = 10,
    source: Filters | None = None,
    target: Filters | None = None,
    earlier: bool = False,
    date: str | None = None,
    **filters: Unpack[Filters],
) -> Iterator[Plan]:
    check_top(top)
    if date and not earlier:
        raise InputError("the date field only says which documents are earlier: ask for earlier neighbours too")
    sides = {"source": _combined(filters, source), "target": _combined(filters, target)}
    with corpus.engine() as engine:
        snapshot = engine.snapshot
        queries = _side(snapshot, sides["source"], "to find neighbours for")
        among = queries if sides["source"] == sides["target"] else _side(snapshot, sides["target"], "to be a neighbour")
        by_publication = any({"before", "after"} & side.keys() for side in sides.values())
        field = "publication" if by_publication else None
        if earlier:
            dating = Dating.of(snapshot, pl.concat([queries.documents["id"], among.documents["id"]]).unique(), date)
            # A vague date is earlier only if all of it is.
            queries, among = _dated(queries, dating, "first_day"), _dated(among, dating, "last_day")
            field = dating.field
        if textless := snapshot.counts.documents - snapshot.counts.with_text:
            log.warning("documents with no text, which have no neighbours and are none: %s", f"{textless:,}")
        search = Search(among, top, "day" if earlier else None)
        size = min(search.part_size, PART_DOCUMENTS)
        settings = {"measure": "cosine", "top": top, **sides, "earlier": earlier, "date_field": field}
        about = provenance.about(snapshot, "neighbours", **settings, corpus_digest=_digest(queries, among))
        about |= {"sources": len(queries), "targets": len(among), "documents_per_part": size}
        most_rows = len(queries) * min(top, among.documents["group"].n_unique())
        yield Plan(queries, search, size, most_rows, about, corpus.progress)


def _combined(both: Filters, one: Filters | None) -> Filters:
    """In one spelling and order, so that the same filters make the same record."""
    common, own = ({name: value for name, value in (given or {}).items() if value} for given in (both, one))
    if twice := common.keys() & own.keys():
        raise InputError(f"the {min(twice)} filter is given for both sides and for one; give it for each side instead")
    combined: dict[str, Any] = common | own
    where_of(cast(Filters, combined))
    for name, value in combined.items():
        single = name in ("before", "after")
        combined[name] = value if single else [value] if isinstance(value, str) else sorted(set(value))
    return cast(Filters, dict(sorted(combined.items())))


def _side(snapshot: Snapshot, filters: Filters, role: str) -> Population:
    try:
        return population(snapshot, where_of(filters))
    except InputError as error:
        raise InputError(f"there is nothing {role}: {error}") from error


def _dated(documents: Population, dating: Dating, end: str) -> Population:
    days = documents.documents.join(dating.documents, "id", "left", maintain_order="left")[end]
    return documents.with_columns(day=days)


def _digest(*sides: Population) -> str:
    """Of all that the result depends on besides the model: ids, texts, groups and dates."""
    digest = hashlib.sha256()
    # A group's number shifts when documents outside the job come and go, but its first member here does not.
    both = pl.concat(side.documents.with_columns(side=number) for number, side in enumerate(sides))
    for part in both.with_columns(group=pl.col("id").min().over("group")).iter_slices():
        digest.update(part.write_csv(include_header=False).encode())
    return digest.hexdigest()[:32]
