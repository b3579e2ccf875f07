"""The shape of a corpus's vectors, estimated from a sample."""

import numpy as np

from antecede.search.vectors import Floats, LinearMap, unit

# The mean of a few vectors is mostly those vectors, so it is drawn toward zero as if this many more were there.
CENTRE_SHRINKAGE = 5
# Nor do a few vectors say which of them are typical.
SHAPE_SHRINKAGE = 100


class Space:
    def __init__(self, sample: Floats) -> None:
        self.centre = np.asarray(sample.sum(axis=0) / (len(sample) + CENTRE_SHRINKAGE), np.float32)
        centred = self.centred(sample)
        self._spread = LinearMap(centred.T @ centred)
        plain = self._plain_shape(sample[:: 1 + len(sample) // 500])
        self._mean, self._deviation = plain.mean(axis=0), plain.std(axis=0) + 1e-3
        self._trust = len(sample) / (len(sample) + SHAPE_SHRINKAGE)

    def centred(self, vectors: Floats) -> Floats:
        """Unit vectors about the corpus's mean, which tell documents of one field apart."""
        return unit(vectors - self.centre)

    def shape(self, vectors: Floats) -> Floats:
        """Two standard scores for each: how crowded its direction is, and how far it lies from the mean.

        Where documents crowd, a high cosine is cheap; and one near the mean is so general that all may cite it.
        """
        scores = (self._plain_shape(vectors) - self._mean) / self._deviation
        return np.asarray(scores.clip(-3, 3) * self._trust, np.float32)

    def _plain_shape(self, vectors: Floats) -> Floats:
        offsets, centred = vectors - self.centre, self.centred(vectors)
        crowding = np.sqrt(np.einsum("di,di->d", self._spread(centred), centred).clip(0))
        return np.column_stack([crowding, np.einsum("di,di->d", offsets, centred)])
