"""Encoding on a GPU: half precision, in batches of like length."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np
import torch
from numpy.typing import NDArray

from antecede.encoder.cache import BuiltModel
from antecede.encoder.runtime import MAX_CHARACTERS_PER_TOKEN, PROBES, Encoder, Model, Vectors
from antecede.encoder.torch_graph import TorchGraph
from antecede.errors import ModelError, first_line

TEXTS_PER_CHUNK = 2_048
TOKENS_PER_BATCH = 65_536
# Bounds the mask of a batch of long texts.
PAIRS_PER_BATCH = 2**26
PADDED_TO = 8


class BatchedEncoder(Encoder):
    def __init__(self, model: Model, device: str) -> None:
        super().__init__(model)
        built = BuiltModel(model.name, model.revision)
        # float16 is the finer of the two halves, but some models overflow it.
        for dtype in [torch.float32] if model.precision == "fp32" else [torch.float16, torch.bfloat16]:
            self._graph = TorchGraph(built.graph("padded"), device, dtype)
            if self._agrees(built, self._in_batches(PROBES)[0]):
                return
        raise ModelError(f"model {model.name} gives other vectors on {device} than on the CPU; use --device cpu")

    def encode_counting(self, texts: Sequence[str]) -> tuple[Vectors, int]:
        if not texts:
            return super().encode_counting(texts)
        try:
            vectors, cut = self._in_batches(texts)
        except (torch.OutOfMemoryError, torch.AcceleratorError) as error:
            raise ModelError(f"the GPU failed ({first_line(error)}); --device cpu does without it") from error
        for overflowed in np.flatnonzero(~np.isfinite(vectors).all(axis=1)).tolist():
            vectors[overflowed] = self._run(self._session, texts[overflowed])[0]
        return vectors, cut

    def _in_batches(self, texts: Sequence[str]) -> tuple[Vectors, int]:
        order = np.argsort([len(text) for text in texts], kind="stable")
        chunks = np.array_split(order, -(-len(texts) // TEXTS_PER_CHUNK))
        places, results, cut = [], [], 0
        with ThreadPoolExecutor(1) as ahead:  # tokenises while the GPU works
            tokenised = ahead.map(lambda chunk: self._tokenised([texts[at] for at in chunk]), chunks)
            for chunk, (tokens, lengths, newly_cut) in zip(chunks, tokenised, strict=True):
                cut += newly_cut
                for rows, width in self._batches(lengths):
                    places.append(chunk[rows])
                    results.append(self._graph(torch.from_numpy(tokens[rows, :width]), torch.from_numpy(lengths[rows])))
        vectors = torch.nn.functional.normalize(torch.cat(results)).cpu().numpy()
        return vectors[np.argsort(np.concatenate(places))], cut

    def _tokenised(self, texts: list[str]) -> tuple[NDArray[np.int64], NDArray[np.int64], int]:
        limit = self.max_tokens * MAX_CHARACTERS_PER_TOKEN
        encodings = self._tokenizer.encode_batch_fast([text[:limit] for text in texts])
        lengths = np.array([len(encoding) for encoding in encodings])
        tokens = np.zeros((len(texts), self._padded(lengths.max())), np.int64)
        flat = np.fromiter(chain.from_iterable(encoding.ids for encoding in encodings), np.int64, lengths.sum())
        tokens[np.arange(tokens.shape[1]) < lengths[:, None]] = flat
        cut = sum(bool(one.overflowing) or len(text) > limit for one, text in zip(encodings, texts, strict=True))
        return tokens, lengths, cut

    def _batches(self, lengths: NDArray[np.int64]) -> Iterator[tuple[NDArray[np.int64], int]]:
        left = np.argsort(-lengths, kind="stable")
        while len(left):
            width = self._padded(lengths[left[0]])
            size = max(1, min(TOKENS_PER_BATCH // width, PAIRS_PER_BATCH // width**2))
            yield left[:size], width
            left = left[size:]

    def _padded(self, length: int) -> int:
        return min(self.max_tokens, -(-int(length) // PADDED_TO) * PADDED_TO)
