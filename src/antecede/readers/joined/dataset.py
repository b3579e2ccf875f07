"""How a database's tables are recognised and joined."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from antecede.readers.tables.table import Table


@dataclass(frozen=True)
class Part:
    """One layout of a table, which the SQL knows as `role`.

    `columns` are written `name=header|header`, or just `header`. One that ends in `?` may be missing. Those named
    `..._date` are read as dates. `signs` must be there too, and the file's name must match `named`, for tables
    whose headers alone do not tell. With `keeps_rest`, the other columns become the documents' own.
    """

    role: str
    columns: str
    signs: str = ""
    named: str = ""
    keeps_rest: bool = False

    @property
    def names(self) -> list[str]:
        return [column.rstrip("?").partition("=")[0] for column in self.columns.split()]

    def headers_in(self, table: Table) -> dict[str, str] | None:
        """The header behind each name, or None if the table is not of this layout."""
        present = {re.sub(r"\W+", "_", header.lower()): header for header in table.columns}
        if not set(self.signs.split()) <= present.keys() or not re.search(self.named, file_name(table)):
            return None
        found = {}
        for name, column in zip(self.names, self.columns.split(), strict=True):
            spellings = column.rstrip("?").rpartition("=")[2].split("|")
            if header := next((present[spelling] for spelling in spellings if spelling in present), None):
                found[name] = header
            elif not column.endswith("?"):
                return None
        return found


@dataclass(frozen=True)
class Dataset:
    """Every column is text, and a role that no file fills is an empty table.

    `documents` selects rows with a `key`, and becomes the table of that name; `classes` selects `key` and `symbol`.
    Each of `facts` selects `key, field, position, value`, where `field` is a column of a document or `own`. Each of
    `citations` selects `key, position, cited, category, origin`. `named_by` selects `key` and `id` for
    the table `keys`. `needs` gives, for a role, another without which it cannot be read, and that table's name.
    `shared` makes the tables that several of those selects use. The first of `parts` is the one that names documents.
    """

    name: str
    parts: Sequence[Part]
    documents: str
    classes: str
    facts: Sequence[str]
    citations: Sequence[str]
    named_by: str
    needs: Mapping[str, tuple[str, str]]
    shared: Sequence[str] = ()


def file_name(table: Table) -> str:
    return re.split(r"[/\\]", table.name.lower())[-1]


def fact(field: str, value: str, source: str, position: str = "0", key: str = "key") -> str:
    return f"SELECT {key}, '{field}', TRY_CAST({position} AS BIGINT), {value} FROM {source}"
