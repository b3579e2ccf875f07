"""Fetching a list of ids, and asking now and then for those that the service lacked."""

from collections.abc import Iterator, Sequence
from datetime import date

from antecede.sources import clock
from antecede.sources.service import Fetched, Service, unanswered
from antecede.syncing.intake import Intake
from antecede.syncing.memory import Subscription

ASK_AGAIN_DAYS = 7


def follow_list(service: Service, subscription: Subscription, intake: Intake, limit: int | None) -> bool:
    """True if every id has been asked for."""
    position, today = subscription.position, clock.today()
    if not position:
        position.update(waiting=list(subscription.ids), missing=[], asked=str(today))
    if not position["waiting"] and (today - date.fromisoformat(position["asked"])).days >= ASK_AGAIN_DAYS:
        position.update(waiting=position["missing"], missing=[])
    for keys, found, missing in looked_up(service, position["waiting"][:limit]):
        del position["waiting"][: len(keys)]
        position["missing"] += missing
        position["asked"] = str(today)
        intake.outcome.not_found += missing
        intake.take(found)
    return not position["waiting"]


def looked_up(service: Service, keys: Sequence[str]) -> Iterator[tuple[list[str], list[Fetched], list[str]]]:
    """For each request's worth: the ids, what came, and the ids for which nothing did."""
    for start in range(0, len(keys), service.at_once):
        part = list(keys[start : start + service.at_once])
        found = service.look_up(part)
        yield part, found, unanswered(part, found)
