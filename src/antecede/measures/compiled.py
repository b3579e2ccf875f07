"""Loops that Numba compiles."""

from collections.abc import Callable
from typing import Any

from numba import njit

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}


def compiled(function: Callable[..., None]) -> Callable[..., None]:
    """Numba caches beside the source or, in a read-only install, in the user's cache folder."""
    try:
        return njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither can be written, so each process compiles for itself
        return njit(**_OPTIONS)(function)
