"""Joining staged tables in bounded memory.

DuckDB only joins and sorts, both of which spill to disk. It gives one row a fact, in the order of the documents,
and those are gathered here a batch at a time.
"""

import logging
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import duckdb
import polars as pl

from antecede.documents import Batch, Rejection
from antecede.errors import InputError, first_line
from antecede.readers.joined.dataset import Dataset
from antecede.readers.joined.facts import batch_of
from antecede.readers.selection import Selection
from antecede.readers.tables import table

log = logging.getLogger(__name__)

MEMORY_LIMIT = "500MB"
_FETCHED_ROWS = 2048


def joined(dataset: Dataset, files: Mapping[str, list[Path]], scratch: Path, selection: Selection) -> Iterator[Batch]:
    for role, name in sorted({dataset.needs[role] for role in files if role in dataset.needs}):
        if role not in files:
            cause = f"cannot be joined without {name}: give it in the same add"
            if role == dataset.parts[0].role:
                raise InputError(f"{dataset.name} {cause}")
            yield Batch(rejections=[Rejection(dataset.name, "some of them", cause)])
    # The join ends before the first batch is stored, so that the two never need their memory at once.
    paths: list[Path] = []
    try:
        with tempfile.TemporaryDirectory(dir=scratch) as folder, _connected(Path(folder)) as database:
            _declare(database, dataset, files)
            _gather(database, dataset, selection)
            for facts in _by_document(database, dataset.name):
                paths.append(scratch / f"facts{len(paths)}.parquet")
                facts.write_parquet(paths[-1], compression="lz4")
    except (duckdb.IOException, duckdb.OutOfMemoryException, pl.exceptions.ComputeError) as error:
        raise InputError(f"{dataset.name} cannot be joined in {scratch.parent}: {first_line(error)}") from error
    nameless = 0
    for facts in map(pl.read_parquet, paths):
        nameless += len(facts.filter(pl.col("value").str.starts_with("patstat:"), field="cited"))
        yield batch_of(facts)
    if nameless:
        log.warning(
            "%s citations keep PATSTAT's own id, because tls211 or tls214 lacks what they cite", f"{nameless:,}"
        )


def _connected(folder: Path) -> duckdb.DuckDBPyConnection:
    settings: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": MEMORY_LIMIT,
        "threads": min(2, os.cpu_count() or 1),  # each needs its share of the memory
        "temp_directory": str(folder / "spill"),
        "allocator_background_threads": True,  # or what is freed is not given back to the system
        "preserve_insertion_order": False,
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
    }
    database = duckdb.connect(folder / "joins.duckdb", config=settings)
    database.execute("SET enable_progress_bar = false")
    return database


def _declare(database: duckdb.DuckDBPyConnection, dataset: Dataset, files: Mapping[str, list[Path]]) -> None:
    for role in dict.fromkeys(part.role for part in dataset.parts):
        names = dict.fromkeys(["own", *(name for part in dataset.parts if part.role == role for name in part.names)])
        view = "SELECT " + ", ".join(f'NULL::VARCHAR AS "{name}"' for name in names) + " WHERE false"
        if files.get(role):
            database.read_parquet(list(map(str, files[role])), union_by_name=True).create_view(f"{role}_files")
            view += f" UNION ALL BY NAME FROM {role}_files"
        database.execute(f"CREATE VIEW {role} AS {view}")


def _gather(database: duckdb.DuckDBPyConnection, dataset: Dataset, selection: Selection) -> None:
    database.execute(f"CREATE TABLE documents AS {dataset.documents}")
    condition = "value IS NOT NULL"
    if selection.classes:
        symbols = database.execute(f"SELECT DISTINCT symbol FROM ({dataset.classes}) WHERE symbol NOT NULL").fetchall()
        if not symbols:
            raise InputError(f"{dataset.name} have no classes to choose by: give a CPC or IPC table in the same add")
        wanted = pl.DataFrame({"symbol": selection.among(symbol for (symbol,) in symbols)}, {"symbol": pl.String})
        database.register("wanted", wanted.to_arrow())
        database.execute(f"CREATE TABLE chosen AS SELECT key FROM ({dataset.classes}) SEMI JOIN wanted USING (symbol)")
        [(left_out,)] = database.execute("DELETE FROM documents WHERE key NOT IN (FROM chosen)").fetchall()
        selection.left_out += left_out
        condition += " AND key IN (FROM chosen)"
    database.execute(
        "CREATE TABLE facts (key TEXT, field TEXT, position BIGINT, value TEXT, category TEXT, origin TEXT)"
    )
    for statement in dataset.shared:
        database.execute(statement)
    for select in dataset.facts:
        source = f"({select}) f(key, field, position, value) WHERE {condition}"
        database.execute(f"INSERT INTO facts SELECT *, NULL, NULL FROM {source}")
    for select in dataset.citations:
        database.execute(
            "INSERT INTO facts SELECT key, 'cited', TRY_CAST(position AS BIGINT), value, category, origin "
            f"FROM ({select}) f(key, position, value, category, origin) WHERE {condition}"
        )
    database.execute("CREATE VIEW keys AS SELECT DISTINCT key FROM facts")
    database.execute(f"CREATE TABLE names AS {dataset.named_by}")
    database.execute("CREATE TABLE named AS SELECT id, f.* EXCLUDE key FROM facts f JOIN names USING (key)")


def _by_document(database: duckdb.DuckDBPyConnection, source: str) -> Iterator[pl.DataFrame]:
    """Frames of facts, which never part those of one document."""
    held: list[pl.DataFrame] = []
    rows = size = 0
    for piece in database.sql("FROM named ORDER BY id").to_arrow_reader(_FETCHED_ROWS):
        held.append(pl.DataFrame(piece))
        rows, size = rows + len(piece), size + piece.nbytes
        if size > table.BATCH_BYTES // 2 or rows > table.CITATION_ROWS:
            facts = pl.concat(held)
            is_last = facts["id"] == facts["id"][-1]
            held, rows, size = [facts.filter(is_last)], 0, 0
            if held[0].estimated_size() > table.RECORD_LIMIT:
                raise table.too_large(source, facts["id"][-1])
            yield facts.filter(~is_last)
    if held:
        yield pl.concat(held)
