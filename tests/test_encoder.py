import json
import os
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from conftest import COMMAND, DEMO, SPECTER, can_run, require
from onnx import TensorProto

import antecede
from antecede.encoder import DEFAULT_MODEL, Encoder, Model, batched, load_encoder, runtime
from antecede.encoder.card import find_model
from antecede.encoder.graph import Graph
from antecede.encoder.windows import Window
from antecede.errors import ModelError
from antecede.onnx_session import open_session

MEAN_POOLED = "sentence-transformers/all-MiniLM-L6-v2"
RECORDS = pl.read_ndjson(DEMO / "documents.jsonl").drop_nulls("abstract")
ABSTRACTS = RECORDS["abstract"].gather_every(8).to_list()
# The last is longer than ModernBERT's window and than BERT's 512 tokens.
TEXTS = [*ABSTRACTS, "Pump", "Größe 5 µm, 氢气 [SEP] ÉCRAN", " ".join(ABSTRACTS[:8])]


def reference(name, texts):
    import torch
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(name), device="cpu", model_kwargs={"dtype": torch.float32})
    return model.encode(texts, batch_size=1, normalize_embeddings=True)


def cosines(one, other):
    return (one * other).sum(axis=1)


@pytest.mark.parametrize("name", [DEFAULT_MODEL, SPECTER, MEAN_POOLED])
def test_agrees_with_sentence_transformers(name):
    expected = reference(name, TEXTS)
    assert cosines(Encoder(Model.find(name, "fp32")).encode(TEXTS), expected).min() > 0.99999
    assert cosines(Encoder(Model.find(name)).encode(TEXTS), expected).mean() > 0.99


@pytest.mark.parametrize(
    ("architecture", "pooling"), [("modernbert", "mean"), ("modernbert", "cls"), ("bert", "max"), ("bert", "lasttoken")]
)
def test_a_folder_as_sentence_transformers_saves_it_today(tmp_path, monkeypatch, architecture, pooling):
    import torch
    import transformers
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    monkeypatch.setenv("ANTECEDE_CACHE", str(tmp_path / "cache"))
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(find_model(MEAN_POOLED).folder)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 2, "num_hidden_layers": 3}
    extras = {"local_attention": 8, "norm_bias": True, "mlp_bias": True, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(architecture, vocab_size=len(tokenizer), **sizes, **extras)
    model = transformers.AutoModel.from_config(config)
    for weights in model.parameters():
        weights.data += 0.2 * torch.randn_like(weights)
    model.save_pretrained(tmp_path / "bare")
    tokenizer.save_pretrained(tmp_path / "bare")
    layers = [modules.Transformer(str(tmp_path / "bare")), modules.Pooling(32, pooling), modules.Dense(32, 8)]
    SentenceTransformer(modules=layers).save(str(tmp_path / "model"))

    model, expected = Model.find(str(tmp_path / "model"), "fp32"), reference(tmp_path / "model", TEXTS)
    np.testing.assert_allclose(Encoder(model).encode(TEXTS), expected, atol=1e-4)
    np.testing.assert_allclose(batched.BatchedEncoder(model, "cpu").encode(TEXTS), expected, atol=1e-4)


def test_attention_in_blocks_equals_attention_under_a_mask():
    graph = Graph("fp32")
    table = np.random.default_rng(0).normal(size=(600, 8)).astype(np.float32)
    x = graph.lookup(table, "tokens")
    session = open_session(graph.model(Window(graph, x, x, reach=20).attend(x, x, x, heads=1)).SerializeToString())
    for length in (1, 2, 21, 22, 224, 225, 255, 256, 257, 600):
        rows, places = table[:length], np.arange(length)
        weights = np.exp(rows @ rows.T / 8**0.5) * (abs(places[:, None] - places) <= 20)
        found = session.run(None, {"tokens": places[None]})[0][0]
        np.testing.assert_allclose(found, weights @ rows / weights.sum(axis=1, keepdims=True), atol=1e-5)


def test_the_code_for_gpus_agrees_in_half_precision_and_mends_an_overflow(monkeypatch, caplog):
    monkeypatch.setattr(batched, "TEXTS_PER_CHUNK", 3)
    texts, model = ["valve " * 300, *RECORDS["title"].head(6)], Model.find(MEAN_POOLED)
    encoder = batched.BatchedEncoder(model, "cpu")
    halved = encoder.encode(texts)
    assert "1 of 7 texts are longer" in caplog.text
    assert (halved * reference(MEAN_POOLED, texts)).sum(axis=1).min() > 0.9995
    graph = encoder._graph
    encoder._graph = lambda tokens, lengths: graph(tokens, lengths) / (lengths[:, None] < 256)
    assert np.array_equal(encoder.encode(texts), [load_encoder(model).encode(texts[:1])[0], *halved[1:]])


@pytest.mark.parametrize(("device", "cause"), [("cuda", "no CUDA device"), ("tpu", "auto, cpu or cuda")])
def test_a_device_that_is_not_there_fails_before_anything_is_stored(corpus, cli, monkeypatch, device, cause):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    done = cli("add", corpus.name, DEMO / "documents.jsonl", "--device", device)
    assert (done.returncode, cause in done.stderr, corpus.store.exists()) == (1, True, False)


def test_a_text_has_one_vector_whatever_the_batch_or_interface(demo, tmp_path):
    encoder = load_encoder(Model.find())
    together = encoder.encode(TEXTS)
    assert np.array_equal(together, [encoder.encode([text])[0] for text in TEXTS])
    assert np.array_equal(together[::-1], encoder.encode(TEXTS[::-1]))

    demo.export(tmp_path / "all.parquet", vectors=True)
    encoded = antecede.encode(RECORDS.head(5))
    stored = encoded.select("id").join(pl.read_parquet(tmp_path / "all.parquet"), "id", maintain_order="left")
    assert np.array_equal(encoded["vector"].to_numpy(), stored["vector"].to_numpy())


def test_citation_models_get_their_separator():
    assert load_encoder(Model.find(SPECTER)).join("Title", "Abstract") == "Title[SEP]Abstract"
    assert load_encoder(Model.find()).join(None, "Abstract") == "Abstract"


def test_a_cut_text_is_reported(caplog):
    load_encoder(Model.find(MEAN_POOLED)).encode(["valve " * 300, "valve"])
    assert "1 of 2 texts are longer than the 256 tokens" in caplog.text


@pytest.mark.parametrize("columns", [64, 65])
def test_int8_does_not_overflow_when_inputs_and_weights_are_all_large(columns):
    weight = np.random.default_rng(0).uniform(0.9, 1, (16, columns)).astype(np.float32) * np.float32([[1], [-1]] * 8)
    graph = Graph("int8")
    inputs = graph.op("Cast", "tokens", to=TensorProto.FLOAT)
    session = open_session(graph.model(graph.linear(inputs, weight)).SerializeToString())
    found = session.run(None, {"tokens": np.full((1, columns), 255)})[0]
    assert found[0] == pytest.approx(255 * weight.sum(axis=1), rel=0.01)


def test_int8_that_disagrees_with_fp32_gives_way_to_a_closer_kind(monkeypatch):
    exact = Encoder(Model.find(MEAN_POOLED, "fp32")).encode(ABSTRACTS)
    monkeypatch.setattr(runtime, "MIN_AGREEMENT", 0.999)
    assert cosines(Encoder(Model.find(MEAN_POOLED)).encode(ABSTRACTS), exact).mean() > 0.999
    monkeypatch.setattr(runtime, "MIN_AGREEMENT", 1.1)
    with pytest.raises(ModelError, match="use fp32"):
        Encoder(Model.find(MEAN_POOLED))


def test_another_architecture_is_named(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "mpnet"}))
    with pytest.raises(ModelError, match="is a mpnet model"):
        Model.find(str(tmp_path))


