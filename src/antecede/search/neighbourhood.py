"""What the citations and dates around one query say of its candidates."""

import numpy as np

from antecede.search.evidence import CITATION_HALF_LIFE_YEARS, Evidence
from antecede.search.vectors import Floats, Rows

LEADERS = 100
# A text score this far below the leaders' says no more than any lower one.
FLOOR = 3
# A near document is likelier to be prior art itself than any one thing that it cites.
OWN_VOTE = 3


def standardised(scores: Floats, among: Rows) -> Floats:
    best = np.sort(scores[among])[-LEADERS:]
    # Among a handful of like scores, a small difference must stay small.
    spread = max(float(best.std()), 0.02 * float(np.abs(best).max()), 1e-9)
    return np.asarray((scores - best.mean()) / spread, np.float32)


class Neighbourhood:
    """A query's candidates and near documents, and nothing else of the pool, so that a batch changes no result.

    Methods take a text score for each of `rows`, and give features for the candidates.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._pool, self._candidates = evidence.pool, evidence.candidates
        self.rows = np.union1d(evidence.candidates, evidence.near)
        self.found = np.searchsorted(self.rows, evidence.candidates)
        self.leaders = self.found[evidence.by_text]
        self._near = np.searchsorted(self.rows, evidence.near)
        self._years = self._pool.years[self.rows]
        self._times = self._pool.times_cited[evidence.candidates]
        self.is_cited = bool(self._times.any())
        self._cited_by = self._pool.cited_by[evidence.candidates][:, self.rows]
        self._cites = self._cited_by.T
        self._references = self._cites @ np.ones(len(self.found), np.float32)

    def age(self) -> dict[str, Floats]:
        years, dated = self._years[self.found], np.isfinite(self._years[self.found])
        if not dated.any():
            return {}
        # An unknown date counts as a middling one, and a stray late one does not set the present.
        middle, present = np.quantile(years[dated], [0.5, 0.98])
        return {"age": np.log1p((present - np.where(dated, years, middle)).clip(0))}

    def spread(self, text: Floats) -> dict[str, Floats]:
        """The text score after a step along citations: documents that cite each other are about the same thing."""
        own, keenness = text.clip(-FLOOR) + FLOOR, self._keenness(text)
        citers, references = self._cited_by @ own, (self._cites @ own[self.found])[self.found]
        degree = self._times + self._references[self.found] + 1
        belief = self._cited_by @ keenness + OWN_VOTE * keenness[self.found]
        return {
            "linked": (own[self.found] + citers + references) / degree,
            "citers": citers / (self._times + 1),
            "belief": np.log(belief / max(belief.max(), 1e-9) + 1e-3),
        }

    def votes(self, text: Floats) -> dict[str, Floats]:
        """What the near documents cite, each by how close it is."""
        keenness = self._keenness(text)
        votes = self._cited_by @ keenness
        age = np.nan_to_num(np.fmax.reduce(self._years) - self._years)
        recent = _shares(keenness * (0.5 ** (age / CITATION_HALF_LIFE_YEARS) + 0.1))
        # Only a later document could have cited it, so few votes say little against a new one.
        voters = self._near[self._references[self._near] > 0]
        later = np.nan_to_num(np.sign(self._years[voters] - self._years[self.found, None])) / 2 + 0.5
        exposure = np.einsum("dv,v->d", later, _shares(keenness[voters]))
        worth = votes + OWN_VOTE * keenness[self.found]
        cites_well = self._cites @ (worth / np.sqrt(self._times + 1)) / (self._references + 2)
        return {
            "votes": votes,
            "recent_votes": np.log(self._cited_by @ recent + 0.01),
            "exposure": exposure,
            "cites_well": np.log(cites_well[self.found] / max(cites_well.max(), 1e-9) + 0.02),
        }

    def popularity(self) -> dict[str, Floats]:
        last = self._pool.last_cited[self._candidates]
        since = np.nan_to_num(np.fmax.reduce(last) - last)
        lately = self._pool.cited_lately[self._candidates] * 0.5 ** (since / CITATION_HALF_LIFE_YEARS)
        return {
            "times_cited": np.log1p(self._times),
            "cited_lately": lately / max(lately.max(), 1),
            "freshness": lately / (self._times + 1),
        }

    def _keenness(self, text: Floats) -> Floats:
        weights = np.zeros(len(text), np.float32)
        weights[self._near] = np.exp(text[self._near] - text[self._near].max(initial=-np.inf))
        return _shares(weights)


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / max(float(weights.sum()), 1e-30), np.float32)
