"""The neighbours command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from antecede.cli.filters import FILTERS, with_filters
from antecede.cli.options import CorpusArgument, Format, FormatOption, Values
from antecede.cli.terminal import emit, note, opened
from antecede.errors import InputError

_FILTERS = [name.replace("classification", "class") for name in FILTERS]
_OUTPUT = "A folder for a Parquet data set, or a .parquet, .csv, .tsv, .json, .jsonl, .xlsx or .dta file."


@with_filters()
def neighbours(
    corpus: CorpusArgument,
    top: Annotated[int, Option("--top", "-k", metavar="N", help="How many neighbours a document gets.")] = 10,
    source: Annotated[
        Values, Option("--from", metavar="FILTER=VALUE", help="Only these get neighbours, as in kind=patent.")
    ] = None,
    target: Annotated[
        Values, Option("--to", metavar="FILTER=VALUE", help="Only these may be neighbours, as in kind=paper.")
    ] = None,
    earlier: Annotated[bool, Option("--earlier", help="Only older documents may be neighbours.")] = False,
    date: Annotated[
        str | None, Option(metavar="filing|priority|publication|year", help="The date that --earlier goes by.")
    ] = None,
    format: FormatOption = Format.table,
    output: Annotated[Path | None, Option("--output", "-o", metavar="PATH", help=_OUTPUT)] = None,
    **filters: Any,
) -> None:
    """List the nearest documents of every document.

    Its own family and identical texts are left out, and another family counts once. Filters hold for both sides.
    If a run with -o is stopped, the same command finishes it.
    """
    from antecede.analysis import neighbours as job

    options: dict[str, Any] = {
        "top": top,
        "source": _filters("--from", source),
        "target": _filters("--to", target),
        "earlier": earlier,
        "date": date,
        **filters,
    }
    with opened(corpus) as held:
        if output:
            rows = job.write_neighbours(held, output, **options)
        else:
            with job.planned(held, **options) as plan:
                rows = emit(plan.frames(), format, None, None)
    if not rows:
        note("No document has a neighbour: those that pass the filters are its relatives, or not earlier.", "")


def _filters(option: str, pairs: Values) -> dict[str, Any]:
    filters: dict[str, Any] = {}
    for pair in pairs or ():
        name, _, value = pair.partition("=")
        if name not in _FILTERS or not value:
            raise InputError(f"{option} takes FILTER=VALUE with one of {', '.join(_FILTERS)}, not {pair!r}")
        if name in ("before", "after"):
            filters[name] = value
        else:
            filters.setdefault("classification" if name == "class" else name, []).append(value)
    return filters
