"""First place, precision and calibration of `twins`, out of fold: `python -m benchmarks.twins [MODEL...]`.

Each patent is judged by weights that were fitted without it, with the default model. Named models are only tested.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import numpy as np
import polars as pl

import antecede
from antecede import Corpus
from antecede.analysis import twin_confidence
from antecede.analysis.population import population
from antecede.analysis.twin_evidence import COLUMNS, Pairing
from antecede.analysis.twins import MIN_CONFIDENCE
from antecede.search.vectors import unit
from antecede.store import Changes
from benchmarks import shared
from scripts.fit_twins import Pairs, fit

BIN = ((pl.col("confidence") + 0.1) // 0.2).alias("bin")
# A child's `ru_maxrss` starts at its parent's, so it reads its own peak.
MEASURED = """
import sys, antecede
antecede.twins(antecede.Corpus.open(sys.argv[1]))
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""
Folds = dict[int, dict[str, float]]


def judged(evidence: pl.DataFrame, folds: Folds) -> pl.DataFrame:
    """The first paper of each patent of one corpus, with its confidence."""
    odds = pl.coalesce(pl.when(fold=fold).then(twin_confidence.log_odds(weights)) for fold, weights in folds.items())
    first = twin_confidence.with_odds(evidence, odds).sort("odds", descending=True).unique("patent", keep="first")
    share = twin_confidence.twinned_share(first["any_odds"])
    return first.with_columns(confidence=twin_confidence.confidence(share), share=share)


def figures(first: pl.DataFrame) -> dict[str, float]:
    confidence, right, has_twin = pl.col("confidence"), pl.col("is_twin"), pl.col("has_twin")
    shown = confidence >= MIN_CONFIDENCE
    bins = first.group_by(BIN).agg(gap=(confidence - right).sum().abs())
    return first.select(
        patents=pl.len(),
        twinned=has_twin.mean(),
        estimated=pl.col("share").mean(),
        first_place=right.filter(has_twin).mean(),
        shown=shown.sum(),
        precision=right.filter(shown).mean(),
        promised=confidence.filter(shown).mean(),
        recall=(right & shown).filter(has_twin).mean(),
        calibration_error=bins["gap"].sum() / len(first),
    ).row(0, named=True)


def trials(pairs: Pairs, folds: Folds, every: bool) -> Iterator[tuple[str, pl.DataFrame]]:
    random = np.random.default_rng(1)
    order = random.permutation(len(pairs.truth))
    half = len(order) // 2

    def trial(patents: np.ndarray, papers: np.ndarray, **options: bool) -> pl.DataFrame:
        first = judged(pairs.evidence(patents, papers, **options), folds)
        return first.with_columns(has_twin=pl.col("twin").is_in(pairs.truth["twin"][papers].implode()))

    def sparse(places: np.ndarray, size: int, twinned: int) -> pl.DataFrame:
        return trial(places[:size], places[size - twinned : 2 * size - twinned], dates=False)

    yield "all papers", trial(order, order)
    yield "all papers, no dates", trial(order, order, dates=False)
    yield "half of the papers", trial(order, order[:half])
    yield "half of the papers, no dates", trial(order, order[:half], dates=False)
    yield "1 in 20 has a twin, no dates", sparse(order, half, half // 20)
    yield "none has a twin, no dates", sparse(order, half, 0)
    if not every:
        return
    yield "all papers, no dates or claims", trial(order, order, claims=False, dates=False)
    for size, repeats in ((10, 20), (100, 5)):
        parts = [sparse(random.permutation(order), size, size // 5) for _ in range(repeats)]
        yield f"{repeats} corpora of {size} papers, no dates", pl.concat(parts)
    parts = [sparse(random.permutation(pairs.field(random)[:200]), 100, 20) for _ in range(5)]
    yield "5 narrow fields of 100 papers, no dates", pl.concat(parts)


def one_conference(folds: Folds) -> dict[str, float]:
    """Half of `ieee_vis` stands in for patents. None has a twin, but many continue or precede a paper of the rest."""
    with shared.corpus("ieee_vis").store.read() as snapshot:
        papers = population(snapshot, columns=COLUMNS)
        papers = papers.filter(pl.col("group").is_first_distinct())
        sides = [papers.filter(pl.col("digest") % 2 == side) for side in (0, 1)]
        evidence = pl.concat(Pairing(*sides).evidence(sides[0]))
    return figures(judged(evidence.with_columns(fold=0, is_twin=False, has_twin=False), folds))


def at_scale(source: Corpus, copies: int) -> None:
    """Each copy has its own text and slightly different vectors. A fresh process is timed."""
    documents, random = pl.read_parquet(shared.data("pap2pat")), np.random.default_rng(0)
    with source.store.read() as snapshot, tempfile.TemporaryDirectory() as folder:
        documents = documents.join(snapshot.vectors("id", documents["id"]), "id")
        large = Corpus.open(folder, create=True)
        for copy in range(copies):
            rows = documents.with_columns(id=pl.format("d{}-{}", pl.int_range(pl.len()), pl.lit(copy)))
            large.add(rows.drop("vector").with_columns(pl.col("abstract") + f" Copy {copy}."), defer_vectors=True)
            vectors = rows["vector"].to_numpy()
            vectors = unit(vectors + random.normal(0, 0.005, vectors.shape))
            with large.store.write() as writer:
                moved = rows.select("id", vector=pl.Series(vectors)).join(writer.snapshot.unencoded(), "id")
                writer.write(Changes(vectors=moved))
                writer.optimise()
        began = time.monotonic()
        peak = int(subprocess.check_output([sys.executable, "-c", MEASURED, folder])) / 1024
        print(f"{copies * len(documents):,} documents: {time.monotonic() - began:.1f} s, {peak:.0f} MB")


if __name__ == "__main__":
    corpus = shared.corpus("pap2pat")
    with corpus.store.read() as snapshot:
        pairs = Pairs(snapshot)
        training = pl.concat(pairs.training())
        folds = {fold: fit(training.filter(pl.col("fold") != fold)) for fold in training["fold"].unique()}
        found = dict(trials(pairs, folds, every=True))
    rows = [{"corpus": name, **figures(first)} for name, first in found.items()]
    print(pl.DataFrame([*rows, {"corpus": "one conference's papers, halved", **one_conference(folds)}]))
    bins = found["half of the papers"].group_by(BIN)
    print(bins.agg(pl.len(), pl.col("confidence", "is_twin").mean()).sort("confidence"))
    for model in sys.argv[1:]:
        with shared.corpus("pap2pat", model).store.read() as snapshot:
            others = trials(Pairs(snapshot), folds, every=False)
            print(model, pl.DataFrame({"corpus": name, **figures(first)} for name, first in others), sep="\n")

    began = time.monotonic()
    antecede.twins(corpus)
    middle = time.monotonic()
    patents = pl.read_parquet(shared.data("pap2pat")).filter(kind="patent")
    first = corpus.search_batch(patents, kind="paper", top=1)
    right = first.join(pairs.truth, left_on=["query", "id"], right_on=["patent", "twin"])
    print(f"twins takes {middle - began:.1f} s; search --batch, which also encodes, {time.monotonic() - middle:.1f} s")
    print(f"search puts the twin first for {len(right) / len(patents):.1%}")
    for copies in (1, 10):
        at_scale(corpus, copies)
