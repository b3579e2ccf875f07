"""Looking at stored documents: their vectors, their citations both ways, and what in them answers a query."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from antecede.corpus import Corpus
from antecede.documents.ids import link
from antecede.documents.quotes import passages_of
from antecede.documents.records import TEXT_COLUMNS
from antecede.encoder import Model, load_encoder
from antecede.encoder.runtime import Vectors
from antecede.errors import InputError
from antecede.ingest.derive import SUMMARY, TITLE
from antecede.search import lookup
from antecede.search.filters import valid_text
from antecede.store import Snapshot

# An excerpt is chosen from this much of each field, and for this much of the query.
EXCERPT_CHARACTERS = 30_000


class Links(NamedTuple):
    """A row has `id`, `category`, `cited_by`, `held`, `title`, `kind`, `publication_date`, `year` and `url`."""

    url: str | None
    cites: pl.DataFrame
    cited_by: pl.DataFrame
    family: pl.DataFrame


class Excerpt(NamedTuple):
    location: str
    pieces: list[tuple[str, bool]]
    """The text, with whether a piece is a word of the query."""


def model_of(corpus: Corpus) -> Model:
    with corpus.store.read() as snapshot:
        return Model.of(snapshot.settings)


def encoded(corpus: Corpus, texts: Sequence[tuple[str | None, str | None]]) -> Vectors:
    """For each title and abstract, the vector that the corpus would store."""
    encoder = load_encoder(model_of(corpus))
    joined = [encoder.join(*(valid_text(part or "").strip() for part in parts)) for parts in texts]
    if "" in joined:
        raise InputError(f"text {joined.index('') + 1} is empty")
    return encoder.encode(joined)


def vectors(corpus: Corpus, ids: Sequence[str]) -> pl.DataFrame:
    """`id` and `vector`, row for row. A document with no text, or that awaits its vector, has none."""
    with corpus.store.read() as snapshot:
        wanted = pl.DataFrame({"id": lookup.resolve(snapshot, ids)}, {"id": pl.String})
        return wanted.join(snapshot.vectors("id", wanted["id"]), "id", "left", maintain_order="left")


def links(corpus: Corpus, id: str) -> Links:
    """Where to read a document, and its citations both ways and its family, newest first."""
    with corpus.store.read() as snapshot:
        stored = lookup.resolve(snapshot, [id])
        own = snapshot.get("id", stored, ["url", "family_id"])
        members = snapshot.get("family_id", own["family_id"], ["id"]).filter(pl.col("id") != stored[0])
        unknown = pl.lit(None, pl.String)
        return Links(
            own["url"][0] or link(stored[0]),
            _ends(snapshot, snapshot.citations("source", stored, ["target", "cited", "category", "cited_by"])),
            _ends(snapshot, snapshot.citations("target", stored, ["source", "citing", "category", "cited_by"])),
            _ends(snapshot, members.select(member="id", spelled="id", category=unknown, cited_by=unknown)),
        )


def _ends(snapshot: Snapshot, citations: pl.DataFrame) -> pl.DataFrame:
    stored, spelled = citations.columns[:2]
    ends = citations.select(
        pl.coalesce(stored, spelled).alias("id"), "category", "cited_by", held=pl.col(stored).is_not_null()
    )
    ends = ends.sort("category", "cited_by", nulls_last=True).unique("id", keep="first")
    columns = ["id", "title", "english_title", "kind", "publication_date", "year", "url", "dated"]
    ends = ends.join(snapshot.get("id", citations[stored], columns), "id", "left")
    ends = ends.with_columns(title=TITLE, url=pl.coalesce("url", pl.Series(map(link, ends["id"]), dtype=pl.String)))
    return ends.sort("dated", "id", descending=[True, False], nulls_last=True).drop("english_title", "dated")


def summary(corpus: Corpus, ids: Sequence[str]) -> str:
    """The text that stands for these documents as a query."""
    with corpus.store.read() as snapshot:
        columns = [*TEXT_COLUMNS, "english_title", "english_abstract"]
        documents = snapshot.get("id", lookup.resolve(snapshot, ids), columns)
    return " ".join(documents.select(pl.concat_str(TITLE, SUMMARY, separator=" ", ignore_nulls=True)).to_series())


def excerpts(corpus: Corpus, query: str, ids: Sequence[str]) -> dict[str, Excerpt]:
    """For each stored id, the passage that shares most with the query. A document with only a title has none."""
    query = query[:EXCERPT_CHARACTERS]
    with corpus.engine() as engine:
        documents = engine.snapshot.get("id", ids, ["id", *TEXT_COLUMNS, "english_abstract", "borrowed_from"])
        documents = documents.with_columns(
            title=pl.lit(None, pl.String), abstract=pl.coalesce("english_abstract", "abstract")
        )
        found = passages_of(documents.with_columns(pl.col(TEXT_COLUMNS).str.head(EXCERPT_CHARACTERS)))
        found = found.with_columns(
            worth=pl.Series(engine.rarity.agreement((query, text) for text in found["text"]), dtype=pl.Float64)
        )
        best = found.sort(-pl.col("worth"), "place").unique("id", keep="first")
        best = best.join(documents.select("id", "borrowed_from"), "id")
        lender = pl.when(pl.col("field") == "abstract").then(" of " + pl.col("borrowed_from"))
        places = best.select(pl.concat_str("location", lender, ignore_nulls=True)).to_series()
        return dict(
            zip(best["id"], map(Excerpt, places, engine.rarity.marked(query, best["text"]), strict=False), strict=True)
        )
