"""Vectors for a table of texts, with no corpus."""

import os
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from antecede import readers
from antecede.encoder import Model, Precision
from antecede.encoder.devices import Device, workforce_for
from antecede.errors import InputError
from antecede.progress import Progress, unwatched

TEXTS_PER_ROUND = 256
Table = str | os.PathLike[str] | pl.DataFrame


def encode(
    table: Table, *, model: str | None = None, precision: Precision | None = None, device: Device = "auto"
) -> pl.DataFrame:
    """`id` and `vector` for a table of `id` and `title`/`abstract` or `text`: the vectors that a corpus would store."""
    return pl.concat(stream_vectors(table, Model.find(model, precision), device))


def stream_vectors(
    table: Table, model: Model, device: Device, progress: Progress = unwatched
) -> Iterator[pl.DataFrame]:
    source = table if isinstance(table, pl.DataFrame) else Path(table)
    # Reading is nothing beside encoding, and a first pass finds a bad row before hours are spent.
    total, done, cut = sum(map(len, readers.read_queries(source))), 0, 0
    if not total:
        raise InputError("the table has no rows to encode")
    workforce = workforce_for(device, total)
    encoder = workforce.encoder(model)
    for rows in readers.read_queries(source):
        for part in rows.iter_slices(TEXTS_PER_ROUND * workforce.pace):
            progress("Encoding", done, total)
            texts = [encoder.join(title, abstract) for _, title, abstract in part.iter_rows()]
            vectors, newly_cut = encoder.encode_counting(texts)
            yield part.select("id", vector=pl.Series(vectors))
            done, cut = done + len(part), cut + newly_cut
    encoder.warn_of_cut(cut, total)
    progress("Encoding", done, total)
