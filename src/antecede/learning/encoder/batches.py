"""The order in which examples are learned from."""

import math
from collections.abc import Callable

import numpy as np

from antecede.learning.encoder.citing import Citing, Rows
from antecede.learning.encoder.recipe import Recipe
from antecede.learning.encoder.triplets import draw_triplets, focal_documents

NEIGHBOURHOOD = 4


def schedule(citing: Citing, recipe: Recipe, rng: np.random.Generator) -> list[Rows]:
    """Every batch of the run: rows of three for the triplet loss, and documents for the contrastive one."""
    epoch = (_triplet_epochs if recipe.loss == "triplet" else _neighbourhood_epochs)(citing, rng)
    batches: list[Rows] = []
    for done in range(math.ceil(recipe.epochs)):
        examples = epoch()
        examples = examples[: math.ceil(len(examples) * min(1, recipe.epochs - done))]
        batches += [examples[start : start + recipe.batch_size] for start in range(0, len(examples), recipe.batch_size)]
    return batches


def _triplet_epochs(citing: Citing, rng: np.random.Generator) -> Callable[[], Rows]:
    fives = draw_triplets(citing, focal_documents(citing), rng)
    return lambda: rng.permutation(fives).reshape(-1, 3)  # five stay together, so their focal text is encoded once


def _neighbourhood_epochs(citing: Citing, rng: np.random.Generator) -> Callable[[], Rows]:
    """Each linked document once, beside a few that it cites or is cited by, so that a batch is full of pairs."""
    linked = (citing.cites + citing.cites.T).tocsr()

    def epoch() -> Rows:
        waiting = np.diff(linked.indptr) > 0
        order = [np.empty(0, np.int64)]
        for row in rng.permutation(np.flatnonzero(waiting)):
            if waiting[row]:
                neighbours = linked.indices[linked.indptr[row] : linked.indptr[row + 1]]
                order.append(np.append(row, rng.permutation(neighbours[waiting[neighbours]])[: NEIGHBOURHOOD - 1]))
                waiting[order[-1]] = False
        return np.concatenate(order)

    return epoch
