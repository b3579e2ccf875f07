"""The evaluate command."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rich import box
from rich.table import Table
from rich.text import Text
from typer import Option

from antecede.cli.options import CorpusArgument, Format, FormatOption, Output
from antecede.cli.terminal import emit, opened, show, text

if TYPE_CHECKING:
    import polars as pl


def evaluate(
    corpus: CorpusArgument,
    protocol: Annotated[
        str | None,
        Option(metavar="NAME", help="cutoff (the default), prior-art, candidates, biserial, twins or judgments."),
    ] = None,
    measure: Annotated[
        list[str] | None, Option(metavar="NAME", help="A measure to judge, such as tfidf or oasis. Repeats.")
    ] = None,
    pairs: Annotated[Path | None, Option(metavar="FILE", help="For twins: a table of patent and paper.")] = None,
    qrels: Annotated[Path | None, Option(metavar="FILE", help="Your own judgments, in TREC format.")] = None,
    queries: Annotated[
        Path | None, Option(metavar="FILE", help="The judged queries' texts, unless they are stored documents.")
    ] = None,
    sample: Annotated[int | None, Option(metavar="N", help="Draw at most this many queries.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Fixes every draw.")] = 0,
    run: Annotated[Path | None, Option(metavar="FOLDER", help="Write each method's run in TREC format.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the results as .png, .pdf or .svg.")] = None,
    per_query: Annotated[Path | None, Option(metavar="FILE", help="Write each query's figures to a table.")] = None,
    format: FormatOption = Format.table,
    output: Output = None,
) -> None:
    """Judge search and similarity measures against citations, or against your own answers."""
    import antecede

    with opened(corpus, output) as source:
        results = antecede.evaluate(
            source,
            protocol,
            measures=measure or (),
            pairs=pairs,
            qrels=qrels,
            queries=queries,
            sample=sample,
            seed=seed,
            run=run,
            plot=plot,
            per_query=per_query,
        )
    emit([results], format, output, _view)


def _view(results: pl.DataFrame) -> None:
    from antecede.evaluation.layouts import LAYOUTS, SEEN

    layout = LAYOUTS[results["protocol"][0]]
    for part in results.partition_by("kind") if "kind" in results.columns else [results]:
        rows = part.to_dicts()
        show(text(layout.caption.format(**rows[0])))
        _show_table(rows, layout.groups[0])
        for figures in (*layout.groups[1:], {"difference": f"Difference from {rows[0]['best']} in {layout.compared}"}):
            if known := [row for row in rows if any(row.get(figure) is not None for figure in figures)]:
                _show_table(known, figures)
        for row in rows:
            if row.get("scored") not in (None, 0, 1):
                show(text(f"{row['method']} cannot score {1 - row['scored']:.1%} of the pairs."))
    show(text("In brackets: bootstrap 95% intervals over queries" + f"; {SEEN}" * any(results["seen"]) + ".", "dim"))


def _show_table(rows: list[dict[str, Any]], figures: Mapping[str, str]) -> None:
    table = Table("Method", *figures.values(), box=box.SIMPLE_HEAD, pad_edge=False)
    table.columns[0].no_wrap = True
    for row in rows:
        table.add_row(row["method"] + "*" * bool(row["seen"]), *(_cell(row, figure) for figure in figures))
    show(table)


def _cell(row: Mapping[str, Any], figure: str) -> Text:
    from antecede.evaluation.results import with_bounds

    if not (known := with_bounds(row, figure)):
        return Text("-", "dim")
    value, low, high = known
    return Text.assemble(f"{value:z.3f} ", (f"[{low:z.3f},{high:z.3f}]", "dim"))
