"""Encoding speed beside sentence-transformers, in one run: `python -m benchmarks.encoding`."""

import time

import polars as pl
import torch
from sentence_transformers import SentenceTransformer

from antecede.encoder import DEFAULT_MODEL, Model, load_encoder
from benchmarks import shared

TEXTS = 128
ROUNDS = 3
PEERS = {
    "fp32, as installed": (torch.float32, 32),
    "fp32, batches of 4": (torch.float32, 4),
    "bf16, as installed": (torch.bfloat16, 32),
    "bf16, batches of 4": (torch.bfloat16, 4),
}


def timed(encode, texts):
    start = time.perf_counter()
    vectors = encode(texts)
    return len(texts) / (time.perf_counter() - start), vectors


def compared(name: str, documents: pl.DataFrame) -> pl.DataFrame:
    """Contestants take turns, and each keeps its best round."""
    encoder = load_encoder(Model.find(name))
    texts = [encoder.join(*row) for row in documents.select("title", "abstract").rows()]
    contestants = {"Antecede, int8": encoder.encode}
    for label, (dtype, size) in PEERS.items():
        if dtype == torch.bfloat16 and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
            continue  # nobody would pick it where it is emulated
        model = SentenceTransformer(name, device="cpu", model_kwargs={"dtype": dtype})
        contestants[label] = lambda texts, model=model, size=size: model.encode(
            texts, batch_size=size, normalize_embeddings=True
        )
    rates, vectors = dict.fromkeys(contestants, 0.0), {}
    for _ in range(ROUNDS):
        for label, encode in contestants.items():
            rate, vectors[label] = timed(encode, texts)
            rates[label] = max(rates[label], rate)
    return pl.DataFrame(
        {
            "encoder": label,
            "texts a second": rate,
            "Antecede's lead": rates["Antecede, int8"] / rate,
            "cosine to fp32": (vectors[label] * vectors["fp32, as installed"]).sum(axis=1).mean(),
        }
        for label, rate in rates.items()
    )


if __name__ == "__main__":
    sample = pl.read_parquet(shared.data("us_patents")).sample(TEXTS, seed=1)
    for name in (DEFAULT_MODEL, shared.SPECTER):
        print(f"{name}\n{compared(name, sample)}", flush=True)
