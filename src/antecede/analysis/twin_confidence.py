"""From evidence to the probability that a paper is a patent's twin."""

import json
from collections.abc import Mapping
from functools import cache
from importlib import resources

import numpy as np
import polars as pl
from scipy import optimize, special

FORMAT = 1
FILE = "twin_calibration.json"
# Before any evidence, it is as if this many patents had been seen to have a twin, and this many to have none.
SEEN_WITH, SEEN_WITHOUT = 1, 4

Weights = Mapping[str, float]


@cache
def default_weights() -> Weights:
    return dict(json.loads((resources.files("antecede.analysis") / FILE).read_bytes())["weights"])


def log_odds(weights: Weights) -> pl.Expr:
    """That a candidate is the twin, against there being none, where half of the patents have one."""
    return pl.sum_horizontal("other_evidence", *(pl.col(name).cast(pl.Float64) * w for name, w in weights.items()))


def with_odds(evidence: pl.DataFrame, odds: pl.Expr) -> pl.DataFrame:
    """Add `odds`, and `any_odds` for the patent's having a twin at all. Both are logarithms."""
    best = pl.col("odds").max()
    any_odds = (best + (pl.col("odds") - best).exp().sum().log()).over("patent")
    return evidence.with_columns(odds=odds).with_columns(any_odds=any_odds)


def twinned_share(any_odds: pl.Series) -> float:
    """The share of patents with a twin that best explains their odds (Saerens, Latinne and Decaestecker, 2002)."""
    odds = any_odds.to_numpy()

    def surplus(share: float) -> float:
        expected = special.expit(odds + special.logit(share)).sum()
        return float((expected + SEEN_WITH) / (len(odds) + SEEN_WITH + SEEN_WITHOUT) - share)

    return float(optimize.brentq(surplus, 1e-12, 1 - 1e-12, xtol=1e-14))


def confidence(share: float) -> pl.Expr:
    """For rows that come `with_odds`."""
    prior = float(np.log(share / (1 - share)))
    return (pl.col("odds") - pl.col("any_odds")).exp() / (1 + (-pl.col("any_odds") - prior).exp())
