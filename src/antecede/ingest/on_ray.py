"""Reading and encoding on a Ray cluster. The caller stays the one writer, so a worker can die at any time."""

import logging
import os
import pickle
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

import numpy as np

from antecede import extras
from antecede.encoder import Encoder, Model
from antecede.encoder.devices import GPU_PACE, Device, Workforce, workforce_for
from antecede.encoder.runtime import Vectors
from antecede.errors import AntecedeError, InputError, UnavailableError, first_line

CONNECT_SECONDS = 3
TEXTS_PER_TASK_ON_CPU, TEXTS_PER_TASK_ON_GPU = 64, 8_192
MAX_PACE = 200
_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_DATA_USAGE_DISABLED": "1", "RAY_DATA_DISABLE_PROGRESS_BARS": "1"}


class Ray:
    def __init__(self, address: str) -> None:
        self._address = address

    def spread(self, work: Callable[[Any], Iterator[Any]], items: Sequence[Any], gpus: int = 0) -> Iterator[Any]:
        """All that `work` yields for each item, in order. Ray runs a task again if its worker dies."""
        import ray.data

        # Pickles only pass between the user's own processes, as all of Ray's tasks do.
        tasks = ray.data.from_items([{"item": pickle.dumps(item)} for item in items], override_num_blocks=len(items))
        tasks.context.execution_options.preserve_order = True
        # Without max_calls, a worker with a GPU would end after each task, and the next would load the model again.
        done: Any = tasks.map_batches(
            partial(_task, work), batch_format="pyarrow", num_cpus=1, num_gpus=gpus, max_calls=0
        )
        try:
            for block in done.iter_batches(batch_size=None, batch_format="pyarrow"):
                for packed in block["result"].to_pylist():
                    if isinstance(result := pickle.loads(packed), AntecedeError):
                        raise result
                    yield result
        except ray.exceptions.RayError as error:
            cause = first_line(getattr(error, "cause", error))
            raise UnavailableError(f"Ray at {self._address} failed: {cause}; what was stored is kept") from error

    def workforce(self, device: Device) -> Workforce:
        import ray

        resources = ray.cluster_resources()
        gpus = 0 if device == "cpu" else int(resources.get("GPU", 0))
        if device == "cuda" and not gpus:
            raise InputError(f"Ray at {self._address} has no GPU")
        pace = min(MAX_PACE, gpus * GPU_PACE or max(1, int(resources.get("CPU", 0))))
        return Workforce(lru_cache(1)(lambda model: _SpreadEncoder(model, self, bool(gpus))), pace)


@contextmanager
def connected(address: str) -> Iterator[Ray]:
    """Never starts a cluster: Ray's head node calls outside, even with usage statistics off."""
    extras.require("cluster", "working on Ray", "ray")
    host, _, port = address.rpartition(":")
    if address != "auto" and ("/" in host or not host or not port.isdecimal() or int(port) > 65_535):
        raise InputError(f"--ray takes the head node's HOST:PORT, or auto, not {address!r}")
    os.environ.update(_QUIET)
    import ray

    is_ours = not ray.is_initialized()
    try:
        if address != "auto":  # Ray itself would keep trying for minutes
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        if is_ours:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError) as error:
        raise UnavailableError(f"cannot reach Ray at {address}: {first_line(error)}") from error
    try:
        import ray.data

        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        yield Ray(address)
    finally:
        if is_ours:
            ray.shutdown()


class _SpreadEncoder(Encoder):
    def __init__(self, model: Model, cluster: Ray, on_gpu: bool) -> None:
        super().__init__(model)
        self._cluster, self._on_gpu = cluster, on_gpu

    def encode_counting(self, texts: Sequence[str]) -> tuple[Vectors, int]:
        size = TEXTS_PER_TASK_ON_GPU if self._on_gpu else TEXTS_PER_TASK_ON_CPU
        parts = [texts[start : start + size] for start in range(0, len(texts), size)]
        done = list(self._cluster.spread(partial(_encode, self.model, self._on_gpu), parts, int(self._on_gpu)))
        return np.concatenate([vectors for vectors, _ in done]), sum(cut for _, cut in done)


def _encode(model: Model, on_gpu: bool, texts: Sequence[str]) -> Iterator[tuple[Vectors, int]]:
    encoder = workforce_for("cuda" if on_gpu else "cpu", len(texts)).encoder(model)
    encoder.threads = 1  # Ray runs a task on each core
    yield encoder.encode_counting(texts)


def _task(work: Callable[[Any], Iterator[Any]], block: Any) -> Iterator[Any]:
    import pyarrow as pa

    def packed(result: object) -> Any:
        return pa.table({"result": pa.array([pickle.dumps(result)], pa.large_binary())})

    try:
        for item in block["item"].to_pylist():
            yield from map(packed, work(pickle.loads(item)))
    except AntecedeError as error:
        yield packed(error)
