"""Training queries: each sees only the documents and citations that were older than itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from antecede.encoder import Encoder, Model, load_encoder
from antecede.evaluation.split import History, as_queries, fully_encoded
from antecede.progress import Progress
from antecede.search.candidates import Scope
from antecede.search.engine import PASSAGES_PER_CHUNK, Engine
from antecede.search.features import Features, features
from antecede.search.query import Query, make_queries
from antecede.store import Where

PERIODS = 12
MAX_QUERIES = 2_400


@dataclass(frozen=True)
class Scenario:
    """One way in which a user's corpus or query can differ from a complete one."""

    share: float
    """Of the training queries, how many are also asked this way."""
    vectors: bool = True
    dates: bool = True
    citing_share: float = 1.0
    title_only: bool = False
    twin: bool = False
    """The corpus already holds the query's invention, in more words. That document must come first."""


SCENARIOS = (
    Scenario(1.0),
    Scenario(0.4, vectors=False),
    Scenario(0.4, citing_share=0),
    Scenario(0.3, citing_share=0.15),
    Scenario(0.2, dates=False),
    Scenario(0.15, dates=False, citing_share=0),
    Scenario(0.15, vectors=False, citing_share=0),
    Scenario(0.2, title_only=True),
    Scenario(0.15, twin=True),
    Scenario(0.05, twin=True, vectors=False),
)


class Example(NamedTuple):
    features: Features
    grades: NDArray[np.int8]


def examples(engine: Engine, history: History, before: date, progress: Progress) -> list[Example]:
    """Every scenario for the documents dated before `before` that cite earlier ones."""
    snapshot, random = engine.snapshot, np.random.default_rng(0)
    encoder = load_encoder(Model.of(snapshot.settings)) if fully_encoded(snapshot) else None
    dates = history.citing_dates(before)
    starts = sorted({dates[len(dates) * n // PERIODS] for n in range(1, PERIODS)}) if len(dates) else []
    found: list[Example] = []
    for number, (start, end) in enumerate(pairwise([*starts, before])):
        progress("Gathering examples", number, len(starts))
        documents = history.queries(start, end, MAX_QUERIES // PERIODS)
        for scenario in SCENARIOS:
            chosen = documents.filter(random.random(len(documents)) < scenario.share)
            known = Where(dated_before=end if scenario.twin else start)
            scope = Scope((known,), known=known, citing_share=scenario.citing_share, use_dates=scenario.dates)
            for part in chosen.iter_slices(PASSAGES_PER_CHUNK):
                queries = _asked(engine, part, scenario, encoder if scenario.vectors else None, random)
                found += _graded(engine, part, queries, scope)
    progress("Gathering examples", len(starts), len(starts))
    return found


def _asked(
    engine: Engine,
    documents: pl.DataFrame,
    scenario: Scenario,
    encoder: Encoder | None,
    random: np.random.Generator,
) -> list[Query]:
    if scenario.title_only:
        return make_queries([(None, text) for text in documents["title"].fill_null(documents["abstract"])], encoder)
    if scenario.twin:
        texts = documents["abstract"].fill_null(documents["title"])
        return make_queries([(None, text[: int(len(text) * random.uniform(0.3, 1)) + 20]) for text in texts], encoder)
    return as_queries(engine.snapshot, documents, encoder is not None)


def _graded(engine: Engine, documents: pl.DataFrame, queries: Sequence[Query], scope: Scope) -> Iterator[Example]:
    _, views = engine.evidence(queries, scope)
    for evidence, (name, relevant) in zip(views, documents.select("id", "relevant").iter_rows(), strict=True):
        ids = evidence.pool.documents["id"].gather(evidence.candidates)
        grades = (ids.is_in(relevant).cast(pl.Int8) + 4 * (ids == name).cast(pl.Int8)).to_numpy()
        if grades.any():
            yield Example(features(evidence), grades)
