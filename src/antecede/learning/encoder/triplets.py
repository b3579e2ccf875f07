"""PaECTER's five triplets for each focal document."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from antecede.documents.categories import Grade
from antecede.learning.encoder.citing import Citing, Rows

EASY, HARD = 3, 2
PER_FOCAL = EASY + HARD


def focal_documents(citing: Citing) -> pl.DataFrame:
    """`source`, its `strong` citations (X, Y and I, else those with no category) and its `weak` ones (A)."""
    target, close = pl.col("target"), pl.col("grade") >= Grade.Y.value
    grouped = citing.links.group_by("source", maintain_order=True).agg(
        strong=target.filter(close | (~close.any() & ~pl.col("coded"))),
        weak=target.filter(~close & pl.col("coded") & pl.col("category").str.contains("[Aa]")),
    )
    return grouped.filter(pl.col("strong").list.len() > 0)


def draw_triplets(citing: Citing, focal: pl.DataFrame, rng: np.random.Generator) -> Rows:
    """An array of focal documents by five by (focal, positive, negative). One with no possible negative is left out."""
    by_class = citing.documents.select("row", "subclasses").explode("subclasses").drop_nulls()
    classes = {name: rows["row"].to_numpy() for (name,), rows in by_class.group_by("subclasses")}
    subclasses, everything = citing.documents["subclasses"], np.arange(len(citing.ids))

    def fives() -> Iterator[Rows]:
        for row, strong, weak in focal.iter_rows():
            barred = citing.related_families(row)
            hard = _allowed(citing, citing.cited_by(citing.cited_by(np.array([row]))), barred)
            easy = _earlier(citing, row, [classes[name] for name in subclasses[row]], barred, rng)
            easy = easy if len(easy) else _earlier(citing, row, [everything], barred, rng)
            if len(easy) and len(hard):
                chosen = _draw(hard, HARD, rng)
                unused = easy[~np.isin(easy, chosen)]
                negatives = [*_draw(unused if len(unused) >= EASY else easy, EASY, rng), *chosen]
            elif len(easy) or len(hard):
                negatives = [*_draw(easy if len(easy) else hard, PER_FOCAL, rng)]
            else:
                continue
            last = [rng.choice(weak)] if weak else []
            positives = [*_draw(np.array(strong), PER_FOCAL - len(last), rng), *last]
            yield np.array([[row] * PER_FOCAL, positives, negatives]).T

    return np.array(list(fives()), np.int64).reshape(-1, PER_FOCAL, 3)


def _draw(choices: Rows, count: int, rng: np.random.Generator) -> Rows:
    """No choice comes again until all have come."""
    return np.resize(rng.permutation(choices), count)


def _allowed(citing: Citing, rows: Rows, barred: Rows) -> Rows:
    return rows[~np.isin(citing.family[rows], barred)]


def _earlier(citing: Citing, row: int, pools: list[Rows], barred: Rows, rng: np.random.Generator) -> Rows:
    """Earlier, unrelated members of the pools: a sample large enough to draw from, since a class can be millions."""
    enough = int(citing.family_sizes[barred].sum()) + PER_FOCAL
    prefixes = (pool[: np.searchsorted(pool, citing.earlier[row])] for pool in pools)
    samples = [rng.choice(prefix, min(enough, len(prefix)), replace=False) for prefix in prefixes]
    return _allowed(citing, np.unique(np.concatenate([np.empty(0, np.int64), *samples])), barred)
