"""Loops that Numba compiles."""

from collections.abc import Callable
from typing import Any

from numba import njit

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Numba caches beside the source or, in a read-only install, in the user's cache folder."""
    try:
        loop: Callable[..., Any] = njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither can be written, so each process compiles for itself
        loop = njit(**_OPTIONS)(function)
    return loop
