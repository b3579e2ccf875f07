"""What the ranker sees of each candidate.

Scores are relative to the query's other candidates, so one ranker serves any model, field and corpus size.
"""

import numpy as np

from antecede.search.evidence import Evidence, over_passages
from antecede.search.neighbourhood import Neighbourhood, standardised
from antecede.search.vectors import Floats, LinearMap, Rows, unit

Features = dict[str, Floats]

MEANING_WEIGHT = 0.65


def features(evidence: Evidence, metric: LinearMap | None = None) -> Features:
    """Only what can be known: with no vectors or no citations, theirs are absent. `text` blends meaning and words."""
    around = Neighbourhood(evidence)
    pool, rows, found = evidence.pool, around.rows, around.found
    words = text = standardised(evidence.bm25[rows], around.leaders)
    columns: Features = {}
    if evidence.passages is not None and pool.has_vector[rows[around.leaders]].any():
        vectors, encoded, deep = pool.centred[rows], pool.has_vector[rows], evidence.deep[rows]

        def blended(whole: Floats) -> tuple[Floats, Floats]:
            closeness = np.fmax(whole, deep)
            # A document that awaits its vector is taken to be as close in meaning as it is in words.
            meaning = np.where(encoded, standardised(closeness, around.leaders[encoded[around.leaders]]), words)
            # BM25 hardly notices one passage of a long text, so it must not hold back a document that has a close one.
            in_words = np.where(deep > whole, np.maximum(words, meaning), words).astype(np.float32)
            return meaning, standardised(MEANING_WEIGHT * meaning + (1 - MEANING_WEIGHT) * in_words, around.leaders)

        meaning, text = blended(over_passages(vectors, evidence.passages))
        crowding, remoteness = pool.shape[evidence.candidates].T
        columns |= {"meaning": meaning[found], "crowding": crowding, "remoteness": remoteness}
        if metric:
            learned, by_metric = blended(over_passages(unit(metric(vectors)), unit(metric(evidence.passages))))
            columns["metric"] = learned[found]
            if around.is_cited:
                columns |= {f"metric_{name}": value for name, value in around.spread(by_metric).items()}
    columns |= {"text": text[found], "text_place": -np.log1p(_places(text[found])), "words": words[found]}
    columns |= around.age()
    if around.is_cited:
        columns |= around.spread(text) | around.votes(text) | around.popularity()
    return {name: np.asarray(value, np.float32) for name, value in columns.items()}


def _places(scores: Floats) -> Rows:
    """How many score higher, so that equals share a place."""
    return np.searchsorted(np.sort(-scores), -scores)
