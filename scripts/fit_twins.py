"""Fit the calibration that `twins` ships with: `python -m scripts.fit_twins`.

It is fitted on parts of `pap2pat` of many sizes, in each of which half of the patents have their paper.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy import optimize

from antecede.analysis import twin_confidence
from antecede.analysis.population import Population, population
from antecede.analysis.twin_evidence import COLUMNS, Pairing
from antecede.store import Snapshot, Where
from benchmarks import shared

FEATURES = ("meaning", "words", "titles", "usual_words", "usual_titles", "constant")
# Papers in a part, and how many parts of that size.
SIZES = {4: 12, 20: 6, 100: 3, 300: 1, 906: 2}
PENALTY = 1e-3


@dataclass(eq=False)
class Without:
    """A snapshot that lacks some columns' values."""

    whole: Snapshot
    hidden: tuple[str, ...]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.whole, name)

    def get(self, *arguments: Any) -> pl.DataFrame:
        rows = self.whole.get(*arguments)
        return rows.with_columns(pl.lit(None, rows[name].dtype).alias(name) for name in self.hidden if name in rows)


class Pairs:
    """Patents and papers, in which the same place holds twins."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.truth = pl.read_parquet(shared.data("pap2pat", "pairs")).select("patent", twin="paper")
        self.patents = _in_order(snapshot, "patent", self.truth["patent"])
        self.papers = _in_order(snapshot, "paper", self.truth["twin"])

    def evidence(
        self, patents: np.ndarray, papers: np.ndarray, claims: bool = True, dates: bool = True
    ) -> pl.DataFrame:
        """For a corpus of the documents at these places, with `is_twin` and the `fold` of each patent's group."""
        sides = [self.patents.take(patents), self.papers.take(papers)]
        if not claims:
            sides = [replace(side, snapshot=Without(side.snapshot, ("claims",))) for side in sides]
        if not dates:
            sides = [side.with_columns(**dict.fromkeys(COLUMNS, pl.lit(None, pl.Date))) for side in sides]
        found = pl.concat(Pairing(*sides).evidence(sides[0]))
        folds = self.truth.with_columns(fold=self.patents.documents["group"] % 5)
        return found.join(folds, "patent").with_columns(is_twin=pl.col("paper") == pl.col("twin"))

    def training(self) -> Iterator[pl.DataFrame]:
        """Every other part is one narrow field, and some lack claims or dates."""
        random, number = np.random.default_rng(0), 0
        for size, parts in SIZES.items():
            for _ in range(parts):
                number += 1
                order = self.field(random) if number % 2 else random.permutation(len(self.truth))
                chosen = random.permutation(order[: 2 * size])
                found = self.evidence(chosen, chosen[:size], claims=number % 3 > 0, dates=number % 4 < 2)
                yield found.with_columns(case=pl.format("{} {}", pl.lit(number), "patent"))

    def field(self, random: np.random.Generator) -> np.ndarray:
        """All places, from one paper outward."""
        vectors = self.papers.vectors()
        return np.argsort(
            -(vectors - vectors.mean(axis=0)) @ (vectors[random.integers(len(vectors))] - vectors.mean(axis=0))
        )


def _in_order(snapshot: Snapshot, kind: str, ids: pl.Series) -> Population:
    found = population(snapshot, Where(kinds=(kind,)), COLUMNS)
    found = found.take(found.documents["id"].search_sorted(ids))
    return found.holding(found.vectors())


def fit(evidence: pl.DataFrame) -> dict[str, float]:
    """A conditional logit: each case chooses one of its candidates, or none."""
    features, offsets = evidence.select(FEATURES).to_numpy().astype(float), evidence["other_evidence"].to_numpy()
    cases, is_twin = evidence["case"].rank("dense").to_numpy().astype(int) - 1, evidence["is_twin"].to_numpy()

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = features @ weights + offsets
        totals = 1 + np.bincount(cases, np.exp(odds))
        slope = features.T @ (np.exp(odds) / totals[cases] - is_twin) + 2 * PENALTY * weights
        return np.log(totals).sum() - odds[is_twin].sum() + PENALTY * weights @ weights, slope

    found = optimize.minimize(loss, np.zeros(len(FEATURES)), jac=True, method="L-BFGS-B")
    return dict(zip(FEATURES, found.x.round(3).tolist(), strict=True))


if __name__ == "__main__":
    with shared.corpus("pap2pat").store.read() as snapshot:
        weights = fit(pl.concat(Pairs(snapshot).training()))
    path = shared.ROOT / "src" / "antecede" / "analysis" / twin_confidence.FILE
    path.write_text(json.dumps({"antecede_format": twin_confidence.FORMAT, "weights": weights}, indent=1) + "\n")
    print(f"wrote {path.name}: {weights}")
