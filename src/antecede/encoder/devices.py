"""Choosing what encodes a large job. Queries are always encoded on the CPU."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from typing import Literal

from antecede import extras
from antecede.encoder.runtime import Encoder, Model, load_encoder
from antecede.errors import InputError, ModelError

Device = Literal["auto", "cpu", "cuda"]

# Fewer texts are done on the CPU before PyTorch has started.
MIN_TEXTS_FOR_GPU = 1_000
GPU_PACE = 64


@dataclass(frozen=True)
class Workforce:
    encoder: Callable[[Model], Encoder] = load_encoder
    pace: int = 1
    """How many times as many texts to take at once as a laptop's CPU would."""


CPU = Workforce()


def check_device(device: str) -> None:
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"the device must be auto, cpu or cuda, not {device!r}")


def workforce_for(device: Device, texts: int) -> Workforce:
    check_device(device)
    if device == "cuda":
        extras.require("gpu", "encoding on a GPU", "torch")
        if not _has_gpu():
            raise ModelError("PyTorch finds no CUDA device here; leave --device out to use the CPU")
    may_have_gpu = texts >= MIN_TEXTS_FOR_GPU and shutil.which("nvidia-smi") and find_spec("torch")
    uses_gpu = device == "cuda" or (device == "auto" and may_have_gpu and _has_gpu())
    return Workforce(_on_gpu, GPU_PACE) if uses_gpu else CPU


def _has_gpu() -> bool:
    import torch

    return torch.cuda.is_available()


@lru_cache(maxsize=1)
def _on_gpu(model: Model) -> Encoder:
    from antecede.encoder.batched import BatchedEncoder

    return BatchedEncoder(model, "cuda")
