"""The USPTO's Open Data Portal: US applications and grants. Its records have no text, but link to the full XML."""

import logging
import re
import tempfile
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from antecede.documents import Document, Rejection
from antecede.documents.ids import identify
from antecede.errors import InputError
from antecede.readers.collecting import Found
from antecede.readers.patents import odp
from antecede.readers.xml import read_xml
from antecede.sources.http import Refused, Reply
from antecede.sources.service import Complete, Fetched, Page, Selection, Service, ids_in, patent_class, without_filter

log = logging.getLogger(__name__)

SEARCH = "/api/v1/patent/applications/search"
RECORDS, FACTS = "patentFileWrapperDataBag", "applicationMetaData"
PAGE, CAP = 25, 10_000
_PUBLICATION = re.compile(r"US20\d{9}")


class Uspto(Service):
    name, title = "uspto", "the USPTO Open Data Portal"
    default_address, address_variable = "https://api.uspto.gov", "ANTECEDE_USPTO_URL"
    key_variables, needs_key, key_header = ("USPTO_API_KEY",), True, "X-API-KEY"
    takes = r"^US(RE|PP|D)?\d{5,}([A-Z]\d?)?$"
    at_once = 10
    cap = CAP

    def is_empty(self, reply: Reply) -> bool:
        return reply.status == 404 and reply.says("No matching records")

    def check(self, selection: Selection) -> None:
        without_filter(selection)
        _query(selection)

    def page(self, selection: Selection, first: date, last: date, cursor: str | None) -> Page:
        dates = " OR ".join(f"{FACTS}.{event}Date:[{first} TO {last}]" for event in ("earliestPublication", "grant"))
        start = int(cursor or 0)
        records, total = self._search(f"{_query(selection)} AND ({dates})", start)
        end = start + len(records)
        return Page(records, total, str(end) if records and end < min(total, CAP) else None)

    def read(self, records: list[Any], complete: Complete) -> Iterator[Fetched]:
        listed = list(self._listed(records))
        held = complete([one.id for one, _ in listed if isinstance(one, Document)])
        for one, link in listed:
            if not (isinstance(one, Document) and one.id in held):
                yield from self._in_full(one, link)

    def _look_up(self, keys: list[str]) -> Iterator[Fetched]:
        numbers = [identify(key).number for key in keys]
        terms = [
            f"{FACTS}.earliestPublicationNumber:{number}*"
            if _PUBLICATION.fullmatch(number)
            else f"{FACTS}.patentNumber:{number[2:]}"
            for number in numbers
        ]
        records: list[Any] = []
        while True:
            more, total = self._search(" OR ".join(terms), len(records))
            records += more
            if not more or len(records) >= min(total, 2 * len(keys)):
                break
        for one, link in self._listed(records):
            if not isinstance(one, Document) or identify(one.id).number in numbers:
                yield from self._in_full(one, link)

    def _search(self, query: str, start: int) -> tuple[list[Any], int]:
        size = min(PAGE, CAP - start)
        order = [{"field": "applicationNumberText", "order": "desc"}]
        while True:
            asked = {"q": query, "sort": order, "pagination": {"offset": start, "limit": size}}
            reply = self.send("POST", self.address + SEARCH, json=asked)
            if reply.status != 413 or size == 1:
                break
            size //= 2  # the reply would pass 6 MB
        if self.is_empty(reply):
            return [], 0
        found = self.parsed(reply)
        return (found[RECORDS] if found["count"] > start else []), found["count"]

    def _listed(self, records: list[Any]) -> Iterator[tuple[Found, str | None]]:
        """Each publication that the records name, with the link to its XML."""
        for record in records:
            for one in odp.found({RECORDS: [record]}, self.title):
                stage = "pgpub" if isinstance(one, Document) and _PUBLICATION.match(identify(one.id).key) else "grant"
                yield one, (record.get(f"{stage}DocumentMetaData") or {}).get("fileLocationURI")

    def _in_full(self, listed: Found, link: str | None) -> list[Fetched]:
        """The XML's document, or else the record's, which a later search fills in."""
        if not isinstance(listed, Document) or not link:
            return [listed]
        if link.startswith(self.default_address + "/"):  # a mirror's records still name the original
            link = self.address + link.removeprefix(self.default_address)
        try:
            reply = self.send("GET", link, headers={"Accept": "*/*"})
            if reply.status == 404:
                log.warning("%s has no full text of %s yet", self.title, listed.id)
                return [listed]
            if reply.status != 200:  # the key has just served for the search, so the fault is this file's
                raise Refused(f"its full text was refused with status {reply.status}")
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "document.xml")
                path.write_bytes(reply.body)
                batches = list(read_xml(path, f"the XML of {listed.id}"))
            return [*batches] if any(ids_in(batches)) else [listed, *batches]
        except (InputError, Refused) as error:
            return [listed, Rejection(self.title, listed.id, str(error))]


def _query(selection: Selection) -> str:
    classes = " OR ".join(f"{FACTS}.cpcClassificationBag:{_pattern(code)}" for code in selection.classes)
    return " AND ".join(f"({part})" for part in (selection.query, classes) if part)


def _pattern(code: str) -> str:
    """A stored symbol has its main group padded to four places, as in `G06N   3/08`."""
    symbol = patent_class(code)
    if len(symbol) <= 4:
        return f"{symbol}*"
    group, _, subgroup = symbol[4:].partition("/")
    return f"{symbol[:4]}{group:>4}/{subgroup}*".replace(" ", "\\ ").replace("/", "\\/")
