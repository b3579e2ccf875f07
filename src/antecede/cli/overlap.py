"""The overlap command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from antecede.cli import options as given
from antecede.cli.options import CorpusArgument, Format, FormatOption, ReportOutput
from antecede.cli.terminal import opened


def overlap(
    corpus: CorpusArgument,
    file: Annotated[Path | None, Option(metavar="PRODUCT", help="A description of the product.")] = None,
    like: Annotated[str | None, Option(metavar="ID", help="Take a stored document as the product.")] = None,
    top: Annotated[int, Option(metavar="N", help="How many grants, and how many applications, to list.")] = 10,
    after: given.AfterFilter = None,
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
    """Screen a product against others' independent claims."""
    from antecede.analysis.overlap import overlap as find_overlap
    from antecede.cli import claim_views

    with opened(corpus, output, report=True) as source:
        result = find_overlap(
            source,
            like=like,
            file=file,
            top=top,
            after=after,
            kind=kind,
            office=office,
            classification=classification,
            owner=owner,
            inventor=inventor,
            must=must,
            without=without,
        )
    claim_views.overlap(result, format, output)
