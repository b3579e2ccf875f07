"""The twins command."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from antecede.cli.filters import with_filters
from antecede.cli.options import (
    CorpusArgument,
    Format,
    FormatOption,
    Output,
)
from antecede.cli.terminal import emit, note, opened, show, text

if TYPE_CHECKING:
    import polars as pl

PAIRS_SHOWN = 50


@with_filters(but=("before", "after", "kind", "must", "without"))
def twins(
    corpus: CorpusArgument,
    min_confidence: Annotated[float, Option(metavar="P", help="Leave out less likely pairs; 0 keeps all.")] = 0.5,
    top: Annotated[int, Option(metavar="N", help="Papers for each patent, at most.")] = 1,
    format: FormatOption = Format.table,
    output: Output = None,
    **filters: Any,
) -> None:
    """Pair patents with the papers on the same invention. Filters choose the patents."""
    from antecede.analysis import provenance
    from antecede.analysis.twins import twins as find

    with opened(corpus, output) as source:
        pairs = find(
            source,
            min_confidence=min_confidence,
            top=top,
            **filters,
        )
        record = provenance.record_of(pairs)
        emit([pairs], format, output, _table, record)
    note(
        f"{pairs['patent'].n_unique():,} of {record['patents']:,} patents have a match among {record['papers']:,} "
        f"papers, at a confidence of {min_confidence:g} or more"
    )


def _table(pairs: pl.DataFrame) -> None:
    from rich.console import Group
    from rich.table import Table

    if pairs.is_empty():
        return
    table = Table(box=None, header_style="underline", pad_edge=False, padding=(0, 1, 1, 1), expand=True)
    table.add_column("Confidence", justify="right", no_wrap=True)
    for heading in ("Patent", "Paper"):
        table.add_column(heading, overflow="fold", ratio=1)
    for pair in pairs.head(PAIRS_SHOWN).iter_rows(named=True):
        years, people = pair["years_apart"], pair["shared_people"]
        facts = [] if years is None else [f"{abs(years):.1f} years {'before' if years < 0 else 'after'} the filing"]
        facts += [] if people is None else [f"shares {', '.join(people) or 'no inventor'}"]
        table.add_row(
            f"{pair['confidence']:.2f}",
            Group(text(pair["patent"], "bold cyan"), text(pair["patent_title"])),
            Group(text(pair["paper"], "bold cyan"), text(pair["paper_title"]), *(text(fact, "dim") for fact in facts)),
        )
    show(table)
    if len(pairs) > PAIRS_SHOWN:
        note(f"These are the surest {PAIRS_SHOWN} of {len(pairs):,} pairs; -o FILE or --format csv gives all")
