"""The overlap command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from antecede.cli.filters import with_filters
from antecede.cli.options import CorpusArgument, Format, FormatOption, ReportOutput
from antecede.cli.terminal import opened


@with_filters(but=("before",))
def overlap(
    corpus: CorpusArgument,
    file: Annotated[Path | None, Option(metavar="PRODUCT", help="A description of the product.")] = None,
    like: Annotated[str | None, Option(metavar="ID", help="Take a stored document as the product.")] = None,
    top: Annotated[int, Option(metavar="N", help="How many grants, and how many applications, to list.")] = 10,
    format: FormatOption = Format.table,
    output: ReportOutput = None,
    **filters: Any,
) -> None:
    """Screen a product against others' independent claims."""
    from antecede.analysis.overlap import overlap as find_overlap
    from antecede.cli import claim_views

    with opened(corpus, output, report=True) as source:
        result = find_overlap(
            source,
            like=like,
            file=file,
            top=top,
            **filters,
        )
    claim_views.overlap(result, format, output)
