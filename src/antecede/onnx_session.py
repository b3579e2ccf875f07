"""Opening an ONNX model with telemetry off."""

import os
from pathlib import Path
from typing import Any


def open_session(model: Path | bytes, threads: int = 1) -> Any:
    """Single-threaded by default: spreading independent inputs over the cores scales better."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, on import
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the host program imported it first
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # a search has other work for the cores
    options.log_severity_level = 4  # faults reach us as exceptions
    # Our graphs are written in their fastest form; the optimiser's fusions slow them down.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
