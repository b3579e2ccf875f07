"""Semantic Scholar: papers with their references. Without a key, all users share one allowance."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from antecede.readers.collecting import Found
from antecede.readers.papers import semantic_scholar
from antecede.sources.http import Reply
from antecede.sources.service import Complete, Fetched, Page, Selection, Service, unanswered, without_filter

FIELDS = "paperId,corpusId,externalIds,url,title,abstract,year,publicationDate,authors"
REFERENCES = "references.paperId,references.corpusId,references.externalIds"
PREFIXES = {"doi": "DOI:", "pmid": "PMID:", "pmcid": "PMCID:", "arxiv": "ARXIV:", "corpusid": "CorpusId:", "s2": ""}


class SemanticScholar(Service):
    name, title = "semantic-scholar", "Semantic Scholar"
    default_address, address_variable = "https://api.semanticscholar.org", "ANTECEDE_SEMANTIC_SCHOLAR_URL"
    key_variables, key_header = ("S2_API_KEY",), "x-api-key"
    takes = r"^(doi:10\.\d+/\S+|(pmid|corpusid):\d+|pmcid:PMC\d+|s2:[0-9a-f]{40}|arxiv:([a-z.-]+/|\d{4}\.)\d+)$"
    seconds_between = 1.1
    cap = 10_000_000

    def is_empty(self, reply: Reply) -> bool:
        return reply.status == 400 and reply.says("No valid paper ids given")

    def check(self, selection: Selection) -> None:
        without_filter(selection)

    def page(self, selection: Selection, first: date, last: date, cursor: str | None) -> Page:
        asked = {
            "query": selection.query,
            "fieldsOfStudy": ",".join(selection.classes),
            "publicationDateOrYear": f"{first}:{last}",
            "sort": "publicationDate:desc",
            "fields": FIELDS,
            "token": cursor,
        }
        reply = self.json("GET", "/graph/v1/paper/search/bulk", params={k: v for k, v in asked.items() if v})
        total = int(reply["total"])
        return Page(reply["data"] if total else [], total, reply.get("token"))

    def read(self, records: list[Any], complete: Complete) -> Iterable[Fetched]:
        """A search gives no references, so its hits are looked up again."""
        hits = {f"s2:{record['paperId']}": record for record in records}
        found = self.look_up(list(hits))
        return [*found, *semantic_scholar.found([hits[key] for key in unanswered(list(hits), found)], self.title)]

    def _look_up(self, keys: list[str]) -> Iterable[Found]:
        parts = (key.partition(":") for key in keys)
        ids = [PREFIXES[scheme] + value.removeprefix("PMC") for scheme, _, value in parts]
        reply = self.json(
            "POST", "/graph/v1/paper/batch", params={"fields": f"{FIELDS},{REFERENCES}"}, json={"ids": ids}
        )
        if reply is None:
            return ()
        if not isinstance(reply, list):
            raise TypeError("a batch is a list")
        return semantic_scholar.found([paper for paper in reply if paper], self.title)
