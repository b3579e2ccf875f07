"""What a child process does. Each task gives named parts, as bytes."""

import io
import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import polars as pl

import antecede
from antecede import browsing
from antecede.analysis import provenance
from antecede.corpus import Corpus
from antecede.errors import InputError
from antecede.progress import Progress
from antecede.server import limits
from antecede.server.jobs import ABOUT, REPORT
from antecede.server.shelf import Places, opened
from antecede.store import Changes, store_at


def add_upload(progress: Progress, served: str, folder: str, files: list[tuple[str, bool]]) -> dict[str, bytes]:
    home, model = Path(folder).parent, browsing.model_of(Corpus.open(served))

    def within_limits(task: str, done: int, total: int | None) -> None:
        if task == "Storing":
            if corpus.info()["documents"] > limits.OWN_DOCUMENTS:
                raise InputError(f"the upload was stopped: a corpus may have {limits.OWN_DOCUMENTS:,} documents")
            if sum(file.stat().st_size for file in home.rglob("*")) > limits.OWN_BYTES:
                raise InputError(f"the upload was stopped: a corpus may take {limits.OWN_BYTES // 10**9} GB")
        progress(task, done, total)

    corpus = Corpus(store_at(home / "corpus"), "the corpus", within_limits)
    if not corpus.store.exists():
        with corpus.store.write() as writer:  # the served model as it is here, with no download of a newer revision
            writer.write(Changes(settings={"model": asdict(model)}))
    elif not browsing.model_of(corpus).encodes_like(model):
        corpus.switch_model(model.name, precision=model.precision)
    within_limits("Storing", 0, None)
    os.chdir(folder)  # so that rejections, and a draft's id, have the file's name without this machine's path
    documents, citations = ([Path(name) for name, cites in files if cites == wanted] for wanted in (False, True))
    added = corpus.add(*documents, citations=citations)
    kept = replace(
        added, rejections=added.rejections[: limits.REJECTIONS_KEPT], skipped=added.skipped[: limits.REJECTIONS_KEPT]
    )
    summary = {**asdict(kept), "rejected": len(added.rejections)}
    return {"summary": json.dumps(summary).encode()}


def analyse(progress: Progress, kind: str, places: Places, options: dict[str, Any]) -> dict[str, bytes]:
    corpus = opened(places)
    corpus.progress = progress
    result = getattr(antecede, kind)(corpus, **options)
    if isinstance(result, pl.DataFrame):
        parts, about = {kind: _packed(result)}, provenance.record_of(result)
    else:
        tables = {name: frame for name in result.TABLES if (frame := getattr(result, name)) is not None}
        parts, about = {name: _packed(frame) for name, frame in tables.items()}, result.about
        parts[REPORT] = result.html().encode(errors="replace")
    if sum(map(len, parts.values())) > limits.RESULT_BYTES:
        raise InputError(
            f"the result is larger than {limits.RESULT_BYTES // limits.MEGABYTE} MB; narrow it with filters"
        )
    return {**parts, ABOUT: json.dumps(about).encode()}


def _packed(frame: pl.DataFrame) -> bytes:
    frame.write_parquet(packed := io.BytesIO())
    return packed.getvalue()
