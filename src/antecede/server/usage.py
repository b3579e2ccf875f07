"""Each token's rate limit, and the count of its requests."""

import asyncio
import logging
import math
import time
from collections import Counter

from antecede.errors import CorpusError
from antecede.server.refusals import RefusalError
from antecede.server.tokens import Caller, Tokens

log = logging.getLogger(__name__)

SECONDS_BETWEEN_SAVES = 1


class Usage:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._unsaved: Counter[str] = Counter()
        self._allowances: dict[str, tuple[float, float]] = {}

    def spend(self, caller: Caller) -> None:
        """A token may use a minute's requests at once, and earns them back evenly."""
        if caller.token is None or caller.rate is None:
            return
        now = time.monotonic()
        left, then = self._allowances.get(caller.token, (caller.rate, now))
        left = min(caller.rate, left + (now - then) * caller.rate / 60)
        if left < 1:
            wait = math.ceil((1 - left) * 60 / caller.rate)
            raise RefusalError(429, f"this token may make {caller.rate:,} requests a minute", wait)
        self._allowances[caller.token] = left - 1, now
        self._unsaved[caller.token] += 1

    async def save(self) -> None:
        counts, self._unsaved = self._unsaved, Counter()
        try:
            if counts:
                await asyncio.to_thread(self._tokens.count_use, counts)
        except (CorpusError, OSError) as error:
            log.warning("usage is not being counted: %s", error)

    async def keep_saving(self) -> None:
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_SAVES)
            await self.save()
