"""The search command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import antecede
from antecede.cli.filters import with_filters
from antecede.cli.options import CorpusArgument, Format, FormatOption, ReportOutput, Values
from antecede.cli.terminal import emit, note, opened, save, show
from antecede.cli.terminal import text as as_text
from antecede.errors import InputError
from antecede.files import is_page

if TYPE_CHECKING:
    from antecede.search.jobs import Report


@with_filters()
def search(
    corpus: CorpusArgument,
    text: Annotated[Values, Argument(metavar="[TEXT]", help="The invention, in any number of words.")] = None,
    like: Annotated[
        str | None, Option(metavar="ID", help="Prior art for a stored document, before its own date.")
    ] = None,
    file: Annotated[Path | None, Option(metavar="DRAFT", help="Read the invention from a file.")] = None,
    batch: Annotated[Path | None, Option(metavar="QUERIES", help="A table of id and title/abstract or text.")] = None,
    top: Annotated[int, Option(metavar="N", help="How many families to list.")] = 10,
    any_date: Annotated[bool, Option("--any-date", help="With --like, apply no cut-off.")] = False,
    relevant: Annotated[Values, Option(metavar="ID", help="Refine the search toward this document.")] = None,
    not_relevant: Annotated[Values, Option(metavar="ID", help="Leave this out, and refine away from it.")] = None,
    ranking: Annotated[str, Option(metavar="learned|vector|keyword")] = "learned",
    every_member: Annotated[bool, Option("--every-member", help="List each member of a family.")] = False,
    format: FormatOption = Format.table,
    output: ReportOutput = None,
    **filters: Any,
) -> None:
    """Find prior art, with the reasons for each hit.

    Filters repeat, and work without a query.
    """
    from antecede.cli import views

    options: dict[str, Any] = {
        "top": top,
        "ranking": ranking,
        "every_member": every_member,
        **filters,
    }
    if batch and (text or like or file or relevant or not_relevant):
        raise InputError("--batch takes its queries from the table; give no other query")
    with opened(corpus, output, report=not batch) as source:
        if batch:
            count = emit(source.stream_batch(batch, **options), format, output, views.hits)
            if before := filters["before"]:
                note(f"Cut-off: published before {before}")
        else:
            options |= {"any_date": any_date, "relevant": relevant, "not_relevant": not_relevant}
            options |= {"text": " ".join(text) if text else None, "like": like, "file": file}
            if output and is_page(output):
                save(page := antecede.prior_art(source, **options), output)
                count = len(page.hits)
            else:
                present(report := source.report(**options), format, output)
                count = len(report.hits)
    if not count:
        note("No document matches the query and its filters.", "")


def present(report: Report, format: Format = Format.table, output: Path | None = None) -> None:
    from antecede.cli import views

    if report.cutoff:
        statement = f"Cut-off: published before {report.cutoff}"
        if format is Format.table and not output:
            show(as_text(statement, "bold"))
        else:
            note(statement)
    emit([report.hits], format, output, views.hits)
    views.missing(report)
