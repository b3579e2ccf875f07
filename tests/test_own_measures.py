"""Training topics and a metric, on invented records in which each theme cites one other."""

import shutil
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

from antecede import Citation, Corpus, Document, train_metric, train_topics
from antecede.errors import CorpusError, InputError, ModelError
from antecede.evaluation.graph import CitationGraph
from antecede.learning import heat_map
from antecede.learning.fitting import Fitter
from antecede.measures import Measures, measure, models, texts
from antecede.store import Changes

THEMES = [
    ["batteries", "electrodes", "anode", "lithium", "charging", "separator"],
    ["turbines", "blades", "rotor", "nacelle", "winds", "tower"],
    ["antibodies", "antigen", "vaccines", "protein", "immunity", "serum"],
    ["lenses", "mirrors", "prism", "focusing", "aperture", "laser"],
]
GERMAN = Document("de", abstract="Eine Pumpe mit einem Rotor und einem Laser", language="de")
BLOBS = ("topics", "lsa", "metric-topics")


def invented(count=120):
    random = np.random.default_rng(0)
    return [
        Document(
            f"d{n}",
            abstract="The " + " ".join(random.choice(THEMES[n % 4], 20)),
            citations=[Citation(f"d{4 * m + (n ^ 1) % 4}") for m in random.choice(count // 4, 3)],
        )
        for n in range(count)
    ]


def built(folder, documents):
    corpus = Corpus.open(folder, create=True)
    corpus.add(documents, defer_vectors=True)
    return corpus


def blobs(corpus):
    with corpus.store.read() as snapshot:
        return [snapshot.blob(name) for name in BLOBS]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    corpus = built(tmp_path_factory.mktemp("themes") / "corpus", [*invented(), GERMAN, replace(GERMAN, id="de2")])
    return corpus, train_topics(corpus, 4), train_metric(corpus, triplets=20_000)


@pytest.fixture
def copy(trained, tmp_path):
    return Corpus.open(shutil.copytree(trained[0].name, tmp_path / "copy"))


def test_topics_are_the_themes_in_real_words(trained):
    _, topics, _ = trained
    assert sorted(map(sorted, topics.words)) == sorted(map(sorted, THEMES))
    assert (topics.labels[0], topics.abstracts) == (", ".join(topics.words[0][:3]), 120)


def test_inference_finds_the_best_mixture_whatever_the_batch(trained):
    written = texts(["Lithium anode and rotor blades, with a blade", "The prism", "Unheard of"])
    with trained[0].store.read() as snapshot:
        stored = Measures(snapshot)
        topics, space = stored.topics, stored.space("topics")
        together, alone = space.written(written), space.written(written[1])
        assert np.isnan(space.stored(pl.Series(["de"]))).all()
    assert together[1].tobytes() == alone.tobytes()
    assert np.isnan(together[2]).all()
    words = topics.word_given_topic[
        [topics.vocabulary.index(t) for t in ("lithium", "anod", "rotor", "blade", "blade")]
    ]
    best = minimize(lambda z: -np.log(words @ softmax(z)).sum() - topics.prior @ np.log(softmax(z)), np.zeros(4))
    np.testing.assert_allclose(together[0], softmax(best.x), atol=1e-3)


def test_the_metric_learns_what_the_identity_cannot(trained):
    corpus, _, metric = trained
    assert metric.accuracy > 0.85
    assert metric.identity_accuracy < 0.45
    assert (metric.held_out, metric.topics) == (24, None)
    with corpus.store.read() as snapshot:
        scores = measure("oasis", snapshot).matrix(
            texts([f"The {theme[0]} {theme[1]}" for theme in THEMES]), pl.Series(["d0", "d1", "d2", "d3"])
        )
    assert scores.argmax(axis=1).tolist() == [1, 0, 3, 2]


def test_citations_at_random_give_chance_on_held_out_documents(tmp_path):
    random = np.random.default_rng(0)
    documents = [replace(d, citations=[Citation(f"d{n}") for n in random.choice(120, 5)]) for d in invented()]
    result = train_metric(built(tmp_path / "corpus", documents), triplets=100_000)
    assert result.accuracy == pytest.approx(0.5, abs=0.07)
    assert len(result.topics.labels) == 100


def test_the_same_seed_gives_the_same_bytes_in_any_order_of_adding(trained, tmp_path):
    again = built(tmp_path / "again", [replace(GERMAN, id="de2"), GERMAN, *reversed(invented())])
    train_topics(again, 4)
    assert train_metric(again, triplets=20_000) == trained[2]
    assert blobs(again) == blobs(trained[0])
    train_metric(again, triplets=20_000, seed=1)
    assert blobs(again)[2] != blobs(trained[0])[2]


def test_held_out_documents_change_nothing_that_is_fitted(trained, tmp_path):
    extra = [Document(f"x{n}", abstract=f"The zeppelin rotor {n}", citations=[Citation("d0")]) for n in range(9)]
    fitted, ids = [], pl.Series([f"d{n}" for n in range(8)])
    for corpus in (trained[0], built(tmp_path / "more", [*invented(), *extra])):
        with corpus.store.read() as snapshot:
            training = CitationGraph.of(snapshot).without(["de", "de2", *(document.id for document in extra)])
            fitter = Fitter(snapshot, training, topics=4, triplets=1_000)
            fitted.append(
                [fitter.measure(n).matrix(ids, ids) for n in ("oasis", "lsa", "tfidf", "keywords", "cocitation")]
            )
    np.testing.assert_array_equal(*fitted)


def test_a_metric_is_never_used_with_other_topics(copy):
    assert not train_topics(copy, 4).outdated_metric
    assert train_topics(copy, 4, seed=1).outdated_metric
    with copy.store.read() as snapshot, pytest.raises(ModelError, match="not those that its metric was learned on"):
        measure("oasis", snapshot)


def test_a_metric_on_vectors_is_never_used_with_another_encoders(demo, tmp_path):
    corpus = Corpus.open(shutil.copytree(demo.name, tmp_path / "copy"))
    result = train_metric(corpus, "vectors", 2_000, psd=True, heat_map=tmp_path / "w.PNG")
    assert result.identity_accuracy > 0.6
    assert result.heat_map.read_bytes().startswith(b"\x89PNG")
    with corpus.store.write() as writer:
        assert np.linalg.eigvalsh(Measures(writer.snapshot).metric("vectors").weights).min() > -1e-5
        assert writer.snapshot.blob("topics") is None
        writer.write(Changes(settings={"model": {**writer.snapshot.settings["model"], "revision": "another"}}))
        with pytest.raises(ModelError, match="run `antecede train CORPUS metric --on vectors`"):
            measure("oasis-vectors", writer.snapshot)


def test_a_damaged_or_newer_model_is_refused(trained, monkeypatch):
    stored = blobs(trained[0])[0]
    with pytest.raises(ModelError, match="damaged; train it again"):
        models.Topics.from_bytes(stored[:-5])
    monkeypatch.setattr(models, "FORMAT", 0)
    with pytest.raises(ModelError, match="has format 1"):
        models.Topics.from_bytes(stored)


def test_too_little_to_learn_from_says_how_much_is_needed(tmp_path):
    corpus = built(tmp_path / "few", invented(8))
    with pytest.raises(CorpusError, match=r"needs citations from 20 documents.*from 8$"):
        train_metric(corpus)
    with pytest.raises(CorpusError, match="need 10 different English abstracts; there are 8"):
        train_topics(corpus)
    assert blobs(corpus) == [None] * 3


@pytest.mark.parametrize(
    "options",
    [
        {"on": "words"},
        {"triplets": 0},
        {"c": float("nan")},
        {"seed": -1},
        {"heat_map": "w.jpg"},
        {"heat_map": "no/w.png"},
    ],
)
def test_bad_options_are_refused_before_any_work(trained, options):
    with pytest.raises(InputError):
        train_metric(trained[0], **options)


def test_a_missing_extra_gives_the_install_line(trained, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    with trained[0].store.read() as snapshot:
        for work in (
            lambda: train_topics(trained[0]),
            lambda: train_metric(trained[0]),
            lambda: measure("oasis", snapshot),
        ):
            with pytest.raises(ModelError, match=r"for numba: pip install 'antecede\[topics\]'"):
                work()


def test_the_heat_map_puts_each_weight_under_its_labels(tmp_path, monkeypatch):
    from matplotlib.figure import Figure

    figures, save = [], Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda self, *given, **named: figures.append(self) or save(self, *given, **named)
    )
    weights, labels = np.random.default_rng(0).normal(size=(5, 5)), ["a", "b", "$x^$", "<d>", "e"]
    for name in ("w.svg", "again.svg", "w.pdf", "again.pdf"):
        heat_map.draw(weights, labels, tmp_path / name)
    axes = figures[0].axes[0]
    across, down = (
        [labels.index(t.get_text().split()[0]) for t in ticks]
        for ticks in (axes.get_xticklabels(), axes.get_yticklabels())
    )
    np.testing.assert_array_equal(axes.collections[0].get_array(), weights[np.ix_(down, across)])
    assert {"$x^$ (3)", "<d> (4)"} <= set(ElementTree.parse(tmp_path / "w.svg").getroot().itertext())
    for suffix in ("svg", "pdf"):
        assert (tmp_path / f"w.{suffix}").read_bytes() == (tmp_path / f"again.{suffix}").read_bytes()
