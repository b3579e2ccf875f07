"""Applying a learned ranker."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib import resources
from typing import Any

import numpy as np

from antecede.errors import ModelError, first_line
from antecede.search.evidence import Evidence
from antecede.search.features import Features, features
from antecede.search.vectors import Floats, LinearMap

Weights = Mapping[str, Mapping[str, float]]

FORMAT = 1
BLOB = "ranker"
DEFAULT_FILE = "default_ranker.json"
# Uncited documents keep their share of the first 100 places in full, and that of the first few with some slack.
PROTECTED_PLACES = 100
PROTECTION_SLACK = 0.25
STANDS_OUT_FROM = 4
CLEAR_LEAD = 1
STANDING_OUT_WEIGHT = 2


def situation(known: Features) -> str:
    """Which sources a query can draw on. Each case has weights of its own."""
    return "words" + "+meaning" * ("meaning" in known) + "+citations" * ("times_cited" in known)


@dataclass(frozen=True)
class Ranker:
    """A weighted sum of features. One that was trained on a corpus may bring a metric for its vectors."""

    weights: Weights
    metric: LinearMap | None = None
    trained_before: date | None = None
    earlier: Ranker | None = None
    """The same recipe before the later documents were added to its training, so that they can judge it."""

    @classmethod
    def read(cls, stored: bytes) -> Ranker:
        try:
            content = json.loads(stored)
            if (stamp := content["antecede_format"]) <= FORMAT:
                return cls._of(content)
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"the ranker is damaged; train it again ({first_line(error)})") from error
        raise ModelError(f"the ranker has format {stamp}, but this Antecede knows up to {FORMAT}: upgrade it")

    @property
    def stored(self) -> bytes:
        return json.dumps({"antecede_format": FORMAT, **self._content()}, indent=1).encode() + b"\n"

    def score(self, evidence: Evidence) -> Floats:
        return self.weigh(features(evidence, self.metric))

    def weigh(self, known: Features) -> Floats:
        scores = np.zeros_like(known["text"])
        for name, weight in self.weights[situation(known)].items():
            if name in known:
                scores += weight * known[name]
        scores += _standing_out(known["text"])
        if "times_cited" not in known:
            return scores
        return keep_uncited_in_sight(scores, known["text"], known["times_cited"] == 0)

    def _content(self) -> dict[str, Any]:
        return {
            "weights": self.weights,
            "metric": self.metric and [base64.b64encode(row.astype("<f2")).decode() for row in self.metric.matrix],
            "trained_before": self.trained_before and self.trained_before.isoformat(),
            "earlier": self.earlier and self.earlier._content(),
        }

    @classmethod
    def _of(cls, content: dict[str, Any]) -> Ranker:
        rows = [np.frombuffer(base64.b64decode(row), "<f2") for row in content["metric"] or ()]
        return cls(
            content["weights"],
            LinearMap(np.array(rows, np.float32)) if rows else None,
            content["trained_before"] and date.fromisoformat(content["trained_before"]),
            content["earlier"] and cls._of(content["earlier"]),
        )


def _standing_out(text: Floats) -> Floats:
    """A text that is far closer than all others may be the same invention, which citations must not outvote.

    This cannot be learned, since such a document is seldom among those cited.
    """
    # Among n standard scores, none can be above the root of n.
    bar = min(STANDS_OUT_FROM, 0.6 * len(text) ** 0.5, float(np.sort(text)[-2:][0]) + CLEAR_LEAD)
    return np.asarray(STANDING_OUT_WEIGHT * (text - bar).clip(0), np.float32)


@cache
def default_ranker() -> Ranker:
    return Ranker.read((resources.files("antecede.search") / DEFAULT_FILE).read_bytes())


def keep_uncited_in_sight(scores: Floats, text: Floats, uncited: np.ndarray) -> Floats:
    """Popular is not relevant: give documents that nobody cites about as many high places as text alone would.

    Citations are all that a ranker can learn from, so left alone it buries what examiners have missed.
    """
    order = np.argsort(-scores, kind="stable")
    is_uncited = uncited[order]
    by_text = 1 + np.flatnonzero(uncited[np.argsort(-text, kind="stable")])
    due = by_text * np.maximum(PROTECTED_PLACES / by_text, 1) ** PROTECTION_SLACK
    places = np.minimum(np.flatnonzero(is_uncited), np.floor(due).astype(int) - 1)
    # Two cannot share a place: the earlier one moves up.
    steps = np.arange(len(places))
    places = np.minimum.accumulate((places - steps)[::-1])[::-1] + steps
    taken = np.zeros(len(scores), bool)
    taken[places] = True
    lifted = np.empty_like(scores)
    lifted[order[is_uncited]], lifted[order[~is_uncited]] = scores[order][taken], scores[order][~taken]
    return lifted
