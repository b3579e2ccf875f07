"""The ONNX and OpenVINO back ends of sentence-transformers, run by `benchmarks.encoding` in their own environment.

Takes a model's folder, a folder to work in and a JSON list of texts to calibrate on. Then answers each line of standard
input, a JSON list of texts, with each back end's seconds and vectors.
"""

import json
import os
import shutil
import sys
import time
from pathlib import Path

answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # the libraries print as they convert


def back_ends(folder: str, work: Path, calibration: list[str]) -> dict:
    import nncf
    import torch
    from sentence_transformers import SentenceTransformer, export_dynamic_quantized_onnx_model

    def load(backend, file=None):
        return SentenceTransformer(str(work), backend=backend, model_kwargs={"file_name": file} if file else {})

    if not (work / "openvino" / "openvino_model_int8.xml").exists():
        import openvino

        SentenceTransformer(folder, model_kwargs={"dtype": torch.float32}).save(str(work / "torch"))
        (plain := SentenceTransformer(str(work / "torch"), backend="onnx")).save(str(work))
        has_vnni = torch.cpu._is_vnni_supported()
        export_dynamic_quantized_onnx_model(plain, "avx512_vnni" if has_vnni else "avx2", str(work), file_suffix="int8")
        # From the ONNX file, since the direct conversion needs torch.jit.trace, which PyTorch has dropped.
        converted = openvino.convert_model(work / "onnx" / "model.onnx")
        # What export_static_quantized_openvino_model does, with our texts in place of a data set from the hub.
        samples = nncf.Dataset([dict(plain.tokenizer([text], return_tensors="np")) for text in calibration])
        quantised = nncf.quantize(converted, samples, model_type=nncf.ModelType.TRANSFORMER)
        openvino.save_model(quantised, work / "openvino" / "openvino_model_int8.xml")
    for backend in ("onnx", "openvino"):
        shutil.copy(work / "config.json", work / backend)
    return {
        "ONNX int8": load("onnx", "onnx/model_int8.onnx"),
        "OpenVINO int8": load("openvino", "openvino/openvino_model_int8.xml"),
    }


if __name__ == "__main__":
    models = back_ends(sys.argv[1], Path(sys.argv[2]), json.loads(sys.argv[3]))
    for line in sys.stdin:
        (texts, sizes, max_tokens), results = json.loads(line), {}
        for name, model in models.items():
            model.max_seq_length = max_tokens
            for size in sizes:
                start = time.perf_counter()
                vectors = model.encode(texts, batch_size=size, normalize_embeddings=True)
                results[f"{name}, batches of {size}"] = time.perf_counter() - start, vectors.tolist()
        print(json.dumps(results), file=answers, flush=True)
