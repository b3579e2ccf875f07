"""OASIS's steps, a block at a time: the result of single steps, from matrix products, which run many times faster.

A block's margins <V, W> come from one product, with W as it was when the block began. The steps taken since have
moved W by at most the sum of their lengths, and so a margin by at most |V| times that. Mostly this settles the step:
it is surely 0, or surely C. Only in between is the margin corrected, from the inner products with those steps.
"""

from typing import Any

import numpy as np

from antecede.measures.compiled import compiled

# A row that stands for the zero vector.
NONE = -1


@compiled
def run_steps(weights: Any, points: Any, terms: Any, rank: int, c: float, symmetric: bool, block: int) -> None:
    """Change `weights` in place. A row (x, p, n) of `terms` is x(p - n)', and `rank` rows in turn add up to one V."""
    shape = (block, points.shape[1])
    lefts, rights, mapped = np.empty(shape, points.dtype), np.empty(shape, points.dtype), np.empty(shape, points.dtype)
    taken_lefts, taken_rights, change = np.empty_like(lefts), np.empty_like(rights), np.empty_like(weights)
    for start in range(0, len(terms), block):
        size = min(block, len(terms) - start)
        _gather(points, terms[start : start + size], lefts, rights)
        np.dot(lefts[:size], weights, mapped[:size])
        taken, drift = 0, 0.0
        for first in range(0, size, rank):
            loss, norm = 1.0, 0.0
            for row in range(first, first + rank):
                loss -= _dot(mapped, row, rights, row)
                for other in range(first, first + rank):
                    norm += _dot(lefts, row, lefts, other) * _dot(rights, row, rights, other)
            length = np.sqrt(max(norm, 0.0))
            if length == 0 or loss + drift * length <= 0:
                continue
            if loss - drift * length < c * norm:
                for row in range(first, first + rank):
                    loss -= _shift(lefts, rights, row, taken_lefts, taken_rights, taken, symmetric)
                if loss <= 0:
                    continue
            step = min(c, loss / norm)
            drift += step * length
            scale = points.dtype.type(step / 2 if symmetric else step)
            for row in range(first, first + rank):
                for k in range(shape[1]):
                    taken_lefts[taken, k], taken_rights[taken, k] = scale * lefts[row, k], rights[row, k]
                taken += 1
        if taken:
            np.dot(taken_lefts[:taken].T, taken_rights[:taken], change)
            _add(weights, change, symmetric)


@compiled
def _gather(points: Any, terms: Any, lefts: Any, rights: Any) -> None:
    for row in range(len(terms)):
        x, p, n = terms[row, 0], terms[row, 1], terms[row, 2]
        # A missing row is read as the last one, and multiplied by 0.
        plus, minus = points.dtype.type(p != NONE), points.dtype.type(n != NONE)
        for k in range(points.shape[1]):
            lefts[row, k] = points[x, k]
        for k in range(points.shape[1]):
            rights[row, k] = plus * points[p, k] - minus * points[n, k]


@compiled
def _dot(left: Any, i: int, right: Any, j: int) -> Any:
    total = left.dtype.type(0)
    for k in range(left.shape[1]):
        total += left[i, k] * right[j, k]
    return total


@compiled
def _shift(lefts: Any, rights: Any, row: int, taken_lefts: Any, taken_rights: Any, taken: int, symmetric: bool) -> Any:
    """What the steps taken in this block add to one row's margin."""
    total = 0.0
    for step in range(taken):
        ll = rr = lr = rl = lefts.dtype.type(0)
        for k in range(lefts.shape[1]):
            ll += lefts[row, k] * taken_lefts[step, k]
            rr += rights[row, k] * taken_rights[step, k]
            lr += lefts[row, k] * taken_rights[step, k]
            rl += rights[row, k] * taken_lefts[step, k]
        total += ll * rr + symmetric * lr * rl
    return total


@compiled
def _add(weights: Any, change: Any, symmetric: bool) -> None:
    for i in range(len(weights)):
        if symmetric:
            for k in range(i + 1):
                weights[i, k] = weights[k, i] = weights[i, k] + change[i, k] + change[k, i]
        else:
            for k in range(len(weights)):
                weights[i, k] += change[i, k]
