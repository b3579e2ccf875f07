"""The peer of `benchmarks.load`: FastAPI on sentence-transformers and faiss, as one would first write it."""

import sys

import faiss
import polars as pl
import uvicorn
from fastapi import FastAPI
from sentence_transformers import SentenceTransformer

documents = pl.read_parquet(sys.argv[1], columns=["id", "title", "vector"]).drop_nulls("vector")
model = SentenceTransformer(sys.argv[2], device="cpu", model_kwargs={"dtype": "float32"})
index = faiss.IndexHNSWFlat(documents["vector"].dtype.size, 16, faiss.METRIC_INNER_PRODUCT)
index.add(documents["vector"].to_numpy())
app = FastAPI()


@app.post("/api/v1/search")
def search(asked: dict) -> dict:
    scores, rows = index.search(model.encode([asked["text"]], normalize_embeddings=True), 10)
    return {"hits": documents[rows[0]].select("id", "title", score=scores[0]).to_dicts()}


uvicorn.run(app, port=int(sys.argv[3]), log_level="error")
