"""OASIS beside a plain NumPy loop, on the same triplets of `ultrasound`: `python -m benchmarks.oasis`."""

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


def plain_loop(weights, points, triplets, c=0.01):
    for anchor, positive, negative in triplets:
        x, p, n = points[anchor], points[positive], points[negative]
        loss = 1 - x @ weights @ p + x @ weights @ n
        if loss > 0:
            v = np.outer(x, p - n)
            if (norm := (v * v).sum()) > 0:
                weights += min(c, loss / norm) * v
                weights = (weights + weights.T) / 2
    return weights


def timed(work, *arguments, **options):
    start = time.process_time()
    result = work(*arguments, **options)
    return time.process_time() - start, result


def compared(fitter: Fitter, settings: MetricSettings) -> dict:
    """They take turns, on one thread, in float32. Ours includes checking its input, but not compiling."""
    examples = Examples.of(fitter.training, fitter.space(settings.on), settings)
    random = np.random.default_rng(0)
    drawing, triplets = timed(draw_triplets, fitter.training, examples.ids, settings.count, random)
    Oasis().fit(examples.points, tuples=triplets[:10])
    oasis, expected, ours, plain = Oasis(), np.eye(examples.points.shape[1], dtype=np.float32), 0, 0
    for part in np.array_split(triplets, TURNS):
        ours += timed(oasis.partial_fit, examples.points, tuples=part)[0]
        with threadpool_limits(1):
            seconds, expected = timed(plain_loop, expected, examples.points, part)
        plain += seconds
    weights = oasis.weights_
    return {
        "on": f"{settings.on} ({len(weights)})",
        "triplets": settings.count,
        "drawing, CPU s": drawing,
        "plain loop, CPU s": plain,
        "Oasis, CPU s": ours,
        "lead": plain / ours,
        "relative difference in W": f"{np.linalg.norm(weights - expected) / np.linalg.norm(expected):.0e}",
    }


if __name__ == "__main__":
    with shared.corpus("ultrasound").store.read() as snapshot:
        fitter = Fitter(snapshot, CitationGraph.of(snapshot))
        print(pl.DataFrame([compared(fitter, MetricSettings(on)) for on in ("topics", "vectors")]))
