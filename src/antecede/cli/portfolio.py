"""The portfolio command."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from antecede.cli.filters import with_filters
from antecede.cli.map import ClusterCount, Seed, draw, present
from antecede.cli.options import CorpusArgument, Format, FormatOption, ReportOutput
from antecede.cli.terminal import note, opened, show, text

if TYPE_CHECKING:
    from antecede.analysis.portfolio import Portfolio

TABLES = "clusters, trends, competitors, overlaps, pairs, documents or spellings."


@with_filters(but=("owner", "inventor"))
def portfolio(
    corpus: CorpusArgument,
    owner: Annotated[
        list[str], Option(metavar="NAME", help="Any spelling. Repeat it, or end it in *, to join owners.")
    ],
    top: Annotated[int, Option(metavar="N", help="How many competitors to compare it with.")] = 10,
    clusters: ClusterCount = None,
    seed: Seed = 0,
    table: Annotated[str | None, Option(metavar="NAME", help=f"Which table to give: {TABLES}")] = None,
    format: FormatOption = Format.table,
    output: ReportOutput = None,
    **filters: Any,
) -> None:
    """Show an owner's clusters over time, nearest competitors, overlaps and gaps.

    Filters narrow the field that it is compared with, and its own documents too.
    """
    from antecede.analysis import portfolio as job

    job.Portfolio.check_table(table)
    with opened(corpus, output, report=True) as source:
        result = job.portfolio(
            source,
            owner,
            top=top,
            clusters=clusters,
            seed=seed,
            **filters,
        )
        present(result, table, format, output, lambda: _overview(result))
    note(f"Counted as {result.owner}: {'; '.join(result.spellings['spelling'])}")
    if result.namesakes:
        note(f"Counted as other owners: {'; '.join(result.namesakes[:6])}{'; and more' * (len(result.namesakes) > 6)}")


def _overview(result: Portfolio) -> None:
    show(text(result.owner, "bold"))
    present_in = result.clusters.filter(result.clusters["position"] != "absent")
    draw(present_in.select("cluster_name", "families", "share", "rank", "competitor_families", "position", "trend"))
    if len(result.competitors):
        show("")
        draw(result.competitors.select("rank", "competitor", "families", "closeness", "proximity"))
