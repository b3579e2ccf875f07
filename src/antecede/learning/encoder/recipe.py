"""The settings of a training run."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from antecede.errors import InputError

Loss = Literal["contrastive", "triplet"]

DEFAULT_LOSS: Loss = "contrastive"
DEFAULT_RATES: dict[Loss, float] = {"contrastive": 1e-3, "triplet": 3e-4}
DEFAULT_EPOCHS: dict[Loss, float] = {"contrastive": 3, "triplet": 1}


@dataclass(frozen=True)
class Recipe:
    """`batch_size` and `validate_every` count examples: triplets or, for the contrastive loss, documents."""

    loss: Loss
    rate: float
    margin: float
    batch_size: int
    epochs: float
    seed: int
    max_tokens: int
    layers: int | None
    """How many of the top layers learn. None: a third."""
    validate_every: int

    def __post_init__(self) -> None:
        if self.loss not in get_args(Loss):
            raise InputError(f"there is no loss {self.loss!r}; choose {' or '.join(get_args(Loss))}")
        for name in ("rate", "margin", "epochs"):
            if not 0 < getattr(self, name) < math.inf:
                raise InputError(f"{name} must be above 0, not {getattr(self, name)}")
        least = {"batch_size": 1 if self.loss == "triplet" else 4, "seed": 0, "max_tokens": 8, "validate_every": 1}
        for name, limit in (least if self.layers is None else {**least, "layers": 1}).items():
            if not isinstance(given := getattr(self, name), int) or given < limit:
                raise InputError(f"{name.replace('_', ' ')} must be a whole number from {limit} up, not {given}")
