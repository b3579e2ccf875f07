"""The command that keeps a corpus up to date."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo

from antecede.cli.options import CorpusArgument, Format, FormatOption, ModelOption, Output, PrecisionOption
from antecede.cli.terminal import emit, note, opened, printable
from antecede.errors import AntecedeError, InputError

if TYPE_CHECKING:
    import polars as pl

    from antecede.syncing import Outcome

SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
SHOWN = 10


def sync(
    corpus: CorpusArgument,
    source: Annotated[
        str | None, Argument(metavar="[SOURCE]", help="openalex, semantic-scholar, ops, uspto, or a folder to watch.")
    ] = None,
    query: Annotated[str | None, Option(metavar="TEXT", help="A search, which is sent to the service.")] = None,
    classes: Annotated[
        list[str] | None, Option("--class", metavar="CODE", help="A CPC class, OpenAlex topic or field of study.")
    ] = None,
    filter: Annotated[str | None, Option(metavar="NAME:VALUE", help="OpenAlex's own filters.")] = None,
    id: Annotated[list[str] | None, Option(metavar="ID", help="A publication number, DOI or other public id.")] = None,
    ids: Annotated[Path | None, Option(metavar="FILE", help="A text file of such ids, one a line.")] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="Only what was published from then on.")] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Records in one round; 1,000 for a search.")] = None,
    cited: Annotated[bool, Option("--cited", help="Fetch what the corpus cites but lacks.")] = False,
    every: Annotated[str | None, Option(metavar="TIME", help="Keep running: a round every 30m, 24h or 7d.")] = None,
    listing: Annotated[bool, Option("--list", help="Print what the corpus follows.")] = False,
    forget: Annotated[list[int] | None, Option(metavar="NUMBER", help="Stop following this one of the list.")] = None,
    model: ModelOption = None,
    precision: PrecisionOption = None,
    defer_vectors: Annotated[bool, Option("--defer-vectors", help="Stop once the text is searchable.")] = False,
    format: FormatOption = Format.table,
    output: Output = None,
) -> None:
    """Fetch documents from a service or a folder, and keep them up to date.

    The corpus remembers each SOURCE and its position. With no SOURCE, fetch what is new from all of them.
    """
    from antecede import syncing

    asked: dict[str, Any] = {"query": query, "classes": classes or (), "filter": filter, "since": since}
    asked |= {"ids": _ids(id, ids), "limit": limit, "cited": cited, "every": _seconds(every)}
    if listing or forget:
        if source or any(asked.values()):
            raise InputError("--list and --forget fetch nothing, so they take no source and no search")
        with opened(corpus, output) as target:
            if forget:
                syncing.unsubscribe(target, *forget)
                note(f"forgot {', '.join(map(str, forget))}; the documents stay")
            if listing:
                emit([syncing.subscriptions(target)], format, output, _print_subscriptions)
        return
    if output or format is not Format.table:
        raise InputError("--format and --output go with --list")
    asked |= {"model": model, "precision": precision, "defer_vectors": defer_vectors}
    with opened(corpus, create=True) as target:
        for outcomes in syncing.rounds(target, source, **asked):
            target.progress("", 0, 0)
            failures = [failure for outcome in outcomes for failure in _report(outcome)]
            for failure in failures if every else failures[:-1]:
                note(f"error: {failure}", "red")
            if failures and not every:
                raise AntecedeError(failures[-1])


def _seconds(every: str | None) -> float | None:
    if every is None:
        return None
    found = re.fullmatch(r"(\d{1,4}(?:\.\d+)?) ?([smhd])", every.strip().lower(), re.ASCII)
    if not found or not float(found[1]):
        raise InputError(f"{every!r} is not a length of time: write it like 90s, 30m, 24h or 7d")
    return float(found[1]) * SECONDS[found[2]]


def _ids(typed: list[str] | None, file: Path | None) -> list[str] | None:
    if file is None:
        return typed or None
    from antecede.readers.text import TextFile

    try:
        listed = [spelling for line in TextFile.at(file, str(file)).lines() if (spelling := line.strip().strip('"'))]
    except UnicodeError as error:
        raise InputError(f"{file} mixes encodings: save it again as UTF-8") from error
    return [*(typed or ()), *listed[1 if listed and not re.search(r"\d", listed[0]) else 0 :]]  # less a header


def _report(outcome: Outcome) -> list[str]:
    """Print what was done, and return what went wrong."""
    done = outcome.summary
    if not outcome.error or done.added or done.updated:
        counts = f"{done.added:,} added, {done.updated:,} updated, {done.unchanged:,} unchanged"
        echo(printable(f"{outcome.name}: {counts}, {len(done.rejections):,} rejected"))
    for rejection in done.rejections[:SHOWN]:
        note(f"rejected: {rejection}", "red")
    if missing := outcome.not_found:
        named = ", ".join(missing[:SHOWN]) + (", ..." if len(missing) > SHOWN else "")
        note(f"note: {outcome.name}: {len(missing):,} not found: {named}", "yellow")
    if outcome.stopped_at:
        note(f"note: stopped at the limit of {outcome.stopped_at:,}; sync again to go on, or raise --limit", "yellow")
    causes = [done.rejections and f"{len(done.rejections):,} rejected; all others are stored", outcome.error]
    return [f"{outcome.name}: {cause}" for cause in causes if cause]


def _print_subscriptions(rows: pl.DataFrame) -> None:
    for row in rows.iter_rows(named=True):
        details = [
            row["since"] and f"since {row['since']}",
            row["limit"] and f"{row['limit']:,} a round",
            row["synced"] and f"synced {row['synced']}",
            "up to date" if row["up_to_date"] else "more to fetch",
        ]
        echo(printable(f"{row['number']}  {row['source']}  {row['follows']}  ({', '.join(filter(None, details))})"))
    if not len(rows):
        note("the corpus follows no source")
