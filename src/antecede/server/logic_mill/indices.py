"""Stored documents as Logic Mill's records: `patents` has one for each family, `publications` one for each paper."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import quote

import polars as pl

from antecede.corpus import Corpus
from antecede.documents.ids import APPLICATION, identify, link
from antecede.ingest.derive import SUMMARY, TITLE
from antecede.presenting import SHOWN
from antecede.search import lookup
from antecede.search.families import FAMILY
from antecede.store import Snapshot, Where

KINDS = {"patents": "patent", "publications": "paper", "other": "other"}
# Each model's field, and the index that Logic Mill leaves without it.
MODELS = {
    "patspecter": ("PatspecterEmbedding", None),
    "paecter": ("PaecterEmbedding", "publications"),
    "specter2": ("Specter2Embedding", "patents"),
}
_MEMBER = ["id", "family_id", "kind", "office", "other_ids", "classifications", "filing_date", "priority_date"]


@dataclass(frozen=True)
class Index:
    """One kind of the public corpus, or all of a user's own."""

    name: str
    corpus: Corpus

    @property
    def kind(self) -> str | None:
        return KINDS.get(self.name)

    def size(self) -> int:
        with self.corpus.store.read() as snapshot:
            return _size(self, snapshot.version)

    def members(self, spellings: Sequence[str]) -> list[str | None]:
        """The stored document for each id: the one that it names, or a family's earliest with its own text."""
        typed = pl.Series([spelling.strip() for spelling in spellings], dtype=pl.String)
        where = Where(kinds=(self.kind,) if self.kind else ())
        with self.corpus.store.read() as snapshot:
            found = lookup.find(snapshot, typed)
            found = found.fill_null(lookup.find(snapshot, typed.str.replace(r"(?i)^(W\d+)$", "openalex:$1")))
            held = set(snapshot.get("id", found, ["id"], where)["id"])
            leaders = _leaders(snapshot, typed, where) if self.name == "patents" else {}
        return [leaders.get(text, name if name in held else None) for text, name in zip(typed, found, strict=True)]

    def records(self, members: Sequence[str]) -> dict[str, dict[str, Any]]:
        """All fields but the vectors, by stored id."""
        with self.corpus.store.read() as snapshot:
            rows = snapshot.get("id", members, SHOWN).with_columns(title=TITLE, abstract=SUMMARY)
            relatives = snapshot.get("family_id", rows["family_id"], _MEMBER, Where(kinds=("patent",))).sort("id")
        families = relatives.rows_by_key("family_id", named=True)
        return {
            row["id"]: self._record(row, families.get(row["family_id"], [row])) for row in rows.iter_rows(named=True)
        }

    def _record(self, row: dict[str, Any], family: list[dict[str, Any]]) -> dict[str, Any]:
        is_patent = row["kind"] == "patent"
        family = family if is_patent else []
        keys = (identify(name).key.partition(":") for name in [*(row["other_ids"] or ()), row["id"]])
        ids = {scheme: rest for scheme, _, rest in keys if rest}
        own = {"patents": row["family_id"], "publications": ids.get("openalex")}.get(self.name)
        url = f"https://openalex.org/works/{ids['openalex']}" if "openalex" in ids else row["url"] or link(row["id"])
        applications = (name for member in family for name in member["other_ids"] or ())
        return {
            "id": own or row["id"],
            "index": self.name,
            "title": row["title"] or "",
            "abstract": row["abstract"] or "",
            "url": f"https://worldwide.espacenet.com/patent/search?q={quote(row['id'])}" if is_patent else url or "",
            "type": "article" if row["kind"] == "paper" else "",
            "doi": ids.get("doi", ""),
            "pubmed": f"https://pubmed.ncbi.nlm.nih.gov/{ids['pmid']}" if "pmid" in ids else "",
            "mag": "",
            "isRetracted": False,
            "isParatext": False,
            "publicationDate": _earliest([row], "publication_date"),
            "familyEarliestFilingDate": _earliest(family, "filing_date"),
            "familyEarliestPriorityDate": _earliest(family, "priority_date"),
            "applnID": sorted(
                {name.removeprefix(APPLICATION) for name in applications if name.startswith(APPLICATION)}
            ),
            "applnAuth": sorted({member["office"] for member in family} - {None}),
            "publNo": [member["id"] for member in family],
            "familyCPCClasses": sorted({code for member in family for code in member["classifications"] or ()}),
        }


@lru_cache(32)
def _size(index: Index, version: str) -> int:
    with index.corpus.store.read() as snapshot:
        if index.kind is None:
            return snapshot.counts.documents
        key = (FAMILY if index.kind == "patent" else pl.col("id")).hash().alias("key")
        keys = [rows.select(key) for rows in snapshot.scan(["id", "family_id"], Where(kinds=(index.kind,)))]
    return pl.concat(keys).n_unique() if keys else 0


def _leaders(snapshot: Snapshot, families: pl.Series, where: Where) -> dict[str, str]:
    members = snapshot.get("family_id", families, ["family_id", "id", "digest", "borrowed_from", "dated"], where)
    order = pl.col("digest").is_null(), pl.col("borrowed_from").is_not_null(), "dated", "id"
    return dict(members.sort(order, nulls_last=True).unique("family_id", keep="first").select("family_id", "id").rows())


def _earliest(rows: list[dict[str, Any]], column: str) -> str | None:
    return min((str(row[column]) for row in rows if row[column]), default=None)
