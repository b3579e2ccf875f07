"""How a result was made: the record that travels with its file, or with its frame."""

import json
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from antecede import stamps, writers
from antecede.encoder import Model
from antecede.errors import InputError
from antecede.store import Snapshot

FORMAT = 1


def about(snapshot: Snapshot, job: str, **settings: Any) -> dict[str, Any]:
    """A flat record of plain JSON values. It holds no time, so that the same run gives the same file."""
    model = Model.of(snapshot.settings)
    record = {
        "antecede_format": FORMAT,
        "job": job,
        "antecede_version": version("antecede"),
        "model": model.short_name,
        "revision": model.revision,
        "precision": model.precision,
        "corpus_version": snapshot.version,
        "corpus_documents": snapshot.counts.documents,
        "date_field": None,
    }
    return dict(json.loads(json.dumps(record | settings, default=str)))


def recorded(frame: pl.DataFrame, record: dict[str, Any]) -> pl.DataFrame:
    """The frame, with a record that `record_of` finds. Frames derived from it have none."""
    frame = frame.clone()
    vars(frame)["about"] = record
    return frame


def record_of(result: pl.DataFrame | str | os.PathLike[str]) -> dict[str, Any]:
    """How a job's frame, file or data set was made."""
    is_frame = isinstance(result, pl.DataFrame)
    record = vars(result).get("about") if isinstance(result, pl.DataFrame) else stamps.read(Path(result))
    if record is None:
        raise InputError(f"{'this frame' if is_frame else result} has no record of how it was made")
    return dict(record)


def save(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a frame in the format that the suffix names, with its record if it has one."""
    writers.write_table([frame], Path(path), vars(frame).get("about"))
