"""The protocols whose answers the user brings: twins, and judgments in TREC format. Every record is invented."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from ir_measures import AP, RR, P, R, nDCG
from protocol_corpora import built, by_method, exported, patent, prose, rescored

from antecede import Citation, Document, evaluate
from antecede.errors import InputError
from antecede.evaluation.given import read_qrels

PAIRS = pl.DataFrame({"patent": [f"US900000{n}B2" for n in range(8)], "paper": [f"doi:10.1234/p{n}" for n in range(8)]})


@pytest.fixture(scope="module")
def twinned(tmp_path_factory):
    """Twins share words, a source and a direction. The first two repeat one abstract; the last two point apart."""
    random, documents, vectors = np.random.default_rng(0), [], {}
    for n, (left, right) in enumerate(PAIRS.rows()):
        text = prose(n, random)
        documents.append(patent(left, n, random, date(2010, 1, 1), cites=[f"outside-{n}", right], abstract=text))
        documents.append(
            Document(right, abstract=prose(n, random) if n else text, citations=[Citation(f"outside-{n}")])
        )
        vectors[left], vectors[right] = np.eye(8)[n], np.eye(8)[n] * (-1 if n == 7 else 1)
    return built(tmp_path_factory.mktemp("twinned") / "corpus", documents, vectors)


def test_twins_are_ranked_and_set_against_random_pairs(twinned, tmp_path):
    table = evaluate(twinned, pairs=PAIRS, measures=["cosine", "coupling"], plot=tmp_path / "plot.pdf")
    rows = by_method(table)
    assert [rows[name]["hit@1"] for name in ("bm25", "keyword", "vector", "cosine")] == [1, 1, 7 / 8, 7 / 8]
    cosine = [rows["cosine"][figure] for figure in ("mrr@100", "auc", "twin_score", "random_score")]
    assert cosine == pytest.approx([(7 + 1 / 8) / 8, 7 / 8, 6 / 8, 0])
    # Their one source in common is all that either cites, once the citation of the twin is hidden.
    assert rows["coupling"]["twin_score"] == pytest.approx(1)
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    "text",
    [
        "note;Paper;Patent\n" + "".join(f"x;https://doi.org/10.1234/P{n};US 9,000,00{n} B2\n" for n in range(8)),
        "".join(f"10.1234/p{n},US900000{n}\n" for n in range(8)),
        "a\tb\n" + "".join(f"900000{n % 8}\tdoi:10.1234/p{n % 8}\n" for n in range(9)),
    ],
    ids=["named columns", "no header, paper first", "a repeated pair"],
)
def test_pairs_are_read_in_any_spelling(twinned, tmp_path, text):
    (tmp_path / "pairs.csv").write_text(text)
    evaluate(twinned, pairs=tmp_path / "pairs.csv", measures="random", run=tmp_path)
    assert exported(tmp_path / "twins-answers.qrels") == {left: {right: 1} for left, right in PAIRS.rows()}


def test_pairs_that_the_corpus_lacks_are_counted(twinned, caplog):
    more = pl.DataFrame({"patent": ["US9000001B2"], "paper": ["doi:10.1234/absent"]})
    assert evaluate(twinned, pairs=pl.concat([PAIRS, more]), measures="random")["queries"][0] == 8
    assert "1 of the 9 pairs" in caplog.text and "doi:10.1234/absent" in caplog.text
    with pytest.raises(InputError, match="needs 5 documents with a twin, and has 2: 1 of the 3 pairs"):
        evaluate(twinned, pairs=pl.concat([PAIRS[:2], more]))


def test_twins_of_one_kind_do_not_find_themselves(twinned, tmp_path):
    pairs = pl.DataFrame({"a": PAIRS["patent"], "b": PAIRS["patent"].reverse()})
    evaluate(twinned, pairs=pairs, measures="cosine", run=tmp_path)
    for path in tmp_path.glob("*.run"):
        assert [query for query, found in exported(path).items() if query in found] == []


QRELS = """\
q1 0 ZZ1000108A1 2
q1 0 zz-1000120-a1 1
q1 0 ZZ1000101A1 0
q1 0 US1234567 1
007 0 ZZ1000102A1 1
q3 0 ZZ1000102A1 0
"""
TEXTS = pl.DataFrame({"id": ["q1", "7", "q3", "unjudged"], "text": ["battery cooling", "cold plate", "pump", "ice"]})


def test_judgments_of_texts_score_as_ir_measures_scores_a_search(demo, tmp_path, caplog):
    (tmp_path / "mine.qrels").write_text(QRELS)
    rows = by_method(evaluate(demo, qrels=tmp_path / "mine.qrels", queries=TEXTS, measures="cosine", run=tmp_path))
    assert exported(tmp_path / "judgments-answers.qrels") == {
        "007": {"ZZ1000102A1": 1},
        "q1": {"US1234567": 1, "ZZ1000101A1": 0, "ZZ1000108A1": 2, "ZZ1000120A1": 1},
        "q3": {"ZZ1000102A1": 0},
    }
    theirs = {"map@1000": AP, "ndcg@10": nDCG @ 10, "precision@10": P @ 10, "mrr@10": RR @ 10, "recall@100": R @ 100}
    for figure, measure in theirs.items():
        assert rows["learned"][figure] == pytest.approx(rescored(tmp_path, "judgments", "learned", measure))
    searched = demo.search("cold plate", top=1000, every_member=True)["id"].to_list()
    assert list(exported(tmp_path / "judgments-learned.run")["007"]) == searched
    assert rows["cosine"]["map@1000"] == pytest.approx(rows["vector"]["map@1000"])
    assert "1 of the 4 relevant documents count as missed" in caplog.text


def test_a_stored_query_finds_neither_itself_nor_its_family(tmp_path):
    documents = [
        Document("my pump", "Gear pump", family_id="1", citations=[Citation("old pump")]),
        Document("sibling", "Gear pump, granted", family_id="1"),
        Document("old pump", "Vane pump"),
        Document("US9000001", "Screw pump"),
        Document("1", "Lift pump"),
    ]
    corpus, qrels = built(tmp_path / "corpus", documents), tmp_path / "mine.qrels"
    qrels.write_text("my pump\t0\told pump\t1\n")
    with pytest.raises(InputError, match="give the queries' texts"):
        (tmp_path / "other.qrels").write_text("q1 0 sibling 1\n")
        evaluate(corpus, qrels=tmp_path / "other.qrels")
    first = evaluate(corpus, qrels=qrels, run=tmp_path)
    assert set(exported(tmp_path / "judgments-learned.run")["my%20pump"]) == {"old%20pump", "US9000001", "1"}
    assert evaluate(corpus, qrels=tmp_path / "judgments-answers.qrels").equals(first)
    # Given as texts, a publication number is still that document, but query 1 is not document 1.
    qrels.write_text("US9000001 0 1 1\n1 0 1 1\n")
    evaluate(corpus, qrels=qrels, queries=pl.DataFrame({"id": ["US 9,000,001", "1"], "text": "pump"}), run=tmp_path)
    run = exported(tmp_path / "judgments-keyword.run")
    assert "US9000001" not in run["US9000001"] and "1" in run["1"]


@pytest.mark.parametrize(
    "text",
    [
        "q1 0 US9000001B2 2\nq2 0 d -1\n",
        "\ufeff# mine\r\n\r\n q1\tQ0   US9000001B2\t2.0 \r\nq2\tQ0\td\t-1",
        "query-id\tcorpus-id\tscore\nq1\tUS9000001B2\t2\nq2\td\t-1\n",
        "q1 0\tUS9000001B2\t2\nq2\t0 d\t-1\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_judgments_are_read_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "qrels").write_bytes(text.encode(encoding))
    assert read_qrels(tmp_path / "qrels").drop("line").rows() == [("q1", "US9000001B2", 2), ("q2", "d", -1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ZZ1000120A1 Q0 ZZ1000108A1 1 0.5 mine\n", "line 1: .* is a line of a run"),
        ("ZZ1000120A1 0 ZZ1000108A1 1\nZZ1000120A1 0 123\n", "line 2: .* is no judgment"),
        ("ZZ1000120A1 0 ZZ1000108A1 rel\nZZ1000120A1 0 ZZ1000101A1 1\n", "line 1: .* is no judgment"),
        ("ZZ1000120A1 0 ZZ1000108A1 0.5\n", "line 1: .* is no judgment"),
        ("ZZ1000120A1 0 ZZ1000108A1 1\nzz1000120a1 0 zz1000108a1 0\n", "line 2: .* another grade"),
        ("ZZ1000120A1 0 ZZ1000108A1 0\n", "nothing as relevant"),
        ("ZZ1000120A1 0 US1234567 1\n", "none of the documents"),
        ("# nothing yet\n", "no judgments"),
    ],
)
def test_judgments_that_cannot_be_used_say_why(demo, tmp_path, text, cause):
    (tmp_path / "qrels").write_text(text)
    with pytest.raises(InputError, match=cause):
        evaluate(demo, qrels=tmp_path / "qrels")
