"""The similarity of given pairs, of two texts, or of every document of a list to every other."""

import logging
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from antecede import measures as catalogue
from antecede.analysis import provenance
from antecede.analysis.percentiles import RandomPairs
from antecede.corpus import Corpus
from antecede.encoder import Model, load_encoder
from antecede.errors import CorpusError, InputError
from antecede.measures import Items, Measures
from antecede.measures.rows import Rows, unit
from antecede.measures.spaces import Space, VectorSpace
from antecede.progress import Progress
from antecede.readers.tables.cells import as_ids, rounded_ids, tidied
from antecede.readers.tables.pairs import read_pairs
from antecede.readers.tables.table import quoted, unused_name
from antecede.search import lookup
from antecede.search.filters import valid_text
from antecede.search.query import check_text, make_queries
from antecede.store import Snapshot

log = logging.getLogger(__name__)

Pairs = pl.DataFrame | str | os.PathLike[str]

PAIRS_PER_STEP = 2_000_000
MAX_MATRIX_SIDE = 10_000
MATRIX_CELLS_PER_STEP = 10_000_000


def compare(
    corpus: Corpus,
    pairs: Pairs | None = None,
    *,
    measures: str | Sequence[str] = "cosine",
    percentile: bool = False,
    texts: Sequence[str] | None = None,
    matrix: bool = False,
    seed: int = 0,
) -> pl.DataFrame:
    """`pairs`, whose first two columns are ids, with a column for each measure. What cannot be known is null.

    Two `texts` give one row instead. `matrix` compares every id of `pairs`, or of the corpus, with every other.
    """
    if matrix:
        with streamed_matrix(corpus, pairs, measures=measures, percentile=percentile, texts=texts, seed=seed) as made:
            return provenance.recorded(pl.concat(made[0]), made[1])
    names = _names(measures, seed)
    if (pairs is None) == (texts is None):
        raise InputError("give one thing to compare: a table of pairs, two texts, or ask for a matrix")
    with corpus.engine() as engine:
        snapshot, scorer = engine.snapshot, _Scorer(engine.snapshot, names, percentile, seed)
        if pairs is None:
            left, right = _two_texts(texts or ())
            return provenance.recorded(scorer.scores(left, right, corpus.progress), scorer.about("texts"))
        table, columns = read_pairs(_source(pairs), partial(_held, snapshot))
        if len(columns) < 2:
            raise InputError(f"pairs need two columns of ids, and this table has only {quoted(columns[0])}")
        ids = _stored_ids(snapshot, pl.concat([_spellings(table[name]) for name in columns[:2]]))
        first, second = ids.head(len(table)), ids.tail(len(table))
        known = first.is_not_null() & second.is_not_null()
        scores = scorer.scores(first.filter(known), second.filter(known), corpus.progress)
        unknown = len(table) - len(scores)
        if unknown:
            count, where = f"{unknown:,} of {len(table):,}", " or ".join(map(quoted, columns[:2]))
            log.warning("%s pairs have an unknown or empty id in %s, and no score", count, where)
            scores = scores.select(pl.all().gather(pl.when(known).then(known.cum_sum().cast(pl.Int64) - 1)))
        for column in scores:
            if (name := unused_name(column.name, table.columns)) != column.name:
                log.warning("the table has a column %s of its own, so the new one is %s", column.name, name)
            table = table.with_columns(column.alias(name))
        record = scorer.about("pairs", id_columns=columns[:2], pairs=len(table), pairs_with_unknown_id=unknown)
        return provenance.recorded(table, record)


@contextmanager
def streamed_matrix(
    corpus: Corpus,
    listed: Pairs | None,
    *,
    measures: str | Sequence[str],
    percentile: bool,
    texts: Sequence[str] | None,
    seed: int,
) -> Iterator[tuple[Iterator[pl.DataFrame], dict[str, Any]]]:
    """The matrix of `compare`, some rows at a time, and its record."""
    names = _names(measures, seed)
    if len(names) > 1 or percentile or texts is not None:
        raise InputError("a matrix has one measure of stored documents: it takes no second one, percentile or text")
    with corpus.engine() as engine:
        snapshot, scorer = engine.snapshot, _Scorer(engine.snapshot, names, percentile, seed)
        down, across = _sides(snapshot, listed)
        stored = _stored_ids(snapshot, pl.concat([down, across]))
        left, right = stored.head(len(down)), stored.tail(len(across))
        schema = [unused_name("id", set(across)), *across]

        def rows() -> Iterator[pl.DataFrame]:
            step = MATRIX_CELLS_PER_STEP // len(across)
            for start in range(0, len(down), step):
                corpus.progress("Comparing", start, len(down))
                part = slice(start, start + step)
                scores = np.asfortranarray(scorer.measures[names[0]].matrix(left[part], right))
                scores[left[part].is_null().to_numpy()] = scores[:, right.is_null().to_numpy()] = np.nan
                cells = pl.DataFrame(scores, schema[1:], orient="row", nan_to_null=True)
                yield cells.insert_column(0, down[part].alias(schema[0]))
            corpus.progress("Comparing", len(down), len(down))

        yield rows(), scorer.about("matrix", rows=len(down), columns=len(across))


