"""A round of syncing: every chosen subscription in turn, each failing on its own."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import date
from functools import cache, partial
from typing import Any

from antecede.corpus import Corpus, Location
from antecede.encoder import Precision
from antecede.errors import CorpusError, InputError
from antecede.sources import SERVICES, clock
from antecede.sources.service import Service
from antecede.syncing.asking import subscription_to
from antecede.syncing.cited import fetch_cited
from antecede.syncing.folders import follow_folder
from antecede.syncing.id_lists import follow_list
from antecede.syncing.intake import Intake, Outcome
from antecede.syncing.memory import FOLDER, Subscription, remember, remembered
from antecede.syncing.searches import Search

DEFAULT_LIMIT = 1_000


def sync(corpus: Corpus, source: str | os.PathLike[str] | None = None, **options: Any) -> list[Outcome]:
    """Follow a service or a folder from now on or, with no source, bring all that is followed up to date.

    The options are those of `rounds`. A source that fails does not raise: its outcome has an `error`.
    """
    return [outcome for outcomes in rounds(corpus, source, every=None, **options) for outcome in outcomes]


def rounds(
    corpus: Corpus,
    source: str | os.PathLike[str] | None = None,
    *,
    every: float | None = None,
    query: str | None = None,
    classes: Sequence[str] = (),
    filter: str | None = None,
    ids: Sequence[str] | None = None,
    since: str | date | None = None,
    limit: int | None = None,
    cited: bool = False,
    model: Location | None = None,
    precision: Precision | None = None,
    defer_vectors: bool = False,
) -> Iterator[list[Outcome]]:
    """The outcomes of one round, or of one `every` so many seconds, without end."""
    new = subscription_to(source, query, classes, filter, ids, since, limit)
    service = source if isinstance(source, str) and source in SERVICES else None
    if not new and not corpus.store.exists():
        raise CorpusError(f"there is no corpus at {corpus.name}; give a source and a query to create one")
    with ExitStack() as connections:
        work = _Work(corpus, connections, new, service, limit, cited, {"model": model, "precision": precision})
        if service:
            connected = work.connect(service)
            if new:
                connected.check(new.selection)
        if not cited and not work.chosen():
            at = f" at {service}" if service else ""
            raise InputError(f"{corpus.name} follows nothing{at} yet; give a source and a query, a class or ids")
        while True:
            started = clock.elapsed()
            yield work.round(defer_vectors)
            if every is None:
                return
            clock.sleep(max(0, started + every - clock.elapsed()))


class _Work:
    def __init__(
        self,
        corpus: Corpus,
        connections: ExitStack,
        new: Subscription | None,
        service: str | None,
        limit: int | None,
        cited: bool,
        options: dict[str, Any],
    ) -> None:
        self._corpus, self._new, self._service = corpus, new, service
        self._limit, self._cited, self._options = limit, cited, options
        self._connections = connections
        self.connect = cache(self._connect)  # a service's pace and pauses outlast a round

    def chosen(self) -> list[Subscription]:
        """Read anew for each round, since another process may have changed them."""
        known, new = remembered(self._corpus), self._new
        if not new:
            return [] if self._cited else [one for one in known if self._service in (None, one.source)]
        old = next((one for one in known if one.is_same(new)), replace(new, position={}))
        if new.since and new.since != old.since:
            old = replace(old, since=new.since, position={})
        return [replace(old, limit=new.limit or old.limit)]

    def round(self, defer_vectors: bool) -> list[Outcome]:
        outcomes, rest = [], Outcome(self._corpus.name)
        with rest.catching():
            for subscription in self.chosen():
                outcomes.append(outcome := Outcome(f"{subscription.source} ({subscription.follows})"))
                with outcome.catching():
                    self._follow(subscription, outcome)
            if self._corpus.store.exists():
                if self._cited:
                    usable = [name for name, kind in SERVICES.items() if kind.available()]
                    names = [self._service] if self._service else usable
                    limit = self._limit or DEFAULT_LIMIT
                    outcomes += fetch_cited(self._corpus, names, self.connect, limit, self._options)
                facts = self._corpus.info()
                if not defer_vectors and (facts["awaiting_vectors"] or facts.get("awaiting_passages")):
                    self._corpus.add(**self._options)
        return [*outcomes, rest] if rest.error else outcomes

    def _follow(self, subscription: Subscription, outcome: Outcome) -> None:
        intake = Intake(self._corpus, self._options, outcome, partial(remember, self._corpus, subscription))
        limit, subscription.up_to_date = self._limit or subscription.limit, False
        with intake.storing():
            if subscription.source == FOLDER:
                limit, done = None, follow_folder(subscription, intake)
            elif subscription.ids:
                done = follow_list(self.connect(subscription.source), subscription, intake, limit)
            else:
                limit = limit or DEFAULT_LIMIT
                done = Search(self.connect(subscription.source), subscription, intake, limit).follow()
            subscription.up_to_date, outcome.stopped_at = done, None if done else limit
            subscription.synced = str(clock.today())

    def _connect(self, name: str) -> Service:
        return self._connections.enter_context(closing(SERVICES[name]()))
