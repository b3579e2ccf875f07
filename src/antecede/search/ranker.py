"""Applying a learned ranker."""

import json
from datetime import date
from functools import cache
from importlib import resources

import numpy as np

from antecede.errors import ModelError, first_line
from antecede.onnx_session import open_session
from antecede.search.evidence import Floats
from antecede.search.features import Features

FORMAT = 1
TEXT_WEIGHT = 0.4
BLOB = "ranker"
DEFAULT_FILE = "default_ranker.onnx"
# Uncited documents keep their share of the first 100 places in full, and that of the first few with some slack.
PROTECTED_PLACES = 100
PROTECTION_SLACK = 0.25


class Ranker:
    """Boosted trees, stored as ONNX, that correct the plain text score. The file names the features it reads."""

    def __init__(self, stored: bytes) -> None:
        self.stored = stored
        try:
            self._session = open_session(stored)
            described = json.loads(self._session.get_modelmeta().custom_metadata_map["antecede"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"the ranker is damaged; train it again ({first_line(error)})") from error
        if described["format"] > FORMAT:
            raise ModelError(f"the ranker has format {described['format']}, but this Antecede knows up to {FORMAT}")
        self.features: list[str] = described["features"]
        self.trained_before = described["trained_before"] and date.fromisoformat(described["trained_before"])

    def raw_score(self, features: Features) -> Floats:
        matrix = np.column_stack([features[name] for name in self.features])
        return np.asarray(self._session.run(None, {"features": matrix})[0].ravel() + base_score(features))

    def score(self, features: Features) -> Floats:
        return keep_uncited_in_sight(self.raw_score(features), features["text"], features["times_cited"] == 0)


def base_score(features: Features) -> Floats:
    """What the trees add to. Trees are flat outside what they were trained on; this keeps the closer text ahead."""
    return TEXT_WEIGHT * features["text"]


@cache
def default_ranker() -> Ranker:
    return Ranker((resources.files("antecede.search") / DEFAULT_FILE).read_bytes())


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
