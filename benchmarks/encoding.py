"""Encoding speed beside sentence-transformers and its int8 back ends, in one run: `python -m benchmarks.encoding`."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import polars as pl
import torch
from sentence_transformers import SentenceTransformer

from antecede.encoder import DEFAULT_MODEL, Model, load_encoder
from antecede.encoder.card import find_model
from benchmarks import shared

ROUNDS = 2
OURS, AS_INSTALLED = "Antecede, int8", "fp32, batches of 32"
# They need an older transformers than ours.
PEER_ENVIRONMENT = shared.ROOT / "build" / "back-ends"


@contextmanager
def back_ends(name: str, calibration: list[str]) -> Iterator[subprocess.Popen]:
    python = PEER_ENVIRONMENT / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", PEER_ENVIRONMENT], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "sentence-transformers[onnx,openvino]"], check=True)
    card = find_model(name)
    work = PEER_ENVIRONMENT / "models" / card.revision
    # With no network, because OpenVINO reports its use.
    command = ["unshare", "-rn", python, "-P", shared.ROOT / "benchmarks" / "back_ends.py", card.folder, work]
    with (
        (PEER_ENVIRONMENT / "log").open("w") as log,
        subprocess.Popen(
            [*command, json.dumps(calibration)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
        ) as process,
    ):
        yield process


def timed(encode, texts):
    start = time.perf_counter()
    vectors = encode(texts)
    return time.perf_counter() - start, vectors


def compared(name: str, kinds=("abstracts", "titles", "long texts")) -> pl.DataFrame:
    """Contestants take turns, and each keeps its best round."""
    encoder, sample = load_encoder(Model.find(name)), pl.read_parquet(shared.data("us_patents")).sample(256, seed=1)
    abstracts = [encoder.join(*row) for row in sample.select("title", "abstract").rows()]
    inputs = {
        "abstracts": (abstracts[:64], [1, 4, 32]),
        "titles": (sample["title"].to_list(), [8, 32]),
        "long texts": ([" ".join(abstracts[start : start + 20]) for start in (0, 20)], [1, 32]),
    }
    dtypes = {"fp32": torch.float32} | (
        {"bf16": torch.bfloat16} if torch.ops.mkldnn._is_mkldnn_bf16_supported() else {}
    )
    peers = {label: SentenceTransformer(name, device="cpu", model_kwargs={"dtype": at}) for label, at in dtypes.items()}
    rows = []
    with back_ends(name, abstracts[-64:]) as others:
        for kind in kinds:
            texts, sizes = inputs[kind]
            contestants = {OURS: lambda texts: encoder.encode_counting(texts)[0]}
            for label, peer in peers.items():
                peer.max_seq_length = encoder.max_tokens
                for size in sizes:
                    encode = partial(peer.encode, batch_size=size, normalize_embeddings=True)
                    contestants[f"{label}, batches of {size}"] = encode
            for _ in range(ROUNDS):
                print(json.dumps([texts, sizes, encoder.max_tokens]), file=others.stdin, flush=True)
                results = json.loads(others.stdout.readline() or sys.exit(f"see {PEER_ENVIRONMENT / 'log'}"))
                results |= {label: timed(encode, texts) for label, encode in contestants.items()}
                exact = results[AS_INSTALLED][1]
                rows += [
                    (kind, label, len(texts) / seconds, float((np.array(vectors) * exact).sum(axis=1).mean()))
                    for label, (seconds, vectors) in results.items()
                ]
    rounds = pl.DataFrame(rows, ["texts", "encoder", "a second", "cosine to fp32"], orient="row")
    ours = pl.col("a second").filter(pl.col("encoder") == OURS).first().over("texts")
    return rounds.group_by("texts", "encoder", maintain_order=True).max().with_columns(lead=ours / pl.col("a second"))


if __name__ == "__main__":
    print(f"{DEFAULT_MODEL}\n{compared(DEFAULT_MODEL)}", flush=True)
    print(f"{shared.SPECTER}\n{compared(shared.SPECTER, ['abstracts'])}")