def test_a_model_folder_that_changed_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTECEDE_CACHE", str(tmp_path / "cache"))
    folder = shutil.copytree(find_model(MEAN_POOLED).folder, tmp_path / "model")
    model = Model.find(str(folder))
    (folder / "1_Pooling" / "config.json").write_text('{"pooling_mode": "cls"}')
    with pytest.raises(ModelError, match="has changed"):
        Encoder(model)


def test_builds_and_runs_with_no_network_no_torch_and_no_telemetry(tmp_path):
    require(can_run("unshare", "-rn", "true"), "cannot make a network namespace")
    from huggingface_hub import constants

    find_model(DEFAULT_MODEL)
    inherited = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name and "XDG" not in name}
    home = tmp_path / "home"
    home.mkdir()
    environment = inherited | {"HOME": str(home), "HF_HUB_CACHE": constants.HF_HUB_CACHE}
    environment["ANTECEDE_CACHE"] = str(tmp_path / "cache")
    program = f"""
import sys
sys.addaudithook(lambda event, details: event in ("socket.connect", "socket.getaddrinfo") and print("NETWORK", details))
sys.modules["torch"] = None
from antecede import Corpus, Document
corpus = Corpus.open({str(tmp_path / "corpus")!r}, create=True)
corpus.add(Document("a", "A pump"), Document("b", "A lamp"))
print(corpus.search("moves water")["id"][0])
"""
    done = subprocess.run(
        ["unshare", "-rn", sys.executable, "-c", program], capture_output=True, text=True, env=environment
    )
    assert (done.stdout, done.stderr) == ("a\n", "")
    # With telemetry on, ONNX Runtime writes a device id under the home folder as it is imported.
    assert list(home.rglob("*")) == []


@pytest.mark.parametrize("listed", [False, True])
def test_a_download_that_was_cut_short_is_not_taken_for_the_model(tmp_path, listed):
    whole = find_model(MEAN_POOLED).folder
    cut = tmp_path / whole.parents[1].name / "snapshots" / whole.name
    shutil.copytree(whole, cut, ignore=shutil.ignore_patterns("1_Pooling", "modules.json"))
    if listed:
        shutil.copytree(whole.parents[1] / "trees", cut.parents[1] / "trees")
    program = f"from antecede.encoder.card import find_model; find_model({MEAN_POOLED!r}, {whole.name!r})"
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=offline)
    assert "cannot download model" in done.stderr


def test_a_model_that_cannot_be_downloaded_loses_no_text(tmp_path):
    empty = {
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "ANTECEDE_CACHE": str(tmp_path / "cache"),
    }
    command = [*COMMAND, "add", tmp_path / "corpus", DEMO / "documents.jsonl"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | empty)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert line.startswith(f"error: cannot download model {DEFAULT_MODEL}")
    assert antecede.Corpus.open(tmp_path / "corpus").info()["documents"] == 100
