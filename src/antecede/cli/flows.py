"""The flows command."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from antecede.cli.filters import with_filters
from antecede.cli.map import ClusterCount, Seed, draw, present
from antecede.cli.novelty import DateOption, WithinOption
from antecede.cli.options import CorpusArgument, Format, FormatOption, ReportOutput
from antecede.cli.terminal import note, opened

if TYPE_CHECKING:
    from antecede.analysis.flow_report import Flows

SHOWN_ROWS = 20


@with_filters()
def flows(
    corpus: CorpusArgument,
    by: Annotated[str, Option(metavar="owner|cluster|kind", help="kind is between science and patents.")] = "owner",
    evidence: Annotated[
        str | None, Option(metavar="citations|similarity", help="By default, each that the corpus allows.")
    ] = None,
    focus: Annotated[str | None, Option(metavar="NAME", help="Only the flows to and from this owner.")] = None,
    neighbours: Annotated[int, Option(metavar="N", help="How many similar earlier families each draws on.")] = 5,
    date: DateOption = None,
    clusters: ClusterCount = None,
    seed: Seed = 0,
    top: Annotated[int, Option(metavar="N", help="How many owners or clusters the report draws.")] = 12,
    within: WithinOption = False,
    table: Annotated[str | None, Option(metavar="NAME", help="Which table: flows, totals, years or links.")] = None,
    format: FormatOption = Format.table,
    output: ReportOutput = None,
    **filters: Any,
) -> None:
    """Trace knowledge between owners, clusters, or science and patents.

    Filters choose the documents that draw on earlier work, which may be any in the corpus.
    """
    from antecede.analysis import flows as job
    from antecede.analysis.flow_report import Flows

    Flows.check_table(table)
    with opened(corpus, output, report=True) as source:
        result = job.flows(
            source,
            by=by,
            evidence=evidence,
            focus=focus,
            neighbours=neighbours,
            date=date,
            clusters=clusters,
            seed=seed,
            top=top,
            within=within,
            **filters,
        )
        present(result, table, format, output, lambda: _overview(result))
    for name in ("citations", "similarity"):
        if count := result.about.get(f"links_by_{name}"):
            unknown = result.about[f"unattributed_by_{name}"]
            note(f"{count:,} links by {name}" + (f", {unknown:,} of them with no known {by}." if unknown else "."))
    if result.about["date_field"]:
        note(f"Date: {result.about['date_field']}.")


def _overview(result: Flows) -> None:
    table = result.flows
    if result.about["by"] != "kind":
        table = table.filter(table["source"] != table["target"])
    names = ["source", "target", "citations", "citations_lift", "similarity", "similarity_lift"]
    draw(table.select(name for name in names if table[name].count() or table.is_empty()).head(SHOWN_ROWS))
    if len(table) < len(result.flows) or len(table) > SHOWN_ROWS:
        note(
            f"The largest between different sides, of {len(result.flows):,} flows; -o FILE or --format gives them all."
        )
