"""Rows of one fact each, gathered into documents and citations."""

import json
from collections.abc import Callable

import polars as pl

from antecede.documents import Batch
from antecede.documents.records import COMPUTED_COLUMNS, DOCUMENT_SCHEMA, EVENTS, LIST_COLUMNS
from antecede.documents.references import LITERATURE, literature
from antecede.readers.patents.phases import cited_by
from antecede.readers.patents.printed import cited_patent
from antecede.readers.tables.sites import publication_number
from antecede.readers.tables.table import unused_name

_VALUE = pl.col("value")
_ONE_LINE = _VALUE.str.replace_all(r"\s+", " ")
_GATHERED = {
    "title": _ONE_LINE.first(),
    "abstract": _ONE_LINE.first(),
    "claims": _ONE_LINE.str.join("\n"),
    "description": _VALUE.str.replace_all(r"\s*\n\s*", "\n").str.join("\n"),
    **{name: _VALUE.unique(maintain_order=True) for name in LIST_COLUMNS},
    "classifications": _VALUE.str.replace_all(" ", "").unique(maintain_order=True),
    **{f"{event}_date": _VALUE.min() for event in EVENTS},
}


def batch_of(facts: pl.DataFrame) -> Batch:
    """`facts` has `id`, `field`, `position`, `value`, `category` and `origin`."""
    facts = facts.unique().sort("id", "position", "value", "category", "origin")
    fields = facts.with_columns(id=_mapped(facts["id"], publication_number)).partition_by("field", as_dict=True)
    cited = fields.pop(("cited",), facts.clear())
    documents = pl.concat([rows.select("id") for rows in (facts.clear(), *fields.values())]).unique().sort("id")
    for (field,), rows in fields.items():
        gathered = rows.group_by("id").agg(_GATHERED.get(field, _VALUE.first()).alias(field))
        documents = documents.join(gathered, "id", "left", maintain_order="left")
    absent = {name: pl.lit(None, dtype) for name, dtype in DOCUMENT_SCHEMA.items() if name not in documents}
    documents = documents.with_columns(**absent).with_columns(kind=pl.lit("patent"))
    for event in EVENTS:
        when = pl.col(f"{event}_date").cast(pl.String)
        is_day = when.str.len_chars() == 10
        day, period = pl.when(is_day).then(when).str.to_date("%Y-%m-%d"), pl.when(~is_day).then(when)
        documents = documents.with_columns(day, period.alias(f"{event}_period"))
    own = _own_columns(documents["own"]) if "own" in documents else []
    return Batch(documents.select(DOCUMENT_SCHEMA.names()).with_columns(own), _citations(cited))


def _own_columns(encoded: pl.Series) -> list[pl.Series]:
    rows = [json.loads(row or "{}") for row in encoded]
    taken = [*DOCUMENT_SCHEMA, *COMPUTED_COLUMNS, "citations"]
    names = dict.fromkeys(name for row in rows for name in row)
    return [pl.Series(unused_name(name, taken), [row.get(name) for row in rows], pl.String) for name in names]


def _citations(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each pair and origin, with the letters of all its claims."""
    letters = (
        pl.col("category").list.join("").str.to_uppercase().str.extract_all("[A-Z&]").list.unique(maintain_order=True)
    )
    return (
        rows.select(
            "category", citing="id", cited=_mapped(rows["value"], _cited), cited_by=_mapped(rows["origin"], cited_by)
        )
        .group_by("citing", "cited", "cited_by", maintain_order=True)
        .agg("category")
        .select("citing", "cited", letters.list.join("").replace("", None), "cited_by")
    )


def _cited(value: str) -> str:
    """Literature, a publication number, or office, number and date as somebody typed them, with tabs between."""
    if not value.startswith(LITERATURE) and value.count("\t") == 2:
        office, number, day = value.split("\t")
        return cited_patent(office, number, date=day)
    return literature(value.removeprefix(LITERATURE)) if value.startswith(LITERATURE) else publication_number(value)


def _mapped(texts: pl.Series, convert: Callable[[str], str | None]) -> pl.Series:
    distinct = texts.drop_nulls().unique()
    converted = pl.Series(list(map(convert, distinct)), dtype=pl.String)
    return texts.replace_strict(distinct, converted, default=None, return_dtype=pl.String)
