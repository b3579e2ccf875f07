"""Antecede finds what came before an invention, among patents and scientific papers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from antecede.corpus import Corpus
    from antecede.documents import Citation, Document
    from antecede.encoding import encode
    from antecede.errors import AntecedeError
    from antecede.evaluation.cutoff import evaluate
    from antecede.learning.own_ranker import train_ranker

__all__ = ["AntecedeError", "Citation", "Corpus", "Document", "encode", "evaluate", "train_ranker"]

# Loaded on first use, so that the command line's help needs none of them.
_HOMES = {
    "AntecedeError": "errors",
    "Citation": "documents",
    "Corpus": "corpus",
    "Document": "documents",
    "encode": "encoding",
    "evaluate": "evaluation.cutoff",
    "train_ranker": "learning.own_ranker",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'antecede' has no attribute {name!r}")
    return getattr(import_module(f"antecede.{_HOMES[name]}"), name)
