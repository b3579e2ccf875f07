"""Charts and overlaps as a person reads them in a terminal."""

from collections.abc import Callable, Sequence
from pathlib import Path

import polars as pl
from rich.console import Group
from rich.table import Table
from rich.text import Text

from antecede.analysis.chart import Chart
from antecede.analysis.claims.reports import two_places
from antecede.analysis.claims.standing import HEADINGS
from antecede.analysis.overlap import NOTICE, Overlap
from antecede.analysis.report import Report
from antecede.cli.options import Format
from antecede.cli.terminal import emit, note, save, show, text
from antecede.cli.views import TIMING_STYLES
from antecede.search.timing import IS_LATE

SIGNS = {"matched": ("●", "green"), "partly": ("◐", "yellow"), "none": ("·", "dim")}
QUOTED_CHARACTERS = 300


def chart(result: Chart, format: Format, output: Path | None) -> None:
    about = result.about
    statements = [
        f"Claim {about['claim']} of {result.source}, against {about['references_read']} documents of {about['corpus']}",
        f"Cut-off: published before {about['cutoff']}" if about["cutoff"] else "No cut-off applies.",
        *([f"Filters: {about['filters']}"] if about["filters"] else []),
        "Every element in one reference (X-like): " + (", ".join(result.singles) or "none"),
        "Every element in two together (Y-like): "
        + ("; ".join(f"{first} + {second}" for first, second, *_ in result.pairs.iter_rows()) or "none"),
        "Elements that no prior art covers: " + (", ".join(result.uncovered) or "none"),
    ]
    _present(result, statements, format, output, lambda: _draw_chart(result))


def overlap(result: Overlap, format: Format, output: Path | None) -> None:
    about, full = result.about, result.documents.filter(match="matched")
    matched = [
        f"{heading} with every element of a claim matched: {', '.join(ids)}"
        for status, heading in HEADINGS.items()
        if (ids := full.filter(status=status)["id"].to_list())
    ] or ["No claim has every element matched."]
    statements = [
        f"{result.source}, against {about['with_claims']:,} documents with claims; "
        f"documents with no claims to judge: {result.without_claims:,}",
        *([f"Filters: {about['filters']}"] if about["filters"] else []),
        *(matched if output else ()),
        NOTICE,
    ]
    _present(result, statements, format, output, lambda: _draw_overlap(result))


def _present(
    result: Report, statements: Sequence[str], format: Format, output: Path | None, draw: Callable[[], None]
) -> None:
    if format is Format.table and not output:
        show(*map(text, statements), "")
        draw()
        return
    for statement in statements:
        note(statement)
    if output:
        save(result, output)
    else:
        emit([result.table()], format, None, print)


def _table(*columns: str, wide: Sequence[str]) -> Table:
    table = Table(box=None, header_style="underline", pad_edge=False, padding=(0, 1, 1, 1), expand=True)
    for name in columns:
        table.add_column(
            name, overflow="fold", ratio=1 if name in wide else None, max_width=None if name in wide else 30
        )
    return table


def _signs(matches: Sequence[str]) -> Text:
    return Text.assemble(*(SIGNS[match] for match in matches))


def _draw_chart(result: Chart) -> None:
    elements = _table("", "Element", "Best passage in the prior art", wide=["Element", "Best passage in the prior art"])
    for row in result.elements.iter_rows(named=True):
        found = [text("No passage matched.", "red")]
        if row["passage"]:
            where = f"{row['id']}, {row['location']}" + ("" if row["covered"] else " (only partly)")
            found = [text(where, "cyan" if row["covered"] else "yellow"), text(_short(row["passage"]))]
        elements.add_row(text(row["element"], "bold"), text(row["element_text"]), Group(*found))
    show(elements)
    matches = result.cells.select("id", "match").rows_by_key("id")
    for heading, references in (
        ("Prior art (● matched, ◐ partly, · no passage matched)", result.references.filter(~IS_LATE)),
        ("Published after the cut-off, but may still count (categories E and P)", result.references.filter(IS_LATE)),
    ):
        table = _table("#", "Reference", "Title", "Elements", "Like", wide=["Title"])
        for row in references.iter_rows(named=True):
            timing = [text(row["timing"], TIMING_STYLES[row["timing"]])] if row["timing"] else []
            table.add_row(
                text(row["rank"], "dim"),
                Group(text(row["id"], "bold cyan"), *timing),
                Group(text(row["title"] or "(no title)"), *([text(row["date_note"], "dim")] * bool(row["date_note"]))),
                _signs([match for (match,) in matches[row["id"]]]),
                text(row["category"], "bold"),
            )
        if len(references):
            show("", text(heading, "bold"), table)


def _draw_overlap(result: Overlap) -> None:
    matches = result.cells.select("id", "claim", "match").rows_by_key(["id", "claim"])
    for status, heading in HEADINGS.items():
        table = _table(
            "#", "Document", "Title and weakest element", "Elements", "Score", wide=["Title and weakest element"]
        )
        for row in result.documents.filter(pl.col("status") == status).iter_rows(named=True):
            document = [
                text(row["id"], "bold cyan"),
                text(f"{row['office'] or 'no office'}, claim {row['claim']}", "dim"),
            ]
            document += [text("filed over 20 years ago", "magenta")] * bool(row["over_20_years"])
            about = [text(row["title"] or "(no title)", "bold")]
            about += [text("; ".join(row["organisations"][:2]), "italic")] * bool(row["organisations"])
            about += [text(f"{row['weakest_element']}: {_short(row['weakest_text'])}")]
            signs = _signs([match for (match,) in matches[row["id"], row["claim"]]])
            score = text(two_places(row["score"]), SIGNS[row["match"]][1])
            table.add_row(text(row["rank"], "dim"), Group(*document), Group(*about), signs, score)
        if table.row_count:
            show(text(heading, "bold underline"), table, "")
    show(text("● shown by the product, ◐ partly, · not shown. The score is that of the weakest element.", "dim"))


def _short(passage: str) -> str:
    return passage if len(passage) <= QUOTED_CHARACTERS else passage[:QUOTED_CHARACTERS].rsplit(" ", 1)[0] + " …"
