"""The EPO's Open Patent Services: abstracts, families, classes and citations of most offices' patents."""

import re
from base64 import b64encode
from collections.abc import Iterable
from datetime import date
from typing import Any

from antecede.documents.ids import KIND_MATTERS, OFFICES, identify
from antecede.readers.collecting import Found
from antecede.readers.patents import ops_json
from antecede.sources import clock
from antecede.sources.http import Reply, ServiceError, TryAgain
from antecede.sources.service import Complete, Page, Selection, Service, patent_class, unanswered, without_filter

DATA = "/rest-services/published-data"
ROOT = "ops:world-patent-data"
PAGE, CAP = 100, 2000
TOKEN_MARGIN_SECONDS = 60
THROTTLE_SECONDS = 60
QUOTA_PAUSE_SECONDS = 3600
LAST_SHORT_WO = "2002051230"


class Ops(Service):
    name, title = "ops", "EPO OPS"
    default_address, address_variable = "https://ops.epo.org/3.2", "ANTECEDE_OPS_URL"
    key_variables, needs_key = ("EPO_OPS_KEY", "EPO_OPS_SECRET"), True
    takes = rf"^({'|'.join(sorted(OFFICES - {'XX', 'ZZ'}))})(RE|PP|[DHST])?(\d{{5,}}([A-Z]\d?)?|\d+[A-Z]\d?)$"
    cap = CAP

    def __init__(self) -> None:
        super().__init__()
        self._token, self._token_until = "", 0.0

    def credentials(self) -> str:
        if not self._token or clock.elapsed() >= self._token_until:
            self._token = ""
            basic = b64encode(":".join(self.keys).encode()).decode()
            self.secrets.append(basic)
            grant = {"grant_type": "client_credentials"}
            reply = self.send_once("POST", f"{self.address}/auth/accesstoken", f"Basic {basic}", data=grant)
            if reply.status in (400, 401):
                raise ServiceError(f"EPO OPS does not accept {' and '.join(self.key_variables)}")
            granted = self.parsed(reply)
            self._token = granted["access_token"]
            self._token_until = clock.elapsed() + int(granted["expires_in"]) - TOKEN_MARGIN_SECONDS
            self.secrets.append(self._token)
        return f"Bearer {self._token}"

    def heed(self, reply: Reply, url: str) -> None:
        self.pause(reply.seconds("Retry-After") / 1000)  # here it is in milliseconds
        allowance = "search" if "/search/" in url else "retrieval"
        throttle = re.search(rf"\b{allowance}=(\w+):(\d+)", reply.headers.get("X-Throttling-Control", ""))
        if throttle:
            self.pause(THROTTLE_SECONDS / max(1, int(throttle[2])))
        reason = reply.headers.get("X-Rejection-Reason", "")
        if reply.status == 403 and "QuotaPer" in reason:
            self.pause(QUOTA_PAUSE_SECONDS)
            period = "week" if "Week" in reason else "hour"
            raise ServiceError(f"the EPO OPS quota for this {period} is spent; sync again when it is over")
        if reply.status == 403 and ("Throttling" in reason or (throttle and throttle[1] == "black")):
            raise TryAgain(str(self.error(reply)))
        expired = reply.status == 401 or (reply.status in (400, 403) and re.search(rb"(?i)access.?token", reply.body))
        if expired and self._token:
            self._token = ""
            raise TryAgain(str(self.error(reply)))

    def is_empty(self, reply: Reply) -> bool:
        return reply.status == 404 and reply.says("SERVER.EntityNotFound")

    def check(self, selection: Selection) -> None:
        without_filter(selection)
        _cql(selection)

    def page(self, selection: Selection, first: date, last: date, cursor: str | None) -> Page:
        start = int(cursor or 0)
        query = f'{_cql(selection)} and pd within "{first:%Y%m%d} {last:%Y%m%d}"'
        hits = {"X-OPS-Range": f"{start + 1}-{start + PAGE}"}
        reply = self.json("GET", f"{DATA}/search/biblio", params={"q": query}, headers=hits)
        search = reply and reply[ROOT]["ops:biblio-search"]
        total = 0 if reply is None else int(search["@total-result-count"])
        records = _documents(search["ops:search-result"]) if start < total else []
        return Page(records, total, str(start + PAGE) if start + PAGE < min(total, CAP) else None)

    def read(self, records: list[Any], complete: Complete | None = None) -> Iterable[Found]:
        return ops_json.found({"exchange-documents": {"exchange-document": records}}, self.title)

    def _look_up(self, keys: list[str]) -> Iterable[Found]:
        """By kind code where there is one; else, since citations often have it wrong, by the number alone."""
        exact = [".".join(parts) for parts in map(_docdb, keys) if parts[2]]
        found = self._biblio("docdb", exact)
        rest = map(_docdb, unanswered(keys, found))
        loose = [office + serial for office, serial, kind in rest if not kind or office not in KIND_MATTERS]
        return found + self._biblio("epodoc", loose)

    def _biblio(self, form: str, numbers: list[str]) -> list[Found]:
        if not numbers:
            return []
        path, plain = f"{DATA}/publication/{form}/biblio", {"Content-Type": "text/plain"}
        reply = self.json("POST", path, content=",".join(numbers), headers=plain)
        return [] if reply is None else list(self.read(_documents(reply[ROOT])))


def _cql(selection: Selection) -> str:
    query = selection.query
    if query and not re.search(r'[=<>"]|\b(within|any|all) ', query):
        query = f'ta all "{query}"'
    groups = (re.sub(r"^(\w{4}\d+)$", r"\1/00", patent_class(code)) for code in selection.classes)
    classes = " or ".join(f"cpc=/low {group}" for group in groups)
    return " and ".join(f"({part})" for part in (query, classes) if part)


def _documents(parent: Any) -> list[Any]:
    """An unknown number comes back as a document too, with the status "not found"."""
    groups = _listed(parent["exchange-documents"])
    documents = (document for group in groups for document in _listed(group["exchange-document"]))
    return [document for document in documents if document.get("@status") != "not found"]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _docdb(key: str) -> tuple[str, str, str]:
    """Office, number and kind code as the EPO spells them."""
    number = identify(key).number
    office, serial = number[:2], number[2:]
    if office == "US":
        serial = re.sub(r"^(20\d\d)0(\d{6})$", r"\1\2", serial)
    elif office == "WO" and len(serial) == 10 and serial < "2004":
        serial = serial[2:4] + (serial[5:] if serial <= LAST_SHORT_WO else serial[4:])
    return office, serial, key.removeprefix(number)
