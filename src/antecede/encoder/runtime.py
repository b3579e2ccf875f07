"""Running a built model on every core."""

import logging
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from antecede.encoder.cache import BuiltModel
from antecede.encoder.card import DEFAULT_MODEL, DEFAULT_REVISION, find_model
from antecede.errors import AntecedeError, InputError, ModelError, first_line
from antecede.onnx_session import open_session

log = logging.getLogger(__name__)

Precision = Literal["int8", "fp32"]
Vectors = NDArray[np.float32]

MIN_AGREEMENT = 0.99
MAX_THREADS_A_TEXT = 4
# Tokenising stops here, so that a whole book costs no more than the part that the model reads.
MAX_CHARACTERS_PER_TOKEN = 32
PROBES = (
    "Valve seat. A ring of sintered steel is pressed into the cylinder head and cooled through a channel behind it.",
    "Sparse attention for protein folding. We show that 12 layers predict residue contacts as well as larger models.",
    "A method of routing packets, comprising measuring the delay of each link and choosing the path of least delay.",
)


@dataclass(frozen=True)
class Model:
    """What a corpus remembers of its encoder."""

    name: str
    revision: str
    precision: Precision

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Model:
        """The model that a corpus's settings name."""
        return cls(**settings["model"])

    @property
    def short_name(self) -> str:
        """For what others read: a folder's name without its path."""
        return Path(self.name).name if Path(self.name).is_absolute() else self.name

    def encodes_like(self, other: Model) -> bool:
        """A model's folder can be moved, so its name does not count."""
        return (self.revision, self.precision) == (other.revision, other.precision)

    @classmethod
    def find(cls, name: str | None = None, precision: str | None = None) -> Model:
        """Resolve a hub name or folder. The default model needs no download until it is run."""
        if precision not in (None, "int8", "fp32"):
            raise InputError(f"precision must be int8 or fp32, not {precision!r}")
        chosen: Precision = "fp32" if precision == "fp32" else "int8"
        if name in (None, DEFAULT_MODEL):
            return cls(DEFAULT_MODEL, DEFAULT_REVISION, chosen)
        card = find_model(str(name))
        return cls(card.name, card.revision, chosen)


class Encoder:
    """Unit vectors for texts. Each text runs alone and unpadded, so its vector never depends on the batch."""

    def __init__(self, model: Model) -> None:
        from tokenizers import Tokenizer

        self.model, self.threads = model, os.process_cpu_count() or 1
        self._calls: list[object] = []
        built = BuiltModel(model.name, model.revision)
        try:
            settings = built.settings()
            self.separator: str = settings["separator"]
            self.max_tokens: int = settings["max_tokens"]
            self._tokenizer = Tokenizer.from_file(str(built.tokenizer()))
            self._file, self._lone_session = self._opened(built)
        except AntecedeError:
            raise
        except Exception as error:  # tokenizers, safetensors and ONNX Runtime share no narrower base
            raise ModelError(
                f"cannot load model {model.name} (built in {built.folder}): {first_line(error)}"
            ) from error

    def join(self, title: str | None, body: str | None) -> str:
        """A title and an abstract as the one text that this model expects."""
        return self.separator.join(part for part in (title, body) if part)

    def encode(self, texts: Sequence[str]) -> Vectors:
        """One row a text. Warns of texts longer than the model reads."""
        vectors, cut = self.encode_counting(texts)
        self.warn_of_cut(cut, len(texts))
        return vectors

    def encode_counting(self, texts: Sequence[str]) -> tuple[Vectors, int]:
        """The vectors and how many texts were cut, so that a long job can warn once."""
        self._calls.append(None)
        try:
            session = self._lone_session if len(texts) == len(self._calls) == 1 else self._session
            with ThreadPoolExecutor(self.threads) as pool:
                results = list((pool.map if len(texts) > 1 else map)(lambda text: self._run(session, text), texts))
        finally:
            self._calls.pop()
        return np.array([vector for vector, _ in results], dtype=np.float32), sum(cut for _, cut in results)

    def warn_of_cut(self, cut: int, total: int) -> None:
        if cut:
            log.warning(
                "%d of %d texts are longer than the %d tokens that a vector covers", cut, total, self.max_tokens
            )

    @cached_property
    def _session(self) -> Any:
        """One thread a text, for when there are texts enough for every core."""
        return self._lone_session if self.model.precision == "fp32" else open_session(self._file)

    def _run(self, session: Any, text: str) -> tuple[Vectors, bool]:
        limit = self.max_tokens * MAX_CHARACTERS_PER_TOKEN
        encoding = self._tokenizer.encode(text[:limit])
        vector = session.run(None, {"tokens": np.array([encoding.ids], dtype=np.int64)})[0].ravel()
        return vector / np.linalg.norm(vector), bool(encoding.overflowing) or len(text) > limit

    def _probe(self, session: Any) -> Vectors:
        return np.array([self._run(session, text)[0] for text in PROBES])

    def _agrees(self, built: BuiltModel, probes: Vectors) -> bool:
        reference = built.part("probes.f32", lambda: self._probe(open_session(built.make_graph("fp32"))).tobytes())
        expected = np.fromfile(reference, dtype=np.float32).reshape(len(PROBES), -1)
        return bool((probes * expected).sum(axis=1).mean() >= MIN_AGREEMENT)

    def _opened(self, built: BuiltModel) -> tuple[Path, Any]:
        """The graph and a session for a lone text. Only whole numbers add up the same on any number of threads."""
        if self.model.precision == "fp32":
            return built.graph("fp32"), open_session(built.graph("fp32"))
        # The fastest int8 that agrees with fp32 here: outliers in a model can spoil the first.
        for arithmetic in ("int8", "int8-blocks"):
            session = open_session(built.graph(arithmetic), min(self.threads, MAX_THREADS_A_TEXT))
            if self._agrees(built, self._probe(session)):
                return built.graph(arithmetic), session
        raise ModelError(f"model {self.model.name} loses too much in int8 on this CPU; use fp32 precision")


@lru_cache(maxsize=2)
def load_encoder(model: Model) -> Encoder:
    """The process's shared encoder for `model`."""
    return Encoder(model)


def trained_until(model: Model) -> date | None:
    """The date of the latest document that `train_encoder` tuned or chose this model on; None if it never did."""
    if model.revision == DEFAULT_REVISION:  # which need not be downloaded to find out
        return None
    latest = BuiltModel(model.name, model.revision).settings().get("trained_until")
    return date.fromisoformat(latest) if latest else None
