"""Fitting LDA and LSA to English abstracts."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from antecede.errors import CorpusError
from antecede.measures.models import Lsa, Topics
from antecede.measures.reading import stored_prose
from antecede.measures.rows import Rows, sparse_rows, unit
from antecede.measures.weighting import inverse_frequency
from antecede.measures.words import terms
from antecede.progress import Progress
from antecede.store import Snapshot

MIN_ABSTRACTS, MAX_ABSTRACTS = 10, 50_000
MAX_TERMS = 30_000
# A term in more of the abstracts than this tells none from another.
MAX_SHARE = 0.8
LSA_DIMENSIONS = 200
SWEEPS, SWEEPS_PER_REPORT = 300, 20
PRIOR, WORD_PRIOR = 0.1, 0.01
LABEL_WORDS = 10
# Sievert and Shirley's relevance: how far a word's frequency in a topic counts against its being peculiar to it.
RELEVANCE = 0.6


@dataclass(frozen=True)
class Abstracts:
    vocabulary: pl.DataFrame
    """`term`, its commonest spelling as `word`, and the number of abstracts that are its `users`."""
    counts: Rows

    @classmethod
    def read(cls, snapshot: Snapshot, ids: pl.Series, seed: int) -> Abstracts:
        """The distinct English abstracts of `ids`, with their titles; a sample, if they are many."""
        texts = pl.Series(dtype=pl.String)
        for part in stored_prose(snapshot, ids.gather(np.random.default_rng(seed).permutation(len(ids)))):
            texts = pl.concat([texts, part.filter("english", "has_abstract")["text"]]).unique(maintain_order=True)
            if len(texts) >= MAX_ABSTRACTS:
                break
        texts = texts.head(MAX_ABSTRACTS)
        if len(texts) < MIN_ABSTRACTS:
            raise CorpusError(f"topics need {MIN_ABSTRACTS} different English abstracts; there are {len(texts)}")
        found = terms(texts)
        spellings = found.group_by("term", "word").len().sort("len", "word", descending=[True, False])
        vocabulary = (
            found.group_by("term")
            .agg(users=pl.col("row").n_unique())
            .filter(pl.col("users").is_between(2, MAX_SHARE * len(texts)))
            .join(spellings.unique("term", keep="first").drop("len"), "term")
            .sort("users", "term", descending=[True, False])
            .head(MAX_TERMS)
        )
        if len(vocabulary) < 2:
            raise CorpusError("topics need words that some of the abstracts share and others lack; these have too few")
        cells = found.join(vocabulary.with_row_index("column"), "term").with_columns(value=1)
        return cls(vocabulary, sparse_rows(cells, len(texts), len(vocabulary)))


def fit_topics(abstracts: Abstracts, topics: int, seed: int, progress: Progress) -> Topics:
    """Collapsed Gibbs sampling, on one thread, since several would not give the same model twice."""
    import tomotopy

    model, counts = tomotopy.LDAModel(k=topics, alpha=PRIOR, eta=WORD_PRIOR, seed=seed), abstracts.counts
    model.optim_interval = 0
    for start, end in zip(counts.indptr, counts.indptr[1:], strict=False):
        if end > start:
            model.add_doc(list(map(str, counts.indices[start:end].repeat(counts.data[start:end].astype(int)))))
    for done in range(0, SWEEPS, SWEEPS_PER_REPORT):
        progress("Fitting topics", done, SWEEPS)
        model.train(SWEEPS_PER_REPORT, workers=1)
    progress("Fitting topics", SWEEPS, SWEEPS)
    largest_first = np.argsort(-model.get_count_by_topics().astype(np.int64), kind="stable")
    by_topic = np.array([model.get_topic_word_dist(int(topic), normalize=False) for topic in largest_first])
    by_topic = by_topic[:, np.argsort([int(column) for column in model.used_vocabs])]
    return Topics(
        abstracts.vocabulary["term"].to_list(),
        np.ascontiguousarray((by_topic / by_topic.sum(axis=1, keepdims=True)).T, np.float32),
        np.asarray(model.alpha, np.float32)[largest_first],
        [_telling_words(uses - WORD_PRIOR, abstracts, by_topic.sum(axis=0)) for uses in by_topic],
    )


def _telling_words(uses: Rows, abstracts: Abstracts, overall: Rows) -> list[str]:
    used = np.flatnonzero(uses > 0.5)
    relevance = np.log(uses[used]) - (1 - RELEVANCE) * np.log(overall[used])
    return abstracts.vocabulary["word"].gather(used[np.argsort(-relevance, kind="stable")[:LABEL_WORDS]]).to_list()


def fit_lsa(abstracts: Abstracts, seed: int) -> Lsa:
    """The leading singular vectors of the TF-IDF matrix."""
    from sklearn.utils.extmath import randomized_svd
    from threadpoolctl import threadpool_limits

    counts, vocabulary = abstracts.counts, abstracts.vocabulary
    rarity = vocabulary.select(inverse_frequency(pl.col("users"), counts.shape[0])).to_series().to_numpy()
    # With as many dimensions as documents, nothing would be latent.
    dimensions = max(2, min(LSA_DIMENSIONS, min(counts.shape) // 4))
    with threadpool_limits(1, "blas"):
        *_, components = randomized_svd(unit((counts * rarity).tocsr()), dimensions, n_iter=7, random_state=seed)
    return Lsa(vocabulary["term"].to_list(), np.ascontiguousarray(components.T * rarity[:, None], np.float32))
