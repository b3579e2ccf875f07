"""Vector search before and after tuning the default encoder: `python -m benchmarks.tuned_encoder [SET] [LOSS]`.

Training sees only what is dated before the validation cut. The documents between that and the cut-off protocol's own
cut are the validation queries, by which the defaults were chosen. The test queries choose nothing.
"""

import sys
import time
from datetime import date

import numpy as np
import polars as pl

import antecede
from antecede.evaluation import metrics
from antecede.evaluation.split import History
from benchmarks import shared

SETS = ("ultrasound", "ieee_vis")
# Both then encode about as many texts.
EPOCHS = {"contrastive": 3, "triplet": 0.5}
MODELS = shared.ROOT / "build" / "tuned"


def scores(history: History, vectors: pl.DataFrame, cut: date, until: date) -> pl.DataFrame:
    """`ap` and `recall` of each query, by exact cosine against all that is dated before `cut`."""
    queries = history.queries(cut, until).join(vectors, "id", maintain_order="left")
    earlier = history.documents.filter(pl.col("dated") < cut).join(vectors, "id").sort("id")
    best = np.argsort(-queries["vector"].to_numpy() @ earlier["vector"].to_numpy().T)[:, : metrics.DEPTH]
    run = pl.DataFrame({"query": np.arange(len(best)).repeat(best.shape[1]), "id": earlier["id"].gather(best.ravel())})
    return metrics.per_query(run, queries.select(query=pl.int_range(pl.len()), id="relevant").explode("id"))


def compared(name: str, loss: str) -> pl.DataFrame:
    corpus = shared.corpus(name)
    with corpus.store.read() as snapshot:
        history = History(snapshot)
        cut, started = history.cut(), time.process_time()
        options = {"loss": loss, "epochs": EPOCHS[loss], "before": history.cut(cut)}
        tuned = antecede.train_encoder(corpus, MODELS / f"{name}-{loss}", **options)
        print(f"{tuned} That took {time.process_time() - started:.0f} CPU seconds.", flush=True)
        file = tuned.folder.with_suffix(".parquet")
        if not file.exists():
            antecede.encode(shared.data(name), model=str(tuned.folder)).write_parquet(file)
        both = snapshot.vectors("id", history.documents["id"]), pl.read_parquet(file)
        rows = []
        for part, span in {"validation": (history.cut(cut), cut), "test": (cut, date.max)}.items():
            old, new = (scores(history, vectors, *span) for vectors in both)
            low, high = metrics.interval(metrics.resampled_means(new["ap"] - old["ap"]))
            rows.append(
                {
                    "set": name,
                    "loss": loss,
                    "queries": f"{len(old)} {part}",
                    "map@100": f"{old['ap'].mean():.3f} to {new['ap'].mean():.3f}",
                    "gain, 95%": f"{low:+.3f} to {high:+.3f}",
                    "recall@100": f"{old['recall'].mean():.3f} to {new['recall'].mean():.3f}",
                }
            )
    return pl.DataFrame(rows)


if __name__ == "__main__":
    for loss in sys.argv[2:3] or EPOCHS:
        for name in sys.argv[1:2] or SETS:
            print(compared(name, loss), flush=True)
