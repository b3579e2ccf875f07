"""The chart command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from antecede.cli.filters import with_filters
from antecede.cli.options import CorpusArgument, Format, FormatOption, ReportOutput
from antecede.cli.terminal import opened


@with_filters()
def chart(
    corpus: CorpusArgument,
    like: Annotated[str | None, Option(metavar="ID", help="Chart a stored patent, before its own date.")] = None,
    file: Annotated[Path | None, Option(metavar="DRAFT", help="Read the claims from a file.")] = None,
    claim: Annotated[int | None, Option(metavar="N", help="Which claim; the first independent one if none.")] = None,
    top: Annotated[int, Option(metavar="N", help="How many references to chart.")] = 10,
    any_date: Annotated[bool, Option("--any-date", help="With --like, apply no cut-off.")] = False,
    format: FormatOption = Format.table,
    output: ReportOutput = None,
    **filters: Any,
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
            **filters,
        )
    claim_views.chart(result, format, output)
