"""Stored documents, vectors and similarity."""

from typing import Annotated, Any

import numpy as np
import polars as pl
from fastapi import APIRouter, Query, Response

import antecede
from antecede import browsing
from antecede.errors import InputError
from antecede.server import limits, replies, shapes
from antecede.server.service import Visiting
from antecede.server.shelf import PUBLIC

router = APIRouter()

QUICK = 8
CorporaQuery = Annotated[list[shapes.Name], Query(min_length=1, max_length=4, default_factory=lambda: [PUBLIC])]


@router.post("/documents", response_model=replies.Documents, tags=["Documents"])
async def documents(asked: shapes.Ids, visit: Visiting) -> Response:
    """A record for each id, in any spelling, with the citations that it makes."""
    corpus = visit.corpus(asked.corpora)
    return await visit.answer(lambda: {"documents": corpus.show(*asked.ids)}, len(asked.ids) <= QUICK)


@router.get("/citations", response_model=replies.Links, tags=["Documents"])
async def citations(id: shapes.Id, corpora: CorporaQuery, visit: Visiting) -> Response:
    """What a document cites, held or not, what cites it, and the rest of its family."""
    corpus = visit.corpus(corpora)
    return await visit.answer(lambda: browsing.links(corpus, id)._asdict(), quick=True)


@router.post("/export", response_class=Response, tags=["Documents"])
async def export(asked: shapes.Export, visit: Visiting) -> Response:
    """The same records as a file."""
    corpus = visit.corpus(asked.corpora)
    return await visit.service.bulk.run(
        visit.user, lambda: replies.as_table("documents", asked.format, corpus.show(*asked.ids))
    )


@router.post("/vectors", response_model=replies.Vectors, tags=["Vectors"])
async def vectors(asked: shapes.Ids, visit: Visiting) -> Response:
    """The stored vector for each id."""
    corpus = visit.corpus(asked.corpora)
    return await visit.answer(
        lambda: {"model": browsing.model_of(corpus).short_name, "vectors": browsing.vectors(corpus, asked.ids)},
        len(asked.ids) <= QUICK,
    )


@router.post("/encode", response_model=replies.Vectors, tags=["Vectors"])
async def encode(asked: shapes.Texts, visit: Visiting) -> Response:
    """For each text, the vector of length 1 that the corpus would store."""
    corpus = visit.service.shelf.public

    def encoded() -> dict[str, Any]:
        rows = browsing.encoded(corpus, [parts.pair for parts in asked.texts]).tolist()
        listed = [{"id": parts.id, "vector": row} for parts, row in zip(asked.texts, rows, strict=True)]
        return {"model": browsing.model_of(corpus).short_name, "vectors": listed}

    return await visit.answer(encoded, len(asked.texts) <= QUICK)


@router.post("/similarity/texts", response_model=replies.Matrix, tags=["Vectors"])
async def similarity_of_texts(asked: shapes.Texts, visit: Visiting) -> Response:
    """The cosine of every text with every other."""
    if len(asked.texts) > limits.MATRIX_TEXTS:
        raise InputError(f"a matrix takes at most {limits.MATRIX_TEXTS} texts")
    corpus = visit.service.shelf.public

    def matrix() -> dict[str, Any]:
        rows = browsing.encoded(corpus, [parts.pair for parts in asked.texts])
        return {"model": browsing.model_of(corpus).short_name, "cosines": np.clip(rows @ rows.T, -1, 1).tolist()}

    return await visit.answer(matrix, len(asked.texts) <= QUICK)


@router.post("/similarity/pairs", response_model=replies.Scores, tags=["Vectors"])
async def similarity_of_pairs(asked: shapes.Pairs, visit: Visiting) -> Response:
    """`left`, `right` and each measure, row for row. An unknown id gives null, and a note."""
    corpus = visit.corpus(asked.corpora)
    pairs = pl.DataFrame(asked.pairs, {"left": pl.String, "right": pl.String}, orient="row")
    return await visit.answer(lambda: {"scores": antecede.compare(corpus, pairs, **asked.given("pairs"))})
