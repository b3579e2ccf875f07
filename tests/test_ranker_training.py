import shutil
from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from antecede import Citation, Corpus, Document, evaluate, train_ranker
from antecede.errors import CorpusError, ModelError
from antecede.evaluation.split import History
from antecede.learning.examples import Example
from antecede.learning.ranking_metric import fit_metric
from antecede.learning.weights import fit_weights
from antecede.search.ranker import BLOB, Ranker, default_ranker
from antecede.search.vectors import LinearMap, unit
from antecede.store import Changes


def test_with_two_candidates_the_weights_are_those_of_logistic_regression():
    random = np.random.default_rng(0)
    points = random.normal(size=(4000, 2, 2)).astype(np.float32)
    lead = points[:, 0] - points[:, 1]
    first_wins = random.random(len(lead)) < 1 / (1 + np.exp(-lead @ [0.8, -0.5]))
    found = [
        Example({"text": pair[:, 0], "age": pair[:, 1]}, np.array([wins, not wins]), 1, date.min)
        for pair, wins in zip(points, first_wins, strict=True)
    ]
    expected = LogisticRegression(fit_intercept=False).fit(lead, first_wins).coef_[0]
    assert fit_weights(found)["words"] == pytest.approx({"text": expected[0], "age": expected[1]}, rel=0.03)
    backwards = [example._replace(cited=~example.cited) for example in found]
    assert fit_weights(backwards)["words"]["text"] == 0  # a closer text never scores lower


@given(st.integers(0, 1000), st.integers(2, 80), st.sampled_from([8, 384, 1024]))
def test_a_linear_map_gives_a_row_the_same_result_in_any_batch(seed, rows, size):
    random = np.random.default_rng(seed)
    matrix, vectors = (random.normal(size=shape).astype(np.float32) for shape in ((size, 16), (rows, size)))
    mapped = LinearMap(matrix)(vectors)
    assert np.array_equal(mapped[-1:], LinearMap(matrix)(vectors[-1:]))
    assert np.linalg.norm(mapped - vectors @ matrix) < 0.02 * np.linalg.norm(vectors @ matrix)


def test_a_ranker_reads_back_as_stored_and_refuses_what_it_cannot_read():
    matrix = np.arange(6, dtype=np.float32).reshape(3, 2) / 4
    ranker = Ranker({"words": {"text": 1.5}}, LinearMap(matrix), date(2020, 1, 2), earlier=default_ranker())
    read = Ranker.read(ranker.stored)
    assert (read.weights, read.trained_before, read.earlier) == (ranker.weights, date(2020, 1, 2), default_ranker())
    assert np.array_equal(read.metric.matrix, matrix)
    with pytest.raises(ModelError, match="damaged"):
        Ranker.read(ranker.stored[:-20])
    with pytest.raises(ModelError, match="format 2"):
        Ranker.read(b'{"antecede_format": 2}')


def test_the_metric_learns_which_directions_citations_follow(corpus):
    """Invented vectors: four dimensions say what a document is about, and twelve louder ones are noise."""
    random = np.random.default_rng(0)
    topics = np.arange(400) % 10
    vectors = np.hstack([random.normal(size=(10, 4))[topics], 1.5 * random.normal(size=(400, 12))])
    cited = [[Citation(f"d{n - step}") for step in (10, 20, 30) if n >= step] for n in range(400)]
    documents = [Document(f"d{n}", f"text {n}", year=1900 + n // 4, citations=cited[n]) for n in range(400)]
    corpus.add(documents, defer_vectors=True)
    rows = pl.DataFrame({"id": [document.id for document in documents], "vector": unit(vectors.astype(np.float32))})
    with corpus.store.write() as writer:
        writer.write(Changes(vectors=rows.join(writer.snapshot.unencoded(), "id")))
    with corpus.engine() as engine:
        metric = fit_metric(engine, History(engine.snapshot), date(1975, 1, 1))
        centred = engine.space.centred(rows["vector"].to_numpy())

    def same_topic(points):
        return (topics[np.argsort(-points[300:] @ points[:300].T)[:, :10]] == topics[300:, None]).mean()

    assert same_topic(unit(metric(centred))) > same_topic(centred) + 0.05


def invented_field(cite):
    """Ten topics with a document a year each. `cite` picks among the earlier documents of the same topic."""
    random = np.random.default_rng(0)
    for year in range(30):
        for topic in range(10):
            words = " ".join(f"topic{topic}word{word}" for word in random.integers(12, size=20))
            cited = [Citation(f"{topic}-{earlier}") for earlier in cite(year, random)] if year else []
            yield Document(f"{topic}-{year}", abstract=words, publication_date=date(1990 + year, 1, 1), citations=cited)


def test_a_ranker_that_learns_the_corpuss_habit_is_kept_and_used(corpus):
    corpus.add(invented_field(lambda year, _: [year - 1, max(0, year - 9)]), defer_vectors=True)
    before = corpus.search("topic3word1 topic3word2")
    result = train_ranker(corpus)
    assert result.adopted and result.trained_map > result.default_map
    assert Corpus.open(corpus.name).info()["ranker"] == "trained on this corpus"
    assert not corpus.search("topic3word1 topic3word2")["score"].equals(before["score"])
    assert evaluate(corpus).filter(method="learned-on-corpus")["map@100"][0] == pytest.approx(result.trained_map)
    assert corpus.check() == []


def test_a_ranker_that_loses_on_later_documents_is_not_kept(corpus):
    # The habit changes just where the held-out part begins.
    corpus.add(invented_field(lambda year, _: [year - 1] if year < 21 else [0, 1]), defer_vectors=True)
    assert not train_ranker(corpus).adopted
    assert corpus.info()["ranker"] == "default"


def test_too_little_to_learn_from_says_what_is_needed(corpus):
    corpus.add(Document("a", "Pump", year=2000), defer_vectors=True)
    with pytest.raises(CorpusError, match="no citations"):
        evaluate(corpus)
    corpus.add(Document("b", "Gear pump", year=2001, citations=[Citation("a")]), defer_vectors=True)
    with pytest.raises(CorpusError, match=r"needs 60 .* it has 1"):
        train_ranker(corpus)


def test_the_same_seed_gives_the_same_ranker_and_time_is_kept(cli, corpus, tmp_path):
    corpus.add(invented_field(lambda year, _: [year - 1]), defer_vectors=True)
    stored = []
    for name in ("one", "other"):
        copy = shutil.copytree(corpus.name, tmp_path / name)
        assert "Search now uses the trained ranker" in cli("train", copy, "--seed", 3).stdout
        with Corpus.open(copy).store.read() as snapshot:
            stored.append(snapshot.blob(BLOB))
    assert stored[0] == stored[1]
    assert train_ranker(corpus, minutes=1e-6).cut_short
    assert "--epochs is a setting of `train CORPUS encoder`" in cli("train", corpus.name, "--epochs", 1).stderr
