"""Judging search and measures on a corpus, by one of the protocols."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import polars as pl

from antecede import writers
from antecede.corpus import Corpus, Location
from antecede.errors import InputError
from antecede.evaluation import trec
from antecede.evaluation.cutoff import cutoff
from antecede.evaluation.graph import CitationGraph
from antecede.evaluation.judgments import judgments
from antecede.evaluation.layouts import LAYOUTS
from antecede.evaluation.prior_art import prior_art
from antecede.evaluation.results import Comparison
from antecede.evaluation.sampled import biserial, candidates
from antecede.evaluation.trial import MAX_QUERIES, MIN_QUERIES, Trial
from antecede.evaluation.twins import twins
from antecede.extras import require
from antecede.measures import Measure, check_name
from antecede.store import Snapshot

Table = Location | pl.DataFrame
Protocol = Callable[[Trial], list[Comparison]]

PLOT_FORMATS = (".png", ".pdf", ".svg")
MAX_SEED = 2**31 - 1
_FROM_CITATIONS: dict[str, Protocol] = {
    "cutoff": cutoff,
    "prior-art": prior_art,
    "candidates": candidates,
    "biserial": biserial,
}


def evaluate(
    corpus: Corpus,
    protocol: str | None = None,
    *,
    measures: str | Sequence[str] = (),
    pairs: Table | None = None,
    qrels: Location | None = None,
    queries: Table | None = None,
    sample: int | None = None,
    seed: int = 0,
    run: Location | None = None,
    plot: Location | None = None,
    per_query: Location | None = None,
) -> pl.DataFrame:
    """A row for each method, with every figure's bootstrap 95% interval.

    The protocol is `twins` given `pairs`, `judgments` given `qrels`, and otherwise `cutoff` unless named.
    `run` is a folder for TREC runs, `plot` an image, and `per_query` a table of each query's figures.
    """
    protocol = protocol or ("judgments" if qrels is not None else "twins" if pairs is not None else "cutoff")
    compare = _protocol(protocol, pairs, qrels, queries)
    names = list(dict.fromkeys([measures] if isinstance(measures, str) else measures))
    _check_options(names, sample, seed)
    _check_outputs(run, plot, per_query)

    def fit(snapshot: Snapshot, training: CitationGraph) -> Callable[[str], Measure]:
        from antecede.learning.fitting import Fitter

        return Fitter(snapshot, training, seed=seed, progress=corpus.progress).measure

    with corpus.engine() as engine:
        comparisons = compare(Trial(engine, fit, names, sample, seed, corpus.progress))
    tables = [comparison.table(seed) for comparison in comparisons]
    if run is not None:
        trec.write_runs(comparisons, Path(run))
    if per_query is not None:
        writers.write_table([comparison.per_query() for comparison in comparisons], Path(per_query))
    if plot is not None:
        from antecede.evaluation.plots import write_plot

        write_plot(comparisons, tables, Path(plot))
    return pl.concat(tables).with_columns(protocol=pl.lit(protocol))


def _protocol(name: str, pairs: Table | None, qrels: Location | None, queries: Table | None) -> Protocol:
    if name not in LAYOUTS:
        raise InputError(f"there is no protocol {name!r}; choose one of {', '.join(LAYOUTS)}")
    for option, value, owner in (
        ("pairs", pairs, "twins"),
        ("qrels", qrels, "judgments"),
        ("queries", queries, "judgments"),
    ):
        if value is not None and name != owner:
            raise InputError(f"--{option} belongs to the protocol {owner}, not to {name}")
    if name == "twins":
        if pairs is None:
            raise InputError("twins needs --pairs FILE: a table with the columns patent and paper")
        return lambda trial: twins(trial, _table(pairs))
    if name == "judgments":
        if qrels is None:
            raise InputError("judgments needs --qrels FILE, in TREC format")
        return lambda trial: judgments(trial, Path(qrels), None if queries is None else _table(queries))
    return _FROM_CITATIONS[name]


def _table(source: Table) -> Path | pl.DataFrame:
    return source if isinstance(source, pl.DataFrame) else Path(source)


def _check_options(measures: Sequence[str], sample: int | None, seed: int) -> None:
    for name in measures:
        check_name(name)
    if sample is not None and not MIN_QUERIES <= sample <= MAX_QUERIES:
        raise InputError(f"sample must be between {MIN_QUERIES} and {MAX_QUERIES:,}, not {sample}")
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"seed must be between 0 and {MAX_SEED:,}, not {seed}")


def _check_outputs(run: Location | None, plot: Location | None, per_query: Location | None) -> None:
    """Before minutes are spent."""
    if per_query is not None:
        writers.check_output(Path(per_query))
    if plot is not None and (Path(plot).suffix.lower() not in PLOT_FORMATS or Path(plot).is_dir()):
        raise InputError(f"{plot} names no image: end it with one of {', '.join(PLOT_FORMATS)}")
    if run is not None and Path(run).exists() and not Path(run).is_dir():
        raise InputError(f"{run} is a file: name a folder, which gets a run for each method")
    if plot is not None:
        require("topics", "a plot", "matplotlib")
    for path in (Path(given) for given in (run, plot) if given is not None):
        folder = path if path.is_dir() else path.parent
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"{path} cannot be written: the folder {folder} does not exist or is read-only")
