"""Following a search through time.

Services say when a record was published, not when it reached them. So each round reads the recent weeks again, and
the older years are gone through once at the start and again every month. Both are stacks of date windows.
"""

from datetime import date, timedelta
from typing import TypedDict

from antecede.documents import Rejection
from antecede.sources import clock
from antecede.sources.http import Refused, ServiceError
from antecede.sources.service import Fetched, Page, Service, ids_in
from antecede.syncing.intake import Intake
from antecede.syncing.memory import Subscription

EARLIEST = "1800-01-01"
OVERLAP_DAYS = 30
SWEEP_EVERY_DAYS = 30


class Window(TypedDict):
    first: str
    last: str
    cursor: str | None
    done: int
    """How many records of the cursor's page are stored."""


class Search:
    def __init__(self, service: Service, subscription: Subscription, intake: Intake, limit: int) -> None:
        self._service, self._subscription, self._intake, self._left = service, subscription, intake, limit
        self._since = subscription.since or EARLIEST

    def follow(self) -> bool:
        """Fetch what is new, then what is older, and say whether that was all of it."""
        position, today = self._subscription.position, str(clock.today())
        if not position:
            position.update(recent=[], older=[], reached=today, swept=None)
        resumed = bool(position["recent"])
        self._walk(position["recent"], recent=True)
        if not position["recent"] and not (resumed and position["reached"] == today):
            position["recent"] += self._windows(_moved(min(position["reached"], today), -OVERLAP_DAYS), today)
            position["reached"] = today
            if not position["older"] and (not position["swept"] or self._sweep_is_due(today)):
                position["older"] += self._windows(self._since, _moved(today, -OVERLAP_DAYS - 1))
                position["swept"] = today
            self._walk(position["recent"], recent=True)
        if position["older"]:
            position["swept"] = today  # the month counts from the end of a long load
            self._walk(position["older"], recent=False)
        return not position["recent"] and not position["older"]

    def _sweep_is_due(self, today: str) -> bool:
        return _moved(self._subscription.position["swept"], SWEEP_EVERY_DAYS) <= today

    def _windows(self, first: str, last: str) -> list[Window]:
        first = max(first, self._since)
        return [Window(first=first, last=last, cursor=None, done=0)] if first <= last else []

    def _walk(self, windows: list[Window], recent: bool) -> None:
        stale = True  # a cursor from an earlier round may have expired
        while windows and self._left > 0:
            window = windows[-1]
            try:
                page = self._page(window)
            except Refused:
                if not (stale and window["cursor"]):
                    raise
                window["cursor"], window["done"] = None, 0
                continue
            stale = False
            cap = self._service.cap
            if cap and page.total > cap and window["first"] < window["last"]:
                windows[-1:] = self._split(window, cap / page.total)
            elif self._read(page, window, recent):
                self._turn(page, windows)

    def _page(self, window: Window) -> Page:
        first, last = date.fromisoformat(window["first"]), date.fromisoformat(window["last"])
        with self._service.understanding():
            page = self._service.page(self._subscription.selection, first, last, window["cursor"])
        if page.next and page.next == window["cursor"]:
            raise ServiceError(f"{self._service.title} gives the same page again and again")
        return page

    def _split(self, window: Window, share: float) -> list[Window]:
        """Hits crowd towards the present, so the newer part, which is read first, is made smaller than its share."""
        days = (date.fromisoformat(window["last"]) - date.fromisoformat(window["first"])).days
        cut = _moved(window["last"], -int(days * max(share / 2, 0.05)))
        return self._windows(window["first"], _moved(cut, -1)) + self._windows(cut, window["last"])

    def _read(self, page: Page, window: Window, recent: bool) -> bool:
        """False if the limit came before the end of the page."""
        while window["done"] < len(page.records):
            if self._left <= 0:
                return False
            with self._service.understanding():
                records = page.records[window["done"] :][: min(self._left, self._service.at_once)]
                found = list(self._service.read(records, lambda ids: self._intake.held(ids, "claims")))
            # Or a busy month, read again in every round, would use up the limit before anything new is reached.
            self._left -= min(len(records), self._lacking(found)) if recent else len(records)
            window["done"] += len(records)
            self._intake.take(found)
        return True

    def _turn(self, page: Page, windows: list[Window]) -> None:
        window, cap = windows[-1], self._service.cap
        window["cursor"], window["done"] = page.next, 0
        missed = []
        if not page.next:
            windows.pop()
            if cap and page.total > cap:
                cause = f"it has {page.total:,} hits or more, and only {cap:,} are given: narrow the search"
                missed.append(Rejection(self._service.title, f"{window['first']} to {window['last']}", cause))
        self._intake.take(missed)

    def _lacking(self, found: list[Fetched]) -> int:
        ids = {own for own, _ in ids_in(found)}
        return len(ids - self._intake.held(list(ids)))


def _moved(day: str, days: int) -> str:
    return str(date.fromisoformat(day) + timedelta(days))
