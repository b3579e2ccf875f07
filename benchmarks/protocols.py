"""The other protocols on the evaluation data: `python -m benchmarks.protocols`. Plots go to `build/plots`."""

import polars as pl

from antecede import evaluate
from antecede.evaluation.results import with_bounds
from antecede.evaluation.split import History
from benchmarks import shared

PLOTS = shared.ROOT / "build" / "plots"
BISERIAL_MEASURES = ("oasis", "topic-cosine", "topic-kl", "topic-l2", "cosine", "oasis-vectors", "random")
# The prototype's point-biserial correlations, and its shares of twins in first place.
BISERIAL = {
    "ultrasound": (0.48, 0.23, 0.07, 0.02, 0.41, 0.55, None),
    "ieee_vis": (0.36, 0.40, 0.31, 0.25, 0.53, 0.45, None),
}
TWINS = {"bm25": 0.942, "vector": 0.963, "hybrid": 0.972}


def report(name: str, protocol: str, figures: list[str], reference: dict | None = None, **options) -> None:
    table = evaluate(shared.corpus(name), protocol, plot=PLOTS / f"{protocol}-{name}.png", **options)
    rows = []
    for row in table.to_dicts():
        known = {figure: with_bounds(row, figure) for figure in figures}
        cells = {figure: bounds and "{:.3f} ({:.3f} to {:.3f})".format(*bounds) for figure, bounds in known.items()}
        prototype = {"prototype": reference.get(row["method"])} if reference else {}
        rows.append({"method": row["method"], **prototype, **cells})
    print(f"\n{protocol} on {name}, {table['queries'][0]:,} queries\n{pl.DataFrame(rows)}", flush=True)


def prior_art(name: str) -> None:
    each = PLOTS / f"prior-art-{name}.parquet"
    report(name, "prior-art", ["map@10", "map@100", "mrr@100", "hit@100", "hit@1000"], per_query=each)
    with shared.corpus(name).engine() as engine:
        history = History(engine.snapshot)
    later = history.documents.filter(pl.col("dated") >= history.cut())
    unseen = pl.read_parquet(each).join(later, left_on="query", right_on="id", how="semi")
    print(
        f"The shipped ranker was trained on this set's documents from before {history.cut()}. "
        f"On the {unseen['query'].n_unique()} queries published since:\n"
        f"{unseen.group_by('method', maintain_order=True).agg(pl.mean('map@100', 'mrr@100'))}"
    )


if __name__ == "__main__":
    pairs = shared.data("pap2pat", "pairs")
    PLOTS.mkdir(parents=True, exist_ok=True)
    for name, targets in BISERIAL.items():
        correlations = ["point_biserial", "pooled_point_biserial", "biserial", "pooled_biserial"]
        reference = dict(zip(BISERIAL_MEASURES, targets, strict=True))
        report(name, "biserial", correlations, reference, measures=BISERIAL_MEASURES)
        report(name, "candidates", ["map", "mrr@10", "first_relevant"])
    prior_art("nuclear_g21")
    report("pap2pat", "twins", ["hit@1", "mrr@100", "auc"], TWINS, pairs=pairs)
