"""The novelty command."""

from typing import TYPE_CHECKING, Annotated, Any

from rich.table import Table
from typer import Option

from antecede.cli.filters import with_filters
from antecede.cli.options import CorpusArgument, Format, FormatOption, Output, Values
from antecede.cli.terminal import emit, note, opened, show, text

if TYPE_CHECKING:
    import polars as pl

DateOption = Annotated[
    str | None,
    Option(
        metavar="filing|priority|publication|year", help="What dates a patent; by default the first that most have."
    ),
]
WithinOption = Annotated[bool, Option("--within", help="Compare only with documents that pass the filters too.")]

SHOWN_ROWS = 20
_SHOWN = {
    "nearest_distance": ("Distance", "{:.3f}"),
    "backward_similarity": ("Backward", "{:,.2f}"),
    "forward_similarity": ("Forward", "{:,.2f}"),
    "similarity_ratio": ("Ratio", "{:,.2f}"),
    "new_words": ("New words", "{:,}"),
    "new_pairs": ("New pairs", "{:,}"),
}


@with_filters()
def novelty(
    corpus: CorpusArgument,
    date: DateOption = None,
    back: Annotated[int, Option(metavar="YEARS", help="The window before a document's year.")] = 5,
    forward: Annotated[int, Option(metavar="YEARS", help="The window after it.")] = 5,
    measure: Annotated[str, Option(metavar="tfidf|cosine", help="Sum over terms, or the encoder's vectors.")] = "tfidf",
    only: Annotated[Values, Option(metavar="nearest|similarity|words", help="Work out only these parts.")] = None,
    within: WithinOption = False,
    format: FormatOption = Format.table,
    output: Output = None,
    **filters: Any,
) -> None:
    """Measure how new each document was, and how much followed it.

    Filters choose the rows. Each is compared with the whole corpus.
    """
    from antecede.analysis import novelty as job
    from antecede.analysis.provenance import record_of

    with opened(corpus, output) as source:
        table = job.novelty(
            source,
            date=date,
            back=back,
            forward=forward,
            measure=measure,
            only=only,
            within=within,
            **filters,
        )
    about = record_of(table)
    emit([table], format, output, _highest, about)
    note(f"{len(table):,} documents. Date: {about['date_field']}, from {about['first_year']} to {about['last_year']}.")


def _highest(table: pl.DataFrame) -> None:
    shown = {name: style for name, style in _SHOWN.items() if name in table.columns}
    order = [name for name in ("similarity_ratio", "nearest_distance", "new_pairs") if name in shown]
    view = Table(box=None, header_style="underline", pad_edge=False)
    view.add_column("Document", overflow="fold", style="cyan")
    for heading in ("Year", *(heading for heading, _ in shown.values())):
        view.add_column(heading, justify="right")
    for row in table.sort(order, descending=True, nulls_last=True, maintain_order=True).head(SHOWN_ROWS).to_dicts():
        figures = ("-" if row[name] is None else style.format(row[name]) for name, (_, style) in shown.items())
        view.add_row(text(row["id"]), text(row["year"] or "-"), *figures)
    show(view)
    if len(table) > SHOWN_ROWS:
        note(f"These are the {SHOWN_ROWS} highest. -o FILE or --format gives every row and column.")
