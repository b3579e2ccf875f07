"""A search as a report that can be sent to a client."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from antecede import readers
from antecede.analysis import pages, provenance
from antecede.analysis.claims.reports import stated
from antecede.analysis.report import Report
from antecede.corpus import Corpus
from antecede.search.filters import Filters
from antecede.search.timing import IS_LATE

QUOTED_CHARACTERS = 1_500


@dataclass(frozen=True)
class PriorArt(Report):
    TABLES = ("hits", "missing")

    query: str | None
    hits: pl.DataFrame
    """As a search gives them, with each one's `abstract`."""
    missing: pl.DataFrame
    about: dict[str, Any]

    def html(self) -> str:
        prior, late = (self.hits.filter(side).to_dicts() for side in (~IS_LATE, IS_LATE))
        values: dict[str, Any] = {
            "prior": prior,
            "late": late,
            "missing": self.missing.to_dicts(),
            "quoted": QUOTED_CHARACTERS,
        }
        return pages.render("prior_art.html", query=self.query, about=self.about, **values)


def prior_art(
    corpus: Corpus,
    text: str | None = None,
    *,
    like: str | None = None,
    file: str | os.PathLike[str] | None = None,
    **options: Any,
) -> PriorArt:
    """`Corpus.search`, with the query, the cut-off and the abstracts that a reader needs beside the hits."""
    source, is_draft = "the text" if text else "the filters", file is not None and text is None
    if file is not None and is_draft:  # read once, since it may be a pipe
        source, text, file = Path(file).name, readers.read_draft(Path(file)), None
    found = corpus.report(text, like=like, file=file, **options)
    if text and is_draft:
        text = re.sub(r"(?m)^#+ ", "", text)
    elif like is not None:
        source, title, abstract = corpus.show(like).select("id", "title", "abstract").row(0)
        text = "\n".join(filter(None, (title, abstract)))
    filters: Any = {name: value for name, value in options.items() if name in Filters.__annotations__}
    with corpus.store.read() as snapshot:
        stored = snapshot.get("id", found.hits["id"], ["id", "abstract", "english_abstract"])
        about = provenance.about(
            snapshot, "search", corpus=corpus.short_name, source=source, cutoff=found.cutoff, filters=stated(filters)
        )
    abstracts = stored.select("id", abstract=pl.coalesce("english_abstract", "abstract"))
    return PriorArt(text, found.hits.join(abstracts, "id", "left", maintain_order="left"), found.missing, about)
