"""The map command."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from antecede.cli.filters import with_filters
from antecede.cli.options import CorpusArgument, Format, FormatOption, ReportOutput, Values
from antecede.cli.terminal import emit, note, opened, save, show, text

if TYPE_CHECKING:
    import polars as pl

    from antecede.analysis.map import Map
    from antecede.analysis.report import Report

ClusterCount = Annotated[int | None, Option(metavar="N", help="How many clusters; by default, more for more families.")]
Seed = Annotated[int, Option(metavar="N", help="Another number gives other clusters.")]
TREND_STYLES = {"rising": "green", "fading": "red"}
PRINTED_ROWS = 200


@with_filters()
def map_(
    corpus: CorpusArgument,
    like: Annotated[Values, Option(metavar="ID", help="Grow the landscape from this document. It repeats.")] = None,
    size: Annotated[int | None, Option(metavar="N", help="How many families to grow it to.")] = None,
    clusters: ClusterCount = None,
    measure: Annotated[str | None, Option(metavar="NAME", help="Lay out a small set by MDS of this measure.")] = None,
    seed: Seed = 0,
    table: Annotated[str | None, Option(metavar="documents|clusters|trends", help="Which table to give.")] = None,
    format: FormatOption = Format.table,
    output: ReportOutput = None,
    **filters: Any,
) -> None:
    """Map a field as named clusters, with their trends.

    -o FILE.html writes the interactive map.
    """
    from antecede.analysis.map import Map, map

    Map.check_table(table)
    with opened(corpus, output, report=True) as source:
        result = map(
            source,
            like=like,
            size=size,
            clusters=clusters,
            measure=measure,
            seed=seed,
            **filters,
        )
        present(result, table, format, output, lambda: _overview(result))


def present(
    result: Report, table: str | None, format: Format, output: Path | None, overview: Callable[[], None]
) -> None:
    if output:
        save(result, output, table)
    elif table or format is not Format.table:
        emit([result.table(table)], format, None, draw)
    else:
        overview()
        note("-o FILE.html writes the report.")


def draw(frame: pl.DataFrame) -> None:
    from rich.table import Table

    table = Table(box=None, header_style="underline", pad_edge=False)
    for name, dtype in frame.schema.items():
        table.add_column(name.replace("_", " ").capitalize(), justify="right" if dtype.is_numeric() else "left")
    for row in frame.head(PRINTED_ROWS).rows(named=True):
        table.add_row(*(text(_cell(name, value), TREND_STYLES.get(str(value), "")) for name, value in row.items()))
    show(table)
    if len(frame) > PRINTED_ROWS:
        note(f"{len(frame) - PRINTED_ROWS:,} more rows; --format csv or -o FILE gives them all.")


def _cell(name: str, value: object) -> object:
    if isinstance(value, float):
        return f"{value:.1%}" if name.endswith("share") else f"{value:.2f}"
    return "; ".join(value) if isinstance(value, list) else value


def _overview(result: Map) -> None:
    years = result.years
    change = ("earlier_share", "recent_share", "trend") if years and years.recent else ()
    draw(result.clusters.select("cluster", "cluster_name", "families", *change))
    if years and years.recent:
        earlier, recent = (f"{period[0]} to {period[-1]}" for period in (years.earlier, years.recent))
        incomplete = " Later years look incomplete." * (years.last > years.last_complete)
        note(f"Earlier is {earlier}, and recent is {recent}.{incomplete}")
    elif years:
        note("There are too few complete years to tell a trend.")
