"""`novelty` and `flows` on `us_patents` and on ten times as much: `python -m benchmarks.novelty [--whole]`.

The large corpus is that of `benchmarks.synthetic`, with made-up owners. The exact nearest earlier work grows with the
square of its size, so there it is found for one document in 50, unless `--whole` is given.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import spearmanr

import antecede
from antecede import Corpus
from antecede.analysis.dating import Dating
from antecede.analysis.population import population
from antecede.analysis.similarity_sums import similarity_sums, term_rows
from antecede.analysis.timeline import Timeline
from antecede.analysis.wording import Wording
from antecede.progress import unwatched
from benchmarks import shared, synthetic
from benchmarks.speed import COMMAND, measured


def against_every_pair(corpus: Corpus) -> None:
    """The peer forms each cosine and adds them up, from the same weighted rows."""
    with corpus.store.read() as snapshot:
        documents = population(snapshot, columns=["language"], encoded=False)
        timeline = Timeline(documents, Dating.of(snapshot, documents.documents["id"]))
        rows = term_rows(timeline, Wording.of(timeline.population, unwatched).counts)
    start = time.perf_counter()
    sums = similarity_sums(timeline, rows, np.ones(len(timeline), bool), 5, 5, unwatched)["forward_similarity"]
    middle, forward, years = time.perf_counter(), np.zeros(len(timeline)), dict(timeline.by_year())
    for year, early in years.items():
        for other in (other for other in years if 0 < other - year <= 5):
            firsts = timeline.families[years[other]] == np.arange(len(timeline))[years[other]]
            forward[early] += (rows(year, year) @ rows(other, year).T) @ firsts
    times = f"{middle - start:.2f} s both ways, and {time.perf_counter() - middle:.1f} s forward alone, pair by pair"
    print(f"summed similarity: {times}; largest difference {(sums - pl.Series(forward)).abs().max():.0e}", flush=True)


def against_citations(name: str) -> None:
    """Do the measures, which read only text, say anything of the citations that they never saw?"""
    corpus = shared.corpus(name)
    cited = pl.read_parquet(shared.data(name, "citations")).group_by(id="cited").len("cited")
    table = antecede.novelty(corpus).join(cited, "id", "left").with_columns(pl.col("cited").fill_null(0))
    for measure in ("similarity_ratio", "new_pairs_reuse", "nearest_distance"):
        known = table.drop_nulls(measure).select(
            pl.col(measure, "cited").rank().over("year") / (pl.len().over("year") + 1)
        )
        correlation = spearmanr(known[measure], known["cited"]).statistic
        print(f"{name}, {measure} and times cited, ranked within years: {correlation:+.2f} ({len(known):,} documents)")
    between = antecede.flows(corpus).flows.filter(pl.col("source") != pl.col("target")).drop_nulls("similarity")
    between = between.drop_nulls("citations")
    usual = pl.col("citations").sum().over("source") * pl.col("citations").sum().over("target") / pl.sum("citations")
    linked = between.with_columns(usual=usual).filter(pl.col("similarity") > 0)
    lift = linked["citations"].sum() / linked["usual"].sum()
    print(f"{name}, owners linked by similarity cite each other {lift:.1f} times as often as their sizes give")


def commands(corpus: Corpus, folder: Path, *runs: str) -> None:
    for run in runs:
        job, *options = run.split()
        output = folder / ("flows.html" if job == "flows" else "novelty.parquet")
        cost = measured(*COMMAND, job, corpus.name, *options, "-o", output)
        print(f"{corpus.info()['documents']:,} documents, {run}: {cost}", flush=True)


if __name__ == "__main__":
    against_citations("ultrasound")
    against_citations("ieee_vis")
    real = shared.corpus("us_patents")
    against_every_pair(real)
    linear = ("novelty --only similarity", "novelty --only similarity --measure cosine", "novelty --only words")
    some = "" if "--whole" in sys.argv else " --class G21C"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        commands(real, folder, "novelty", *linear, "novelty --only nearest", "flows", "flows --by cluster")
        quadratic = (f"novelty --only nearest{some}", f"flows --evidence similarity{some}")
        commands(synthetic.tenfold(), folder, *linear, "flows --evidence citations", *quadratic)
