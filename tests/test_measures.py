"""Each measure against an independent answer, on the demo and on other invented records."""

import math
import re
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import Stemmer
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from antecede import Citation, Document
from antecede.errors import CorpusError, InputError, ModelError
from antecede.evaluation.graph import CitationGraph
from antecede.learning.fitting import Fitter
from antecede.measures import NAMES, measure, reading, scoring, texts
from antecede.measures.sao import structures
from antecede.measures.words import EMPTY_WORDS, terms

BY_CITATIONS = ("coupling", "cocitation")


def stems(text):
    words = [word for word in re.findall(r"[^\W_]{2,}", text.lower()) if not word.isdigit()]
    return Stemmer.Stemmer("english").stemWords([word for word in words if word not in EMPTY_WORDS])


def close(found, expected, tolerance=1e-5):
    np.testing.assert_allclose(found, expected, atol=tolerance, rtol=1e-5)


@pytest.fixture(scope="module")
def snapshot(demo):
    with demo.store.read() as snapshot:
        yield snapshot


@pytest.fixture(scope="module")
def fitter(snapshot):
    return Fitter(snapshot, CitationGraph.of(snapshot), topics=8, triplets=5_000)


@pytest.fixture(scope="module")
def records(snapshot):
    rows = pl.concat(snapshot.scan(["id", "title", "abstract", "english_title", "english_abstract"]))
    rows = rows.select("id", *(pl.coalesce(f"english_{name}", name).alias(name) for name in ("title", "abstract")))
    return rows.with_columns(text=pl.concat_str("title", "abstract", separator=" ", ignore_nulls=True)).filter(
        pl.col("text") != ""
    )


def scores(corpus, documents, name):
    corpus.add(documents, defer_vectors=True)
    ids = pl.Series([document.id for document in documents])
    with corpus.store.read() as snapshot:
        return measure(name, snapshot).matrix(ids, ids)


def test_term_measures_equal_scikit_learns_and_scipys(snapshot, records):
    ids = records["id"]
    tfidf = TfidfVectorizer(analyzer=stems).fit_transform(records["text"])
    present = CountVectorizer(analyzer=stems, binary=True).fit_transform(records["text"]).toarray()
    sets = [set(stems(text)) for text in records["text"]]
    expected = {
        "tfidf": cosine_similarity(tfidf),
        "jaccard": 1 - cdist(present, present, "jaccard"),
        "inclusion": [[len(a & b) / min(len(a), len(b)) for b in sets] for a in sets],
        "cosine": cosine_similarity(
            ids.to_frame().join(snapshot.vectors("id", ids), "id", maintain_order="left")["vector"].to_numpy()
        ),
    }
    for name, answer in expected.items():
        close(measure(name, snapshot).matrix(ids, ids), answer)


def test_lsa_equals_an_exact_svd(corpus):
    random = np.random.default_rng(0)
    themes = [[f"theme{theme}word{word}" for word in range(8)] for theme in range(4)]
    abstracts = [" ".join(random.choice(themes[n % 4] * 6 + themes[(n + 1) % 4], 40)) for n in range(16)]
    documents = [Document(f"d{n}", abstract=text, language="en") for n, text in enumerate(abstracts)]
    corpus.add(documents, defer_vectors=True)
    left, singular, _ = np.linalg.svd(TfidfVectorizer(min_df=2).fit_transform(abstracts).toarray())
    ids = pl.Series([document.id for document in documents])
    with corpus.store.read() as snapshot:
        found = Fitter(snapshot, CitationGraph.of(snapshot)).measure("lsa").matrix(ids, ids)
    close(found, cosine_similarity(left[:, :4] * singular[:4]), 1e-4)


