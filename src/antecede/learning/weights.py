"""Fitting a ranker's weights, by the likelihood that what was cited comes first among a query's candidates."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.optimize import minimize

from antecede.learning.examples import Example
from antecede.search.ranker import Weights, situation

PULL = 10
# More of these never lowers a score, whatever quirk a training set has.
RISING = (
    *("text", "text_place", "words", "meaning", "metric"),
    *("linked", "belief", "metric_linked", "metric_belief", "votes", "recent_votes", "cites_well"),
)
# What these are worth differs so between fields that only a corpus's own ranker may learn it.
LOCAL = ("words", "meaning", "age", "belief")


def fit_weights(examples: Sequence[Example], start: Weights | None = None, without: Collection[str] = ()) -> Weights:
    """Weights for each situation, pulled toward `start`: few corpora have the citations to begin afresh."""
    fitted = dict(start or {})
    examples = [example for example in examples if example.cited.any()]
    for case in sorted({situation(example.features) for example in examples}):
        alike = [example for example in examples if situation(example.features) == case]
        prior = fitted.get(case, {})
        names = sorted({*prior, *(name for example in alike for name in example.features)} - set(without))
        weights = _likeliest(alike, names, np.array([prior.get(name, 0) for name in names]))
        fitted[case] = {name: round(float(weight), 4) for name, weight in zip(names, weights, strict=True)}
    return fitted


def _likeliest(examples: Sequence[Example], names: list[str], prior: np.ndarray) -> np.ndarray:
    matrix = np.concatenate([_about_the_mean(example, names) for example in examples])
    spread = np.sqrt(np.einsum("ij,ij->j", matrix, matrix) / len(matrix)).clip(1e-3)
    sizes = np.array([len(example.cited) for example in examples])
    starts = np.cumsum(sizes) - sizes
    wanted = np.concatenate([example.cited / example.cited.sum() for example in examples]).astype(np.float32)
    # The pull is that of a fixed number of imagined queries, so it fades as real ones come.
    pull = PULL / len(examples)

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        scores = matrix @ (scaled / spread).astype(np.float32)
        scores -= np.repeat(np.maximum.reduceat(scores, starts), sizes)
        scores -= np.repeat(np.log(np.add.reduceat(np.exp(scores), starts)), sizes)
        drift = scaled - prior * spread
        value = -(wanted * scores).sum(dtype=np.float64) / len(sizes) + pull * drift @ drift
        return value, (np.exp(scores) - wanted) @ matrix / spread / len(sizes) + 2 * pull * drift

    bounds = [(0 if name in RISING else None, None) for name in names]
    found = minimize(loss, prior * spread, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 100})
    return np.asarray(found.x / spread)


def _about_the_mean(example: Example, names: list[str]) -> np.ndarray:
    absent = np.zeros(len(example.cited), np.float32)
    matrix = np.column_stack([example.features.get(name, absent) for name in names])
    return np.asarray(matrix - matrix.mean(axis=0))
