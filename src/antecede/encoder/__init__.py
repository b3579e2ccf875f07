"""Text to vectors, on ONNX Runtime."""

from antecede.encoder.card import DEFAULT_MODEL
from antecede.encoder.runtime import Encoder, Model, Precision, load_encoder, trained_until

__all__ = ["DEFAULT_MODEL", "Encoder", "Model", "Precision", "load_encoder", "trained_until"]
