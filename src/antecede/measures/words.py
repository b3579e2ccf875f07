"""Texts as terms: the stems of their words, without numbers and empty words."""

import polars as pl
import Stemmer

from antecede.documents.empty_words import EMPTY_WORDS
from antecede.documents.terms import UNSPACED

WORD = rf"[{UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]+"
_TELLING = rf"^[{UNSPACED}]$|^.+\p{{L}}|^\p{{L}}."


def tokens(texts: pl.Series, pattern: str = WORD) -> pl.DataFrame:
    """`row` and `word`, in lower case and in the order of the text."""
    found = texts.str.normalize("NFKC").str.to_lowercase().str.extract_all(pattern)
    return found.to_frame("word").with_row_index("row").explode("word").drop_nulls()


def stemmed(words: pl.DataFrame) -> pl.DataFrame:
    """Add each `word`'s `term`."""
    # A stemmer must not be shared between threads, and costs nothing to make.
    stems = Stemmer.Stemmer("english", 0).stemWords(words["word"].to_list())
    return words.with_columns(term=pl.Series(stems, dtype=pl.String))


def terms(texts: pl.Series) -> pl.DataFrame:
    """`row`, `word` and `term` for every telling word."""
    words, word = tokens(texts), pl.col("word")
    telling = words.select(word.unique()).filter(word.str.contains(_TELLING) & ~word.is_in(EMPTY_WORDS))
    return words.join(stemmed(telling), "word", maintain_order="left")
