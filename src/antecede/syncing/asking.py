"""What the user asks to follow, checked before anything is sent."""

import os
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from antecede.documents.dates import PartialDate
from antecede.documents.ids import identify, with_office
from antecede.errors import InputError
from antecede.search.filters import valid_text
from antecede.sources import SERVICES, clock
from antecede.sources.service import Selection
from antecede.syncing.memory import FOLDER, Subscription

LONGEST_QUERY = 4_000


def subscription_to(
    source: str | os.PathLike[str] | None,
    query: str | None,
    classes: Sequence[str],
    filter: str | None,
    ids: Sequence[str] | None,
    since: str | date | None,
    limit: int | None,
) -> Subscription | None:
    """None if nothing new is asked for."""
    if limit is not None and limit < 1:
        raise InputError("the limit must be 1 or more")
    selection = Selection(_line(query), tuple(sorted({_line(code) for code in _several(classes)})), _line(filter))
    searching = query is not None or filter is not None or bool(classes)
    if since is not None and not searching:
        raise InputError("a date to start from needs a query or a class")
    if source not in SERVICES:
        if searching or ids is not None:
            raise InputError(f"name the service to ask: {', '.join(SERVICES)}")
        return None if source is None else Subscription(FOLDER, folder=_folder(source))
    if ids is not None:
        if searching:
            raise InputError("give either a search or a list of ids")
        return Subscription(str(source), ids=_public_keys(str(source), _several(ids)), limit=limit)
    if not searching:
        return None
    if selection == Selection() or "" in selection.classes:
        raise InputError("the query is empty")
    start = None if since is None else PartialDate.parse(since).first_day
    if start and start > clock.today():
        raise InputError(f"{since} is in the future")
    return Subscription(str(source), selection, since=str(start) if start else None, limit=limit)


def _several(values: Sequence[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else values


def _line(text: str | None) -> str:
    if len(text or "") > LONGEST_QUERY:
        raise InputError(f"a query goes to the service, and may have up to {LONGEST_QUERY:,} characters")
    return " ".join(valid_text(text or "").split())


def _folder(source: str | os.PathLike[str]) -> str:
    folder = Path(source).expanduser()
    if not os.fspath(source) or not folder.is_dir():
        raise InputError(f"{os.fspath(source)!r} is neither a folder nor one of {', '.join(SERVICES)}")
    return str(folder.resolve())


def _public_keys(service: str, spellings: Sequence[str]) -> list[str]:
    """Refuses the whole list for one id that could be the user's own, and so must not leave the machine."""
    takes, keys = re.compile(SERVICES[service].takes), set()
    for spelling in map(_line, spellings):
        tries = (spelling, with_office(spelling) or spelling, f"openalex:{spelling}")
        if not (key := next((key for key in (identify(one).key for one in tries) if takes.search(key)), None)):
            raise InputError(f"{spelling[:80]!r} is not an id that {service} can look up; nothing was sent")
        keys.add(key)
    if not keys:
        raise InputError("the list of ids is empty")
    return sorted(keys)