def test_topic_and_learned_measures_equal_their_formulas(fitter, records):
    ids = records["id"]
    mixtures = fitter.space("topics").stored(ids)
    known = ~np.isnan(mixtures[:, 0])
    assert known.mean() > 0.9
    ids, mixtures = ids.filter(known), mixtures[known].astype(float)
    expected = {
        "topic-cosine": cosine_similarity(mixtures),
        "topic-l1": -np.abs(mixtures[:, None] - mixtures).sum(axis=2),
        "topic-l2": -np.sqrt(((mixtures[:, None] - mixtures) ** 2).sum(axis=2)),
        "topic-kl": -stats.entropy(mixtures[:, None], mixtures[None], axis=2),
    }
    vectors = fitter.space("vectors").stored(records["id"])
    for name, on, rows in (
        ("oasis", "topics", mixtures),
        ("oasis-vectors", "vectors", (vectors - vectors.mean(0))[known]),
    ):
        rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        expected[name] = rows @ fitter.metric(on).weights @ rows.T
    for name, answer in expected.items():
        close(fitter.measure(name).matrix(ids, ids), answer)


def test_keywords_by_hand(corpus):
    documents = [
        Document("a", "Graphene valves, valves", organisations=["Acme"]),
        Document("b", "Graphene pump", organisations=["ACME"]),
        Document("c", "Valve pump", organisations=["Bolt", "Cog"]),
        Document("d", "Valve"),
    ]
    graphene, pump, valve = (math.log(5 / (1 + owners)) + 1 for owners in (1, 3, 4))
    rows = [[graphene, 0, valve], [graphene, pump, 0], [0, pump, valve], [0, 0, valve]]
    close(scores(corpus, documents, "keywords"), cosine_similarity(rows))


def test_coupling_and_cocitation_by_hand(corpus):
    cites = {"a": ["c", "d", "US5000001A", "a"], "b": ["c", "US 5,000,001"], "c": ["d"], "d": []}
    documents = [Document(name, name, citations=[*map(Citation, cited)]) for name, cited in cites.items()]
    nan = math.nan
    coupling = scores(corpus, documents, "coupling")
    close(coupling[:2], [[1, 2 / math.sqrt(6), 1 / math.sqrt(3), nan], [2 / math.sqrt(6), 1, 0, nan]])
    close(scores(corpus, documents, "cocitation")[2], [nan, nan, 1, 1 / 2])
    ids = pl.Series(["a", "b", "c", "d"])
    with corpus.store.read() as snapshot:
        without_a = Fitter(snapshot, CitationGraph.of(snapshot).without(["a"]))
        close(without_a.measure("coupling").matrix(ids, ids)[:2], [[nan] * 4, [nan, 1, 0, nan]])
        close(without_a.measure("cocitation").matrix(ids, ids)[2], [nan, nan, 1, 0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The electric motor (12) drives a rotor.", [("motor", "drive", "rotor")]),
        ("A rotor is continuously driven by the motor", [("motor", "drive", "rotor")]),
        ("The blade of a turbine cuts the air.", [("blade", "cut", "air")]),
        ("A knife for cutting thin paper.", [("knife", "cut", "paper")]),
        ("A coil configured to heat the water", [("coil", "heat", "water")]),
        ("Sensors 4 and a pump that moves oil", [("pump", "move", "oil")]),
        ("A lamp comprises a shaft connected to a gear.", [("lamp", "have", "shaft"), ("shaft", "connect", "gear")]),
        ("A pump. We cool the oil.", [(None, "cool", "oil")]),
        ("Data processing unit. The gas turbine", []),
    ],
)
def test_subject_action_object_structures(text, expected):
    assert structures(pl.Series(["Valve", text, "The seal"])).rows() == [(1, *row) for row in expected]


def test_sao_overlap_by_hand(corpus):
    abstracts = [
        "A fan cools the chip.",
        "The chips are cooled by a fan.",
        "A pipe cools the chip.",
        "A chip cools a fan.",
        "Fan",
    ]
    documents = [Document(f"d{n}", abstract=text) for n, text in enumerate(abstracts)]
    close(scores(corpus, documents, "sao")[0], [1, 1, 1 / 5, 0, math.nan])


