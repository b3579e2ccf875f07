"""What REST gives. These describe the replies; frames are written without passing through them."""

import tempfile
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any, Literal

import polars as pl
import pydantic_core
from pydantic import BaseModel, ConfigDict
from starlette.responses import Response

from antecede import writers


class Error(BaseModel):
    error: str


class Noted(BaseModel):
    notes: list[str]


class Piece(BaseModel):
    text: str
    shared: bool


class Excerpt(BaseModel):
    location: str
    pieces: list[Piece]


class Hit(BaseModel):
    query: str | None = None
    rank: int
    id: str
    score: float | None
    title: str | None
    kind: str
    publication_date: date | None
    family_id: str | None
    timing: Literal["prior", "unverified", "E", "P"] | None
    url: str | None
    reasons: list[str]
    family_members: list[str]
    year: int | None
    organisations: list[str]
    cutoff: date | None
    excerpt: Excerpt | None = None


class Missing(BaseModel):
    id: str
    cited_by: list[str]
    url: str | None


class Hits(Noted):
    hits: list[Hit]


class Found(Hits):
    cutoff: str | None
    missing: list[Missing]


class Record(BaseModel):
    """Every stored column, the user's own too."""

    model_config = ConfigDict(extra="allow")
    id: str
    kind: str
    title: str | None
    abstract: str | None


class Documents(Noted):
    documents: list[Record]


class Link(BaseModel):
    id: str
    category: str | None
    cited_by: str | None
    held: bool
    title: str | None
    kind: str | None
    publication_date: date | None
    year: int | None
    url: str | None


class Links(Noted):
    url: str | None
    cites: list[Link]
    cited_by: list[Link]
    family: list[Link]


class Vector(BaseModel):
    id: str | None
    vector: list[float] | None


class Vectors(Noted):
    model: str
    vectors: list[Vector]


class Matrix(Noted):
    model: str
    cosines: list[list[float]]


class Scores(Noted):
    scores: list[dict[str, str | float | None]]


class Draft(Noted):
    text: str


class Step(BaseModel):
    task: str
    done: int
    total: int | None


class Work(BaseModel):
    state: Literal["waiting", "running", "done", "failed"]
    progress: Step | None
    error: str | None = None


class Rejection(BaseModel):
    source: str
    record: str
    cause: str


class Upload(Work):
    files: list[str]
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    without_text: int = 0
    rejected: int = 0
    rejections: list[Rejection] = []
    skipped: list[str] = []


class Shelved(BaseModel):
    name: str
    documents: int = 0
    citations: int = 0
    vectors: int = 0
    model: str | None = None
    uploads: list[Upload] = []


class Shelf(BaseModel):
    user: str
    scope: str
    signed_in: bool
    corpora: list[Shelved]


class Job(Work):
    id: str
    kind: str
    notes: list[str]
    report: bool
    tables: list[str]


class Token(BaseModel):
    id: str
    user: str
    scope: str
    rate: int
    requests: int
    created: str
    last_used: str | None
    revoked: str | None


def as_json(content: Any) -> Response:
    body = pydantic_core.to_json(content, inf_nan_mode="null", bytes_mode="hex", fallback=pl.DataFrame.to_dicts)
    return Response(body, media_type="application/json")


def as_file(name: str, format: str, write: Callable[[Path], object]) -> Response:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, f"{name}.{format}"))
        headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
        return Response(path.read_bytes(), headers=headers, media_type="application/octet-stream")


def as_table(name: str, format: str, table: pl.DataFrame, about: dict[str, Any] | None = None) -> Response:
    return as_file(name, format, lambda path: writers.write_table([table], path, about))
