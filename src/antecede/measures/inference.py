"""The topics of new documents, with the topics' words held fixed."""

from typing import Any

import numpy as np

from antecede.measures.compiled import compiled

MAX_ROUNDS = 100
# Done when a round moves less than this share of the document's words.
TOLERANCE = 1e-3


@compiled
def infer(starts: Any, words: Any, counts: Any, word_given_topic: Any, prior: Any, mixtures: Any) -> None:
    """Fill `mixtures` for the rows of a CSR matrix of counts, by expectation-maximisation from even shares.

    Nothing is drawn at random and no row sees another, so a text always gets the same mixture.
    """
    topics = len(prior)
    weights, gathered = np.empty(topics, np.float32), np.empty(topics, np.float32)
    for row in range(len(mixtures)):
        length = counts[starts[row] : starts[row + 1]].sum()
        if length == 0:
            mixtures[row] = np.nan
            continue
        weights[:] = length / topics + prior
        for _ in range(MAX_ROUNDS):
            gathered[:] = 0
            for cell in range(starts[row], starts[row + 1]):
                likelihoods = word_given_topic[words[cell]]
                total = np.float32(0)
                for topic in range(topics):
                    total += likelihoods[topic] * weights[topic]
                share = counts[cell] / total
                for topic in range(topics):
                    gathered[topic] += share * likelihoods[topic]
            moved = np.float32(0)
            for topic in range(topics):
                weight = gathered[topic] * weights[topic] + prior[topic]
                moved += abs(weight - weights[topic])
                weights[topic] = weight
            if moved < TOLERANCE * length:
                break
        mixtures[row] = weights / weights.sum()
