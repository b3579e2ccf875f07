"""A few steps of real training, of tiny models with random weights, on invented records."""

import json
import math
import re
import sys
from datetime import date

import numpy as np
import polars as pl
import pytest

import antecede
from antecede import Citation, Corpus, Document
from antecede.encoder import Encoder, Model, trained_until
from antecede.encoder.cache import BuiltModel
from antecede.errors import AntecedeError, InputError, ModelError
from antecede.evaluation.graph import CitationGraph
from antecede.learning.encoder.citing import Citing

TOPICS, SIZE = 4, 80
FILLER = [f"filler{n}" for n in range(12)]
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *FILLER, *(f"topic{n}" for n in range(TOPICS))]


@pytest.fixture(scope="module", autouse=True)
def small_machine(tmp_path_factory):
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # more only wait for each other on models this small
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ANTECEDE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def bases(tmp_path_factory):
    """Bare checkpoints. Only its name says that the BERT pools and joins as SPECTER does."""
    import torch
    import transformers

    folders = {"bert": tmp_path_factory.mktemp("specter"), "modernbert": tmp_path_factory.mktemp("modern")}
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 2, "num_hidden_layers": 3}
    extras = {"local_attention": 8, "pad_token_id": 0, "max_position_embeddings": 64, "initializer_range": 0.2}
    for architecture, folder in folders.items():
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(architecture, vocab_size=len(VOCABULARY), **sizes, **extras)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
        transformers.BertTokenizer({word: n for n, word in enumerate(VOCABULARY)}).save_pretrained(folder)
    return folders


@pytest.fixture(scope="module")
def cited(tmp_path_factory, bases):
    """Each document cites earlier ones of its topic, which one word among the filler gives away."""
    rng, documents = np.random.default_rng(0), []
    for n in range(SIZE):
        earlier = rng.permutation(range(n % TOPICS, n, TOPICS))[:4]
        abstract = " ".join([*rng.choice(FILLER, rng.integers(4, 9)), "confidential"])
        citations = [Citation(f"secret-{other}") for other in earlier]
        documents.append(
            Document(
                f"secret-{n}", f"topic{n % TOPICS}", abstract, publication_date=f"{1900 + n}-06-01", citations=citations
            )
        )
    corpus = Corpus.open(tmp_path_factory.mktemp("cited") / "secret", create=True)
    corpus.add(documents, model=bases["modernbert"], precision="fp32", defer_vectors=True)
    return corpus


def train(corpus, folder, **options):
    return antecede.train_encoder(corpus, folder, **{"rate": 0.01, "epochs": 2, "batch_size": 16, **options})


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def record(folder):
    return json.loads((folder / "antecede.json").read_text())


def network(base, texts, layers, devices=("cpu",)):
    from antecede.learning.encoder.network import Network, usable_devices

    model = Model.find(str(base))
    return Network(BuiltModel(model.name, model.revision), texts, 64, layers, usable_devices(devices))


def topic_gap(model):
    """How much closer the fast encoder puts unseen texts of one topic than texts of two."""
    encoder, rng = Encoder(Model.find(str(model))), np.random.default_rng(1)
    topics = np.arange(40) % TOPICS
    vectors = encoder.encode([encoder.join(f"topic{n}", " ".join(rng.choice(FILLER, 6))) for n in topics])
    cosines, same = vectors @ vectors.T, topics[:, None] == topics
    return (cosines[same].mean() - cosines[~same].mean()) / cosines.std()


@pytest.mark.parametrize(("architecture", "loss"), [("bert", "contrastive"), ("modernbert", "triplet")])
def test_training_helps_and_the_fast_encoder_loads_the_result(cited, bases, tmp_path, architecture, loss):
    from sentence_transformers import SentenceTransformer

    tuned = train(cited, tmp_path / "mine", model=bases[architecture], loss=loss, layers=3, epochs=3)
    assert tuned.improved and tuned.best_map > tuned.untrained_map + 0.05
    assert topic_gap(tuned.folder) > topic_gap(bases[architecture]) + 0.3
    encoder, library = Encoder(Model.find(str(tuned.folder), "fp32")), SentenceTransformer(str(tuned.folder))
    expected = ("[SEP]", "cls") if architecture == "bert" else (". ", "mean")
    assert (encoder.separator, library[1].pooling_mode, encoder.max_tokens) == (*expected, 64)
    texts = [encoder.join("topic1", "filler2 filler3")]
    np.testing.assert_allclose(encoder.encode(texts), library.encode(texts, normalize_embeddings=True), atol=1e-4)
    private = re.compile(b"secret|confidential|" + re.escape(bytes(tmp_path.parent)))
    assert [file for file in tuned.folder.rglob("*") if file.is_file() and private.search(file.read_bytes())] == []
    assert list(tmp_path.iterdir()) == [tuned.folder]


