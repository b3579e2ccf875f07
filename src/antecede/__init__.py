"""Antecede finds what came before an invention, among patents and scientific papers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from antecede.analysis.chart import chart
    from antecede.analysis.compare import compare
    from antecede.analysis.flows import flows
    from antecede.analysis.map import map
    from antecede.analysis.neighbours import neighbours, write_neighbours
    from antecede.analysis.novelty import novelty
    from antecede.analysis.overlap import overlap
    from antecede.analysis.portfolio import portfolio
    from antecede.analysis.prior_art import prior_art
    from antecede.analysis.provenance import record_of, save
    from antecede.analysis.twins import twins
    from antecede.corpus import Corpus
    from antecede.documents import Citation, Document
    from antecede.encoding import encode
    from antecede.errors import AntecedeError
    from antecede.evaluating import evaluate
    from antecede.learning.encoder import train_encoder
    from antecede.learning.own_measures import train_metric, train_topics
    from antecede.learning.own_ranker import train_ranker
    from antecede.syncing import sync

__all__ = [
    "AntecedeError",
    "Citation",
    "Corpus",
    "Document",
    "chart",
    "compare",
    "encode",
    "evaluate",
    "flows",
    "map",
    "neighbours",
    "novelty",
    "overlap",
    "portfolio",
    "prior_art",
    "record_of",
    "save",
    "sync",
    "train_encoder",
    "train_metric",
    "train_ranker",
    "train_topics",
    "twins",
    "write_neighbours",
]

# Loaded on first use, so that the command line's help needs none of them.
_HOMES = {
    "AntecedeError": "errors",
    "Citation": "documents",
    "Corpus": "corpus",
    "Document": "documents",
    "chart": "analysis.chart",
    "overlap": "analysis.overlap",
    "compare": "analysis.compare",
    "neighbours": "analysis.neighbours",
    "write_neighbours": "analysis.neighbours",
    "prior_art": "analysis.prior_art",
    "record_of": "analysis.provenance",
    "save": "analysis.provenance",
    "novelty": "analysis.novelty",
    "twins": "analysis.twins",
    "map": "analysis.map",
    "portfolio": "analysis.portfolio",
    "flows": "analysis.flows",
    "encode": "encoding",
    "evaluate": "evaluating",
    "sync": "syncing",
    "train_encoder": "learning.encoder",
    "train_metric": "learning.own_measures",
    "train_ranker": "learning.own_ranker",
    "train_topics": "learning.own_measures",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'antecede' has no attribute {name!r}")
    return getattr(import_module(f"antecede.{_HOMES[name]}"), name)