def test_terms():
    found = terms(pl.Series(["The \ufb01lters (12) of H2O-cooled 3D x", None, "電池 Cafe\u0301"]))
    assert found.group_by("row", maintain_order=True).agg("term").rows() == [
        (0, ["filter", "h2o", "cool", "3d"]),
        (2, ["電", "池", "café"]),
    ]


@pytest.mark.parametrize("name", NAMES)
def test_pairs_equal_the_matrix_however_the_work_is_cut_up(name, fitter, records, monkeypatch):
    ids = pl.concat([records["id"].head(22), pl.Series(["unknown", None])])
    measured = fitter.measure(name)
    matrix = measured.matrix(ids, ids)
    assert matrix.dtype == np.float32
    assert np.nanstd(matrix) > 0
    assert name == "random" or np.isnan([matrix[-2:], matrix.T[-2:]]).all()
    left, right = np.random.default_rng(0).integers(len(ids), size=(2, 30))
    for constant, value in {"MAX_LOADED": 20, "PAIRS_PER_STEP": 7, "CELLS_PER_STEP": 50}.items():
        monkeypatch.setattr(scoring, constant, value)
    monkeypatch.setattr(reading, "DOCUMENTS_PER_READ", 11)
    close(measured.pairs(ids[left], ids[right]), matrix[left, right])
    close(measured.pairs(ids[left % 5], ids[right % 5]), matrix[left % 5, right % 5])
    close(measured.matrix(ids[left[:12]], ids[right[:12]]), matrix[np.ix_(left[:12], right[:12])])
    assert (measured.pairs(ids[:0], ids[:0]).shape, measured.matrix(ids, ids[:0]).shape) == ((0,), (24, 0))
    assert name == "random" or np.isnan(measured.pairs(ids[-2:-1], ids[-2:-1])).all()


@pytest.mark.parametrize("name", sorted({*NAMES} - {*BY_CITATIONS, "random"}))
def test_a_text_scores_as_the_stored_document_does(name, fitter, records):
    some, measured = records.drop_nulls().head(3), fitter.measure(name)
    written, expected = texts(some["abstract"], some["title"]), measured.matrix(some["id"], some["id"])
    close(measured.matrix(written, some["id"]), expected)
    close(measured.pairs(written, written.reverse()), np.fliplr(expected).diagonal())
    assert np.isnan(measured.pairs(texts([" ", None]), some["id"][:2])).all()


def test_random_is_uniform_and_follows_the_seed(snapshot, fitter, records):
    ids = records["id"]
    first, again, other = (Fitter(snapshot, fitter.training, s).measure("random").matrix(ids, ids) for s in (0, 0, 1))
    assert stats.kstest(first[np.triu_indices(len(ids))], "uniform").pvalue > 0.001
    assert (first == again).all()
    assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.06


def test_what_cannot_be_measured_says_why(snapshot, corpus):
    for name, command in {
        "lsa": "topics",
        "topic-kl": "topics",
        "oasis": "metric",
        "oasis-vectors": "metric --on vectors",
    }.items():
        with pytest.raises(ModelError, match=f"run `antecede train CORPUS {command}`"):
            measure(name, snapshot)
    with pytest.raises(InputError, match="choose from cosine, tfidf"):
        measure("tf-idf", snapshot)
    with pytest.raises(InputError, match="no citations"):
        measure("coupling", snapshot).pairs(texts(["A pump"]), texts(["A fan"]))
    with pytest.raises(InputError, match="not of 1 and 2"):
        measure("jaccard", snapshot).pairs(pl.Series(["a"]), pl.Series(["a", "b"]))
    with pytest.raises(CorpusError, match="no vectors yet"):
        scores(corpus, [Document("a", "Pump")], "cosine")


def test_importing_needs_nothing_of_the_extra():
    extra = {"sklearn", "threadpoolctl", "numba", "tomotopy", "matplotlib"}
    code = f"import sys, antecede.learning.own_measures; print({extra} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
