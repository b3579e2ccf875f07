"""The terms of many documents, as numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from antecede.analysis.population import Population
from antecede.documents.empty_words import FOREIGN_SIGN
from antecede.measures.reading import stored_prose
from antecede.measures.rows import sparse_rows, stacked
from antecede.measures.words import WORD, terms, tokens
from antecede.progress import Progress

# Words on either side of one of these are not next to each other.
_WORD_OR_BREAK = rf"{WORD}|[.,;:!?()\[\]]"
_SIGNS_OF_ANOTHER_LANGUAGE = rf"{FOREIGN_SIGN}|[\p{{L}}--[a-z]]"
_WIDTH = 2**31 - 1


@dataclass(frozen=True)
class Wording:
    counts: Any
    """A CSR array with a row for each document, and a column for each term."""
    bigrams: Any
    """Three rows: a document's place, a term, and the term that follows it."""

    @classmethod
    def of(cls, population: Population, progress: Progress) -> Wording:
        """Documents need a `language` column. One that is not English has no terms, as all of them would seem new."""
        vocabulary = pl.DataFrame(schema={"term": pl.String, "column": pl.UInt32})
        counts, bigrams, done = [], [], 0
        for part in stored_prose(population.snapshot, population.documents["id"]):
            told = population.documents["language"].slice(done, len(part)).is_not_null()
            foreign = ~pl.col("english") & (pl.lit(told) | pl.col("text").str.contains(_SIGNS_OF_ANOTHER_LANGUAGE))
            words = tokens(part.select(pl.when(~foreign).then("text")).to_series(), _WORD_OR_BREAK)
            stems = terms(words["word"].unique()).select("word", "term").unique().sort("term")
            new = stems.select(pl.col("term").unique(maintain_order=True)).join(
                vocabulary, "term", "anti", maintain_order="left"
            )
            vocabulary = pl.concat([vocabulary, new.with_row_index("column", len(vocabulary)).select("term", "column")])
            used = words.join(stems.join(vocabulary, "term").drop("term"), "word", "left", maintain_order="left")
            counts.append(sparse_rows(used.drop_nulls().with_columns(value=1), len(part), _WIDTH))
            following = pl.when(pl.col("row") == pl.col("row").shift(-1)).then(pl.col("column").shift(-1))
            pairs = used.select(pl.col("row") + done, "column", following=following).drop_nulls().unique()
            bigrams.append(pairs.cast(pl.Int32).to_numpy().T)
            done += len(part)
            progress("Reading terms", done, len(population))
        whole = stacked(counts)
        shape = (done, max(1, len(vocabulary)))
        return cls(sparse.csr_array((whole.data, whole.indices, whole.indptr), shape), np.concatenate(bigrams, axis=1))
