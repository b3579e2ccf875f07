import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import mahalanobis
from sklearn.datasets import make_classification
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import antecede
from antecede.learning.oasis import Oasis


def plain_loop(tuples, signs, c, symmetric):
    weights = np.eye(tuples.shape[2])
    for points, sign in zip(tuples, signs, strict=True):
        if len(points) == 2:
            x, z = points
            loss, v = 1 - sign * x @ weights @ z, sign * np.outer(x, z)
        elif len(points) == 3:
            x, p, n = points
            loss, v = 1 - x @ weights @ p + x @ weights @ n, np.outer(x, p - n)
        else:
            a, b, d, e = points
            loss, v = 1 - a @ weights @ b + d @ weights @ e, np.outer(a, b) - np.outer(d, e)
        if v.any():
            weights = weights + min(c, max(0, loss) / (v**2).sum()) * v
        if symmetric:
            weights = (weights + weights.T) / 2
    return weights


@pytest.fixture
def triplets():
    return np.random.default_rng(0).normal(size=(400, 3, 6))


def test_one_step_by_hand():
    triplet = [[[1.0, 0], [0, 1], [1, 0]]]  # loss 2, V = [[-1, 1], [0, 0]], |V|^2 = 2
    assert Oasis(5, symmetric=False).fit(triplet).weights_.tolist() == [[0, 1], [0, 1]]
    np.testing.assert_allclose(Oasis().fit(triplet).weights_, [[0.99, 0.005], [0.005, 1]])


@settings(max_examples=150)
@given(
    seed=st.integers(0, 1000),
    size=st.sampled_from([2, 3, 4]),
    count=st.sampled_from([1, 63, 64, 65, 300]),
    width=st.sampled_from([1, 3, 37]),
    c=st.sampled_from([0.01, 0.3, 100]),
    symmetric=st.booleans(),
)
def test_it_equals_a_plain_loop(seed, size, count, width, c, symmetric):
    random = np.random.default_rng(seed)
    points = random.normal(size=(12, width)) / np.sqrt(width)
    points[0] = 0
    tuples, signs = random.integers(12, size=(count, size)), random.choice([1, -1], count)
    expected = plain_loop(points[tuples], signs, c, symmetric)
    oasis = Oasis(c, symmetric=symmetric)
    np.testing.assert_allclose(oasis.fit(points, signs, tuples=tuples).weights_, expected, atol=1e-8)
    np.testing.assert_allclose(oasis.fit(points[tuples], signs).weights_, expected, atol=1e-8)


def test_single_precision_and_learning_in_parts(triplets):
    oasis = Oasis(psd=True)
    for part in np.array_split(triplets.astype(np.float32), 3):
        oasis.partial_fit(part)
    assert oasis.weights_.dtype == np.float32
    np.testing.assert_allclose(oasis.weights_, Oasis(psd=True).fit(triplets).weights_, atol=1e-4)


def test_the_projection_is_the_nearest_psd_matrix_and_gives_a_map_and_a_distance(triplets):
    raw, oasis = Oasis().fit(triplets), Oasis(psd=True).fit(triplets)
    assert np.linalg.eigvalsh(raw.weights_).min() < -0.01
    _, singular, right = np.linalg.svd(raw.weights_)  # Higham: the mean of W and its polar factor
    np.testing.assert_allclose(oasis.weights_, (raw.weights_ + right.T * singular @ right) / 2, atol=1e-10)
    x, y = triplets[:5, 0], triplets[:5, 1]
    np.testing.assert_allclose(oasis.transform(x) @ oasis.transform(y).T, oasis.similarity(x, y))
    expected = [mahalanobis(a, b, oasis.weights_) for a, b in zip(x, y, strict=True)]
    np.testing.assert_allclose(oasis.distance(x, y), expected)
    assert not hasattr(raw, "transform")
    assert not hasattr(raw, "distance")


def test_margins_and_scores_by_hand():
    oasis = Oasis().fit([[[2.0, 0], [1, 0], [0, 1]]])  # already right by 2, so W stays the identity
    points = [[1.0, 2], [3, 0], [0, 1]]
    assert oasis.margin(points, tuples=[[0, 1], [1, 2]]).tolist() == [3, 0]
    assert oasis.margin(points, tuples=[[0, 1, 2]]).tolist() == [1]
    assert oasis.margin(points, tuples=[[1, 2, 0, 2]]).tolist() == [-2]
    assert oasis.score(points, tuples=[[0, 1, 2], [0, 1, 2], [0, 2, 1], [0, 1, 1]]) == 0.625
    assert oasis.score(points, [1, -1], tuples=[[0, 1], [0, 2]]) == 0.5


def test_in_a_pipeline_it_learns_from_classes_which_features_matter():
    x, y = make_classification(600, 30, n_redundant=0, n_clusters_per_class=1, shuffle=False, random_state=0)
    x[:, 2:] *= 3
    x, neighbours = x / 10, KNeighborsClassifier()
    learned = make_pipeline(Oasis(0.1, psd=True, random_state=0), KNeighborsClassifier())
    plain, better = (model.fit(x[::2], y[::2]).score(x[1::2], y[1::2]) for model in (neighbours, learned))
    assert better > plain + 0.1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("psd", [False, True])
def test_scikit_learns_estimator_checks(psd):
    results = check_estimator(Oasis(psd=psd, n_triplets=50), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert len(results) > 30


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tuples": [[0, 1, 3]]}, "from 0 to 2"),
        ({"tuples": [[0, 1, -1]]}, "from 0 to 2"),
        ({"tuples": [[0, 1, 1.5]]}, "row numbers"),
        ({"tuples": [[0, 1, 2, 0, 1]]}, "pairs, triplets or quadruplets"),
        ({"tuples": [[0, 1]]}, "pairs need y"),
        ({"tuples": [[0, 1]], "y": [0]}, "pairs need y"),
        ({"y": [1, 1, 1]}, "more than one class"),
    ],
)
def test_bad_tuples_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        Oasis().fit(np.eye(3), **arguments)


def test_a_read_only_install_caches_in_the_users_folder_or_else_not_at_all(tmp_path):
    # A file in a folder's place cannot be written into even by root.
    shutil.copy(Path(antecede.__file__).parent / "measures" / "compiled.py", tmp_path)
    (tmp_path / "__pycache__").touch()
    script = tmp_path / "script.py"
    script.write_text(
        "from compiled import compiled\n@compiled\ndef twice(x):\n    return 2 * x\n"
        "print(twice(21), len(twice.stats.cache_hits))"
    )

    def run(cache):
        environment = {**os.environ, "HOME": cache, "XDG_CACHE_HOME": cache, "NUMBA_CACHE_DIR": ""}
        return subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True).stdout

    assert [run(tmp_path / "home"), run(tmp_path / "home"), run(script)] == ["42 0\n", "42 1\n", "42 0\n"]
