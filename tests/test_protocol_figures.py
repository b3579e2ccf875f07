import ir_measures
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ir_measures import AP, RR, P, R, Success, nDCG
from scipy import stats

from antecede.evaluation import metrics, separation
from antecede.evaluation.results import Comparison, Method

THEIRS = {
    "map": AP,
    "map@5": AP @ 5,
    "mrr@10": RR @ 10,
    "hit@3": Success @ 3,
    "precision@10": P @ 10,
    "recall@20": R @ 20,
    "ndcg@10": nDCG @ 10,
}


@settings(max_examples=25)
@given(st.integers(0, 10_000))
def test_each_querys_figures_agree_with_ir_measures(seed):
    random = np.random.default_rng(seed)
    run = [(query, f"d{d}") for query in range(5) for d in random.permutation(40)[: random.integers(1, 40)]]
    judged = [
        (query, f"d{d}", int(random.integers(0, 4)))
        for query in range(6)  # the last has no run
        for d in random.permutation(40)[: random.integers(1, 20)]
    ]
    ours = metrics.figures(
        pl.DataFrame(run, ["query", "id"], orient="row"),
        pl.DataFrame(judged, ["query", "id", "grade"], orient="row"),
        THEIRS,
    )
    qrels = [ir_measures.Qrel(str(query), name, grade) for query, name, grade in judged]
    scored = [ir_measures.ScoredDoc(str(query), name, -place) for place, (query, name) in enumerate(run)]
    theirs = {(m.measure, int(m.query_id)): m.value for m in ir_measures.iter_calc(THEIRS.values(), qrels, scored)}
    for name, measure in THEIRS.items():
        assert ours[name].to_list() == pytest.approx([theirs[measure, query] for query in range(6)]), name


def pairs_of(scores, related, query=0):
    return pl.DataFrame({"score": scores, "related": related}).with_columns(query=query)


def test_the_biserial_correlation_by_hand():
    # The means are 5 and 2, the mean of all is 3, and a third are related. The normal curve is 0.36360 high
    # where it cuts off a third.
    found = separation.correlations(separation.sums(pairs_of([5.0, 5, 1, 3, 2, 2], [True] * 2 + [False] * 4)))
    variance = (4 + 4 + 4 + 0 + 1 + 1) / 6
    assert found["point_biserial"] == pytest.approx([3 / variance**0.5 * (2 / 9) ** 0.5])
    assert found["biserial"] == pytest.approx([3 / variance**0.5 * (2 / 9) / 0.36360], abs=1e-4)


def test_the_biserial_correlation_recovers_that_of_the_normal_variable_behind_the_labels():
    hidden, scores = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 200_000).T
    found = separation.correlations(separation.sums(pairs_of(scores, hidden > 1.2)))
    assert found["biserial"] == pytest.approx([0.6], abs=0.01)
    assert found["point_biserial"] < 0.4


def random_pairs(random):
    query = np.repeat(np.arange(6), 12)
    related = np.arange(72) % 12 <= query
    scores = 1000 + (random.normal(size=72) + related).round(1)  # with ties, and far from zero
    return pairs_of(scores.astype(np.float32), related, query)


@settings(max_examples=10)
@given(st.integers(0, 10_000))
def test_separation_agrees_with_scipy_for_each_query_and_for_any_sample_of_them(seed):
    pairs = random_pairs(np.random.default_rng(seed))
    queries, sums, resamples = pairs.partition_by("query"), separation.sums(pairs), metrics.resamples(6, seed)[:4]

    def point_biserial(part):
        return stats.pointbiserialr(part["related"], part["score"].cast(pl.Float64)).statistic

    assert separation.correlations(sums)["point_biserial"] == pytest.approx(list(map(point_biserial, queries)))
    pooled = separation.correlations(resamples @ sums)["point_biserial"]
    for drawn, correlation, area in zip(resamples, pooled, separation.area_under_curve(pairs, resamples), strict=True):
        sample = pl.concat(part for part, times in zip(queries, drawn, strict=True) for _ in range(int(times)))
        related, unrelated = (sample.filter(related=side)["score"] for side in (True, False))
        assert correlation == pytest.approx(point_biserial(sample))
        assert area == pytest.approx(stats.mannwhitneyu(related, unrelated).statistic / len(related) / len(unrelated))


def test_equal_scores_correlate_with_nothing_and_unknown_ones_are_left_out():
    related = [True, False, False]
    scores = [[0.7, 0.7, 0.7], [None, 0.1, 0.2], [0.9, None, 0.2]]
    pairs = pl.concat(pairs_of(row, related, query) for query, row in enumerate(scores))
    np.testing.assert_allclose(separation.correlations(separation.sums(pairs))["point_biserial"], [0, np.nan, 1])


def test_intervals_agree_with_scipy_and_differences_are_paired():
    values = np.random.default_rng(0).beta(1, 3, 150)
    none = pl.DataFrame(schema={"query": pl.Int64, "id": pl.String})
    methods = [
        Method(name, pl.DataFrame({"query": range(150), "map": figures}), none)
        for name, figures in (("worse", values - 0.01), ("better", values))
    ]
    worse, better = Comparison("candidates", pl.Series(range(150)), none, methods, {}).table(seed=1).to_dicts()
    theirs = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    assert (better["map_low"], better["map_high"]) == pytest.approx(theirs, abs=0.003)
    assert better["map"] == pytest.approx(values.mean())
    # The two intervals overlap almost wholly, and yet the difference is sure.
    assert (worse["best"], worse["difference_low"], worse["difference_high"]) == pytest.approx(("better", -0.01, -0.01))
