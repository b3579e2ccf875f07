"""Searching."""

import tempfile
from pathlib import Path
from typing import Any

import polars as pl
from fastapi import APIRouter, Response, UploadFile

from antecede import browsing, readers
from antecede.corpus import Corpus
from antecede.errors import InputError
from antecede.search.jobs import Report
from antecede.search.query import WHOLE_CHARACTERS
from antecede.server import replies, shapes
from antecede.server.service import Visiting
from antecede.server.uploads import plain_name

router = APIRouter(tags=["Search"])

WITH_EXCERPTS = 100
QUICK_TOP = 100


@router.post("/search", response_model=replies.Found)
async def search(asked: shapes.Search, visit: Visiting) -> Response:
    """Prior art for a text, a stored document or a vector. With only filters, what passes them, newest first."""
    corpus, options = visit.corpus(asked.corpora), asked.given("excerpts", "vector")
    quick = len(asked.text or "") <= WHOLE_CHARACTERS and asked.top <= QUICK_TOP
    refined = asked.like or asked.relevant or asked.not_relevant
    if asked.vector is not None and (refined or asked.text is not None):
        raise InputError("give one query: a text, a stored document, or a vector")
    plain = {name: value for name, value in options.items() if name in shapes.Ranked.model_fields}
    if quick and asked.text is not None and not refined:
        report, notes = await visit.service.quick.search(visit.user, corpus, asked.text, plain)

        def reply() -> Response:
            return replies.as_json({**_found(corpus, asked, report), "notes": notes})

        return await visit.service.quick.run(visit.user, reply) if asked.excerpts else reply()

    def searched() -> dict[str, Any]:
        report = corpus.report(**options) if asked.vector is None else corpus.nearest(asked.vector, **plain)
        return _found(corpus, asked, report)

    return await visit.answer(searched, quick)


def _found(corpus: Corpus, asked: shapes.Search, report: Report) -> dict[str, Any]:
    hits = report.hits.to_dicts()
    if asked.excerpts:
        query = asked.text or browsing.summary(corpus, [asked.like] if asked.like else asked.relevant)
        best = browsing.excerpts(corpus, query, report.hits["id"].head(WITH_EXCERPTS).to_list())
        for hit in hits:
            excerpt = best.get(hit["id"])
            pieces = [{"text": text, "shared": shared} for text, shared in excerpt.pieces] if excerpt else []
            hit["excerpt"] = {"location": excerpt.location, "pieces": pieces} if excerpt else None
    return {"hits": hits, "cutoff": report.cutoff, "missing": report.missing}


@router.post("/search/batch", response_model=replies.Hits)
async def search_batch(asked: shapes.Batch, visit: Visiting) -> Response:
    """Hits for many texts. `query` is a text's `id`, or else its place, from 1."""
    rows = [(parts.id or str(place), *parts.pair) for place, parts in enumerate(asked.queries, 1)]
    queries = pl.DataFrame(rows, dict.fromkeys(("id", "title", "abstract"), pl.String), orient="row")
    corpus = visit.corpus(asked.corpora)
    return await visit.answer(lambda: {"hits": corpus.search_batch(queries, **asked.given("queries"))})


@router.post("/drafts", response_model=replies.Draft)
async def read_draft(file: UploadFile, visit: Visiting) -> Response:
    """The text of a plain text, Markdown, Word or PDF file, to search with. Nothing of it is kept."""

    def read() -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, plain_name(file.filename or ""))
            path.write_bytes(file.file.read())
            try:
                return {"text": readers.read_draft(path)}
            except InputError as error:
                raise InputError(str(error).replace(str(path), path.name)) from None

    return await visit.answer(read)
