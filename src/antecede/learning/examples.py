"""Training queries: each sees only the documents and citations that were older than itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from antecede.encoder import Encoder, Model, load_encoder
from antecede.evaluation.split import History, as_queries, fully_encoded
from antecede.learning.ranking_metric import fit_metric
from antecede.search.candidates import Scope
from antecede.search.engine import PASSAGES_PER_CHUNK, Engine
from antecede.search.features import Features, features
from antecede.search.query import Query, make_queries
from antecede.store import Where

PERIODS = 12
QUERIES_PER_PERIOD = 200


@dataclass(frozen=True)
class Scenario:
    """One way in which a user's corpus or query can differ from a complete one."""

    share: float
    """Of the training queries, how many are also asked this way."""
    vectors: bool = True
    dates: bool = True
    citing_share: float = 1.0
    title_only: bool = False


SCENARIOS = (
    Scenario(1.0),
    Scenario(0.4, vectors=False),
    Scenario(0.4, citing_share=0),
    Scenario(0.3, citing_share=0.15),
    Scenario(0.2, dates=False),
    Scenario(0.15, dates=False, citing_share=0),
    Scenario(0.15, vectors=False, citing_share=0),
    Scenario(0.2, title_only=True),
)


class Example(NamedTuple):
    features: Features
    cited: NDArray[np.bool_]
    relevant: int
    """How many documents it should find, candidates or not."""
    start: date
    """It saw only what was older than this."""


def periods(history: History, before: date) -> list[tuple[date, date]]:
    """Spans with equal shares of the citing documents. The first is left out: it has nothing to search."""
    dates = history.citing_dates(before)
    starts = sorted({dates[len(dates) * n // PERIODS] for n in range(1, PERIODS)}) if len(dates) else []
    return list(pairwise([*starts, before]))


def examples(
    engine: Engine,
    history: History,
    period: tuple[date, date],
    with_metric: bool = False,
    seed: int = 0,
) -> Iterator[Example]:
    """Every scenario for the documents of a period that cite earlier ones."""
    (start, end), snapshot = period, engine.snapshot
    random = np.random.default_rng([seed, start.toordinal()])
    encoder = load_encoder(Model.of(snapshot.settings)) if fully_encoded(snapshot) else None
    # A metric fits the citations that it was fitted to too well, so each period has its own, from earlier ones.
    metric = fit_metric(engine, history, start) if with_metric and encoder else None
    documents = history.queries(start, end, QUERIES_PER_PERIOD)
    known = Where(dated_before=start)
    for scenario in SCENARIOS:
        chosen = documents.filter(random.random(len(documents)) < scenario.share)
        scope = Scope((known,), known=known, citing_share=scenario.citing_share, use_dates=scenario.dates)
        for part in chosen.iter_slices(PASSAGES_PER_CHUNK):
            _, views = engine.evidence(_asked(engine, part, scenario, encoder if scenario.vectors else None), scope)
            for evidence, relevant in zip(views, part["relevant"].to_list(), strict=True):
                if len(ids := evidence.pool.documents["id"].gather(evidence.candidates)):
                    yield Example(features(evidence, metric), ids.is_in(relevant).to_numpy(), len(relevant), start)


def _asked(engine: Engine, documents: pl.DataFrame, scenario: Scenario, encoder: Encoder | None) -> list[Query]:
    if scenario.title_only:
        return make_queries([(None, text) for text in documents["title"].fill_null(documents["abstract"])], encoder)
    return as_queries(engine.snapshot, documents, encoder is not None)
