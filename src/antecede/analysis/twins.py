"""Likely patent-paper pairs: one invention, both patented and published."""

from dataclasses import replace
from typing import Unpack

import polars as pl

from antecede.analysis import provenance, twin_confidence
from antecede.analysis.population import Population, population, where_of
from antecede.analysis.twin_evidence import CANDIDATES, COLUMNS, Pairing
from antecede.corpus import Corpus
from antecede.errors import CorpusError, InputError
from antecede.search.filters import Filters
from antecede.store import Snapshot, Where

MIN_CONFIDENCE = 0.5
TWINS = (
    "patent",
    "paper",
    "confidence",
    "rank",
    "cosine",
    "years_apart",
    "shared_people",
    "patent_title",
    "paper_title",
)


def twins(
    corpus: Corpus, *, min_confidence: float = MIN_CONFIDENCE, top: int = 1, **filters: Unpack[Filters]
) -> pl.DataFrame:
    """The `top` likeliest papers of each patent that passes the filters, surest first, as `TWINS`.

    `confidence` is the probability that the paper is the twin. A patent with none of `min_confidence` has no row.
    """
    if not 0 <= min_confidence <= 1:
        raise InputError(f"the least confidence must be from 0 to 1, not {min_confidence}")
    if not 1 <= top <= CANDIDATES:
        raise InputError(f"top must be from 1 to {CANDIDATES}, not {top}")
    where = where_of(filters)
    if where.kinds:
        raise InputError("twins pairs patents with papers, so it takes no kind")
    with corpus.store.read() as snapshot:
        every_patent, papers = _of_kind(snapshot, "patent"), _of_kind(snapshot, "paper")
        patents = population(snapshot, replace(where, kinds=("patent",)), COLUMNS)
        odds = twin_confidence.log_odds(twin_confidence.default_weights())
        pairs = pl.concat(
            _leaders(twin_confidence.with_odds(part, odds), top)
            for part in Pairing(every_patent, papers).evidence(patents, corpus.progress)
        )
        inventions = patents.documents.unique("group", keep="first").select(patent="id")
        share = twin_confidence.twinned_share(pairs.filter(rank=1).join(inventions, "patent")["any_odds"].sort())
        record = provenance.about(
            snapshot,
            "twins",
            date_field="earliest priority or filing of a patent; publication of a paper",
            calibration=twin_confidence.FORMAT,
            min_confidence=min_confidence,
            top=top,
            filters={name: value for name, value in filters.items() if value},
            patents=len(patents),
            papers=len(papers),
            twinned_share=round(share, 6),
        )
    pairs = pairs.with_columns(confidence=twin_confidence.confidence(share))
    pairs = pairs.filter(pl.col("confidence") >= min_confidence).select(TWINS)
    return provenance.recorded(pairs.sort(-pl.col("confidence").max().over("patent"), "patent", "rank"), record)


def _of_kind(snapshot: Snapshot, kind: str) -> Population:
    try:
        return population(snapshot, Where(kinds=(kind,)), COLUMNS)
    except InputError:
        raise CorpusError(f"twins needs patents and papers, and the corpus has no {kind} with text") from None


def _leaders(pairs: pl.DataFrame, top: int) -> pl.DataFrame:
    ranked = pairs.sort("patent", -pl.col("odds"), "paper").with_columns(
        rank=pl.int_range(1, pl.len() + 1).over("patent")
    )
    return ranked.filter(pl.col("rank") <= top)
