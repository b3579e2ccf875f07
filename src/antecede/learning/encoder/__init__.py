"""Tuning an encoder on a corpus's citations. PyTorch is imported only once training starts."""

from antecede.learning.encoder.job import TunedEncoder, train_encoder
from antecede.learning.encoder.recipe import Loss, Recipe

__all__ = ["Loss", "Recipe", "TunedEncoder", "train_encoder"]
