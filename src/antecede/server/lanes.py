"""Bounded queues in front of the threads that call the library."""

import asyncio
import json
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from antecede.corpus import Corpus
from antecede.search.jobs import Report
from antecede.search.query import check_text
from antecede.server import limits, notes
from antecede.server.refusals import RefusalError

Noted = tuple[Report, list[str]]

SEARCHES_AT_ONCE = 16


def busy() -> RefusalError:
    return RefusalError(503, "the server is busy; try again shortly", 2)


class Lane:
    """Long work has a lane of its own, so that a search never waits behind it."""

    def __init__(self, threads: int, places: int) -> None:
        self._threads, self._places = ThreadPoolExecutor(threads), places
        self._held: Counter[str] = Counter()

    def waiting(self) -> int:
        return self._held.total()

    async def run[Result](self, user: str, work: Callable[[], Result]) -> Result:
        arrived = time.monotonic()

        def unless_stale() -> Result:
            if time.monotonic() - arrived > limits.WAIT_SECONDS:
                raise busy()
            return work()

        with self._place(user):
            return await asyncio.wrap_future(self._threads.submit(unless_stale))

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    @contextmanager
    def _place(self, user: str) -> Iterator[None]:
        if self._held[user] >= self._places // 2:
            raise RefusalError(429, f"a user may have {self._places // 2} such requests under way", 1)
        if self.waiting() >= self._places:
            raise busy()
        self._held[user] += 1
        try:
            yield
        finally:
            self._held[user] -= 1


class SearchLane(Lane):
    """Searches that are waiting with the same options run as one batch, at a fraction of the cost."""

    def __init__(self, threads: int, places: int) -> None:
        super().__init__(threads, places)
        self._lock = threading.Lock()
        self._texts: dict[tuple[Corpus, str], list[tuple[str, Future[Noted]]]] = {}

    async def search(self, user: str, corpus: Corpus, text: str, options: dict[str, Any]) -> Noted:
        check_text(text)  # now, so that it cannot fail the others of its batch
        key = corpus, json.dumps(options, sort_keys=True)
        answer: Future[Noted] = Future()
        with self._place(user):
            with self._lock:
                self._texts.setdefault(key, []).append((text, answer))
            self._threads.submit(self._search_waiting, key, options)
            return await asyncio.wrap_future(answer)

    def _search_waiting(self, key: tuple[Corpus, str], options: dict[str, Any]) -> None:
        with self._lock:
            waiting = self._texts.pop(key, [])
            if later := waiting[SEARCHES_AT_ONCE:]:
                self._texts[key] = later
        taken = [(text, answer) for text, answer in waiting[:SEARCHES_AT_ONCE] if answer.set_running_or_notify_cancel()]
        if not taken:
            return
        try:
            with notes.collected() as noted:
                reports = key[0].reports([text for text, _ in taken], **options)
        except BaseException as error:  # a panic in Polars is no Exception, and its callers must not wait for ever
            for _, answer in taken:
                answer.set_exception(error)
        else:
            for (_, answer), report in zip(taken, reports, strict=True):
                answer.set_result((report, noted))