class _WholeTexts(VectorSpace):
    def written(self, texts: pl.DataFrame) -> Rows:
        """A text too long for the encoder is the mean of its passages."""
        queries = make_queries(texts.rows(), load_encoder(Model.of(self._snapshot.settings)))
        return unit(np.stack([query.vectors.mean(axis=0) for query in queries if query.vectors is not None]))


class _Measures(Measures):
    @cached_property
    def _vector_space(self) -> Space:
        return _WholeTexts(self.snapshot)


class _Scorer:
    """Made before the table is read, so that a measure that lacks its model fails at once."""

    def __init__(self, snapshot: Snapshot, names: Sequence[str], percentile: bool, seed: int) -> None:
        if {"coupling", "cocitation"} & set(names) and not snapshot.counts.citations:
            raise CorpusError("coupling and cocitation need citations, and the corpus has none")
        self._snapshot, self._seed, made = snapshot, seed, _Measures(snapshot, seed)
        self.measures = {name: made.measure(name) for name in names}
        self._random = RandomPairs(snapshot, seed) if percentile else None

    def scores(self, left: Items, right: Items, progress: Progress) -> pl.DataFrame:
        scores = {name: np.empty(len(left), np.float32) for name in self.measures}
        for start in range(0, len(left), PAIRS_PER_STEP):
            progress("Comparing", start, len(left))
            part = slice(start, start + PAIRS_PER_STEP)
            for name, measure in self.measures.items():
                scores[name][part] = measure.pairs(left[part], right[part])
        progress("Comparing", len(left), len(left))
        columns = {}
        for name, measure in self.measures.items():
            columns[name] = scores[name]
            if lacking := int(np.isnan(scores[name]).sum()):
                why = "a document lacks the vector, words or citations that it compares"
                log.warning("%s is missing for %s of the known pairs: %s", name, f"{lacking:,}", why)
            if self._random:
                columns[f"{name}_percentile"] = self._random.percentiles(name, measure, scores[name])
        return pl.DataFrame(columns, nan_to_null=True)

    def about(self, compared: str, **settings: Any) -> dict[str, Any]:
        chosen = {"compared": compared, "measures": list(self.measures), "seed": self._seed}
        random_pairs = len(self._random.left) if self._random else None
        return provenance.about(self._snapshot, "compare", **chosen, random_pairs=random_pairs, **settings)


def _names(measures: str | Sequence[str], seed: int) -> list[str]:
    names = list(dict.fromkeys([measures] if isinstance(measures, str) else measures))
    if not names:
        raise InputError("name at least one measure")
    if not 0 <= seed < 2**64:
        raise InputError(f"the seed must be a whole number from 0 to 2^64 - 1, not {seed}")
    for name in names:
        catalogue.check_name(name)
    return names


def _two_texts(texts: Sequence[str]) -> list[pl.DataFrame]:
    if isinstance(texts, str) or len(texts) != 2:
        raise InputError("give exactly two texts to compare")
    for place, text in zip(("first", "second"), texts, strict=True):
        check_text(text, f"the {place} text")
    return [catalogue.texts([valid_text(text)]) for text in texts]


def _source(pairs: Pairs) -> Path | pl.DataFrame:
    return pairs if isinstance(pairs, pl.DataFrame) else Path(pairs)


def _held(snapshot: Snapshot, spellings: Collection[str]) -> set[str]:
    asked = pl.Series(list(spellings), dtype=pl.String)
    return set(asked.filter(lookup.find(snapshot, _spellings(asked)).is_not_null()))


def _spellings(column: pl.Series) -> pl.Series:
    return as_ids(tidied(column.alias("id").to_frame()).to_series())


def _stored_ids(snapshot: Snapshot, spellings: pl.Series) -> pl.Series:
    stored = lookup.find(snapshot, spellings)
    unknown = spellings.filter(stored.is_null()).drop_nulls().unique(maintain_order=True)
    if len(unknown):
        examples = ", ".join(map(quoted, unknown.head(3))) + (", ..." if len(unknown) > 3 else "")
        log.warning("ids that the corpus does not hold: %s (%s)", f"{len(unknown):,}", examples)
        for cause in rounded_ids(unknown, "an id").drop_nulls().head(1):
            log.warning("%s", cause)
    return stored


def _sides(snapshot: Snapshot, listed: Pairs | None) -> tuple[pl.Series, pl.Series]:
    """The ids down and across: a table's first two columns if both hold ids, else its one list of them twice."""
    if listed is None:
        _check_side(snapshot.counts.documents)
        ids = pl.concat(snapshot.scan(["id"]))["id"].sort()
        return ids, ids
    table, columns = read_pairs(_source(listed), partial(_held, snapshot))
    names = ["id"] if "id" in columns[1:] else columns[:2]
    sides = [_spellings(table[name]).drop_nulls().unique(maintain_order=True) for name in names]
    if len(sides) > 1 and not _held(snapshot, sides[1].head(MAX_MATRIX_SIDE)):
        sides.pop()
    for side in sides:
        _check_side(len(side))
    return sides[0], sides[-1]


def _check_side(count: int) -> None:
    if not count:
        raise InputError("the table has no ids to make a matrix of")
    if count > MAX_MATRIX_SIDE:
        advice = "give a shorter list of ids, or use `antecede neighbours`"
        raise InputError(f"a matrix has at most {MAX_MATRIX_SIDE:,} documents a side, not {count:,}: {advice}")
