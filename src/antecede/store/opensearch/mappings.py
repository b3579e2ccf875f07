"""How each table is indexed."""

import polars as pl

from antecede.documents.terms import UNSPACED
from antecede.store.manifest import DOCUMENTS, kind_of
from antecede.store.opensearch.client import Json

MAX_HITS = 1_000_000
# Lucene takes 1,024 clauses in a query, filters included.
MAX_QUERY_WORDS = 800
NEIGHBOURS, BUILD_BREADTH = 16, 100

# Kept by column too, so that a search reads them without unpacking whole documents.
_SEARCHED = ("id", "number", "family_id", "kind", "office", "source", "target", "citing_number", "cited_number")
_ONLY_READ = ("key", "borrowed_from", "publication_period", "field", "location", "cited", "category")
_LISTS = ("class_paths", "other_ids")
_NAMES = {"type": "text", "analyzer": "whitespace", "norms": False, "index_prefixes": {"min_chars": 1, "max_chars": 3}}
_TEXT = {
    "type": "text",
    "analyzer": "stems",
    "search_analyzer": "first_stems",
    "index_options": "freqs",
    "fields": {"phrases": {"type": "text", "analyzer": "phrases", "norms": False}},
}
_STEMS = ["lowercase", "stop", "english", "asciifolding"]
_ANALYSIS = {
    "tokenizer": {
        "words": {"type": "char_group", "tokenize_on_chars": ["whitespace", "punctuation", "symbol"]},
        # Punctuation counts as a word, so that only spaces and hyphens may stand inside a phrase.
        "signs": {
            "type": "pattern",
            "pattern": rf"[\w&&[^{UNSPACED}]]+|[^\s\-\u2010-\u2015]",
            "flags": "UNICODE_CHARACTER_CLASS",
            "group": 0,
        },
    },
    "filter": {
        "english": {"type": "stemmer", "language": "porter2"},
        "first": {"type": "limit", "max_token_count": MAX_QUERY_WORDS},
    },
    "analyzer": {
        "stems": {"tokenizer": "words", "filter": _STEMS},
        "first_stems": {"tokenizer": "words", "filter": [*_STEMS, "first"]},
        "phrases": {"tokenizer": "signs", "filter": ["lowercase"]},
    },
}


def is_by_column(name: str, dtype: pl.DataType) -> bool:
    return name in (*_SEARCHED, *_ONLY_READ, "vector") or dtype.is_integer() or dtype == pl.Date


def definition(table: str, columns: pl.Schema, settings: Json, corpus: str) -> Json:
    """`corpus` is the identity that tells our index from another's of the same name."""
    fields = {name: field for name, dtype in columns.items() if (field := _field(name, dtype))}
    fields |= {"row": {"type": "long"}, "born": {"type": "integer"}, "died": {"type": "integer"}}
    # A write is refreshed before it is committed, and only this kind of replica is up to date by then.
    # The timed refresh is for merged segments, which are not searched until one.
    settings = {**settings, "refresh_interval": "30s", "replication.type": "DOCUMENT", "max_result_window": MAX_HITS}
    if kind_of(table) == DOCUMENTS:
        settings |= {"analysis": _ANALYSIS, "codec": "best_compression"}
    if isinstance(vector := columns.get("vector"), pl.Array):
        settings["knn"] = True
        parameters = {"m": NEIGHBOURS, "ef_construction": BUILD_BREADTH}
        method = {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil", "parameters": parameters}
        fields["code"] = {"type": "knn_vector", "dimension": vector.size, "data_type": "byte", "method": method}
    return {"settings": settings, "mappings": {"dynamic": False, "_meta": {"antecede": corpus}, "properties": fields}}


def _field(name: str, dtype: pl.DataType) -> Json | None:
    if name in _SEARCHED or name in _LISTS or name in _ONLY_READ:
        return {"type": "keyword", "index": name not in _ONLY_READ, "doc_values": name not in _LISTS}
    if name == "vector":
        return {"type": "binary", "doc_values": True}
    if is_by_column(name, dtype):
        return {"type": "long" if dtype == pl.Int64 else "integer"}  # a date is its number of days
    return _TEXT if name == "text" else _NAMES if name in ("owner_words", "people_words") else None
