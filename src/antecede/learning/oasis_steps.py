"""OASIS's steps, a block at a time.

A step adds t V to W, which changes a later step's margin <V', W> by t <V', V>. So the margins of a whole block come
from one matrix product, are corrected one by one from the inner products of the Vs, and W changes once a block.
The result is that of single steps, but the work is matrix products, which run many times faster.
"""

from typing import Any

import numpy as np

from antecede.measures.compiled import compiled

# A row that stands for the zero vector.
NONE = -1


@compiled
def run_steps(weights: Any, points: Any, terms: Any, rank: int, c: float, symmetric: bool, block: int) -> None:
    """Change `weights` in place. A row (x, p, n) of `terms` is x(p - n)', and `rank` rows in turn add up to one V."""
    width = points.shape[1]
    for start in range(0, len(terms), block):
        size = min(block, len(terms) - start)
        lefts, rights = np.empty((size, width), points.dtype), np.empty((size, width), points.dtype)
        for row in range(size):
            x, p, n = terms[start + row]
            for k in range(width):
                lefts[row, k] = points[x, k]
                rights[row, k] = points[p, k] if p != NONE else 0
            if n != NONE:
                for k in range(width):
                    rights[row, k] -= points[n, k]
        mapped, margins = lefts @ weights, np.zeros(size, points.dtype)
        for row in range(size):
            margin = margins[row]
            for k in range(width):
                margin += mapped[row, k] * rights[row, k]
            margins[row] = margin
        inner = (lefts @ lefts.T) * (rights @ rights.T)
        effects = inner
        if symmetric:
            crossed = lefts @ rights.T
            effects = inner + crossed * crossed.T
        moved = 0
        for first in range(0, size, rank):
            loss, norm = 1.0, 0.0
            for row in range(first, first + rank):
                loss -= margins[row]
                for other in range(first, first + rank):
                    norm += inner[row, other]
            if loss <= 0 or norm <= 0:
                continue
            step = points.dtype.type(min(c, loss / norm) / (2 if symmetric else 1))
            for row in range(first, first + rank):
                for other in range(size):
                    margins[other] += step * effects[row, other]
                # Rows that move W are packed at the front, over those that are done with.
                for k in range(width):
                    mapped[moved, k] = step * lefts[row, k]
                if moved != row:
                    for k in range(width):
                        rights[moved, k] = rights[row, k]
                moved += 1
        if moved:
            change = mapped[:moved].T @ rights[:moved]
            for i in range(width):
                for k in range(width):
                    weights[i, k] += change[i, k] + change[k, i] if symmetric else change[i, k]