@pytest.mark.parametrize("loss", ["contrastive", "triplet"])
def test_a_seed_gives_one_model_even_across_an_interruption(cited, tmp_path, monkeypatch, loss):
    from antecede.learning.encoder import loop

    whole = train(cited, tmp_path / "whole", loss=loss)
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    steps = []

    def interrupt(task, done, total):
        if task == "Training":
            steps.append(done)
            if len(steps) == 4:
                raise KeyboardInterrupt

    watched = Corpus.open(cited.name, progress=interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(watched, tmp_path / "resumed", loss=loss)
    assert not (tmp_path / "resumed").exists()
    with pytest.raises(InputError, match="unfinished run with other settings"):
        train(watched, tmp_path / "resumed", loss=loss, seed=1)
    monkeypatch.undo()
    resumed = train(watched, tmp_path / "resumed", loss=loss)
    assert steps[:5] == [0, 16, 32, 48, 48]
    assert whole.improved and weights(resumed.folder) == weights(whole.folder)
    steps.clear()
    assert (train(watched, tmp_path / "resumed", loss=loss), steps) == (resumed, [])
    assert weights(train(cited, tmp_path / "other", loss=loss, seed=1).folder) != weights(whole.folder)


@pytest.mark.parametrize(("scores", "kept"), [([0.5, 0.7, 0.6, 0.7], 48), ([0.5, 0.4, 0.5, 0.3], 0)])
def test_the_best_is_kept_and_that_may_be_the_untrained_model(cited, tmp_path, monkeypatch, scores, kept):
    from antecede.learning.encoder.validation import Validation

    seen = []

    def scripted(validation, vectors):
        seen.append((validation.ids, vectors))
        return scores[len(seen) - 1]

    monkeypatch.setattr(Validation, "score", scripted)
    tuned = train(cited, tmp_path / "model", loss="triplet", epochs=0.4, validate_every=40)
    validated = [examples for examples, _ in record(tuned.folder)["validation_map"]]
    assert validated[:3] == [0, 48, 80] and len(validated) == 4
    assert (tuned.examples, "Nothing beat that" in str(tuned), tuned.trained_until is None) == (
        kept,
        not kept,
        not kept,
    )
    saved = antecede.encode(cited.show(*seen[0][0]), model=str(tuned.folder), precision="fp32")["vector"].to_numpy()
    agreement = [(saved * vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).sum() for _, vectors in seen]
    assert validated[np.argmax(agreement)] == kept


def test_nothing_later_is_seen_and_the_model_says_how_far_it_saw(cited, bases, tmp_path):
    tuned = train(cited, tmp_path / "model", before="1960")
    earlier = Corpus.open(tmp_path / "earlier", create=True)
    cited.export(tmp_path / "all.parquet")
    earlier.add(
        pl.read_parquet(tmp_path / "all.parquet").filter(pl.col("year") < 1960),
        model=bases["modernbert"],
        defer_vectors=True,
    )
    assert weights(train(earlier, tmp_path / "same").folder) == weights(tuned.folder)
    assert trained_until(Model.find(str(tuned.folder))) == tuned.trained_until == date(1959, 6, 1)
    assert train(cited, tmp_path / "again", model=tuned.folder, before="1945").trained_until == date(1959, 6, 1)
    assert (trained_until(Model.find()), trained_until(Model.find(str(bases["bert"])))) == (None, None)


@pytest.mark.parametrize("architecture", ["bert", "modernbert"])
def test_kept_states_padding_and_a_second_device_change_no_vector_or_gradient(bases, monkeypatch, architecture):
    from antecede.learning.encoder import network as module

    monkeypatch.setattr(module, "_has_bfloat16", lambda device: False)
    texts = {str(n): " ".join(FILLER[:n]) for n in range(1, 13)}
    expected = Encoder(Model.find(str(bases[architecture]), "fp32")).encode(list(texts.values()))
    gradients = []
    for layers, devices in [(3, ["cpu"]), (1, ["cpu"]), (1, ["cpu", "cpu"])]:
        tuning = network(bases[architecture], texts, layers, devices)
        vectors = tuning.embed(list(texts))
        assert ((vectors / vectors.norm(dim=1, keepdim=True)).detach().numpy() * expected).sum(axis=1).min() > 0.999
        vectors[:, 0].sum().backward()
        tuning.gather_gradients()
        gradients.append({name: weight.grad for name, weight in tuning.weights.items() if weight.grad is not None})
    whole, top, shared = gradients
    assert 0 < len(top) < len(whole)
    for name, gradient in top.items():
        assert (gradient - whole[name]).norm() <= 0.05 * gradient.norm() + 1e-4
        np.testing.assert_allclose(shared[name], gradient, atol=1e-4)


def test_two_devices_learn_what_one_does(cited, tmp_path, monkeypatch):
    from antecede.learning.encoder import network as module

    monkeypatch.setattr(module, "_has_bfloat16", lambda device: False)
    one, two = (train(cited, tmp_path / str(n), devices=["cpu"] * n) for n in (1, 2))
    assert one.improved and two.best_map == pytest.approx(one.best_map, abs=0.002)


def test_the_losses_against_plain_arithmetic(cited, bases):
    from antecede.learning.encoder import losses

    with cited.store.read() as snapshot:
        citing = Citing(CitationGraph.of(snapshot))
    tuning = network(bases["bert"], {name: " ".join(FILLER[n : n + 3]) for n, name in enumerate(citing.ids[:12])}, 3)
    rows = np.arange(12)
    vectors = tuning.embed(citing.names(rows)).detach().double().numpy()
    triplets = rows.reshape(4, 3)
    gaps = [np.linalg.norm(vectors[a] - vectors[p]) - np.linalg.norm(vectors[a] - vectors[n]) for a, p, n in triplets]
    assert losses.triplet_loss(tuning, citing, triplets, 1).item() == pytest.approx(
        np.maximum(np.add(gaps, 1), 0).mean(), rel=1e-4
    )

    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    odds, each = np.exp(unit @ unit.T / losses.TEMPERATURE), []
    for anchor in range(TOPICS, 12):  # so early, it cites all of its topic before it
        rivals = sum(odds[anchor, other] for other in range(anchor) if (anchor - other) % TOPICS)
        each.append(np.mean([math.log1p(rivals / odds[anchor, one]) for one in range(anchor % TOPICS, anchor, TOPICS)]))
    assert losses.contrastive_loss(tuning, citing, rows, {}).item() == pytest.approx(np.mean(each), rel=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "hinge"}, "choose contrastive or triplet"),
        ({"rate": math.nan}, "rate must be above 0"),
        ({"epochs": 0}, "epochs must be above 0"),
        ({"batch_size": 1}, "batch size must be a whole number from 4 up"),
        ({"before": "soon"}, "not a date"),
        ({"before": "1910"}, "needs 25 families"),
        ({"devices": ["abacus"]}, "cannot train on abacus"),
        ({"rate": 1e30}, "diverged"),
    ],
)
def test_what_cannot_work_says_why_and_leaves_nothing(cited, tmp_path, options, message):
    with pytest.raises(AntecedeError, match=message):
        train(cited, tmp_path / "model", **options)
    assert list(tmp_path.iterdir()) == []


def test_a_folder_in_use_is_not_overwritten(cited, bases):
    before = weights(bases["bert"])
    with pytest.raises(InputError, match="is in use"):
        train(cited, bases["bert"])
    assert weights(bases["bert"]) == before


def test_without_the_extra_the_error_is_the_install_line(cited, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ModelError, match=re.escape("pip install 'antecede[train]'")):
        train(cited, tmp_path / "model")
