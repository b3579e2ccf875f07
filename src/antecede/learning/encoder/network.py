"""A sentence-transformers model being tuned, on one device or several."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.utils import logging as transformers_logging

from antecede.encoder.cache import BuiltModel
from antecede.encoder.card import ModelCard
from antecede.encoder.runtime import MAX_CHARACTERS_PER_TOKEN
from antecede.errors import InputError, first_line

# Texts of like length run together. A CPU is fastest while a chunk fits its cache.
CPU_CHUNK_TOKENS, GPU_CHUNK_TOKENS = 640, 8_192
MAX_KEPT_BYTES = 1 << 30
LAYERS = {"bert": "encoder.layer", "modernbert": "layers"}


def usable_devices(names: Sequence[str] | None) -> list[torch.device]:
    """The named devices, else every CUDA GPU, else Apple's GPU, else the CPU."""
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    names = names or gpus or ["mps" if torch.backends.mps.is_available() else "cpu"]
    try:
        return [torch.ones(1, device=name).device for name in names]
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"cannot train on {', '.join(names)}: {first_line(error)}") from error


class Network:
    """Vectors for documents, with gradients. Each device has a copy of the model, and the first one's learns."""

    def __init__(
        self,
        base: BuiltModel,
        texts: Mapping[str, str],
        max_tokens: int,
        layers: int | None,
        devices: Sequence[torch.device],
    ) -> None:
        self._texts, self._max_tokens = texts, min(max_tokens, base.card.max_tokens)
        self._tokenizer = Tokenizer.from_file(str(base.tokenizer()))
        self._tokenizer.enable_truncation(self._max_tokens)
        self.device, self._path = devices[0], LAYERS[base.card.config["model_type"]]
        with _quietly():
            model = _load(base.card)
        stack, self._on_cpu = self._stack(model), self.device.type == "cpu"
        self.layers = min(len(stack), layers or -(-len(stack) // 3))
        self._frozen = len(stack) - self.layers
        for part in [model[0].auto_model.embeddings, *stack[: self._frozen]] if self._frozen else []:
            part.requires_grad_(False)
        self._copies = [model.to(self.device), *(copy.deepcopy(model).to(device) for device in devices[1:])]
        self.weights = _learning(model)
        self._kept: dict[str, Tensor] = {}
        self._kept_bytes = 0

    def embed(self, ids: Sequence[str]) -> Tensor:
        tokens = {name: self._tokens(name) for name in ids}
        order = sorted(tokens, key=lambda name: -len(tokens[name]))
        parts: list[Tensor] = []
        start, share = 0, -(-len(order) // len(self._copies))
        while start < len(order):
            fitting = (CPU_CHUNK_TOKENS if self._on_cpu else GPU_CHUNK_TOKENS) // len(tokens[order[start]])
            chunk = order[start : start + max(1, min(fitting, share))]
            model = self._copies[len(parts) % len(self._copies)]
            parts.append(self._embed_chunk(model, {name: tokens[name] for name in chunk}))
            start += len(chunk)
        place = {name: number for number, name in enumerate(order)}
        return torch.cat([part.to(self.device) for part in parts])[[place[name] for name in ids]]

    def gather_gradients(self) -> None:
        for other in self._copies[1:]:
            for name, weight in _learning(other).items():
                if weight.grad is not None:
                    own, theirs = self.weights[name], weight.grad.to(self.device)
                    own.grad = theirs if own.grad is None else own.grad + theirs
            other.zero_grad()

    def load(self, weights: Mapping[str, Tensor]) -> None:
        for model in self._copies:
            model.load_state_dict(weights, strict=False)

    def save(self, folder: Path) -> None:
        with _quietly():
            self._copies[0].save(str(folder), create_model_card=False)

    def _tokens(self, name: str) -> Tensor:
        return torch.tensor(
            self._tokenizer.encode(self._texts[name][: self._max_tokens * MAX_CHARACTERS_PER_TOKEN]).ids
        )

    def _stack(self, model: Any) -> Any:
        return model[0].auto_model.get_submodule(self._path)

    def _embed_chunk(self, model: Any, tokens: Mapping[str, Tensor]) -> Tensor:
        if not self._frozen or not self._on_cpu:
            return _run(model, list(tokens.values()))["sentence_embedding"].float()
        states = pad_sequence([self._frozen_states(model, *item) for item in tokens.items()], batch_first=True).float()
        with _skipping(self._stack(model)[: self._frozen], lambda *_, **__: states):
            return _run(model, list(tokens.values()))["sentence_embedding"].float()

    def _frozen_states(self, model: Any, name: str, tokens: Tensor) -> Tensor:
        """What the frozen layers make of a text never changes, so it is kept. Alone, so that no batch colours it."""
        if name in self._kept:
            return self._kept[name]
        seen: list[Tensor] = []

        def note(states: Tensor, *_: Any, **__: Any) -> Tensor:
            seen.append(states[0])
            return states

        with torch.no_grad(), _skipping(self._stack(model)[self._frozen :], note):
            _run(model, [tokens])
        states = seen[0].bfloat16()
        if self._kept_bytes < MAX_KEPT_BYTES:
            self._kept[name] = states
            self._kept_bytes += states.nbytes
        return states


def _load(card: ModelCard) -> Any:
    """In evaluation mode: without dropout, a step depends on nothing but its batch."""
    folder, options = str(card.folder), {"dtype": torch.float32}
    if card.settings("modules.json"):
        return SentenceTransformer(folder, device="cpu", local_files_only=True, model_kwargs=options).eval()
    # The library would average a bare checkpoint that the fast encoder reads by its first token.
    transformer = Transformer(folder, model_kwargs=options, max_seq_length=card.max_tokens)
    pooling = Pooling(transformer.get_embedding_dimension(), "cls" if card.pooling == "cls" else "mean")
    return SentenceTransformer(modules=[transformer, pooling], device="cpu").eval()


def _learning(model: Any) -> dict[str, Tensor]:
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad}


def _run(model: Any, tokens: list[Tensor]) -> dict[str, Tensor]:
    device = model.device
    features = {
        "input_ids": pad_sequence(tokens, batch_first=True).to(device),
        "attention_mask": pad_sequence([torch.ones_like(row) for row in tokens], batch_first=True).to(device),
    }
    with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
        return dict(model(features))


def _has_bfloat16(device: torch.device) -> bool:
    """In hardware: emulated, it is slower than fp32."""
    if device.type == "cpu":
        return torch.cpu._is_avx512_bf16_supported()
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


@contextmanager
def _quietly() -> Iterator[None]:
    """The library draws progress bars of its own, even into a pipe."""
    library: Any = transformers_logging
    before = library.set_tqdm_hook(lambda bar, arguments, options: bar(*arguments, **{**options, "disable": True}))
    try:
        yield
    finally:
        library.set_tqdm_hook(before)


@contextmanager
def _skipping(layers: Any, stand_in: Any) -> Iterator[None]:
    for layer in layers:
        layer.forward = stand_in
    try:
        yield
    finally:
        for layer in layers:
            del layer.forward
