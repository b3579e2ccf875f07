import ir_measures
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from antecede import evaluate
from antecede.evaluation import metrics
from antecede.evaluation.cutoff import Task
from antecede.evaluation.split import History, corpus_before
from antecede.search.candidates import Scope
from antecede.search.query import Query
from antecede.store import Where


@given(st.integers(0, 10_000))
def test_metrics_agree_with_ir_measures(seed):
    random = np.random.default_rng(seed)

    def lists(longest):
        rows = [(n, f"d{d}") for n in range(5) for d in random.permutation(200)[: random.integers(1, longest)]]
        return pl.DataFrame(rows, ["query", "id"], orient="row")

    run, relevant = lists(150), lists(130)
    judged = [ir_measures.Qrel(str(query), name, 1) for query, name in relevant.rows()]
    scored = [ir_measures.ScoredDoc(str(query), name, -place) for place, (query, name) in enumerate(run.rows())]
    expected = ir_measures.calc_aggregate([ir_measures.AP @ 100, ir_measures.R @ 100], judged, scored)
    ours = metrics.per_query(run, relevant)
    assert ours["ap"].mean() == pytest.approx(expected[ir_measures.AP @ 100])
    assert ours["recall"].mean() == pytest.approx(expected[ir_measures.R @ 100])


def test_a_query_with_no_answer_counts_as_zero():
    relevant = pl.DataFrame({"query": [0, 0, 1], "id": ["a", "b", "a"]})
    run = pl.DataFrame({"query": [0, 0], "id": ["x", "a"]})
    assert metrics.per_query(run, relevant).rows() == [(0, 0.25, 0.5), (1, 0.0, 0.0)]


def from_shared(shared, corpus, name, **options):
    corpus.add(
        shared / "data" / name / "documents.parquet",
        citations=shared / "data" / name / "citations.parquet",
        **options,
    )
    return {row["method"]: row for row in evaluate(corpus).to_dicts()}


@pytest.mark.parametrize(
    ("name", "sizes", "bm25", "most_cited"),
    [
        ("ultrasound", (919, 299), (0.124, 0.402), (0.038, 0.321)),
        ("ieee_vis", (1892, 657), (0.168, 0.522), (0.015, 0.146)),
        ("nuclear_g21", (6525, 31), (0.239, 0.546), None),  # here most documents tie at one citation
    ],
)
def test_the_reference_baselines_are_reproduced(shared, corpus, name, sizes, bm25, most_cited):
    rows = from_shared(shared, corpus, name, defer_vectors=True)
    assert (rows["bm25"]["documents"], rows["bm25"]["queries"]) == sizes
    for method, expected in (("bm25", bm25), ("most-cited", most_cited)):
        if expected:
            assert (rows[method]["map@100"], rows[method]["recall@100"]) == pytest.approx(expected, abs=0.01)
    assert rows["learned"]["map@100"] > 1.15 * rows["bm25"]["map@100"]


def test_the_encoders_row_is_reproduced_and_beaten_with_its_own_vectors(shared, corpus):
    rows = from_shared(shared, corpus, "ultrasound")
    assert (rows["vector"]["map@100"], rows["vector"]["recall@100"]) == pytest.approx((0.174, 0.505), abs=0.01)
    assert rows["learned"]["map@100"] > 1.5 * rows["vector"]["map@100"]
    assert rows["learned"]["uncited_recall@100"] > 0.95 * rows["hybrid"]["uncited_recall@100"]


def test_nothing_later_reaches_evaluation_or_training(demo):
    with demo.engine() as engine:
        task = Task.of(History(engine.snapshot))
        with corpus_before(engine.snapshot, task.cut) as earlier:
            held = pl.concat(earlier.scan(["id", "dated"]))
            citations = pl.concat(earlier.scan_citations(["source", "target"]))
        known = Where(dated_before=task.cut)
        _, [evidence] = engine.evidence([Query(["battery cooling"])], Scope((known,), known=known))
    assert held["dated"].max() < task.cut
    assert {*citations["source"], *citations["target"].drop_nulls()} <= set(held["id"])
    assert set(evidence.pool.documents["id"]) <= set(held["id"])
    assert not set(task.queries["id"]) & set(held["id"])
