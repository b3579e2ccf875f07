"""The chart command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from antecede.cli import options as given
from antecede.cli.options import CorpusArgument, Format, FormatOption, ReportOutput
from antecede.cli.terminal import opened


def chart(
    corpus: CorpusArgument,
    like: Annotated[str | None, Option(metavar="ID", help="Chart a stored patent, before its own date.")] = None,
    file: Annotated[Path | None, Option(metavar="DRAFT", help="Read the claims from a file.")] = None,
    claim: Annotated[int | None, Option(metavar="N", help="Which claim; the first independent one if none.")] = None,
    top: Annotated[int, Option(metavar="N", help="How many references to chart.")] = 10,
    before: Annotated[str | None, Option(metavar="DATE", help="The cut-off: published strictly earlier.")] = None,
    after: given.AfterFilter = None,
    any_date: Annotated[bool, Option("--any-date", help="With --like, apply no cut-off.")] = False,
    kind: given.KindFilter = None,
    office: given.OfficeFilter = None,
    classification: given.ClassFilter = None,
    owner: given.OwnerFilter = None,
    inventor: given.InventorFilter = None,
    must: given.MustFilter = None,
    without: given.WithoutFilter = None,
    format: FormatOption = Format.table,
    output: ReportOutput = None,
) -> None:
    """Chart a claim's elements against the prior art."""
    from antecede.analysis.chart import chart as make_chart
    from antecede.cli import claim_views

    with opened(corpus, output, report=True) as source:
        result = make_chart(
            source,
            like=like,
            file=file,
            claim=claim,
            top=top,
            any_date=any_date,
            before=before,
            after=after,
            kind=kind,
            office=office,
            classification=classification,
            owner=owner,
            inventor=inventor,
            must=must,
            without=without,
        )
    claim_views.chart(result, format, output)
