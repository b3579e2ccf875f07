"""OpenAlex: papers with their references. It works without a key."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

from antecede.errors import InputError
from antecede.readers.collecting import Found
from antecede.readers.papers import openalex
from antecede.sources.http import Refused, Reply, ServiceError
from antecede.sources.service import Complete, Page, Selection, Service

PAGE = 100
NUMBERED_PAGES_REACH = 10_000


class OpenAlex(Service):
    name, title = "openalex", "OpenAlex"
    default_address, address_variable = "https://api.openalex.org", "ANTECEDE_OPENALEX_URL"
    key_variables = ("OPENALEX_API_KEY",)
    takes = r'^(openalex:W\d+|pmid:\d+|doi:10\.\d+/[^\s,|+"]+)$'  # those signs are a filter's own
    seconds_between = 0.2

    def __init__(self) -> None:
        super().__init__()
        # A cursor goes past the first page only with a key. Without one, pages are asked for by number.
        self.cap = None if self.keys[0] else NUMBERED_PAGES_REACH

    def credentials(self) -> str:
        return self.keys[0] and f"Bearer {self.keys[0]}"

    def heed(self, reply: Reply, url: str) -> None:
        super().heed(reply, url)
        if reply.status == 429 and (reply.says("daily_budget") or reply.headers.get("X-RateLimit-Remaining") == "0"):
            self.pause(reply.seconds("X-RateLimit-Reset"))
            advice = "" if self.keys[0] else f", or set {self.key_variables[0]} for a larger one"
            raise ServiceError(f"today's OpenAlex budget is spent; sync again after midnight UTC{advice}")

    def check(self, selection: Selection) -> None:
        for code in selection.classes:
            if not re.fullmatch(r"T\d+", code):
                raise InputError(f"{code!r} is no class of OpenAlex: give the id of a topic, such as T10001")

    def page(self, selection: Selection, first: date, last: date, cursor: str | None) -> Page:
        topics = "|".join(selection.classes)
        filters = [f"from_publication_date:{first},to_publication_date:{last}", topics and f"topics.id:{topics}"]
        asked = {"filter": ",".join(filter(None, [*filters, selection.filter])), "sort": "publication_date:desc"}
        if selection.query:
            asked["search.title_and_abstract"] = selection.query
        cursor = cursor or ("1" if self.cap else "*")
        if cursor.isdigit() != bool(self.cap):
            raise Refused("the search began with a key and goes on without, or the other way round")
        if not self.cap:
            reply = self._works(asked | {"cursor": cursor})
            return Page(reply["results"], int(reply["meta"]["count"]), reply["meta"]["next_cursor"])
        reply = self._works(asked | {"page": cursor})
        total = int(reply["meta"]["count"])
        more = int(cursor) * PAGE < min(total, NUMBERED_PAGES_REACH)
        return Page(reply["results"], total, str(int(cursor) + 1) if more else None)

    def read(self, records: list[Any], complete: Complete) -> Iterable[Found]:
        return openalex.found({"meta": {}, "results": records}, self.title)

    def _look_up(self, keys: list[str]) -> Iterator[Found]:
        schemes: dict[str, list[str]] = {}
        for scheme, _, value in (key.partition(":") for key in keys):
            schemes.setdefault(scheme, []).append(value)
        for scheme, values in schemes.items():
            # Several works can share a DOI, so the hits may not fit on a page.
            for page in range(1, NUMBERED_PAGES_REACH // PAGE + 1):
                reply = self._works({"filter": f"{scheme}:{'|'.join(values)}", "page": str(page)})
                yield from openalex.found(reply, self.title)
                if page * PAGE >= reply["meta"]["count"]:
                    break

    def _works(self, asked: dict[str, str]) -> Any:
        return self.json("GET", "/works", params=asked | {"per_page": str(PAGE)})
