"""OASIS (Chechik, Sharma, Shalit and Bengio, 2010) as a scikit-learn estimator."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_array, check_random_state, check_scalar
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from antecede.learning.oasis_steps import NONE, run_steps

STEPS_PER_BLOCK = 64
TUPLES_PER_CHUNK = 8_192
FLOATS = (np.float64, np.float32)
_THREADS = ThreadpoolController()  # finding the libraries takes longer than a small fit


def _has_map(oasis: Oasis) -> bool:
    if not oasis.psd:
        raise AttributeError("only a positive semidefinite W has a linear map and a distance: set psd=True")
    return True


class Oasis(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc,call-arg]
    """Learns the similarity x'Wy in one pass, from the identity: W += min(c, loss / |V|^2) V.

    The loss is max(0, 1 - <V, W>), where V is
      y xz'       for a pair (x, z) that is alike (y = 1) or not (y = -1),
      x(p - n)'   for a triplet, in which x is more like p than like n,
      ab' - de'   for a quadruplet, in which a and b are more alike than d and e.

    Methods take tuples either as points, `X` of shape (tuples, 2 to 4, features), or as `tuples` of row numbers
    into `X` of shape (points, features). With points alone, `y` is their classes, and `n_triplets` are drawn.

    `symmetric` symmetrises W after every step. `psd` projects it to positive semidefinite after the last.
    After fitting, `weights_` is W and, with `psd`, `components_` is L, where W = L'L.
    """

    _unprojected: Any

    def __init__(
        self,
        c: float = 0.01,
        *,
        symmetric: bool = True,
        psd: bool = False,
        n_triplets: int = 10_000,
        random_state: Any = None,
    ) -> None:
        self.c, self.symmetric, self.psd = c, symmetric, psd
        self.n_triplets, self.random_state = n_triplets, random_state

    def fit(self, X: Any, y: Any = None, *, tuples: Any = None) -> Self:
        return self._learn(X, y, tuples, afresh=True)

    def partial_fit(self, X: Any, y: Any = None, *, tuples: Any = None) -> Self:
        """Go on from the last step, as it was before any projection."""
        return self._learn(X, y, tuples, afresh=not hasattr(self, "weights_"))

    def similarity(self, X: Any, Y: Any = None) -> Any:
        """x'Wy for every row of `X` and every row of `Y`, or of `X` again."""
        left = self._points(X)
        return left @ self.weights_ @ (left if Y is None else self._points(Y)).T

    def margin(self, X: Any, *, tuples: Any = None) -> Any:
        """A pair's similarity, or by how much a triplet's or quadruplet's first similarity exceeds its second."""
        X, tuples = _flattened(X, tuples)
        points = self._points(X)
        return margins(self.weights_, points, _checked(tuples, len(points)))

    def score(self, X: Any, y: Any = None, *, tuples: Any = None) -> float:
        """The share of tuples that W gets right. A tie counts as half."""
        check_is_fitted(self)
        points, tuples, signs = self._examples(X, y, tuples, reset=False)
        return share_right(signs * margins(self.weights_, points, tuples))

    @available_if(_has_map)  # type: ignore[untyped-decorator]
    def transform(self, X: Any) -> Any:
        """Lx, whose inner products are the similarity, so that any vector index can search by it."""
        points = self._points(X)
        return points @ self.components_.T.astype(points.dtype)

    @available_if(_has_map)  # type: ignore[untyped-decorator]
    def fit_transform(self, X: Any, y: Any = None, *, tuples: Any = None) -> Any:
        return self.fit(X, y, tuples=tuples).transform(X)

    @available_if(_has_map)  # type: ignore[untyped-decorator]
    def distance(self, X: Any, Y: Any) -> Any:
        """The Mahalanobis distance between each row of `X` and the same row of `Y`."""
        return np.linalg.norm(self.transform(X) - self.transform(Y), axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _learn(self, X: Any, y: Any, tuples: Any, afresh: bool) -> Self:
        if not check_scalar(self.c, "c", Real) > 0:
            raise ValueError(f"c must be above 0, not {self.c}")
        points, tuples, signs = self._examples(X, y, tuples, reset=afresh)
        weights = np.eye(points.shape[1], dtype=points.dtype) if afresh else self._unprojected.astype(points.dtype)
        if self.symmetric:
            weights = (weights + weights.T) / 2
        terms, rank = _terms(tuples, signs)
        # The products are too small to share between threads, and one thread always gives the same bits.
        with _THREADS.limit(limits=1, user_api="blas"):
            run_steps(weights, points, terms, rank, float(self.c), bool(self.symmetric), STEPS_PER_BLOCK)
            self.weights_ = self._unprojected = weights
            if self.psd:
                values, vectors = np.linalg.eigh((weights + weights.T).astype(np.float64) / 2)
                self.components_ = (vectors * np.sqrt(values.clip(0))).T[::-1].astype(weights.dtype)
                self.weights_ = self.components_.T @ self.components_
        return self

    def _points(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, dtype=FLOATS, reset=False)

    def _examples(self, X: Any, y: Any, tuples: Any, reset: bool) -> tuple[Any, Any, Any]:
        """Points, tuples of their row numbers, and 1 for each tuple but a pair that is not alike."""
        X, tuples = _flattened(X, tuples)
        if tuples is None and y is None:
            raise ValueError("Oasis requires y to be passed, but the target y is None, and there are no tuples")
        if tuples is None:
            points, classes = validate_data(self, X, y, dtype=FLOATS, order="C", reset=reset, ensure_min_samples=3)
            count = check_scalar(self.n_triplets, "n_triplets", Integral, min_val=1)
            return points, _triplets_of_classes(classes, count, check_random_state(self.random_state)), 1
        points = validate_data(self, X, dtype=FLOATS, order="C", reset=reset)
        tuples = _checked(tuples, len(points))
        if tuples.shape[1] > 2:
            return points, tuples, 1
        if np.shape(y) != (len(tuples),) or not np.isin(y, (1, -1)).all():
            raise ValueError("pairs need y: 1 for each that is alike, and -1 for each that is not")
        return points, tuples, np.asarray(y)


def margins(weights: Any, points: Any, tuples: Any) -> Any:
    mapped = points @ weights

    def alike(pairs: Any) -> Any:
        chunks = np.split(pairs, range(TUPLES_PER_CHUNK, len(pairs), TUPLES_PER_CHUNK))
        return np.concatenate([np.einsum("ij,ij->i", mapped[part[:, 0]], points[part[:, 1]]) for part in chunks])

    second = {2: None, 3: [0, 2], 4: [2, 3]}[tuples.shape[1]]
    return alike(tuples[:, :2]) - (alike(tuples[:, second]) if second else 0)


def share_right(margins: Any) -> float:
    return float(np.sign(margins).mean(dtype=float) + 1) / 2


def _flattened(X: Any, tuples: Any) -> tuple[Any, Any]:
    if tuples is not None or len(shape := X.shape if hasattr(X, "shape") else np.asarray(X).shape) != 3:
        return X, tuples
    return np.reshape(X, (-1, shape[2])), np.arange(shape[0] * shape[1]).reshape(shape[:2])


def _checked(tuples: Any, points: int) -> Any:
    """Compiled code would read past the end of the points without a word."""
    if np.ndim(tuples) != 2 or np.shape(tuples)[1] not in (2, 3, 4):
        raise ValueError("give pairs, triplets or quadruplets, one to a row")
    tuples = check_array(tuples, dtype=None, input_name="tuples")
    if tuples.dtype.kind not in "iu" or tuples.min() < 0 or tuples.max() >= points:
        raise ValueError(f"tuples must be row numbers, from 0 to {points - 1}")
    return np.ascontiguousarray(tuples, np.int64)


def _terms(tuples: Any, signs: Any) -> tuple[Any, int]:
    """Each tuple's V as rows (x, p, n) for x(p - n)', and how many rows a tuple has."""
    if tuples.shape[1] == 3:
        return tuples, 1
    pairs = tuples.reshape(-1, 2)
    alike = signs > 0 if tuples.shape[1] == 2 else np.arange(len(pairs)) % 2 == 0
    terms = np.column_stack([pairs[:, 0], np.where(alike, pairs[:, 1], NONE), np.where(alike, NONE, pairs[:, 1])])
    return terms, tuples.shape[1] // 2


def _triplets_of_classes(classes: Any, count: int, random: Any) -> Any:
    """A point, another of its class, and one of any other class."""
    _, classes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    if len(sizes) < 2 or sizes.max() < 2:
        raise ValueError("y must have more than one class, and two points in one of them")
    order = np.argsort(classes, kind="stable")
    anchors = random.choice(np.flatnonzero(sizes[classes[order]] > 1), count)
    size, start = sizes[classes[order[anchors]]], (sizes.cumsum() - sizes)[classes[order[anchors]]]
    positives = start + (anchors - start + random.randint(1, size)) % size
    negatives = (start + random.randint(size, len(classes))) % len(classes)
    return order[np.column_stack([anchors, positives, negatives])]
