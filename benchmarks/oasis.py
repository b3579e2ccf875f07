"""OASIS beside plain NumPy loops, on the same triplets of `ultrasound`: `python -m benchmarks.oasis`."""

import time

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from antecede.evaluation.graph import CitationGraph
from antecede.learning.fitting import Fitter
from antecede.learning.metric import Examples, MetricSettings
from antecede.learning.oasis import Oasis
from antecede.learning.triplets import draw_triplets
from benchmarks import shared

TURNS = 4
# Each peer's precision, and whether it goes straight on when a triplet has no loss.
PEERS = {"plain: float64, every step": (np.float64, False), "thrifty: float32, skips": (np.float32, True)}


def loop(weights, points, triplets, skips, c=0.01):
    for anchor, positive, negative in triplets:
        x, p, n = points[anchor], points[positive], points[negative]
        loss = max(0, 1 - x @ weights @ p + x @ weights @ n)
        if loss or not skips:
            v = np.outer(x, p - n)
            if (norm := (v * v).sum()) > 0:
                weights += min(c, loss / norm) * v
                weights = (weights + weights.T) / 2
    return weights


def timed(work, *arguments, **options):
    start = time.process_time()
    result = work(*arguments, **options)
    return time.process_time() - start, result


def compared(fitter: Fitter, settings: MetricSettings):
    """They take turns on one thread. Ours is in float32, as in training, and its time leaves out compiling."""
    examples = Examples.of(fitter.training, fitter.space(settings.on), settings)
    triplets = draw_triplets(fitter.training, examples.ids, settings.count, np.random.default_rng(0))
    Oasis().fit(examples.points, tuples=triplets[:10])
    for peer, (precision, skips) in PEERS.items():
        points = examples.points.astype(precision)
        oasis, expected, ours, theirs = Oasis(), np.eye(points.shape[1], dtype=precision), 0, 0
        for part in np.array_split(triplets, TURNS):
            ours += timed(oasis.partial_fit, examples.points, tuples=part)[0]
            with threadpool_limits(1):
                seconds, expected = timed(loop, expected, points, part, skips)
            theirs += seconds
        yield {
            "on": f"{settings.on} ({len(expected)})",
            "triplets": settings.count,
            "loop": peer,
            "loop, CPU s": theirs,
            "Oasis, CPU s": ours,
            "lead": theirs / ours,
            "relative difference in W": f"{np.linalg.norm(oasis.weights_ - expected) / np.linalg.norm(expected):.0e}",
        }


if __name__ == "__main__":
    with shared.corpus("ultrasound").store.read() as snapshot:
        fitter = Fitter(snapshot, CitationGraph.of(snapshot))
        cases = (MetricSettings("topics"), MetricSettings("vectors", 20_000))
        print(pl.DataFrame([row for settings in cases for row in compared(fitter, settings)]))
