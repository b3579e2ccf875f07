"""Encoding on a GPU, beside sentence-transformers in half precision: `python -m benchmarks.gpu [MODEL [TEXTS.json]]`.

The texts are those of `us_patents`, unless a JSON list is given. Contestants take turns, and each keeps its best round.
"""

import json
import sys
import time
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer

from antecede.encoder import DEFAULT_MODEL, Model, load_encoder
from antecede.encoder.devices import workforce_for

ROUNDS = 3
BATCHES = (32, 128, 512, 1024)
COMPARED = 1_000


def abstracts() -> list[str]:
    import polars as pl

    from benchmarks import shared

    return (
        pl.read_parquet(shared.data("us_patents"))
        .select(pl.col("title") + ". " + pl.col("abstract"))
        .to_series()
        .to_list()
    )


if __name__ == "__main__":
    model = Model.find(sys.argv[1] if sys.argv[1:] else DEFAULT_MODEL)
    texts = json.loads(Path(sys.argv[2]).read_bytes()) if sys.argv[2:] else abstracts()
    print(f"{model.short_name} on {torch.cuda.get_device_name()}, {len(texts):,} texts")
    peer = SentenceTransformer(model.name, device="cuda", model_kwargs={"dtype": torch.float32})
    exact, on_cpu = (
        peer.encode(texts[:COMPARED], normalize_embeddings=True),
        load_encoder(model).encode(texts[:COMPARED]),
    )
    peer.half()
    contestants = {"Antecede": workforce_for("cuda", len(texts)).encoder(model).encode}
    for size in BATCHES:
        contestants[f"float16, batches of {size}"] = lambda texts, size=size: peer.encode(
            texts, batch_size=size, normalize_embeddings=True
        )
    rates, vectors = dict.fromkeys(contestants, 0.0), {}
    for _ in range(ROUNDS):
        for label, encode in contestants.items():
            start = time.perf_counter()
            vectors[label] = encode(texts)[:COMPARED]
            rates[label] = max(rates[label], len(texts) / (time.perf_counter() - start))
    for label, rate in rates.items():
        to_exact, to_cpu = ((vectors[label] * other).sum(axis=1) for other in (exact, on_cpu))
        print(
            f"{label}: {rate:,.0f} a second, Antecede's lead {rates['Antecede'] / rate:.2f}; cosine to fp32 "
            f"{to_exact.mean():.5f} (least {to_exact.min():.5f}), to int8 on the CPU {to_cpu.mean():.4f}"
        )
