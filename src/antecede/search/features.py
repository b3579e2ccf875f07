"""What the ranker sees of each candidate.

Scores are relative to the query's other candidates, so one ranker serves any model, field and corpus size.
"""

import numpy as np

from antecede.search.evidence import CITATION_HALF_LIFE_YEARS, Evidence, Floats, Rows, unit

Features = dict[str, Floats]

MEANING_WEIGHT = 0.65
LEADERS = 100
FEEDBACK = 8


def features(evidence: Evidence) -> Features:
    """`text` is the plain blend of meaning and words, which the ranker corrects."""
    found = evidence.candidates
    leaders = found[evidence.by_text]
    words = _standardised(evidence.bm25, leaders)
    meaning = _meaning(evidence, leaders, words)
    text = words if meaning is None else _standardised(MEANING_WEIGHT * meaning + (1 - MEANING_WEIGHT) * words, leaders)
    columns = {
        "text": text[found],
        "text_lead": text[found] - text[found].max(),
        "text_place": -np.log1p(_places(text[found])),
        "words": words[found],
        "meaning": 0 if meaning is None else meaning[found],
        "has_meaning": meaning is not None,
        "feedback": 0 if meaning is None else _feedback(evidence, text, meaning),
        **_ages(evidence),
        **_citations(evidence, text),
    }
    return {name: np.broadcast_to(np.asarray(value, np.float32), len(found)) for name, value in columns.items()}


def _places(scores: Floats) -> Rows:
    """How many score higher, so that equals share a place."""
    return np.searchsorted(np.sort(-scores), -scores)


def _standardised(scores: Floats, among: Rows) -> Floats:
    best = np.sort(scores[among])[-LEADERS:]
    # Among a handful of like scores, a small difference must stay small.
    spread = max(float(best.std()), 0.02 * float(np.abs(best).max()), 1e-9)
    return np.asarray((scores - best.mean()) / spread, np.float32)


def _meaning(evidence: Evidence, leaders: Rows, words: Floats) -> Floats | None:
    """A document that awaits its vector is taken to be as close in meaning as it is in words."""
    has_vector = evidence.pool.has_vector
    if evidence.closeness is None or not has_vector[leaders].any():
        return None
    return np.where(has_vector, _standardised(evidence.closeness, leaders[has_vector[leaders]]), words)


def _feedback(evidence: Evidence, text: Floats, meaning: Floats) -> Floats:
    """Closeness to the best other matches, which say the same thing in more words than the query."""
    found, pool = evidence.candidates, evidence.pool
    best = found[np.argsort(-text[found], kind="stable")[:FEEDBACK]]
    others = pool.centred[best].sum(axis=0) - pool.centred[found] * np.isin(found, best)[:, None]
    closeness = np.einsum("di,di->d", pool.centred[found], unit(others))
    encoded = pool.has_vector[found]
    return np.where(encoded, _standardised(closeness, np.flatnonzero(encoded)), meaning[found])


def _ages(evidence: Evidence) -> dict[str, Floats | float]:
    years = evidence.pool.years[evidence.candidates]
    dated = np.isfinite(years)
    if not dated.any():
        return {"recency": 0.5}
    # An unknown date counts as a middling one.
    known = np.sort(years[dated])
    recency = (np.searchsorted(known, years) + np.searchsorted(known, years, "right")) / (2 * len(known))
    return {"recency": np.where(dated, recency, 0.5)}


def _citations(evidence: Evidence, text: Floats) -> dict[str, Floats | float]:
    found, pool = evidence.candidates, evidence.pool
    times = pool.times_cited[found]
    near = evidence.near[np.argsort(-text[evidence.near], kind="stable")]
    votes = pool.cited_by[found][:, near].toarray()
    columns: dict[str, Floats | float] = {
        "times_cited": np.log1p(times),
    }
    for reach in (3, 15, 60):
        weights = 1 / np.sqrt(np.arange(1, len(near) + 1))[:reach]
        columns[f"votes_{reach}"] = (votes[:, :reach] * weights).sum(axis=1)
    keenness = np.exp(text[near] - text[near].max(initial=0))
    columns["keen_votes"] = (votes * keenness).sum(axis=1) / max(keenness.sum(), 1e-9)
    columns["votes_per_citation"] = columns["votes_60"] / (times + 2)
    columns["best_voter"] = np.where(votes > 0, text[near], -5).max(axis=1, initial=-5)

    last = pool.last_cited[found]
    since = np.nan_to_num(np.fmax.reduce(last) - last)
    lately = pool.cited_lately[found] * 0.5 ** (since / CITATION_HALF_LIFE_YEARS)
    columns["cited_lately"] = lately / max(lately.max(), 1)
    columns["freshness"] = lately / (times + 1)

    # What a candidate itself cites, among this query's candidates, says what it is about even if nobody cites it.
    worth = np.zeros(len(text), np.float32)
    worth[found] = columns["keen_votes"] + np.exp(text[found] - text[found].max()) / 2
    cites = pool.cites[found]
    listed = np.zeros(len(text), np.float32)
    listed[found] = 1
    columns["cites_well"] = (cites @ worth) / np.sqrt(cites @ listed + 1)
    return columns
